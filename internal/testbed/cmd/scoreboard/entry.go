package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/testbed/thirdparty"
	"example.com/ffcheck/reports/result"
)

// An entry is what became of one variant.
type entry struct {
	variant *thirdparty.Variant
	// If notInstalled or broke is set, there are no results.
	notInstalled, broke error
	results             result.Results
	// confirmed holds what the confirm script saw, by the name of each bug that it reproduced.
	confirmed    map[string]string
	confirmError error
}

func measure(ctx context.Context, v *thirdparty.Variant, out string) entry {
	e := entry{variant: v}
	harness, err := v.Harness(ctx, os.Stderr)
	if err != nil {
		e.notInstalled = err
		return e
	}
	if e.results, e.broke = check(ctx, v, harness, out); e.broke == nil {
		e.confirmed, e.confirmError = confirm(ctx, v)
		e.results.Findings = slices.DeleteFunc(e.results.Findings, e.absent)
	}
	return e
}

// absent reports whether f is a flaky known failure that nothing showed, as one of another processor is.
func (e entry) absent(f result.Finding) bool {
	_, confirmed := e.confirmation(f)
	return f.Known && f.Flaky && f.Cases == 0 && !confirmed
}

func check(ctx context.Context, v *thirdparty.Variant, harness []string, out string) (result.Results, error) {
	path := filepath.Join(out, "results.json")
	if *resume {
		if r, err := readResults(path); err == nil {
			known, err := readKnown(v)
			return adopt(r, known), err
		}
	}
	if err := os.RemoveAll(path); err != nil {
		return result.Results{}, err
	}
	flags := []string{"--out", out, "--jobs", strconv.Itoa(runtime.NumCPU())}
	if *cases > 0 {
		flags = append(flags, "--cases", strconv.Itoa(*cases))
	}
	if known, exists := v.KnownFailures(); exists {
		flags = append(flags, "--known-failures", known)
	}
	words := v.Check(".", flags, harness)
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState.ExitCode() != 1 {
		return result.Results{}, fmt.Errorf("ffcheck check: %w", err)
	}
	return readResults(path)
}

func readResults(path string) (r result.Results, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && r.Incomplete != "" {
		return result.Results{}, errors.New(r.Incomplete)
	}
	return r, err
}

func readKnown(v *thirdparty.Variant) ([]result.Known, error) {
	path, exists := v.KnownFailures()
	if !exists {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return result.ReadKnown(bytes.NewReader(data))
}

// adopt brings earlier results in line with the known failures, which may have been updated and commented since.
func adopt(r result.Results, known []result.Known) result.Results {
	unseen := map[string]bool{}
	for i, k := range known {
		unseen[k.Label(i)] = true
	}
	r.Findings = slices.Clone(r.Findings)
	for i := range r.Findings {
		f := &r.Findings[i]
		j := slices.IndexFunc(known, func(k result.Known) bool { return k.Symptom == f.Symptom && reflect.DeepEqual(k.Case, f.Case) })
		if f.Known, f.Comment = j >= 0, ""; f.Known {
			f.Comment = known[j].Comment
			delete(unseen, known[j].Label(j))
		}
	}
	r.Stale = slices.DeleteFunc(slices.Clone(r.Stale), func(name string) bool { return !unseen[name] })
	return r
}

func confirm(ctx context.Context, v *thirdparty.Variant) (map[string]string, error) {
	words, err := v.Confirm(ctx, os.Stderr)
	if errors.Is(err, thirdparty.ErrNoConfirmScript) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	output, err := exec.CommandContext(ctx, words[0], words[1:]...).Output()
	return confirmations(string(output)), err
}

// confirmations reads the lines "NAME: WHAT WAS SEEN: confirmed".
func confirmations(output string) map[string]string {
	confirmed := map[string]string{}
	for line := range strings.Lines(output) {
		if line, ok := strings.CutSuffix(strings.TrimSpace(line), ": confirmed"); ok {
			name, seen, _ := strings.Cut(line, ": ")
			confirmed[name] = seen
		}
	}
	return confirmed
}

// bug returns the name and the description that the known-failures file gives to f.
// A finding that it does not name has ffcheck's own.
func bug(f result.Finding) (name, description string, listed bool) {
	if name, description, ok := strings.Cut(f.Comment, ": "); ok && f.Known {
		return name, description, true
	}
	return f.Name, f.Message, false
}

// confirmation returns what the confirm script saw of f, if it reproduced it.
func (e entry) confirmation(f result.Finding) (seen string, ok bool) {
	name, _, listed := bug(f)
	seen, ok = e.confirmed[name]
	return seen, ok && listed
}

// problems are the reasons not to trust the entry. A library that cannot be installed is only named.
func (e entry) problems() (problems []error) {
	add := func(format string, args ...any) {
		problems = append(problems, fmt.Errorf("%v: %s", e.variant, fmt.Sprintf(format, args...)))
	}
	if e.broke != nil {
		add("the harness broke: %v", e.broke)
	}
	if e.confirmError != nil {
		add("the confirm script broke: %v", e.confirmError)
	}
	for _, name := range e.results.Stale {
		add("the known failure %s now passes", name)
	}
	for _, f := range e.results.Findings {
		name, description, listed := bug(f)
		if !listed {
			add("%s is not a known failure whose comment starts with a name: %s", name, description)
		} else if _, ok := e.confirmation(f); !ok {
			add("the confirm script did not confirm %s", name)
		}
	}
	return problems
}

func (e entry) summary() string {
	if err := errors.Join(e.notInstalled, e.broke); err != nil {
		return err.Error()
	}
	confirmed := 0
	for _, f := range e.results.Findings {
		if _, ok := e.confirmation(f); ok {
			confirmed++
		}
	}
	return fmt.Sprintf("%d of %d findings confirmed", confirmed, len(e.results.Findings))
}
