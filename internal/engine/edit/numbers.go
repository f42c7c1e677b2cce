package edit

import (
	"math"
	"slices"

	"example.com/ffcheck/reference/interval"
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
	case spec.Layers:
		for _, l := range network {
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
	p.RoundNetwork(n.Network)
	n.Numbers(Bias|Input, func(x *float64) { *x = p.Round(*x) }) // an invalid graph may have a bias at an input
	if n.Form == spec.FormONNX {
		n.Activations(func(a *spec.Activation) { a.Alpha = spec.Float32.Round(a.Alpha) })
	}
}

// Vary gives the numbers small values that differ from their neighbours', and from those of another salt.
// It makes a fault show again where an edit has hidden it.
func (n *Net) Vary(roles Role, salt int) {
	state := uint32(salt)
	n.Numbers(roles, func(x *float64) {
		state = state*1664525 + 1013904223
		*x = float64(1 + state>>24%5)
		if salt%2 == 1 && state>>20%2 == 1 {
			*x = -*x
		}
		if salt%4 >= 2 {
			*x /= 4
		}
	})
}

// Shorten rounds x to that many significant bits.
func Shorten(x float64, bits int) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)
}

// A trace is every vertex's sum and value at one row, in the order of [spec.Network.Graph].
type trace struct{ sums, values []interval.Interval }

// traces returns one for each row, or nil unless the network is valid and the rows fit it.
func (n *Net) traces(rows [][]float64) []trace {
	d, _ := n.Dims()
	judge, err := interval.New(n.Network, interval.Arithmetic{Precision: spec.Float64})
	if err != nil || slices.ContainsFunc(rows, func(row []float64) bool { return len(row) != d }) {
		return nil
	}
	var traces []trace
	for _, row := range rows {
		sums, values := judge.Vertices(row)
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

// Usual returns the named activation with its default alpha, or else the first that info declares.
func Usual(name string, info spec.Info) spec.Activation {
	a := spec.Named(name)
	if alphas := info.Alphas[name]; len(alphas) > 0 && !slices.Contains(alphas, a.Alpha) {
		a.Alpha = alphas[0]
	}
	return a
}
