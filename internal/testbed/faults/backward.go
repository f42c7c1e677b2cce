package faults

import (
	"context"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/spec"
)

// backward has the places where a fault changes reverse mode. Each may be nil.
type backward struct {
	// cotangents returns those that a call goes by.
	cotangents func(x, given [][]float64) [][]float64
	// begin runs before each row is reversed, with its adjoints, which are all 0 yet.
	begin func(adjoints []float64)
	// skipsForward makes it use the values that the last row left.
	skipsForward func() bool
	slope        func(u *unit, y, slope float64) float64
	// seed returns the adjoint of an output, given its cotangent and what its readers have added.
	seed func(cotangent, added float64) float64
	// pass returns the adjoint of source i of unit v, given what it was and the term that v adds.
	pass func(v, i int, old, term float64) float64
	// saved returns the value that a weight's gradient is made of.
	saved func(z float64) float64
	// takesRow says whether a row counts towards theta.
	takesRow func(row, rows int) bool
	// after changes the answer. Each unit's gradients are its weights' and then its bias's.
	after func(units, inputs [][]float64)
}

func (p *program) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	p.evaluator.mutex.Lock()
	defer p.evaluator.mutex.Unlock()
	b, units := p.backward, make([][]float64, len(p.units))
	for v, u := range p.units {
		units[v] = make([]float64, len(u.sources)+1)
	}
	if b.cotangents != nil {
		cotangents = b.cotangents(x, cotangents)
	}
	for i := range x {
		if b.skipsForward == nil || !b.skipsForward() {
			if err := p.evalRows(x[i:i+1], [][]float64{nil}); err != nil {
				return err
			}
		}
		adjoints := p.reverse(cotangents[i], units, b.takesRow == nil || b.takesRow(i, len(x)))
		for k, v := range p.inputs {
			inputs[i][k] = adjoints[v]
		}
	}
	if b.after != nil {
		b.after(units, inputs)
	}
	copy(theta, p.asTheta(units))
	return nil
}

// reverse returns the adjoints at the last row, and if that counts adds its gradients to the units'.
func (p *program) reverse(cotangent []float64, units [][]float64, counts bool) []float64 {
	b, adjoints, seeds := p.backward, make([]float64, len(p.units)), map[int]float64{}
	for k, v := range p.outputs {
		seeds[v] = cotangent[k]
	}
	if b.begin != nil {
		b.begin(adjoints)
	}
	for v := len(p.units) - 1; v >= 0; v-- {
		u := &p.units[v]
		if u.input {
			continue
		}
		if seed, isOutput := seeds[v]; isOutput && b.seed != nil {
			adjoints[v] = b.seed(seed, adjoints[v])
		} else {
			adjoints[v] += seed
		}
		slope := activation.Named(u.activation.Name).Slope(u.sum, u.activation.Apply(u.sum), u.activation.Alpha)
		if b.slope != nil {
			slope = b.slope(u, p.values[v], slope)
		}
		delta := adjoints[v] * slope
		for i, w := range u.weights {
			source, z := u.sources[i], p.values[u.sources[i]]
			if b.pass == nil {
				adjoints[source] += w * delta
			} else {
				adjoints[source] = b.pass(v, i, adjoints[source], w*delta)
			}
			if b.saved != nil {
				z = b.saved(z)
			}
			units[v][i] += where(counts, delta*z, 0)
		}
		units[v][len(u.sources)] += where(counts, delta, 0)
	}
	return adjoints
}

func (p *program) asTheta(units [][]float64) (theta []float64) {
	biases := func(first, count int) {
		for v := first; v < first+count; v++ {
			if !p.units[v].input {
				theta = append(theta, units[v][len(units[v])-1])
			}
		}
	}
	first := len(p.inputs)
	for _, layer := range p.layers {
		for _, gradients := range units[first : first+len(layer)] {
			theta = append(theta, gradients[:len(gradients)-1]...)
		}
		biases(first, len(layer))
		first += len(layer)
	}
	if g, ok := p.network.(*spec.Graph); ok {
		position, rest := positions(g), slices.Clone(units)
		for _, e := range g.Edges {
			v := position[e.To]
			theta, rest[v] = append(theta, rest[v][0]), rest[v][1:]
		}
		biases(0, len(units))
	}
	return theta
}
