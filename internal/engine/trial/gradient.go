package trial

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A GradientCall is the vjp that comes before a call's evaluation.
type GradientCall struct {
	Cotangents [][]float64
	// Want has the intervals of what is declared: Theta of them by theta, and then those by the inputs, row by row.
	Want  []judge.Interval
	Theta int
}

func (r *Rules) admitCotangents(c spec.Case) error {
	switch {
	case len(c.Cotangents) == 0:
	case len(r.Info.Gradients) == 0:
		return errors.New("gradients are not declared")
	case c.Form == spec.FormONNX || c.Head != "":
		return errors.New("a network with a head, or in the onnx form, has no gradient")
	case slices.ContainsFunc(c.Cotangents, func(row []float64) bool { return len(row) == 0 || !allReal(row) }):
		return errors.New("a cotangent is missing, or is not a real number")
	}
	return nil
}

func allReal(row []float64) bool {
	return !slices.ContainsFunc(row, func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) })
}

// planGradient gives a call that has a right answer its gradients, if the case asks for them.
func (p *Plan) planGradient(call *Call) {
	n := p.Networks[call.Network]
	differentiator, ok := n.Judge.(judge.Differentiator)
	if !ok || len(p.Case.Cotangents) == 0 || n.Kind&^WrongOrder != Valid || n.Form == spec.FormONNX || n.Head != "" {
		return
	}
	_, r := n.Network.Dims()
	g := &GradientCall{Cotangents: edit.Cotangents(p.Case.Cotangents, len(call.Inputs), r)}
	theta, inputs := differentiator.Gradients(call.Inputs, g.Cotangents)
	if n.Kind == WrongOrder {
		theta = laidOutFor(n.Network.Graph(), n.sorted, theta)
	}
	if slices.ContainsFunc(theta, func(v judge.Interval) bool { return !v.Bounded() }) {
		call.Kind |= Overflow
	}
	if slices.Contains(p.Rules.Info.Gradients, spec.ByTheta) {
		g.Want, g.Theta = theta, len(theta)
	}
	if slices.Contains(p.Rules.Info.Gradients, spec.ByInputs) {
		g.Want = append(g.Want, slices.Concat(inputs...)...)
	}
	if p.Rules.Unjudged != 0 {
		g.spare(n.Network, p.Rules.Unjudged)
	}
	call.Gradient = g
}

// laidOutFor moves the gradients by the biases from their places in sorted, which is g in order, to those in g.
func laidOutFor(g, sorted *spec.Graph, theta []judge.Interval) []judge.Interval {
	byBias, moved := map[string]judge.Interval{}, slices.Clone(theta[:len(g.Edges)])
	for i, id := range neuronsOf(sorted) {
		byBias[id] = theta[len(g.Edges)+i]
	}
	for _, id := range neuronsOf(g) {
		moved = append(moved, byBias[id])
	}
	return moved
}

func neuronsOf(g *spec.Graph) (ids []string) {
	for v, isInput := range edit.NewIndex(g).IsInput {
		if !isInput {
			ids = append(ids, g.Vertices[v].ID)
		}
	}
	return ids
}

var errNoVJP = fmt.Errorf("%w: gradients are declared, but the program has no VJP method", spec.ErrMalformed)

// vjp asks for a call's gradients with those cotangents, and does not judge them. It has none if the call failed or was refused.
func (e *execution) vjp(call Call, wanted [][]float64, o *Outcome) ([]float64, *Failure) {
	g, x, cotangents := call.Gradient, e.lend(&e.inputs, call.Inputs), e.lend(&e.cotangents, wanted)
	var theta []float64
	var inputs [][]float64
	if g.Theta > 0 {
		theta = e.laidOut(edit.NewRows(1, g.Theta, math.NaN()))[0]
	}
	if len(g.Want) > g.Theta {
		inputs = e.laidOut(edit.NewRows((len(g.Want)-g.Theta)/len(x[0]), len(x[0]), math.NaN()))
	}
	answer := append([][]float64{theta}, inputs...)
	overran := e.watchEnds("vjp", x, cotangents, answer)
	err := e.guard(e.ctx, "vjp", e.Rules.Timeout, func(ctx context.Context) error {
		if program, ok := e.programs[call.Network].(spec.Differentiator); ok {
			return program.VJP(ctx, x, cotangents, theta, inputs)
		}
		return errNoVJP
	})
	if err != nil {
		if call.Kind == Overflow {
			o.Outputs.Unjudged += int64(len(g.Want))
		}
		return nil, o.judgeError("vjp", call.Kind, err)
	}
	const message = "vjp changed the inputs or cotangents that it was given"
	if f := e.checkArguments(overran(), slices.Concat(x, cotangents), slices.Concat(call.Inputs, wanted), message); f != nil {
		return nil, f
	}
	got := slices.Concat(answer...)
	if e.watchesArguments() {
		e.noteChange(e.overwrite("vjp", answer))
	}
	return got, nil
}

// differentiate makes a call's vjp, with its cotangents times a sign, and tallies it in o.
func (e *execution) differentiate(call Call, sign float64, o *Outcome) *Failure {
	g := call.Gradient
	got, f := e.vjp(call, signed(g.Cotangents, sign), o)
	if got == nil {
		return f
	}
	var first *Failure
	format := e.Rules.Format()
	for k, want := range g.Want {
		if got[k] = sign * format.Round(got[k]); !o.count(call.Judge, want, got[k]) && first == nil {
			place := PlaceOf(e.Networks[call.Network].Network, g.Theta, k)
			message := fmt.Sprintf("the gradient by %v is %v, want %v", place, format.Text(sign*got[k]), format.Text(sign*want.Mid))
			first = &Failure{Symptom: result.WrongGradient, Message: message, Row: place.Row, Gradient: &WrongGradient{got, sign, k, place}}
		}
	}
	return first
}

// AsksTwice reports whether the last call makes a second vjp, which it does if its program has had a step before it.
func (p *Plan) AsksTwice() bool {
	last := p.Final()
	for _, call := range slices.Backward(p.Calls[:len(p.Calls)-1]) {
		if call.Network == last.Network {
			return last.Gradient != nil && !call.Close
		}
	}
	return false
}

// differentiateAgain asks at the same rows with other cotangents, as for a Jacobian. Where one is 0, an evaluator may skip
// the work and leave what was there, so a vjp without zeros then comes in between.
func (e *execution) differentiateAgain(call Call) *Failure {
	when := ", in a second vjp with the cotangents negated"
	if dense, changed := withoutZeros(call.Gradient.Cotangents); changed {
		when = ", with the cotangents negated, after a vjp with 1 for each that is 0"
		if _, f := e.vjp(call, dense, new(Outcome)); f != nil && Fatal(f.Symptom) { // it may overflow, and be refused
			return f
		}
	}
	f := e.differentiate(call, -1, new(Outcome))
	if f != nil && f.Symptom == result.WrongGradient {
		f.Message += when
	}
	return f
}

func withoutZeros(rows [][]float64) (dense [][]float64, changed bool) {
	dense = edit.CloneRows(rows)
	for _, row := range dense {
		for i, x := range row {
			if x == 0 {
				row[i], changed = 1, true
			}
		}
	}
	return dense, changed
}

// alternate repeats a call that has just been evaluated, with the one before it in between. Evaluation and gradients may
// share a forward pass, which one of them overwrites while the other still takes it for its own.
func (e *execution) alternate(last Call) *Failure {
	if len(e.made) < 2 {
		return nil
	}
	other := e.made[len(e.made)-2]
	if other.Network != last.Network || other.Close || other.Gradient == nil || other.Kind|last.Kind != Valid {
		return nil
	}
	vjp := func(c Call) *Failure { return e.differentiate(c, 1, new(Outcome)) }
	for _, turn := range [][2]func(Call) *Failure{{vjp, e.evalUncounted}, {vjp, vjp}, {e.evalUncounted, vjp}} {
		// A wrong number is only reported for the last call, whose rows a finding shows.
		if f := turn[0](other); f != nil && f.Symptom != result.WrongValue && f.Symptom != result.WrongGradient {
			return f
		} else if f := turn[1](last); f != nil {
			return f
		}
	}
	return nil
}

func signed(rows [][]float64, sign float64) [][]float64 {
	rows = edit.CloneRows(rows)
	for _, row := range rows {
		for i := range row {
			row[i] *= sign
		}
	}
	return rows
}

// A WrongGradient is a vjp's answer, laid out as [GradientCall.Want], with its first wrong number.
type WrongGradient struct {
	// Got is the answer times Sign, which is -1 if the cotangents were negated.
	Got   []float64
	Sign  float64
	First int
	Place result.Place
}

// PlaceOf says what number k of an answer is the gradient by, if so many by theta come first.
func PlaceOf(n spec.Network, theta, k int) result.Place {
	if d, _ := n.Dims(); k >= theta {
		return result.Place{Vertex: n.Graph().Inputs[(k-theta)%d], Input: true, Row: (k - theta) / d}
	}
	// Marking the number spares this function the layouts of theta.
	marked, marks := n.Clone(), make([]float64, theta)
	marks[k] = 1
	_ = marked.SetTheta(marks) // the length is n's own
	graph := marked.Graph()
	if i := slices.IndexFunc(graph.Edges, func(e spec.Edge) bool { return e.Weight == 1 }); i >= 0 {
		return result.Place{Vertex: graph.Edges[i].To, From: graph.Edges[i].From}
	}
	return result.Place{Vertex: graph.Vertices[slices.IndexFunc(graph.Vertices, func(v spec.Vertex) bool { return v.Bias == 1 })].ID}
}

// Behind returns the wrong gradient of a call whose values are wrong too, or nil.
func (f *Failure) Behind() *Failure {
	if f.Symptom != result.WrongValue || f.Backward == nil || f.Backward.Gradient == nil {
		return nil
	}
	g := *f.Backward
	g.Plan, g.Trace, g.Earlier = f.Plan, f.Trace, f.Earlier
	return &g
}

// WithoutJudging returns p with the gradients by those numbers left unjudged too, or nil.
func (p *Plan) WithoutJudging(roles edit.Role) *Plan {
	rules := *p.Rules
	rules.Unjudged |= roles
	spared, _ := rules.Plan(p.Case) // it fails only where p did
	return spared
}

// spare lets any answer pass for the gradients by those numbers of n.
func (g *GradientCall) spare(n spec.Network, roles edit.Role) {
	marked := &edit.Net{Network: n.Clone()}
	for _, role := range []edit.Role{edit.Weight, edit.Bias} {
		marked.Numbers(role, func(x *float64) { *x = float64(role) })
	}
	marks := marked.Network.Theta()[:g.Theta]
	for k := range g.Want {
		if k < g.Theta && edit.Role(marks[k])&roles != 0 || k >= g.Theta && roles&edit.Input != 0 {
			g.Want[k].Radius = math.Inf(1)
		}
	}
}
