package spec

import (
	"fmt"
	"slices"
	"strings"
)

// A Reason says why a network is invalid.
type Reason string

// The reasons, in the order of clause 6.
const (
	Cycle              Reason = "cycle"
	Order              Reason = "order"
	NoInputs           Reason = "no-inputs"
	NoOutputs          Reason = "no-outputs"
	DuplicateVertex    Reason = "duplicate-vertex"
	DuplicateEdge      Reason = "duplicate-edge"
	DuplicateLabel     Reason = "duplicate-label"
	InputIsOutput      Reason = "input-is-output"
	UnknownVertex      Reason = "unknown-vertex"
	EdgeIntoInput      Reason = "edge-into-input"
	InputHasParameters Reason = "input-has-parameters"
	UnknownActivation  Reason = "unknown-activation"
	NonFinite          Reason = "non-finite"
	Shape              Reason = "shape"
)

// BadQuantization is the reason that only a quantised network can have (clause 9.6). No evaluator is sent such a one.
const BadQuantization Reason = "quantization"

var reasons = []Reason{
	Cycle, Order, NoInputs, NoOutputs, DuplicateVertex, DuplicateEdge, DuplicateLabel, InputIsOutput,
	UnknownVertex, EdgeIntoInput, InputHasParameters, UnknownActivation, NonFinite, Shape,
}

// Reasons returns every reason of clause 6.
func Reasons() []Reason { return slices.Clone(reasons) }

// Clause returns the number of the clause that states the reason.
func (r Reason) Clause() string {
	if r == BadQuantization {
		return "9.6"
	}
	return fmt.Sprintf("6.%d", slices.Index(reasons, r)+1)
}

// A Problem is one place where a network is invalid.
type Problem struct {
	Reason Reason
	// Vertices are those concerned. For a cycle they are its path, with the first repeated last.
	Vertices []string
	Detail   string
}

// String returns the reason, the detail and the clause.
func (p Problem) String() string {
	return fmt.Sprintf("%s: %s (clause %s)", p.Reason, p.Detail, p.Reason.Clause())
}

// An InvalidError lists a network's problems, by reason: at most 100 for each.
type InvalidError struct {
	Problems []Problem
	// Omitted counts the problems past that limit.
	Omitted int

	listed map[Reason]int
}

const problemsPerReason = 100

// Error returns one line for each problem.
func (e *InvalidError) Error() string {
	var lines []string
	for _, p := range e.Problems {
		lines = append(lines, p.String())
	}
	if e.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more of the same kinds", e.Omitted))
	}
	return strings.Join(lines, "\n")
}

// Has reports whether any problem has that reason.
func (e *InvalidError) Has(r Reason) bool {
	return slices.ContainsFunc(e.Problems, func(p Problem) bool { return p.Reason == r })
}

// add records a problem. Its detail has one %q for each vertex.
func (e *InvalidError) add(r Reason, detail string, vertices ...string) {
	if !e.admit(r) {
		return
	}
	if len(vertices) > 0 {
		args := make([]any, len(vertices))
		for i, v := range vertices {
			args[i] = v
		}
		detail = fmt.Sprintf(detail, args...)
	}
	e.Problems = append(e.Problems, Problem{r, slices.Clone(vertices), detail})
}

// admit counts a problem, and reports whether there is room to list it.
func (e *InvalidError) admit(r Reason) bool {
	if e.listed[r] == problemsPerReason {
		e.Omitted++
		return false
	}
	if e.listed == nil {
		e.listed = map[Reason]int{}
	}
	e.listed[r]++
	return true
}

func (e *InvalidError) orNil() error {
	if len(e.Problems) == 0 {
		return nil
	}
	slices.SortStableFunc(e.Problems, func(a, b Problem) int {
		return slices.Index(reasons, a.Reason) - slices.Index(reasons, b.Reason)
	})
	return &InvalidError{Problems: e.Problems, Omitted: e.Omitted}
}
