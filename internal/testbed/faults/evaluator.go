package faults

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// An evaluator is correct but for its faults. One lock covers it and its programs, so that
// a fault can keep state without a data race.
type evaluator struct {
	name           string
	precision      spec.Precision
	forms          []spec.Form
	heads          []spec.Head
	faults         []installed
	differentiates bool

	mutex sync.Mutex
	live  []*program
}

type installed struct {
	form spec.Form
	hooks
}

func (e *evaluator) Info() spec.Info {
	info := spec.Info{Name: e.name, Forms: e.forms, Precision: e.precision, Activations: spec.ActivationNames(), Heads: e.heads, Concurrent: true}
	if slices.Contains(narrowFloats, e.precision) && !slices.ContainsFunc(e.faults, func(f installed) bool { return f.narrowSums }) {
		info.Accumulator = "float32"
	}
	if e.differentiates {
		info.Gradients = []spec.Gradient{spec.ByTheta, spec.ByInputs}
	}
	return info
}

func (e *evaluator) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.validate(ctx, m); err != nil {
		return nil, err
	}
	p := compile(e, m.Network)
	p.head = head{name: m.Head, shift: rowMaximum}
	for _, f := range e.faults {
		if f.form == m.Form && f.load != nil {
			if err := f.load(p); err != nil {
				return nil, err
			}
		}
	}
	e.live = append(e.live, p)
	return p, nil
}

func (e *evaluator) validate(ctx context.Context, m spec.Model) error {
	err := m.Network.Validate()
	for _, f := range e.faults {
		if invalid, ok := errors.AsType[*spec.InvalidError](err); ok && f.form == m.Form && f.invalid != nil {
			err = f.invalid(ctx, m.Network, invalid)
		}
	}
	return err
}

// A program evaluates its units in order, one row at a time.
type program struct {
	evaluator *evaluator
	// argument is the caller's network, which only a faulty program touches. network is a copy.
	argument, network spec.Network
	units             []unit
	layers            [][]unit // parts of units, if the network is layers
	inputs, outputs   []int
	eval              evalFunc
	head              head
	backward          backward
	onClose           []func()

	// The call in progress: the batch's size, the row's index, and its values so far.
	rows, row int
	values    []float64
}

type evalFunc func(x, y [][]float64) error

// A unit is a vertex. Its sum has one term for each weight.
type unit struct {
	input      bool
	sources    []int
	weights    []float64
	bias       float64
	activation spec.Activation
	// sum is that of the latest row.
	sum float64
	// add, if set, takes the place of adding term i to the sum so far.
	add func(i int, sum, product float64) float64
	// alterations replace the value y at the sum x.
	alterations []func(x, y float64) float64
}

func compile(e *evaluator, n spec.Network) *program {
	p := &program{evaluator: e, argument: n, network: n.Clone()}
	if ls, layered := p.network.(spec.Layers); layered {
		p.addLayers(ls)
	} else {
		p.addGraph(p.network.Graph())
	}
	p.values, p.eval = make([]float64, len(p.units)), p.evalRows
	return p
}

func (p *program) addLayers(ls spec.Layers) {
	count := 0
	for _, width := range ls.Widths() {
		count += width
	}
	p.units = make([]unit, count)
	d, _ := ls.Dims()
	p.inputs, p.outputs = edit.Span(0, d), edit.Span(0, d)
	for v := range d {
		p.units[v].input = true
	}
	start := d
	for _, l := range ls {
		layer := p.units[start : start+len(l.Weights)]
		for i, row := range l.Weights {
			layer[i] = unit{sources: p.outputs, weights: row, bias: l.Biases[i], activation: l.Activation}
		}
		p.layers, p.outputs = append(p.layers, layer), edit.Span(start, len(layer))
		start += len(layer)
	}
}

func (p *program) addGraph(g *spec.Graph) {
	position := positions(g)
	p.units = make([]unit, len(g.Vertices))
	for v, vertex := range g.Vertices {
		p.units[v] = unit{bias: vertex.Bias, activation: vertex.Activation}
	}
	for _, e := range g.Edges {
		u := &p.units[position[e.To]]
		u.sources, u.weights = append(u.sources, position[e.From]), append(u.weights, e.Weight)
	}
	for _, id := range g.Inputs {
		p.inputs = append(p.inputs, position[id])
		p.units[position[id]].input = true
	}
	for _, id := range g.Outputs {
		p.outputs = append(p.outputs, position[id])
	}
}

func (p *program) Eval(_ context.Context, x, y [][]float64) error {
	p.evaluator.mutex.Lock()
	defer p.evaluator.mutex.Unlock()
	err := p.eval(x, y)
	if err == nil && p.head.name != "" {
		p.head.apply(p.evaluator.precision, y)
	}
	return err
}

func (p *program) evalRows(x, y [][]float64) error {
	if i := slices.IndexFunc(x, p.misfits); i >= 0 {
		return fmt.Errorf("a row has %d numbers, but the network has %d inputs", len(x[i]), len(p.inputs))
	}
	p.rows = len(x)
	for i, row := range x {
		p.row = i
		clear(p.values)
		for k, v := range p.inputs {
			p.values[v] = row[k]
		}
		for v := range p.units {
			if u := &p.units[v]; !u.input {
				p.values[v] = p.value(u)
			}
		}
		for k := range min(len(y[i]), len(p.outputs)) {
			y[i][k] = p.values[p.outputs[k]]
		}
	}
	return nil
}

func (p *program) misfits(row []float64) bool { return len(row) != len(p.inputs) }

func (p *program) value(u *unit) float64 {
	sum := u.bias
	for i, w := range u.weights {
		if product := w * p.values[u.sources[i]]; u.add == nil {
			sum += product
		} else {
			sum = u.add(i, sum, product)
		}
	}
	sum = p.evaluator.precision.Round(sum)
	u.sum = sum
	value := u.activation.Apply(sum)
	for _, alter := range u.alterations {
		value = alter(sum, value)
	}
	return p.evaluator.precision.Round(value)
}

func (p *program) Close() error {
	e := p.evaluator
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.live = slices.DeleteFunc(e.live, func(q *program) bool { return q == p })
	for _, f := range p.onClose {
		f()
	}
	return nil
}

// yield lets other callers in, as a thread that holds no lock does when it is preempted.
func (p *program) yield() {
	p.evaluator.mutex.Unlock()
	runtime.Gosched()
	p.evaluator.mutex.Lock()
}

func positions(g *spec.Graph) map[string]int {
	position := make(map[string]int, len(g.Vertices))
	for v, vertex := range g.Vertices {
		position[vertex.ID] = v
	}
	return position
}
