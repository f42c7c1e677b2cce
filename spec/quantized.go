package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
)

// A Quantized network computes with integers (clause 9). Its rows of inputs and outputs are integers of its Type.
type Quantized struct {
	// Type is Int8 or Uint8.
	Type   Precision
	Input  Quantization
	Layers []QuantizedLayer
}

// A Quantization says that the integer q stands for Scale (q - ZeroPoint) (clause 9.1).
type Quantization struct {
	Scale     float32
	ZeroPoint int
}

// Reals returns the numbers that the integers stand for.
func (z Quantization) Reals(integers []float64) []float64 {
	reals := make([]float64, len(integers))
	for i, q := range integers {
		reals[i] = float64(z.Scale) * (q - float64(z.ZeroPoint))
	}
	return reals
}

// A QuantizedLayer has whole weights from -127 to 127, biases that are int32s, and identity, relu or relu6 (clause 9.2).
type QuantizedLayer struct {
	Layer
	// WeightScales has one entry, or one for each neuron.
	WeightScales []float32
	Output       Quantization
}

// WeightScale returns the scale of the i-th neuron's weights.
func (l QuantizedLayer) WeightScale(i int) float32 { return l.WeightScales[i%len(l.WeightScales)] }

// InputOf returns the quantisation of what the i-th layer takes in. Past the last layer, it is that of the outputs.
func (q *Quantized) InputOf(i int) Quantization {
	if i == 0 {
		return q.Input
	}
	return q.Layers[i-1].Output
}

// Integers returns the layers without their scales and zero points, and so with another value. They share q's weights and biases.
func (q *Quantized) Integers() Layers {
	ls := make(Layers, len(q.Layers))
	for i, l := range q.Layers {
		ls[i] = l.Layer
	}
	return ls
}

// Dims returns the number of inputs and outputs.
func (q *Quantized) Dims() (d, r int) { return q.Integers().Dims() }

// Depth returns the number of layers.
func (q *Quantized) Depth() int { return len(q.Layers) }

// Theta returns the integer weights and biases, laid out as those of [Layers].
func (q *Quantized) Theta() []float64 { return theta(q) }

// SetTheta replaces the weights and biases, laid out as by Theta.
func (q *Quantized) SetTheta(theta []float64) error { return setTheta(q, theta) }

// Graph returns the graph of [Quantized.Integers], which has q's structure, but not its value.
func (q *Quantized) Graph() *Graph { return q.Integers().Graph() }

// Clone returns a deep copy, which is a *Quantized.
func (q *Quantized) Clone() Network {
	clone := &Quantized{q.Type, q.Input, make([]QuantizedLayer, len(q.Layers))}
	for i, l := range q.Integers().Clone().(Layers) {
		clone.Layers[i] = QuantizedLayer{l, slices.Clone(q.Layers[i].WeightScales), q.Layers[i].Output}
	}
	return clone
}

func (q *Quantized) parameters(visit func(*float64)) { q.Integers().parameters(visit) }

func (q *Quantized) activations(visit func(*Activation)) {
	for i := range q.Layers {
		visit(&q.Layers[i].Activation)
	}
}

var (
	quantizedTypes       = []Precision{Int8, Uint8}
	quantizedActivations = []string{Identity, ReLU, ReLU6}
)

// Validate returns nil, or an [*InvalidError] with every reason that applies.
func (q *Quantized) Validate() error {
	if q == nil {
		return errNoNetwork
	}
	var e InvalidError
	q.Integers().validate(&e)
	if !slices.Contains(quantizedTypes, q.Type) {
		e.add(BadQuantization, fmt.Sprintf("type is %.40q, want %s or %s", q.Type, Int8, Uint8))
	}
	q.Input.validate(&e, "input", q.Type)
	for i, l := range q.Layers {
		l.validate(&e, fmt.Sprintf("layer %d: ", i+1), q.Type)
	}
	return e.orNil()
}

func (l QuantizedLayer) validate(e *InvalidError, place string, p Precision) {
	outside := func(least, most float64) func(float64) bool {
		return func(x float64) bool { return finite(x) && (x < least || x > most || x != math.Trunc(x)) }
	}
	for j, row := range l.Weights {
		if k := slices.IndexFunc(row, outside(-arithmetic.LargestWeight, arithmetic.LargestWeight)); k >= 0 {
			e.add(BadQuantization, fmt.Sprintf("%sweights has %v in row %d, want whole numbers from -127 to 127", place, row[k], j+1))
		}
	}
	if k := slices.IndexFunc(l.Biases, outside(math.MinInt32, math.MaxInt32)); k >= 0 {
		e.add(BadQuantization, fmt.Sprintf("%sbiases has %v, want whole numbers that an int32 holds", place, l.Biases[k]))
	}
	if n := len(l.WeightScales); n != 1 && n != len(l.Weights) {
		e.add(Shape, fmt.Sprintf("%sweight_scales has %d entries, want 1, or one for each of the %d neurons", place, n, len(l.Weights)))
	}
	if k := slices.IndexFunc(l.WeightScales, unusableScale); k >= 0 {
		e.add(BadQuantization, fmt.Sprintf("%sweight_scales has %v, want positive float32s", place, l.WeightScales[k]))
	}
	if a := l.Activation; a.known() && (a.Custom != nil || !slices.Contains(quantizedActivations, a.Name)) {
		e.add(BadQuantization, fmt.Sprintf("%sactivation is %s, want one of %v", place, a.Name, quantizedActivations))
	}
	l.Output.validate(e, place+"output", p)
}

func (z Quantization) validate(e *InvalidError, field string, p Precision) {
	if unusableScale(z.Scale) {
		e.add(BadQuantization, fmt.Sprintf("%s.scale is %v, want a positive float32", field, z.Scale))
	}
	if point := float64(z.ZeroPoint); slices.Contains(quantizedTypes, p) && p.Round(point) != point {
		least, most := arithmetic.Of(p).Ends()
		e.add(BadQuantization, fmt.Sprintf("%s.zero_point is %d, but %s runs from %v to %v", field, z.ZeroPoint, p, least, most))
	}
}

func unusableScale(s float32) bool { return !(s > 0 && s <= math.MaxFloat32) }

// validateQuantized holds a declaration of int8 or uint8, and only such a one, to quantised networks.
func (info Info) validateQuantized() error {
	if !slices.Contains(quantizedTypes, info.Precision) {
		if slices.Contains(info.Forms, FormQuantized) {
			return fmt.Errorf("forms: %s needs the precision %s or %s, not %s", FormQuantized, Int8, Uint8, info.Precision)
		}
		return nil
	}
	for _, f := range info.Forms {
		if f != FormQuantized && f != FormONNX {
			return fmt.Errorf("forms: %s takes only %s and %s, not %s", info.Precision, FormQuantized, FormONNX, f)
		}
	}
	for _, name := range info.Activations {
		if !slices.Contains(quantizedActivations, name) {
			return fmt.Errorf("activations: %s takes only %v, not %.40q", info.Precision, quantizedActivations, name)
		}
	}
	switch {
	case len(info.Heads) > 0:
		return fmt.Errorf("heads: %s takes none", info.Precision)
	case len(info.Gradients) > 0:
		return fmt.Errorf("gradients: %s has none", info.Precision)
	case len(info.ActivationError) > 0:
		return fmt.Errorf("activation_error: %s takes none: its activations only clamp", info.Precision)
	}
	return nil
}

// admitsQuantized keeps quantised networks and evaluators to each other.
func (info Info) admitsQuantized(form Form, n Network) error {
	q, quantized := n.(*Quantized)
	switch {
	case !quantized && (form == FormQuantized || slices.Contains(quantizedTypes, info.Precision)):
		return fmt.Errorf("the network is not quantised, but the declared precision is %s", info.Precision)
	case !quantized:
	case q.Type != info.Precision:
		return fmt.Errorf("the network is quantised to %s, but the declared precision is %s", q.Type, info.Precision)
	case form != FormQuantized && form != FormONNX:
		return fmt.Errorf("the network is not in the %s form", form)
	case !info.PerChannel && slices.ContainsFunc(q.Layers, func(l QuantizedLayer) bool { return len(l.WeightScales) > 1 }):
		return errors.New("the network has a weight scale for each neuron, but per_channel is not declared")
	}
	return nil
}
