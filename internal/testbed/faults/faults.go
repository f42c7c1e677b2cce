// Package faults is a catalogue of faulty evaluators, for measuring what ffcheck finds.
//
// Each fault is a small hook on one correct evaluator. It knows the fewest vertices that can
// show it, and has a witness case of that size. Generators must never refer to a fault.
package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// A Fault is a bug whose parameters, if it has any, are yet to be drawn.
type Fault struct {
	Name string
	Kind string
	// Property is one that the fault fails. Most fail others too.
	Property string
	// Blind marks a fault that was invented from its kind alone, without sight of the generators.
	// The others follow a bug, or an oddity, that the generators were meant to reach.
	Blind     bool
	Form      spec.Form
	Precision spec.Precision
	// Bug says what the evaluator's author got wrong.
	Bug string

	draw func(*drawer) bug
}

// An Instance is a fault with its parameters.
type Instance struct {
	Fault
	Seed uint64
	// Parameters lists what was drawn, as in "tile 8, residue 3".
	Parameters string
	// Minimum is the least [Instance.Size] of a case that shows the fault.
	Minimum int
	// Witness is such a case. Its last call fails.
	Witness spec.Case
	// Hangs says that the evaluator may wait until its context ends, so a run wants short timeouts.
	Hangs bool
}

// All returns the catalogue.
func All() []Fault {
	return slices.Concat(
		ofKind("sizes", sizeFaults),
		ofKind("matrices", matrixFaults),
		ofKind("shapes", shapeFaults),
		ofKind("order", orderFaults),
		ofKind("overflow", overflowFaults),
		ofKind("holes", holeFaults),
		ofKind("parameters", parameterFaults),
		ofKind("state", stateFaults),
		ofKind("digits", digitFaults),
		ofKind("cycles", cycleFaults),
		ofKind("depth", depthFaults),
		ofKind("concurrency", concurrencyFaults),
		ofKind(headKind, headFaults),
		ofKind("narrow", narrowFaults),
		ofKind("fixed", fixedFaults),
		ofKind("int8", int8Faults),
		ofKind(gradientKind, gradientFaults),
		ofKind("validation", slices.Concat(rowFaults, malformedFaults)),
	)
}

// Named returns the fault with that name, and panics if there is none.
func Named(name string) Fault {
	for _, f := range All() {
		if f.Name == name {
			return f
		}
	}
	panic("faults: no fault is named " + name)
}

// Draw returns the instance that seed chooses.
func (f Fault) Draw(seed uint64) Instance {
	d := newDrawer(f.Name, seed)
	b := f.draw(d)
	return Instance{f, seed, strings.Join(d.drawn, ", "), b.minimum, f.inForm(b.witness), b.hooks.hangs}
}

// inForm completes a witness. One for a graph evaluator may be written as layers, which is shorter.
func (f Fault) inForm(c spec.Case) spec.Case {
	c.Property, c.Form = f.Property, f.Form
	if f.Form == spec.FormGraph {
		c.Network = c.Network.Graph()
		for i, other := range c.Others {
			c.Others[i].Network = other.Network.Graph()
		}
	}
	return c
}

// Open is the [spec.Factory] of the evaluator with this fault.
func (i Instance) Open(ctx context.Context) (spec.Evaluator, error) { return Combine(i)(ctx) }

// Mended returns an instance of the same form and precision that has no bug.
func (i Instance) Mended() Instance {
	i.draw = func(*drawer) bug { return bug{} }
	return i
}

// Size returns the number of vertices, inputs included, in the largest network of c as the evaluator gets it.
func (i Instance) Size(c spec.Case) int {
	size := i.vertices(c.Network)
	for _, other := range c.Others {
		size = max(size, i.vertices(other.Network))
	}
	return size
}

func (i Instance) vertices(n spec.Network) (count int) {
	if q, ok := n.(*spec.Quantized); ok {
		n = q.Integers()
	}
	ls, layered := n.(spec.Layers)
	if !layered {
		return len(n.Graph().Vertices)
	}
	for _, width := range ls.Widths() {
		count += width
	}
	if _, r := ls.Dims(); i.Form == spec.FormMLP && !ls.IsMLP() {
		count += r // it travels with an identity layer appended
	}
	return count
}

// Correct returns the factory of the evaluator that has no fault.
func Correct(precision spec.Precision, forms ...spec.Form) spec.Factory {
	return func(context.Context) (spec.Evaluator, error) {
		e := &evaluator{name: "correct", precision: precision, forms: forms, heads: bothHeads, differentiates: precision == spec.Float32 || precision == spec.Float64}
		return e.forPrecision(), nil
	}
}

// Combine returns the factory of one evaluator with all the faults, which must share a precision.
// It declares the form of each, and each acts only on networks that arrive in its form.
func Combine(first Instance, others ...Instance) spec.Factory {
	return func(context.Context) (spec.Evaluator, error) {
		e := &evaluator{name: "faulty", precision: first.Precision}
		for _, i := range append([]Instance{first}, others...) {
			if i.Precision != e.precision {
				return nil, fmt.Errorf("%s is a fault of %s, but %s of %s", first.Name, e.precision, i.Name, i.Precision)
			}
			if !slices.Contains(e.forms, i.Form) {
				e.forms = append(e.forms, i.Form)
			}
			if i.Kind == headKind { // the others are measured without these properties
				e.heads = bothHeads
			}
			e.differentiates = e.differentiates || i.Kind == gradientKind || strings.HasPrefix(i.Property, "gradient/")
			// Drawing again gives each evaluator hooks with state of their own.
			e.faults = append(e.faults, installed{i.Form, i.draw(newDrawer(i.Name, i.Seed)).hooks})
		}
		return e.forPrecision(), nil
	}
}

// An entry is a fault as the catalogue's files write it.
type entry struct {
	name     string
	blind    bool
	setup    setup
	property string
	bug      string
	draw     func(*drawer) bug
}

const blind, listed = true, false

type setup struct {
	form      spec.Form
	precision spec.Precision
}

var (
	graph64, graph32   = setup{spec.FormGraph, spec.Float64}, setup{spec.FormGraph, spec.Float32}
	layers64, layers32 = setup{spec.FormLayers, spec.Float64}, setup{spec.FormLayers, spec.Float32}
	mlp64, mlp32       = setup{spec.FormMLP, spec.Float64}, setup{spec.FormMLP, spec.Float32}
)

type bug struct {
	minimum int
	witness spec.Case
	hooks   hooks
}

func ofKind(kind string, entries []entry) []Fault {
	faults := make([]Fault, len(entries))
	for i, e := range entries {
		faults[i] = Fault{e.name, kind, e.property, e.blind, e.setup.form, e.setup.precision, e.bug, e.draw}
	}
	return faults
}
