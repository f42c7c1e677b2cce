// Package evaluators reads an evaluators file, which names the evaluators to be timed side by side.
package evaluators

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"example.com/ffcheck/internal/files/jsonfile"
)

const maxBytes = 1 << 20

// An Entry is a harness's Command, or the name of a built-in Evaluator.
type Entry struct {
	Name, Evaluator string
	Command         []string
}

// Read returns the entries of a file in UTF-8 or UTF-16.
func Read(r io.Reader) ([]Entry, error) {
	text, err := jsonfile.Read(r, "ffcheck-evaluators/1", maxBytes)
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if err := jsonfile.Object(text, jsonfile.Fields{"format": new(string), "evaluators": &items}); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, errors.New("evaluators: want at least one")
	}
	taken := map[string]bool{}
	return jsonfile.Each("evaluators", items, func(text []byte, e *Entry) error {
		var command json.RawMessage
		switch err := jsonfile.Object(text, jsonfile.Fields{"name": &e.Name, "evaluator": &e.Evaluator, "command": &command}); {
		case err != nil:
			return err
		case command != nil && json.Unmarshal(command, &e.Command) != nil:
			return errors.New(`command: want an array of words, such as ["python3", "harness.py"]`)
		case strings.TrimSpace(e.Name) == "":
			return errors.New(`want a "name"`)
		case taken[e.Name]:
			return fmt.Errorf("the name %q is taken", e.Name)
		case (len(e.Command) == 0) == (e.Evaluator == ""):
			return errors.New(`want either a "command" or a built-in "evaluator"`)
		}
		taken[e.Name] = true
		return nil
	})
}
