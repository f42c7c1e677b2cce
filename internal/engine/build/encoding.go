package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

const (
	// mostWithNodes counts the layers, or a graph's vertices, of a case that may have spellings which add nodes.
	mostWithNodes = 32
	// mostRescaled counts the vertices of a case whose intervals may be widened.
	mostRescaled = 64
)

// Encoding draws a spelling of c for ONNX, if the evaluator takes that form.
func (b *Builder) Encoding(c spec.Case, mayRescale bool) spec.Encoding {
	if !slices.Contains(b.Info.Forms, spec.FormONNX) {
		return spec.Encoding{}
	}
	parts, largest := 0, 0
	for _, n := range edit.Networks(c) {
		vertices, _ := edit.Size(n.Network)
		largest = max(largest, vertices)
		if ls, ok := n.Network.(spec.Layers); ok {
			parts += len(ls)
		} else {
			parts += vertices
		}
	}
	e := spelling.Draw(b.Source, b.Info, spelling.Room{Nodes: parts <= mostWithNodes, Rescaling: mayRescale && largest <= mostRescaled})
	if b.respell != nil {
		b.respell(&e)
	}
	return e
}

// ForOptimisers returns one of the cases that hold what an optimiser of ONNX rewrites, each under every
// combination of the spellings that matter to it. It reports false past the last, and once one has not fitted.
func (b *Builder) ForOptimisers(entry int) (Sample, bool) {
	kinds := []struct {
		build     func() Sample
		spellings []*spelling.Spelling
		shares    bool // its tensors, in every combination
	}{
		{b.sideBySide, []*spelling.Spelling{spelling.Elementwise, spelling.SharedNodes, spelling.SeveralOutputs, spelling.MatMul, spelling.SpeltOut}, false},
		{b.nearlyIdle, []*spelling.Spelling{spelling.Elementwise, spelling.ScalarBias, spelling.MatMul}, false},
		{b.tied, []*spelling.Spelling{spelling.MatMul, spelling.ScaleAfter, spelling.NormAfter, spelling.WeightsTransposed}, true},
	}
	kind, combination := kinds[entry%len(kinds)], entry/len(kinds)
	if combination >= 1<<len(kind.spellings) || b.attempt > 0 || len(b.Info.Activations) == 0 || !slices.Contains(b.Info.Forms, spec.FormONNX) {
		return Sample{}, false
	}
	b.Form, b.inputs = spec.FormONNX, style{scale: choice.Pick(b.Source, 1.0, 2, 4)}
	b.respell = func(e *spec.Encoding) {
		*e = spelling.Basic(*e)
		for bit, s := range kind.spellings { // the first combination has them all
			if s.Simplify(e); combination>>bit&1 == 0 && s.Declared(b.Info) {
				s.Apply(e)
			}
		}
		if kind.shares {
			spelling.SharedWeights.Apply(e)
		}
	}
	return kind.build(), true
}

// sideBySide has one source feed every activation, so that their spellings have nodes in common, and each is an output.
func (b *Builder) sideBySide() Sample {
	f := &Frame{}
	source := f.addInputs(1)
	for _, name := range spec.AllActivationNames() { // in which each comes after those that it is spelt with
		if slices.Contains(b.Info.Activations, name) {
			f.outputs = append(f.outputs, f.add(b.Usual(name), source...))
		}
	}
	f.allocate()
	for _, v := range f.outputs {
		f.units[v].weights[0] = 1
	}
	return Sample{f.Graph(), b.Rows(b.Batch(4), 1)}
}

// nearlyIdle has vertices that miss being a copy, or being zero, by each order of magnitude.
func (b *Builder) nearlyIdle() Sample {
	f := &Frame{}
	source, a := f.addInputs(1), b.passThrough(b.activation())
	add := func(weight, bias float64) {
		v := f.add(a, source...)
		f.units[v].weights, f.units[v].bias, f.outputs = []float64{b.format.Round(weight)}, b.format.Round(bias), append(f.outputs, v)
	}
	const steps = 6
	for step := 1; step <= steps; step++ {
		slight := b.Sign() * math.Ldexp(b.Real(1, 2), -step*(b.format.Bits-4)/steps)
		add(1+slight, 0)
		add(1, slight*slight)
		add(slight*slight, 0)
	}
	return Sample{f.Graph(), append([][]float64{{1}, {0}}, b.Rows(2, 1)...)[:b.Batch(4)]}
}

// tied has layers with the same numbers, which an optimiser must not change for one of them only.
func (b *Builder) tied() Sample {
	width := b.Int(2, 4)
	numbers := func() (row []float64) {
		for range width {
			row = append(row, b.format.Round(b.Real(-1, 1)))
		}
		return row
	}
	l := spec.Layer{Biases: numbers(), Activation: b.activation()}
	for range width {
		l.Weights = append(l.Weights, numbers())
	}
	return Sample{spec.Layers{l, l}.Clone(), b.Rows(b.SmallBatch(), width)}
}
