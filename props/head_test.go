package props_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestCorrectHeadsPass(t *testing.T) {
	factories := []spec.Factory{reference.Open, gonum.Open, gonum.Open32}
	for _, e := range slices.Concat(correct.Varied(), correct.Limited()) {
		factories = append(factories, e.Open)
	}
	for _, open := range factories {
		r, err := props.Config{Run: []string{"value/head"}, Cases: 60}.Check(t.Context(), open)
		if err != nil {
			t.Fatal(err)
		}
		if len(r.Properties) != 2 || r.Properties[0].Status != result.Pass || r.Properties[1].Status != result.Pass {
			t.Errorf("%s: %+v\n%v", r.Evaluator.Name, r.Properties, r.Findings)
		}
	}
}

func TestAFaultInAHeadNeedsItAndShrinks(t *testing.T) {
	for _, fault := range faults.All() {
		if fault.Draw(1).Witness.Head == "" {
			continue
		}
		instance := fault.Draw(1)
		r, err := props.Config{Run: []string{fault.Property}, Cases: 60}.Check(t.Context(), instance.Open)
		if err != nil || len(r.Findings) == 0 {
			t.Fatalf("%s was not found: %v", fault.Name, err)
		}
		f := r.Findings[0]
		if len(r.Findings) > 1 || f.Needs[0].Feature != string(instance.Witness.Head) || !strings.HasPrefix(f.Clause, "8.") || instance.Size(f.Case) > instance.Minimum+1 {
			t.Errorf("%s:\n%v", fault.Name, r.Findings)
		}
		text, _ := f.Case.MarshalJSON()
		if c, err := spec.ReadCase(bytes.NewReader(text)); err != nil || c.Head != instance.Witness.Head {
			t.Errorf("%s is read back with the head %q: %v", text, c.Head, err)
		}
	}
}

func TestAHeadThatOutlivesItsNetworkIsReplayed(t *testing.T) {
	instance := faults.Named("head-sticks").Draw(1)
	r, err := props.Config{Run: []string{instance.Property}, Cases: 60}.Check(t.Context(), instance.Open)
	if err != nil || len(r.Findings) != 1 || len(r.Findings[0].Case.Others) != 1 || r.Findings[0].Case.Others[0].Head != spec.Softmax {
		t.Fatalf("%v\n%v", err, r.Findings)
	}
}

func TestAHeadIsSentOnlyIfDeclared(t *testing.T) {
	witness := faults.Named("head-ignored").Draw(1).Witness
	if r, err := (props.Config{}).Replay(t.Context(), spec.LayersFunc(spec.Info{}, reference.Layers), witness); err != nil || !strings.Contains(r.Incomplete, "not declared") {
		t.Errorf("replay: %+v, %v", r, err)
	}
	if _, err := spec.LayersFunc(spec.Info{Heads: []spec.Head{spec.Softmax}}, reference.Layers)(t.Context()); err == nil {
		t.Error("a function may declare a head that it is never told of")
	}
}
