// Package trial runs one case on an evaluator, under a watchdog, and gives the verdict.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/placement"
	"example.com/ffcheck/spec"
)

// Rules are what the cases of a run are held to.
type Rules struct {
	Info                 spec.Info
	Standard             judge.Standard
	Timeout, LoadTimeout time.Duration
	// File, if set, is loaded in place of an export of the case's network.
	File *spec.ONNXFile
	// FileBatch is the batch size that File fixes, if any.
	FileBatch int
	// Labels, if set, are those of File's classes. It gives the label of the largest output, in place of each output.
	Labels []float64
	// Joined says that File gives several [Answer]s at once.
	Joined bool
	// Unjudged has the numbers by which any gradient passes.
	Unjudged edit.Role
	// KeepAnswers fills [Outcome.Answers].
	KeepAnswers bool
	// KeepGoing makes the calls after one with a wrong value too, but none after an error.
	KeepGoing bool
}

// Format returns the number format that the evaluator declares.
func (r *Rules) Format() *arithmetic.Format { return arithmetic.Of(r.Info.Precision) }

// A Plan is a case that lies within a declaration, with what each call should give.
type Plan struct {
	Rules    *Rules
	Case     spec.Case
	Networks []Network
	Calls    []Call
	// Kinds is the union of the calls' kinds.
	Kinds Kind
	// Promised says that some intervals are narrowed to what is declared under activation_ulps.
	Promised bool
	// Rebuild, if set, makes Case again, so that a runner's history need not keep it in memory.
	Rebuild func() spec.Case
}

// A Network is one of a plan's networks.
type Network struct {
	spec.OtherNetwork
	Kind Kind
	// Judge is nil if the network has no right answer.
	Judge judge.Judge
	// sorted is what Judge holds, if the network is a graph in a wrong order.
	sorted *spec.Graph
}

// A Call is one of a plan's calls.
type Call struct {
	spec.Call
	Kind Kind
	// Want is nil if the call has no right answer, or is chained and so not yet known.
	Want [][]judge.Interval
	// Gradient is set if the call asks for its gradients first.
	Gradient *GradientCall
	// Judge is that of its network.
	Judge judge.Judge
}

// MostLive is how many networks the protocol lets be loaded at once.
const MostLive = 8

// Plan prepares c, whose networks have forms and representable numbers. It fails if c is outside the declaration.
func (r *Rules) Plan(c spec.Case) (*Plan, error) {
	p := &Plan{Rules: r, Case: c, Networks: make([]Network, 0, 1+len(c.Others)), Calls: make([]Call, 0, 1+len(c.Steps))}
	if r.Info.Remote && c.OverwriteArguments || c.Callers > 1 && !r.Info.Concurrent {
		return nil, errors.New("the case needs an evaluator in process, which declares concurrent calls if it has callers")
	}
	if _, ok := placement.Named(c.Layout); c.Layout != "" && !(ok && c.OverwriteArguments) {
		return nil, fmt.Errorf("a layout needs overwrite_arguments, and is one of %v", placement.Names())
	}
	if err := r.admitCotangents(c); err != nil {
		return nil, err
	}
	for _, other := range edit.Networks(c) {
		n, err := r.planNetwork(other, c.Encoding)
		if err != nil {
			return nil, err
		}
		p.Networks = append(p.Networks, n)
	}
	for _, call := range edit.Calls(c) {
		if err := p.addCall(call); err != nil {
			return nil, err
		}
	}
	if limit := min(cmp.Or(r.Info.Limits.Live, MostLive), MostLive); len(c.Others) > 0 && p.mostLive() > limit {
		return nil, fmt.Errorf("%d networks at once are above the limit of %d", p.mostLive(), limit)
	}
	return p, nil
}

// With prepares another case on the same rules, but for the user's file, which no edit can follow.
func (p *Plan) With(c spec.Case) (*Plan, error) {
	rules := *p.Rules
	rules.File, rules.Labels, rules.Joined = nil, nil, false
	return rules.Plan(c)
}

// Edited prepares an edit of p's case, with its numbers rounded. It returns nil if that is outside the declaration, or invalid in a new way.
func (p *Plan) Edited(c spec.Case) *Plan {
	edited, err := p.With(edit.Nets(c, edit.Every, func(n *edit.Net) { n.Round(p.Rules.Info.Precision) }))
	if err != nil || edited.Kinds&^p.Kinds&Invalid != 0 {
		return nil
	}
	return edited
}

// WithBits returns p judged as if its numbers had only that many bits, or nil. Zero means those that are declared.
func (p *Plan) WithBits(bits int) *Plan {
	rules := *p.Rules
	if rules.Standard.Bits, rules.Standard.Precision = bits, rules.Info.Precision; bits > 0 {
		rules.Standard.Precision = spec.Precision(rules.Format().WithBits(bits).Name)
	}
	return p.under(rules)
}

// WithFlush returns p judged as if anything below that size may be taken for 0, or nil.
func (p *Plan) WithFlush(below float64) *Plan {
	rules := *p.Rules
	rules.Standard.FlushBelow = below
	return p.under(rules)
}

// Relaxed reports whether [Plan.WithBits] or [Plan.WithFlush] has changed the arithmetic.
func (r *Rules) Relaxed() bool { return r.Standard.Bits > 0 || r.Standard.FlushBelow > 0 }

// AsDeclared undoes them, if the case allows that.
func (p *Plan) AsDeclared() *Plan {
	if !p.Rules.Relaxed() {
		return p
	}
	rules := *p.Rules
	rules.Standard.Bits, rules.Standard.FlushBelow, rules.Standard.Precision = 0, 0, rules.Info.Precision
	return cmp.Or(p.under(rules), p)
}

func (p *Plan) under(rules Rules) *Plan {
	if rejudged, err := rules.Plan(p.Case); err == nil {
		return rejudged
	}
	return nil
}

// WithTimeouts returns p with other time limits.
func (p *Plan) WithTimeouts(timeout, loadTimeout time.Duration) *Plan {
	plan, rules := *p, *p.Rules
	plan.Rules, rules.Timeout, rules.LoadTimeout = &rules, timeout, loadTimeout
	return &plan
}

// Limit returns how long all the plan's calls may take together.
func (p *Plan) Limit() time.Duration {
	calls := len(p.Calls) + p.Case.Callers*(RoundsPerCaller+FreshStarts)
	return time.Duration(min(float64(calls)*float64(p.Rules.LoadTimeout+2*p.Rules.Timeout), 1<<62))
}

// Final returns the last call.
func (p *Plan) Final() Call { return p.Calls[len(p.Calls)-1] }

// Wanted returns the intervals of every row of the calls.
func (p *Plan) Wanted() (rows [][]judge.Interval) {
	for _, call := range p.Calls {
		rows = append(rows, call.Want...)
	}
	return rows
}

// Exact reports whether the last call is an exact case at every row.
func (p *Plan) Exact() bool {
	return p.Final().Want != nil && p.Case.Head == "" && !slices.ContainsFunc(p.Case.Inputs, func(row []float64) bool { return !p.Networks[0].Judge.Exact(row) })
}

// mostLive returns the most networks that are loaded at once.
func (p *Plan) mostLive() (most int) {
	live := map[int]bool{}
	for _, call := range p.Calls {
		live[call.Network] = true
		if most = max(most, len(live)); call.Close {
			delete(live, call.Network)
		}
	}
	return most
}

func (r *Rules) planNetwork(other spec.OtherNetwork, e spec.Encoding) (Network, error) {
	if err := r.Info.Admits(other.Form, other.Network); err != nil {
		return Network{}, err
	}
	if other.Head != "" && r.File == nil && !slices.Contains(r.Info.Heads, other.Head) {
		return Network{}, fmt.Errorf("the head %s is not declared", other.Head)
	}
	standard := r.Standard
	standard.Rescaled = other.Form == spec.FormONNX && r.File == nil && spelling.Rescales(e)
	standard.ONNX = other.Form == spec.FormONNX
	if other.Form == spec.FormONNX && standard.Accumulator != "" && r.File == nil && storesPartialSums(other.Network, e, r.Info) {
		standard.Accumulator = arithmetic.Same
	}
	j, err := standard.For(other.Network)
	if badlyQuantized(err) {
		return Network{}, err
	}
	n := Network{OtherNetwork: other, Kind: kindOfError(err), Judge: j}
	// A cycle has no depth, but a kernel's buffers still only hold the declared one.
	if limit := r.Info.Limits.Depth; limit > 0 && n.Kind&Cycle != 0 && slices.Max(edit.NewIndex(other.Network.Graph()).Levels()) > limit {
		return Network{}, fmt.Errorf("a path is longer than the declared depth of %d", limit)
	}
	if n.Kind == WrongOrder {
		n.sorted = edit.InOrder(other.Network.Graph())
		n.Judge, _ = standard.For(n.sorted)
	}
	return n, nil
}

// storesPartialSums reports whether an export may sum by Mul and Add, whose results are tensors of the narrow type.
func storesPartialSums(n spec.Network, e spec.Encoding, info spec.Info) bool {
	_, isGraph := n.(*spec.Graph)
	lacks := func(operator string) bool {
		return len(info.Operators) > 0 && !slices.Contains(info.Operators, operator)
	}
	return isGraph && (e.Elementwise || lacks("Concat") || lacks("Gemm") && lacks("MatMul"))
}

func (p *Plan) addCall(call spec.Call) error {
	if call.Chained {
		if len(p.Calls) == 0 {
			return errors.New("the first step is chained, but follows nothing")
		}
		_, r := p.Networks[p.Final().Network].Network.Dims()
		if d, _ := p.Networks[call.Network].Network.Dims(); d != r {
			return fmt.Errorf("step %d is chained and takes %d inputs, but the step before it gives %d", len(p.Calls)+1, d, r)
		}
	}
	planned, err := p.planCall(call)
	p.Calls, p.Kinds = append(p.Calls, planned), p.Kinds|planned.Kind
	return err
}

func (p *Plan) planCall(call spec.Call) (Call, error) {
	n, limits, format := p.Networks[call.Network], p.Rules.Info.Limits, p.Rules.Format()
	planned := Call{Call: call, Kind: n.Kind, Judge: n.answerJudge()}
	if limits.Batch > 0 && len(call.Inputs) > limits.Batch {
		return planned, fmt.Errorf("a batch of %d is above the declared %d", len(call.Inputs), limits.Batch)
	}
	d, _ := n.Network.Dims()
	for _, row := range call.Inputs {
		if !allReal(row) {
			return planned, errors.New("an input is not a real number")
		}
		if format.Kind == arithmetic.Integer && slices.ContainsFunc(row, func(x float64) bool { return format.Round(x) != x }) {
			return planned, fmt.Errorf("an input is not an integer of %s", format.Name)
		}
		if limits.Width > 0 && len(row) > limits.Width {
			return planned, fmt.Errorf("a row of %d is above the declared width of %d", len(row), limits.Width)
		}
		if len(row) != d {
			planned.Kind |= WrongLength
		}
	}
	if n.Judge == nil || planned.Kind&WrongLength != 0 || len(call.Inputs) == 0 {
		return planned, nil
	}
	planned.Want = make([][]judge.Interval, len(call.Inputs))
	for i, row := range call.Inputs {
		if planned.Want[i] = n.Judge.Outputs(row); planned.Want[i] == nil {
			return planned, context.Canceled
		}
		if planned.Want[i] = throughTail(n.Judge, n.Head, p.Rules.Labels, planned.Want[i]); !planned.Want[i][0].Bounded() {
			planned.Kind |= Overflow
		}
		if !judge.WithinSum(n.Judge, row, limits.Sum) {
			return planned, fmt.Errorf("a sum is above the declared %v", limits.Sum)
		}
	}
	p.holdToPromise(planned)
	p.planGradient(&planned)
	return planned, nil
}

// Fit prepares a case that comes from elsewhere. It gives each network a form that
// the evaluator takes, and rounds the numbers to its precision, reporting whether any changed.
func (r *Rules) Fit(c spec.Case) (p *Plan, rounded bool, err error) {
	for _, other := range edit.Networks(c) {
		if other.Network == nil || other.Network == (*spec.Graph)(nil) || other.Network == (*spec.Quantized)(nil) {
			return nil, false, errors.New("the case has no network")
		} else if err := r.checkQuantized(other.Network); err != nil {
			return nil, false, err
		}
	}
	for i, step := range c.Steps {
		if step.Network < 0 || step.Network > len(c.Others) {
			return nil, false, fmt.Errorf("step %d uses network %d, which the case does not have", i+1, step.Network)
		}
	}
	if len(c.Inputs) == 0 {
		return nil, false, errors.New("the case has no inputs")
	}
	if err := spelling.Check(c.Encoding); err != nil {
		return nil, false, err
	}
	c = edit.Nets(c, edit.Every, func(n *edit.Net) {
		wasValid := n.Validate() == nil
		before := edit.Net{Network: n.Clone(), Rows: edit.CloneRows(n.Rows)}
		n.Round(r.Info.Precision)
		if wasValid && n.Validate() != nil {
			err = fmt.Errorf("a weight, bias or alpha is too large for %s", r.Info.Precision)
		}
		rounded = rounded || wasValid && !reflect.DeepEqual(before.Network, n.Network) || !slices.EqualFunc(before.Rows, n.Rows, slices.Equal)
		if err == nil {
			err = r.fitForm(n)
		}
	})
	if err != nil {
		return nil, false, err
	}
	if c.Cotangents != nil {
		c.Cotangents = edit.CloneRows(c.Cotangents)
		rounded = r.Info.Precision.RoundRows(c.Cotangents) || rounded
	}
	if !slices.Contains(r.Info.Opsets, c.Encoding.Opset) && len(r.Info.Opsets) > 0 {
		c.Encoding.Opset = 0
	}
	p, err = r.Plan(c)
	return p, rounded, err
}

// checkQuantized reports what no rounding may mend: a network and a declaration of which only one is quantised, or a bad quantisation.
func (r *Rules) checkQuantized(n spec.Network) error {
	q, quantized := n.(*spec.Quantized)
	if quantized && q.Type != r.Info.Precision || !quantized && r.Format().Kind == arithmetic.Integer {
		return r.Info.Admits(r.Info.Forms[0], n)
	} else if quantized && badlyQuantized(q.Validate()) {
		return q.Validate()
	}
	return nil
}

// badlyQuantized reports an error for which the protocol has no verdict, since no evaluator is sent such a network.
func badlyQuantized(err error) bool {
	invalid, ok := errors.AsType[*spec.InvalidError](err)
	return ok && invalid.Has(spec.BadQuantization)
}

// fitForm prefers the form that the case names, and then one that needs no conversion.
func (r *Rules) fitForm(n *edit.Net) (first error) {
	forms := []spec.Form{n.Form, spec.FormGraph, spec.FormONNX, spec.FormLayers, spec.FormMLP}
	if _, layered := edit.LayersOf(n.Network); layered {
		forms = []spec.Form{n.Form, spec.FormQuantized, spec.FormLayers, spec.FormMLP, spec.FormONNX, spec.FormGraph}
	}
	for _, form := range forms {
		if !slices.Contains(r.Info.Forms, form) {
			continue
		}
		var err error
		if network, ok := edit.InForm(n.Network, form); !ok {
			err = fmt.Errorf("the network cannot be put in the %s form: %w", form, obstacle(network))
		} else {
			fitted := edit.Net{Network: network.Clone(), Form: form, Rows: n.Rows}
			fitted.Round(r.Info.Precision)
			if err = r.Info.Admits(form, fitted.Network); err == nil {
				*n = fitted
				return nil
			}
		}
		if first == nil {
			first = err
		}
	}
	return first
}

// obstacle says what keeps a network from a form, given as far as [edit.InForm] got with it.
func obstacle(n spec.Network) error {
	if err := n.Validate(); err != nil {
		return fmt.Errorf("it is invalid: %w", err)
	}
	ls, layered := n.(spec.Layers)
	if !layered {
		_, err := n.Graph().Layers()
		return err
	}
	other := slices.IndexFunc(ls, func(l spec.Layer) bool { return l.Activation != ls[0].Activation })
	return fmt.Errorf("layer 1 has %v and layer %d has %v, but an MLP has one activation, and none in its last layer",
		ls[0].Activation, other+1, ls[max(other, 0)].Activation)
}
