// Package roster reads an evaluators file, which names the evaluators to be timed side by side.
package roster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is the version of the file that this package reads.
const Format = "ffcheck-evaluators/1"

const maxBytes = 1 << 20

// An Entry is a harness's Command, or the name of a built-in Evaluator.
type Entry struct {
	Name      string   `json:"name"`
	Command   []string `json:"command,omitempty"`
	Evaluator string   `json:"evaluator,omitempty"`
}

// Read returns the entries of a file in UTF-8 or UTF-16.
func Read(r io.Reader) ([]Entry, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxBytes {
		return nil, errors.New("the file is larger than the limit of 1 MiB")
	}
	var head struct{ Format string }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &head)); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	}
	if version, _ := strconv.Atoi(strings.TrimPrefix(head.Format, "ffcheck-evaluators/")); version > 1 {
		return nil, fmt.Errorf("the format %q is newer than this ffcheck, which reads %q: upgrade it", head.Format, Format)
	}
	if head.Format != Format {
		return nil, fmt.Errorf(`not an evaluators file: want an object with "format": %q`, Format)
	}
	var items []json.RawMessage
	if err := decode(text, field{"format", "a string", &head.Format}, field{"evaluators", "an array", &items}); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, errors.New("evaluators: want at least one")
	}
	var entries []Entry
	for i, item := range items {
		e, err := readEntry(item, entries)
		if err != nil {
			return nil, fmt.Errorf("evaluators[%d]: %w", i, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func readEntry(text []byte, earlier []Entry) (e Entry, err error) {
	err = decode(text, field{"name", "a string", &e.Name}, field{"evaluator", "a string", &e.Evaluator},
		field{"command", `an array of words, such as ["python3", "harness.py"]`, &e.Command})
	switch {
	case err != nil:
	case strings.TrimSpace(e.Name) == "":
		err = errors.New(`want a "name"`)
	case slices.ContainsFunc(earlier, func(other Entry) bool { return other.Name == e.Name }):
		err = fmt.Errorf("the name %q is taken", e.Name)
	case (len(e.Command) == 0) == (e.Evaluator == ""):
		err = errors.New(`want either a "command" or a built-in "evaluator"`)
	}
	return e, err
}

type field struct {
	key, kind string
	value     any
}

// decode reads an object whose syntax is sound. Unlike json.Unmarshal, it refuses a repeated or miscapitalised key.
func decode(text []byte, fields ...field) error {
	d := json.NewDecoder(bytes.NewReader(text))
	if first, _ := d.Token(); first != json.Delim('{') {
		return errors.New("want an object")
	}
	for seen := make([]bool, len(fields)); d.More(); {
		key, _ := d.Token()
		switch i := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); {
		case i < 0:
			return fmt.Errorf("unknown key %.40q", key)
		case seen[i]:
			return fmt.Errorf("the key %q is repeated", key)
		case d.Decode(fields[i].value) != nil:
			return fmt.Errorf("%s: want %s", key, fields[i].kind)
		default:
			seen[i] = true
		}
	}
	return nil
}
