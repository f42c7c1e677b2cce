package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/reports/result"
)

// JSON writes r as results.json.
func JSON(w io.Writer, r *result.Results) error {
	text, err := jsonfile.Marshal(withoutNulls(r))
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

// ReadFile reads a results.json, in UTF-8 or UTF-16. It ignores keys that a later release may have added.
func ReadFile(path string) (*result.Results, error) { return disk.Read(path, decode) }

func decode(file io.Reader) (*result.Results, error) {
	text, err := limit.ReadText(file, limit.FileBytes)
	if err == nil {
		_, err = jsonfile.Parse(text, false, func(r *jsonfile.Reader) any { r.Format(result.Format); return nil })
	}
	if err != nil {
		return nil, err
	}
	r := new(result.Results)
	err = json.Unmarshal(text, r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, fmt.Errorf("line %d: %s cannot be a JSON %s", 1+bytes.Count(text[:wrong.Offset], []byte("\n")), wrong.Field, wrong.Value)
	} else if err != nil {
		return nil, err
	}
	for i, run := range r.Runs {
		if run == nil || len(run.Runs) > 0 {
			return nil, fmt.Errorf("runs[%d]: want the results of one run", i)
		}
		if err := checkRun(run); err != nil {
			return nil, fmt.Errorf("runs[%d].%w", i, err)
		}
	}
	if err := checkRun(r); err != nil {
		return nil, err
	}
	return r, nil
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
