package interval

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A Judge computes the acceptance intervals of one network. It is not safe for concurrent use.
// The network and the inputs must be representable in the precision, and each row must have the network's d numbers.
// With Folds no case is exact, so the weights may be wider.
type Judge struct {
	format
	network         spec.Network
	accumulator     accumulator // of a narrow float
	units           []unit      // one for each vertex, in order
	inputs, outputs []int32
	sums, values    []Interval // of the last row
	trails          []trail    // nil unless the arithmetic folds
	chains          []chain    // nil unless it merges
	rescaled        bool
	sweeper         *sweeper // made by the first call of Tight
}

// A unit is a vertex. An input has no activation.
type unit struct {
	sources    []int32
	weights    []float64
	bias       float64
	activation *function
}

// New returns the judge of n, or the error from validating n. The judge shares n's memory.
func New(n spec.Network, a Arithmetic) (*Judge, error) {
	machine, err := arithmetic.NewMachine(string(a.Precision), a.Accumulator, a.Rounding)
	if err != nil {
		return nil, err
	} else if machine.Kind == arithmetic.Integer {
		return nil, fmt.Errorf("%s is for quantised networks", machine.Name)
	}
	if n == nil {
		return nil, errors.New("there is no network")
	} else if err := n.Validate(); err != nil {
		return nil, err
	}
	if _, quantized := n.(*spec.Quantized); quantized {
		return nil, errors.New("the network is quantised: its judge comes from NewQuantized")
	}
	j := &Judge{network: n, format: newFormat(machine.Format, machine.Rounding, a.Bits)}
	if machine.Kind == arithmetic.Narrow {
		j.accumulator = newAccumulator(machine, j.format, a.Bits)
	}
	if ls, ok := n.(spec.Layers); ok {
		j.addLayers(ls, a)
	} else {
		j.addGraph(n.Graph(), a)
	}
	both := make([]Interval, 2*len(j.units))
	j.sums, j.values = both[:len(j.units)], both[len(j.units):]
	if a.Folds {
		j.trails = make([]trail, len(j.units))
	}
	if j.rescaled = a.Rescaled; a.Merges || a.Rescaled {
		j.chains = make([]chain, len(j.units))
	}
	return j, nil
}

func (j *Judge) addLayers(ls spec.Layers, a Arithmetic) {
	d, _ := ls.Dims()
	count := d
	for _, l := range ls {
		count += len(l.Weights)
	}
	all := make([]int32, count)
	for i := range all {
		all[i] = int32(i)
	}
	j.units = make([]unit, d, count)
	j.inputs, j.outputs = all[:d], all[:d]
	for _, l := range ls {
		f := a.function(l.Activation)
		for k, row := range l.Weights {
			j.units = append(j.units, unit{j.outputs, row, l.Biases[k], f})
		}
		j.outputs = all[len(j.units)-len(l.Weights) : len(j.units)]
	}
}

func (j *Judge) addGraph(g *spec.Graph, a Arithmetic) {
	position := make(map[string]int32, len(g.Vertices))
	j.units = make([]unit, len(g.Vertices))
	for i, v := range g.Vertices {
		if position[v.ID], j.units[i].bias = int32(i), v.Bias; i > 0 && v.Activation == g.Vertices[i-1].Activation {
			j.units[i].activation = j.units[i-1].activation
		} else if v.Activation != (spec.Activation{}) {
			j.units[i].activation = a.function(v.Activation)
		}
	}
	// All the lists are cut from two blocks, since most graphs are tiny and judged only once.
	block, weights := make([]int32, 2*len(g.Edges)+len(g.Vertices)+len(g.Inputs)+len(g.Outputs)), make([]float64, len(g.Edges))
	take := func(n int) (part []int32) {
		part, block = block[:n:n], block[n:]
		return part
	}
	heads, fanIn := take(len(g.Edges)), take(len(g.Vertices))
	for i, e := range g.Edges {
		heads[i] = position[e.To]
		fanIn[heads[i]]++
	}
	for v, n := range fanIn {
		j.units[v].sources, j.units[v].weights, weights = take(int(n))[:0], weights[:0:n], weights[n:]
	}
	for i, e := range g.Edges {
		u := &j.units[heads[i]]
		u.sources, u.weights = append(u.sources, position[e.From]), append(u.weights, e.Weight)
	}
	j.inputs, j.outputs = take(len(g.Inputs)), take(len(g.Outputs))
	for i, id := range g.Inputs {
		j.inputs[i] = position[id]
	}
	for i, id := range g.Outputs {
		j.outputs[i] = position[id]
	}
}

// Forward returns the interval of each output at x, in one pass over the network.
// If any vertex may overflow, all are unbounded: a dense evaluator multiplies its infinity by zero.
func (j *Judge) Forward(x []float64) []Interval {
	j.forward(x)
	return j.result()
}

// Conclusive is like [Interval.Conclusive], but allows for a format so coarse that a few roundings are more than that.
func (j *Judge) Conclusive(v Interval) bool {
	const roundings, widest = 8, 0.25
	return v.Conclusive() || j.kind != arithmetic.Wide && v.Radius <= min(roundings*(j.roundoff+j.grain/2), widest)*max(1, math.Abs(v.Mid))
}

// Vertices returns the forward intervals at x of every vertex's sum and value, in the order of
// [spec.Network.Graph]. An input's sum is 0. From a vertex that may overflow on, they are unbounded.
func (j *Judge) Vertices(x []float64) (sums, values []Interval) {
	j.forward(x)
	return slices.Clone(j.sums), slices.Clone(j.values)
}

// Exact reports whether x is an exact case: no correct evaluator rounds at any vertex, in any order of summation.
func (j *Judge) Exact(x []float64) bool { return j.forward(x) }

func (j *Judge) forward(x []float64) (exact bool) {
	exact = j.trails == nil
	for i, v := range j.inputs {
		j.sums[v], j.values[v] = Interval{}, j.input(x[i])
		exact = exact && j.exactProduct(x[i], 1)
	}
	for v := range j.units {
		u := &j.units[v]
		if u.activation == nil {
			continue
		}
		sum, _ := j.sum(v, false)
		value, exactValue := j.activate(u.activation, sum)
		if !j.holds(value) {
			j.overflowFrom(v)
			return false
		}
		j.sums[v], j.values[v], exact = sum, value, exact && exactValue
	}
	return exact
}

func (j *Judge) overflowFrom(first int) {
	for v := first; v < len(j.units); v++ {
		j.sums[v], j.values[v] = unbounded, unbounded
	}
}

// result returns the outputs of the last row.
func (j *Judge) result() []Interval {
	overflowed := !j.values[len(j.values)-1].Bounded()
	outputs := make([]Interval, len(j.outputs))
	for i, v := range j.outputs {
		if outputs[i] = j.values[v]; overflowed {
			outputs[i] = unbounded
		}
	}
	return outputs
}
