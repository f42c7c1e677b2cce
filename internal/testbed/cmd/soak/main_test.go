package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
)

func TestSoakRunsWholeRoundsUntilEnoughIsJudged(t *testing.T) {
	const outputs = 2000
	evaluators := []*correct.Evaluator{correct.Named("forward32"), correct.Named("only-mlp")}
	got, err := soak(t.Context(), io.Discard, evaluators, props.Config{Seed: 1, Cases: 10, Run: []string{"value/exact"}}, outputs, 2)
	if err != nil || got.verdict(mostInconclusive) != nil || got.total.Judged < outputs || got.runs%len(evaluators) != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := soak(t.Context(), io.Discard, nil, props.Config{}, outputs, 2); err == nil {
		t.Error("a soak of no evaluators ended well")
	}
}

func TestVerdict(t *testing.T) {
	for _, test := range []struct {
		order   result.Property
		refusal error
		want    string
	}{
		{result.Property{Outputs: result.Outputs{Judged: 49, Inconclusive: 1}}, nil, "<nil>"},
		{result.Property{Outputs: result.Outputs{Judged: 48, Inconclusive: 2}}, nil, "2.0% of the outputs are inconclusive"},
		{result.Property{Failures: 3}, nil, "3 false alarms"},
		{result.Property{}, errors.New("width 17"), "1 false alarms"},
	} {
		test.order.Name = "order/edges"
		tally := newTally()
		tally.add(&result.Results{Properties: []result.Property{test.order, {Name: "value/graph", Outputs: result.Outputs{Judged: 50}}}}, test.refusal)
		var table strings.Builder
		tally.print(&table)
		if got := fmt.Sprint(tally.verdict(mostInconclusive)); got != test.want || !strings.Contains(table.String(), "| `value` | 50 | 0 | 0.000% | 0 | 0 |") {
			t.Errorf("got %s, want %s\n%s", got, test.want, &table)
		}
	}
}
