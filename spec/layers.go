package spec

import "slices"

// A Neuron computes Activation(Weights . x + Bias) (clause 3.1).
type Neuron struct {
	Weights    []float64
	Bias       float64
	Activation Activation
}

// Layer returns the layer that holds only n. It shares n's weights.
func (n Neuron) Layer() Layer {
	return Layer{[][]float64{n.Weights}, []float64{n.Bias}, n.Activation}
}

// A Layer is neurons on the same inputs, with one row of Weights for each (clause 3.2).
type Layer struct {
	Weights    [][]float64
	Biases     []float64
	Activation Activation
}

// Neuron returns the layer's i-th neuron. It shares the layer's weights.
func (l Layer) Neuron(i int) Neuron { return Neuron{l.Weights[i], l.Biases[i], l.Activation} }

func (l Layer) fanIn() int {
	if len(l.Weights) == 0 {
		return 0
	}
	return len(l.Weights[0])
}

// Layers is the composition of its layers, the first applied first (clause 3.3).
// Slice it to split a network, and use [slices.Concat] to compose two.
type Layers []Layer

// Dims returns the number of inputs and outputs.
func (ls Layers) Dims() (d, r int) {
	if len(ls) == 0 {
		return 0, 0
	}
	return ls[0].fanIn(), len(ls[len(ls)-1].Weights)
}

// Depth returns the number of layers.
func (ls Layers) Depth() int { return len(ls) }

// Widths returns the number of inputs, then the size of each layer.
func (ls Layers) Widths() []int {
	widths := make([]int, len(ls)+1)
	widths[0], _ = ls.Dims()
	for i, l := range ls {
		widths[i+1] = len(l.Weights)
	}
	return widths
}

// IsMLP reports whether the hidden layers share one activation and the last has the identity (clause 2).
func (ls Layers) IsMLP() bool {
	if len(ls) == 0 {
		return false
	}
	last := len(ls) - 1
	differs := func(l Layer) bool { return !l.Activation.same(ls[0].Activation) }
	return ls[last].Activation.isIdentity() && !slices.ContainsFunc(ls[min(1, last):last], differs)
}

// Clone returns a deep copy, which is a Layers.
func (ls Layers) Clone() Network {
	clone := make(Layers, len(ls))
	for i, l := range ls {
		clone[i] = Layer{cloneRows(l.Weights), slices.Clone(l.Biases), l.Activation}
	}
	return clone
}

// Theta returns, layer by layer, the weights row by row and then the biases.
func (ls Layers) Theta() []float64 { return theta(ls) }

// SetTheta replaces the weights and biases, laid out as by Theta.
func (ls Layers) SetTheta(theta []float64) error { return setTheta(ls, theta) }

func (ls Layers) parameters(visit func(*float64)) {
	for _, l := range ls {
		for _, row := range l.Weights {
			for i := range row {
				visit(&row[i])
			}
		}
		for i := range l.Biases {
			visit(&l.Biases[i])
		}
	}
}

func (ls Layers) activations(visit func(*Activation)) {
	for i := range ls {
		visit(&ls[i].Activation)
	}
}

// cloneRows copies rows into one block of memory.
func cloneRows(rows [][]float64) [][]float64 {
	block := slices.Concat(rows...)
	clone := slices.Clone(rows)
	for i, row := range rows {
		clone[i], block = block[:len(row):len(row)], block[len(row):]
	}
	return clone
}
