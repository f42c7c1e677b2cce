// Package evaluators reads an evaluators file, which names the evaluators to be timed side by side.
package evaluators

import (
	"encoding/json"
	"io"
	"strings"

	"example.com/ffcheck/internal/files/jsonfile"
)

const maxBytes = 1 << 20

// An Entry is a harness's Command, or the name of an Evaluator: a built-in one, or a shipped engine.
type Entry struct {
	Name, Evaluator string
	Command         []string
}

// Read returns the entries of a file in UTF-8 or UTF-16.
func Read(file io.Reader) ([]Entry, error) {
	return jsonfile.Read(file, maxBytes, func(r *jsonfile.Reader) (entries []Entry) {
		taken := map[string]bool{}
		r.Format("ffcheck-evaluators/1")
		whole := r.Fields(map[string]any{"format": new(string), "evaluators": func() {
			entries = jsonfile.List(r, maxBytes, func(r *jsonfile.Reader) Entry { return readEntry(r, taken) })
		}})
		if len(entries) == 0 {
			r.FailAt(whole.Start, "evaluators: want at least one")
		}
		return entries
	})
}

func readEntry(r *jsonfile.Reader, taken map[string]bool) (e Entry) {
	var command json.RawMessage
	switch at := r.Fields(map[string]any{"name": &e.Name, "evaluator": &e.Evaluator, "command": &command}).Start; {
	case command != nil && json.Unmarshal(command, &e.Command) != nil:
		r.FailAt(at, `command: want an array of words, such as ["python3", "harness.py"]`)
	case strings.TrimSpace(e.Name) == "":
		r.FailAt(at, `want a "name"`)
	case taken[e.Name]:
		r.FailAt(at, "the name %q is taken", e.Name)
	case (len(e.Command) == 0) == (e.Evaluator == ""):
		r.FailAt(at, `want either a "command" or a built-in "evaluator"`)
	}
	taken[e.Name] = true
	return e
}
