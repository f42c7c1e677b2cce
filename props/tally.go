package props

import (
	"math"
	"runtime"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A tally adds up the outcomes of one property's cases.
type tally struct {
	// rewritten cases had a feature taken out, and those leftOut could not.
	tried, rewritten, leftOut int
	handled, unsupported      int
	// raced counts the cases with concurrent calls.
	raced   int
	outputs result.Outputs
	notes   []string
	curve   curve
	// ulps is the worst error of a curved activation, and worstAt its argument.
	ulps, worstAt float64
	// refusesValid says that the evaluator rejects valid networks too.
	refusesValid bool
}

func (t *tally) add(of *property, p *trial.Plan, o trial.Outcome, rewritten bool) {
	t.merge(&tally{tried: 1, handled: o.Handled, unsupported: o.Unsupported, outputs: o.Outputs, notes: o.Notes})
	if rewritten {
		t.rewritten++
	}
	if p.Case.Callers > 1 {
		t.raced++
	}
	if of.activation != "" {
		t.addAnswers(of.activation, p, o.Answers)
		t.addAccuracy(of.activation, p, o.Answers)
	}
}

func (t *tally) merge(other *tally) {
	t.tried, t.rewritten, t.leftOut = t.tried+other.tried, t.rewritten+other.rewritten, t.leftOut+other.leftOut
	t.handled, t.unsupported, t.raced = t.handled+other.handled, t.unsupported+other.unsupported, t.raced+other.raced
	t.outputs.Add(other.outputs)
	for _, note := range other.notes {
		t.note(note)
	}
	t.addULPs(other.ulps, other.worstAt)
	for _, point := range other.curve {
		t.curve.add(point)
	}
}

func (t *tally) note(text string) {
	if at, found := slices.BinarySearch(t.notes, text); !found {
		t.notes = slices.Insert(t.notes, at, text)
	}
}

func (t *tally) verdict(name string, rejects bool, findings []result.Finding) result.Property {
	p := result.Property{Name: name, Cases: t.tried, Without: t.rewritten, Outputs: t.outputs, Notes: t.notes, Status: result.Pass}
	for _, f := range findings {
		if slices.Contains(f.Properties, name) {
			p.Findings = append(p.Findings, f.Name)
			if !f.Known {
				p.Status = result.Fail
			} else if p.Status != result.Fail {
				p.Status = result.KnownFailure
			}
		}
	}
	switch {
	case len(p.Findings) > 0:
	case t.tried == 0 && t.leftOut > 0:
		p.Status, p.Reason = result.NotApplicable, "every case has a feature that is left out"
	case t.tried == 0:
		p.Status = result.NotRun
	case rejects && t.handled == 0 && t.unsupported > 0:
		p.Status, p.Reason = result.NotApplicable, "the library cannot be handed such a case"
	case rejects && t.handled == 0 || !rejects && t.outputs.Judged == 0:
		p.Status, p.Reason = result.Inconclusive, "no case had an interval narrow enough to judge by"
	case t.refusesValid:
		p.Status, p.Reason = result.Inconclusive, "the evaluator gives an error for the plainest valid networks too"
	case t.raced > 0 && min(runtime.GOMAXPROCS(0), runtime.NumCPU()) == 1:
		p.Status, p.Reason = result.Inconclusive, "on one processor, its concurrent calls hardly ever overlap"
	case !rejects && 4*t.outputs.Inconclusive > t.outputs.Judged:
		p.Reason = "over a fifth of the outputs had an interval too wide to judge by"
	}
	return p
}

// addAnswers follows a single neuron's error along its argument.
func (t *tally) addAnswers(name string, p *trial.Plan, answers [][][]float64) {
	applied := slices.DeleteFunc((&edit.Net{Network: p.Case.Network}).AppendActivations(nil), func(a spec.Activation) bool { return a.Name == spec.Identity && name != spec.Identity })
	if len(applied) != 1 || applied[0].Name != name {
		return
	}
	if hasBias(p.Case.Network) { // its arguments are not its inputs
		return
	}
	of := activation.Named(name)
	for i, answer := range answers {
		for row, got := range answer {
			x, want := p.Calls[i].Inputs[row][0], p.Calls[i].Want[row][0]
			if len(got) == 0 || !p.Calls[i].Judge.Conclusive(want) && want.Contains(got[0]) {
				continue
			}
			if !of.Exact() && want.Contains(got[0]) && (got[0] < of.Least || got[0] > of.Most) { // programs downstream rely on the range
				t.note(name + " leaves its range, though by no more than its arithmetic allows")
			}
			off := math.Abs(got[0] - applied[0].Apply(x))
			if !(off <= math.MaxFloat64) {
				off = math.MaxFloat64
			}
			t.curve.add(result.Point{X: x, Error: off, Allowed: want.Radius})
		}
	}
}

// addAccuracy measures the named curve wherever it stands alone, even as an ONNX formula that no promise covers.
func (t *tally) addAccuracy(name string, p *trial.Plan, answers [][][]float64) {
	curve, ok := trial.LoneCurveOf(p.Case.Network)
	if !ok || curve.Name != name {
		return
	}
	for i, answer := range answers {
		for row, got := range answer {
			for k, x := range curve.Arguments(p.Calls[i].Inputs[row]) {
				if k < len(got) && p.Calls[i].Want[row][k].Bounded() {
					t.addULPs(trial.AccuracyAt(curve.Activation, x, p.Rules.Format()).ULPs(got[k]), x)
				}
			}
		}
	}
}

func hasBias(n spec.Network) (found bool) {
	(&edit.Net{Network: n}).Numbers(edit.Bias, func(b *float64) { found = found || *b != 0 })
	return found
}

func (t *tally) addULPs(ulps, at float64) {
	if ulps > t.ulps || ulps == t.ulps && ulps > 0 && at < t.worstAt {
		t.ulps, t.worstAt = ulps, at
	}
}
