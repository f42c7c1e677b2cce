package props

import (
	"context"
	"testing"

	"example.com/ffcheck/internal/engine/triage"
	"example.com/ffcheck/spec"
)

// A Judge checks an evaluator on networks of your own choosing, such as those that package gen draws inside rapid.Check.
// The evaluator runs in the test's process. A Judge is not safe for concurrent use.
type Judge struct {
	ctx     context.Context
	session *session
	owner   testing.TB
}

// TB is the part of a *rapid.T or a [testing.TB] that a [Judge] uses.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// NewJudge opens an evaluator until the end of the test.
func NewJudge(t testing.TB, open spec.Factory) *Judge {
	t.Helper()
	s, err := Config{}.start(t.Context(), open, "judge")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.runner.Close)
	return &Judge{t.Context(), s, t}
}

// Info returns the evaluator's declaration, which is what the generators of package gen take.
func (j *Judge) Info() spec.Info { return j.session.declared }

// Check has the evaluator compute n at the rows, and returns its outputs. It first rounds a copy of both to the declared precision.
// It fails t if an output is wrong, or if n is invalid and the evaluator does not treat it as the definition asks.
// It skips t if the case is outside the declaration or nothing could be judged, so rapid does not count it as a pass.
// If t is the test that made the Judge, that would drop its other cases, so it fails instead: give each case a subtest.
func (j *Judge) Check(t TB, n spec.Network, rows [][]float64) (outputs [][]float64) {
	t.Helper()
	skipf := t.Skipf
	if any(t) == any(j.owner) {
		skipf = t.Fatalf
	}
	rules := j.session.replayRules()
	rules.KeepAnswers = true
	p, _, err := rules.Fit(spec.Case{Network: n, Inputs: rows})
	if err != nil {
		skipf("the case is outside what the evaluator declares: %v", err)
	}
	switch outcome, err := j.session.runner.Run(j.ctx, p); {
	case err != nil:
		t.Fatalf("%v", err)
	case outcome.Failure != nil:
		t.Fatalf("\n%v", triage.Describe(outcome.Failure, nil, false))
	case outcome.Outputs.Judged == 0 && outcome.Handled == 0:
		skipf("no output had an interval narrow enough to judge by, or the library cannot be handed the case")
	default:
		return outcome.Answers[0]
	}
	return nil
}
