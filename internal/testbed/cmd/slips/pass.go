package main

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A pass is the work on one row of a batch, with a slip or with none.
type pass struct {
	*network
	slip      *slip
	row, rows int
}

// slipsIn reports whether the slip strikes in layer i.
func (p pass) slipsIn(i int) bool {
	l, s := &p.layers[i], p.slip
	return s != nil && l.position == s.position && shape{p.rows, l.fanIn, len(l.neurons), i + 1, len(p.layers)}.reaches(s.shape) && (!s.lastRow || p.row == p.rows-1)
}

func (p pass) slipsAnywhere() bool {
	for i := range p.layers {
		if p.slipsIn(i) {
			return true
		}
	}
	return false
}

// at returns the numbers of a stage in layer i as the pass sees them. It may be a copy, which lasts until the next.
func (p pass) at(s stage, i int, numbers []float64) []float64 {
	if p.slip == nil || p.slip.stage != s || len(numbers) == 0 || !p.slipsIn(i) {
		return numbers
	}
	p.damaged = append(p.damaged[:0], numbers...)
	p.slip.apply(p.damaged, s.extent(p.format))
	return p.damaged
}

func (p pass) operandsOf(u *neuron) []float64 {
	x := slices.Grow(p.operands[:0], len(u.sources))[:len(u.sources)]
	for k, source := range u.sources {
		x[k] = p.values[source]
	}
	p.operands = x
	return x
}

func (p pass) forward(x []float64) (y []float64) {
	for k, v := range p.inputs {
		p.values[v] = x[k]
	}
	for i, l := range p.layers {
		if p.quantized != nil {
			p.requantize(i)
			continue
		}
		for j, sum := range p.sums(i, 0, p.format.Round) {
			p.values[l.neurons[j].vertex] = p.format.Round(l.neurons[j].activation.Apply(sum))
		}
	}
	for _, v := range p.outputs {
		y = append(y, p.values[v])
	}
	if p.head != "" {
		p.applyHead(y)
	}
	return y
}

// sums returns those of layer i, whose operands stand for 0 at zero.
func (p pass) sums(i int, zero float64, round func(float64) float64) []float64 {
	l := &p.layers[i]
	for j := range l.neurons {
		l.sums[j] = l.neurons[j].bias
	}
	copy(l.sums, p.at(biases, i, l.sums))
	for j := range l.neurons {
		u, sum := &l.neurons[j], l.sums[j]
		x := p.at(operands, i, p.operandsOf(u))
		for k, w := range p.at(weights, i, u.weights) {
			sum += w * (x[k] - zero)
		}
		l.sums[j] = round(sum)
	}
	copy(l.sums, p.at(sums, i, l.sums))
	return l.sums
}

func (p pass) requantize(i int) {
	l, in := p.quantized.Layers[i], p.quantized.InputOf(i)
	zeros := slices.Clone(p.at(zeroPoints, i, []float64{float64(in.ZeroPoint), float64(l.Output.ZeroPoint)}))
	scaled, factors := p.sums(i, zeros[0], math.Round), make([]float64, len(l.Biases))
	for j := range factors {
		factors[j] = arithmetic.Multiplier(in.Scale, l.WeightScale(j), l.Output.Scale)
	}
	for j, factor := range p.at(multipliers, i, factors) {
		scaled[j] *= factor
	}
	for j, y := range p.at(steps, i, scaled) {
		if y = math.Round(y); l.Activation.Name != spec.Identity {
			y = max(y, 0)
		}
		if l.Activation.Name == spec.ReLU6 {
			y = min(y, math.Round(6/float64(l.Output.Scale)))
		}
		p.values[p.layers[i].neurons[j].vertex] = p.format.Round(y + zeros[1])
	}
}

// applyHead counts as a part of the last layer.
func (p pass) applyHead(y []float64) {
	i, terms, total := len(p.layers)-1, make([]float64, len(y)), 0.0
	copy(y, p.at(logits, i, y))
	most := slices.Max(y)
	for k := range y {
		y[k] -= most
	}
	copy(y, p.at(differences, i, y))
	for k := range y {
		terms[k] = math.Exp(y[k])
	}
	for _, term := range p.at(exponentials, i, terms) {
		total += term
	}
	for k := range y {
		if y[k] -= math.Log(total); p.head == spec.Softmax {
			y[k] = terms[k] / total
		}
	}
	for k, result := range p.at(probabilities, i, y) {
		y[k] = p.format.Round(result)
	}
}

// backward adds to theta, and returns the gradient by x.
func (p pass) backward(x, cotangent, theta []float64) (byInputs []float64) {
	p.forward(x)
	clear(p.adjoints)
	for k, v := range p.outputs {
		p.adjoints[v] = cotangent[k]
	}
	for i, l := range slices.Backward(p.layers) {
		delta := l.sums
		for j, u := range l.neurons {
			delta[j] = activation.Named(u.activation.Name).Slope(l.sums[j], u.activation.Apply(l.sums[j]), u.activation.Alpha)
		}
		for j, slope := range p.at(slopes, i, delta) {
			delta[j] = slope * p.adjoints[l.neurons[j].vertex]
		}
		copy(delta, p.at(deltas, i, delta))
		for j := range l.neurons {
			u := &l.neurons[j]
			for k, w := range p.at(weightsBack, i, u.weights) {
				p.adjoints[u.sources[k]] += w * delta[j]
			}
			for k, z := range p.at(savedOperands, i, p.operandsOf(u)) {
				theta[u.places[k]] += z * delta[j]
			}
			theta[u.places[len(u.sources)]] += delta[j]
		}
	}
	for _, v := range p.inputs {
		byInputs = append(byInputs, p.adjoints[v])
	}
	return byInputs
}
