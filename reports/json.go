package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/ffcheck/internal/pretty"
	"example.com/ffcheck/reports/result"
)

// JSON writes r as results.json.
func JSON(w io.Writer, r *result.Results) error {
	text, err := pretty.JSON(withoutNulls(r))
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// withoutNulls returns a copy of r whose lists are written as arrays even when they are empty.
func withoutNulls(r *result.Results) *result.Results {
	c := *r
	c.Format, c.Properties, c.Findings, c.Runs = result.Format, list(r.Properties), list(r.Findings), nil
	if c.Evaluator.Precision != "" {
		c.Evaluator.Activations = list(c.Evaluator.Activations)
	}
	for i, f := range c.Findings {
		c.Findings[i].Needs, c.Findings[i].Properties = list(f.Needs), list(f.Properties)
	}
	for _, run := range r.Runs {
		c.Runs = append(c.Runs, withoutNulls(run))
	}
	return &c
}

func list[T any](items []T) []T { return append([]T{}, items...) }

const maxResultsBytes = 1 << 30

// ReadFile reads a results.json, in UTF-8 or UTF-16. It ignores keys that a later release may have added.
func ReadFile(path string) (*result.Results, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if stat, err := file.Stat(); err == nil && stat.Size() > maxResultsBytes {
		return nil, fmt.Errorf("%s: the file is larger than the limit of %d MiB", path, maxResultsBytes>>20)
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxResultsBytes))
	if err != nil {
		return nil, err
	}
	r, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

func decode(text []byte) (*result.Results, error) {
	var head struct {
		Format string `json:"format"`
	}
	if err := json.Unmarshal(text, &head); err != nil {
		return nil, locate(text, err)
	}
	if err := checkFormat(head.Format); err != nil {
		return nil, err
	}
	r := new(result.Results)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, locate(text, err)
	}
	for i, run := range r.Runs {
		if run == nil || len(run.Runs) > 0 {
			return nil, fmt.Errorf("runs[%d]: want the results of one run", i)
		}
		if err := checkRun(run); err != nil {
			return nil, fmt.Errorf("runs[%d].%w", i, err)
		}
	}
	return r, checkRun(r)
}

func checkFormat(format string) error {
	digits, ours := strings.CutPrefix(format, "ffcheck-results/")
	switch version, _ := strconv.Atoi(digits); {
	case format == result.Format:
		return nil
	case ours && version > 1:
		return fmt.Errorf("the format %q is newer than this ffcheck, which reads %q: upgrade it", format, result.Format)
	}
	return fmt.Errorf(`not a results file: its "format" is %.40q, not %q`, format, result.Format)
}

// locate says where in text a decoding error lies, in the file's own terms.
func locate(text []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "" {
		return fmt.Errorf("not a results file: it holds a JSON %s", wrong.Value)
	} else if ok {
		return fmt.Errorf("line %d: %s cannot be a JSON %s", line(wrong.Offset), wrong.Field, wrong.Value)
	}
	return err
}

// checkRun refuses what would make a report misleading.
func checkRun(r *result.Results) error {
	switch {
	case r.Command == "":
		return errors.New(`command: the key is missing`)
	case r.Shard != result.Shard{} && (r.Shard.Index < 1 || r.Shard.Index > r.Shard.Count):
		return fmt.Errorf("shard: there is no shard %d of %d", r.Shard.Index, r.Shard.Count)
	}
	for i, p := range r.Properties {
		if !slices.Contains(statuses, p.Status) {
			return fmt.Errorf("properties[%d].status: %.40q is not one of %v", i, p.Status, statuses)
		}
	}
	for i, f := range r.Findings {
		if f.Case.Network == nil {
			return fmt.Errorf("findings[%d].case: the key is missing", i)
		}
	}
	return nil
}
