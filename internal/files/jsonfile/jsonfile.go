// Package jsonfile reads the JSON files that people edit, strictly: a slip is an error that names its place.
package jsonfile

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

// Read returns the text of a file in UTF-8 or UTF-16, if its syntax is sound and it has that format, such as "ffcheck-known/1".
func Read(r io.Reader, format string, maxBytes int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if int64(len(text)) > maxBytes {
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", maxBytes>>20)
	}
	var head struct{ Format string }
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &head)); ok {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), syntax)
	}
	kind, ours := split(format)
	switch foundKind, version := split(head.Format); {
	case head.Format == format:
		return text, nil
	case foundKind == kind && version > ours:
		return nil, fmt.Errorf("the format %q is newer than this ffcheck, which reads %q: upgrade it", head.Format, format)
	}
	return nil, fmt.Errorf(`want an object with "format": %q, not %.40q`, format, head.Format)
}

func split(format string) (kind string, version int) {
	kind, digits, _ := strings.Cut(format, "/")
	version, _ = strconv.Atoi(digits)
	return kind, version
}

// Fields says where the value of each key goes.
type Fields map[string]any

// Object reads an object whose syntax is sound. Unlike json.Unmarshal, it refuses an unknown, repeated or miscapitalised key.
func Object(text []byte, fields Fields) error {
	d := json.NewDecoder(bytes.NewReader(text))
	if first, _ := d.Token(); first != json.Delim('{') {
		return errors.New("want an object")
	}
	for seen := []string{}; d.More(); {
		token, _ := d.Token()
		key, _ := token.(string)
		switch value, known := fields[key]; {
		case !known:
			return fmt.Errorf("unknown key %.40q", key)
		case slices.Contains(seen, key):
			return fmt.Errorf("the key %q is repeated", key)
		default:
			err := d.Decode(value)
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				return fmt.Errorf("%s: a JSON %s does not belong here", key, wrong.Value)
			} else if err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
		seen = append(seen, key)
	}
	return nil
}

// Each reads the items of the array at that key.
func Each[T any](key string, items []json.RawMessage, read func(text []byte, item *T) error) ([]T, error) {
	list := make([]T, len(items))
	for i, text := range items {
		if err := read(text, &list[i]); err != nil {
			return nil, fmt.Errorf("%s[%d]: %w", key, i, err)
		}
	}
	return list, nil
}
