package edit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// A Role is a set of the parts that a number can play.
type Role int

// The roles.
const (
	Weight Role = 1 << iota
	Bias
	Input
	AnyRole = Weight | Bias | Input
)

// Numbers visits the numbers that play one of the roles.
func (n *Net) Numbers(roles Role, visit func(*float64)) {
	each := func(role Role, row []float64) {
		if roles&role != 0 {
			for i := range row {
				visit(&row[i])
			}
		}
	}
	switch network := n.Network.(type) {
	case spec.Layers, *spec.Quantized:
		ls, _ := LayersOf(network)
		for _, l := range ls {
			for _, row := range l.Weights {
				each(Weight, row)
			}
			each(Bias, l.Biases)
		}
	case *spec.Graph:
		for i := 0; roles&Weight != 0 && i < len(network.Edges); i++ {
			visit(&network.Edges[i].Weight)
		}
		for i := 0; roles&Bias != 0 && i < len(network.Vertices); i++ {
			if network.Vertices[i].Activation != (spec.Activation{}) {
				visit(&network.Vertices[i].Bias)
			}
		}
	}
	for _, row := range n.Rows {
		each(Input, row)
	}
}

// Activations visits the activations that can be chosen, which those of an MLP's outputs cannot.
func (n *Net) Activations(visit func(*spec.Activation)) {
	switch network := n.Network.(type) {
	case spec.Layers:
		for i := range network {
			if n.Form != spec.FormMLP || i < len(network)-1 {
				visit(&network[i].Activation)
			}
		}
	case *spec.Quantized:
		for i := range network.Layers {
			visit(&network.Layers[i].Activation)
		}
	case *spec.Graph:
		for i, v := range network.Vertices {
			if v.Activation != (spec.Activation{}) {
				visit(&network.Vertices[i].Activation)
			}
		}
	}
}

// Round makes every number representable. ONNX stores alpha as a float32 at either precision.
func (n *Net) Round(p spec.Precision) {
	if q, ok := n.Network.(*spec.Quantized); ok {
		n.roundQuantized(q)
		return
	}
	p.RoundNetwork(n.Network)
	p.RoundRows(n.Rows)
	n.Numbers(Bias, func(x *float64) { *x = p.Round(*x) }) // an invalid graph may have a bias at an input
	if n.Form == spec.FormONNX {
		n.Activations(func(a *spec.Activation) { a.Alpha = spec.Float32.Round(a.Alpha) })
	}
}

// Vary gives the numbers small values that differ from their neighbours', and from those of another variant.
// It makes a fault show again where an edit has hidden it.
func (n *Net) Vary(roles Role, variant int) {
	state := uint32(variant)
	q, quantized := n.Network.(*spec.Quantized)
	n.Numbers(roles, func(x *float64) {
		state = state*1664525 + 1013904223
		*x = float64(1 + state>>24%5)
		if variant%2 == 1 && state>>20%2 == 1 {
			*x = -*x
		}
		if variant%4 >= 2 && quantized {
			*x *= 3
		} else if variant%4 >= 2 {
			*x /= 4
		}
	})
	if !quantized {
		return
	}
	n.Numbers(roles&Input, func(x *float64) { *x = cmp.Or(q.Type.Round(*x), -*x) }) // uint8 has no sign
	if roles&Bias != 0 {
		n.unclamp()
	}
}

// A trace is every vertex's sum and value at one row, in the order of [spec.Network.Graph].
type trace struct{ sums, values []judge.Interval }

// traces returns one for each row, or nil unless the network is valid and the rows fit it.
func (n *Net) traces(rows [][]float64) []trace {
	d, _ := n.Dims()
	j, err := judge.Standard{}.For(n.Network)
	if err != nil || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != d }) {
		return nil
	}
	var traces []trace
	for _, row := range rows {
		sums, values := j.Vertices(row)
		traces = append(traces, trace{sums, values})
	}
	return traces
}

// lastTrace is at the last row, which belongs to the failing call.
func (n *Net) lastTrace() (t trace, ok bool) {
	if traces := n.traces(n.Rows[max(len(n.Rows)-1, 0):]); len(traces) > 0 {
		return traces[0], true
	}
	return trace{}, false
}

// dropColumns removes inputs from the rows. A row that was too short stays so.
func (n *Net) dropColumns(d int, dropped func(column int) bool) {
	kept := 0
	for column := range d {
		if !dropped(column) {
			kept++
		}
	}
	for i, row := range n.Rows {
		var shorter []float64
		for column, x := range row {
			if column >= d || !dropped(column) {
				shorter = append(shorter, x)
			}
		}
		if len(row) < d {
			shorter = shorter[:min(len(shorter), max(kept-1, 0))]
		}
		n.Rows[i] = shorter
	}
}

// Varied returns c after [Net.Vary], with another variant for each network.
func Varied(c spec.Case, roles Role, variant int) spec.Case {
	return Nets(c, Every, func(n *Net) { n.Vary(roles, variant); variant += 4 })
}

// RoundModel rounds a user's network n and the rows in place. It returns a notice if any number changed, and an error if one is too large.
func RoundModel(p spec.Precision, n spec.Network, rows [][]float64) (notices []string, err error) {
	if q, ok := n.(*spec.Quantized); ok {
		return nil, checkQuantizedModel(p, q, rows)
	} else if p == spec.Int8 || p == spec.Uint8 {
		return nil, fmt.Errorf("the network is not quantised, so it cannot be computed in %s", p)
	}
	format, err := arithmetic.Parse(p)
	if err != nil {
		return nil, err
	}
	if format.Kind == arithmetic.Fixed { // it would saturate
		if i := slices.IndexFunc(n.Theta(), func(x float64) bool { return !format.Holds(x) }); i >= 0 {
			return nil, fmt.Errorf("the network has the weight or bias %v, which %s cannot hold", n.Theta()[i], p)
		}
	}
	for i, row := range rows {
		for k, x := range row {
			if !format.Holds(x) {
				return nil, fmt.Errorf("input %d of row %d is %v, which %s cannot hold", k+1, i+1, x, p)
			}
		}
	}
	var changed []string
	wasValid := p != spec.Float64 && n.Validate() == nil
	if p.RoundNetwork(n) {
		changed = append(changed, "the network")
		if err := n.Validate(); wasValid && err != nil {
			return nil, fmt.Errorf("the network has a number that is too large for %s: %v", p, err)
		}
	}
	if p.RoundRows(rows) {
		changed = append(changed, "the inputs")
	}
	if len(changed) > 0 {
		notices = []string{fmt.Sprintf("rounded %s to %s", strings.Join(changed, " and "), p)}
	}
	return notices, nil
}

// RoundAlphas is like RoundModel for the alphas alone, which ONNX stores as float32 at either precision.
func RoundAlphas(n spec.Network) (notices []string, err error) {
	(&Net{Network: n}).Activations(func(a *spec.Activation) {
		rounded := spec.Float32.Round(a.Alpha)
		if math.IsInf(rounded, 0) {
			err = fmt.Errorf("the alpha of %v is too large for float32, in which ONNX stores it", a)
		} else if rounded != a.Alpha {
			a.Alpha, notices = rounded, []string{"rounded an alpha to float32, in which ONNX stores it"}
		}
	})
	return notices, err
}
