package spec

import (
	"cmp"
	"errors"
	"fmt"

	"example.com/ffcheck/internal/arithmetic"
)

// A Network is a [*Graph], [Layers] or a [*Quantized]. It may be invalid until Validate says otherwise.
// Whatever takes one and can return an error returns one for nil.
type Network interface {
	// Validate returns nil, or an [*InvalidError] with every reason that applies.
	Validate() error
	// Dims returns the number of inputs and outputs.
	Dims() (d, r int)
	// Depth returns the number of layers, or of edges on a graph's longest path.
	Depth() int
	// Theta returns the weights and biases, laid out as in clause 5.
	Theta() []float64
	// SetTheta replaces the weights and biases.
	SetTheta(theta []float64) error
	// Graph returns the network as a graph: a *Graph returns itself.
	Graph() *Graph
	// Clone returns a deep copy.
	Clone() Network

	// parameters visits theta in order.
	parameters(visit func(*float64))
	activations(visit func(*Activation))
	appendJSON(b []byte) []byte
}

var errNoNetwork = errors.New("there is no network")

func isNil(n Network) bool { return n == nil || n == (*Graph)(nil) || n == (*Quantized)(nil) }

func countParameters(n Network) (count int) {
	n.parameters(func(*float64) { count++ })
	return count
}

func theta(n Network) []float64 {
	values := make([]float64, 0, countParameters(n))
	n.parameters(func(p *float64) { values = append(values, *p) })
	return values
}

func setTheta(n Network, values []float64) error {
	if want := countParameters(n); len(values) != want {
		return fmt.Errorf("theta has %d values, but the network has %d parameters", len(values), want)
	}
	n.parameters(func(p *float64) { *p, values = values[0], values[1:] })
	return nil
}

// Precision is the narrowest format that an evaluator's values or operands pass through.
// Beside the named ones, "qM.N" is two's complement with M bits before the point, the sign among them, and N after.
type Precision string

// The precisions.
const (
	Float64  Precision = "float64"
	Float32  Precision = "float32"
	TF32     Precision = "tf32"
	Float16  Precision = "float16"
	BFloat16 Precision = "bfloat16"
	Int8     Precision = "int8"
	Uint8    Precision = "uint8"
)

// Round returns the nearest number that p can represent. An unknown precision leaves x as it is.
func (p Precision) Round(x float64) float64 { return p.rounder()(x) }

func (p Precision) rounder() func(float64) float64 {
	format, _ := arithmetic.Parse(p)
	return cmp.Or(format, arithmetic.Float64).Round
}

// RoundNetwork rounds the weights, biases and alphas of n in place, and reports whether any changed.
// It leaves a quantised network alone.
func (p Precision) RoundNetwork(n Network) (changed bool) {
	if _, quantized := n.(*Quantized); quantized || isNil(n) {
		return false
	}
	round := p.inPlace(&changed)
	n.parameters(round)
	n.activations(func(a *Activation) { round(&a.Alpha) })
	return changed
}

// RoundRows rounds rows in place, and reports whether any number changed.
func (p Precision) RoundRows(rows [][]float64) (changed bool) {
	round := p.inPlace(&changed)
	for _, row := range rows {
		for i := range row {
			round(&row[i])
		}
	}
	return changed
}

func (p Precision) inPlace(changed *bool) func(*float64) {
	round := p.rounder()
	return func(x *float64) {
		before := *x
		*x = round(before)
		*changed = *changed || *x < before || *x > before
	}
}
