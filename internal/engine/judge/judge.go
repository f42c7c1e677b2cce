// Package judge is the engine's only way to learn what the right answers are.
package judge

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// An Interval holds every right answer for one number.
type Interval = interval.Interval

// A Judge knows the right answers of one valid network. It is not safe for concurrent use.
type Judge interface {
	// Outputs returns nil if it was interrupted.
	Outputs(row []float64) []Interval
	// Head returns the intervals after a head, given those of the outputs.
	Head(spec.Head, []Interval) []Interval
	// Conclusive reports whether an output's interval is narrow enough for an answer inside it to count as right.
	Conclusive(Interval) bool
	// Vertices returns every vertex's sum and value, in the order of [spec.Network.Graph].
	Vertices(row []float64) (sums, values []Interval)
	// Exact reports whether no correct evaluator rounds at that row.
	Exact(row []float64) bool
}

// A Differentiator is a Judge that also knows the right gradients: those by theta, and by each row.
type Differentiator interface {
	Gradients(x, cotangents [][]float64) (theta []Interval, inputs [][]Interval)
}

// A Standard chooses the judge. It is plain data, so that it can travel to another process. The zero Standard is float64.
type Standard struct {
	interval.Arithmetic
	// FlushBelow, if it is above a float's smallest normal number, takes its place.
	FlushBelow float64
	// Tight judges by back-substitution, which real models need.
	Tight bool
	// ONNX says that the network travels in that form, in which a quantised one may be computed in floats.
	ONNX bool
	// Done, if set, interrupts back-substitution, which can take seconds for one row.
	Done <-chan struct{}
}

// Declared returns the standard that an evaluator's declaration sets.
func Declared(info spec.Info) Standard { return Standard{Arithmetic: interval.Declared(info)} }

// For returns the judge of n, or the error from validating n.
func (s Standard) For(n spec.Network) (Judge, error) {
	if q, ok := n.(*spec.Quantized); ok {
		return s.forQuantized(q)
	}
	// An evaluator with few bits may round any number, as one that prints them does. Folding turns exactness off,
	// which a large network cannot afford: its intervals would hide a lost term.
	if s.Bits > 0 && n != nil && n.Validate() == nil && math.Log2(float64(len(n.Theta()))) <= float64(s.Bits)/2 {
		s.Folds = true
	}
	intervals, err := interval.New(n, s.Arithmetic)
	if err != nil {
		return nil, err
	}
	arithmetic.FlushBelow(intervals, s.FlushBelow)
	j := &floatJudge{Judge: intervals, tight: s.Tight, done: s.Done}
	if s.Tight {
		j.judged = map[*float64][]Interval{}
	}
	for name, declared := range s.ActivationError {
		if declared > j.coarsest && uses(n, name) {
			j.coarsest = declared
		}
	}
	return j, nil
}

func uses(n spec.Network, activation string) bool {
	if ls, ok := n.(spec.Layers); ok {
		return slices.ContainsFunc(ls, func(l spec.Layer) bool { return l.Activation.Name == activation })
	}
	return slices.ContainsFunc(n.Graph().Vertices, func(v spec.Vertex) bool { return v.Activation.Name == activation })
}

type floatJudge struct {
	*interval.Judge
	tight bool
	done  <-chan struct{}
	// judged has the tight intervals of each row, by its place in memory: verify sends its rows again, in batches of other sizes.
	judged map[*float64][]Interval
	// coarsest is the largest error that is declared for one of the network's activations.
	coarsest float64
}

func (j *floatJudge) Outputs(row []float64) []Interval {
	if !j.tight {
		return j.Forward(row)
	}
	select {
	case <-j.done: // an earlier row may still be using the judge
		return nil
	default:
	}
	if intervals, ok := j.judged[&row[0]]; ok {
		return intervals
	}
	outputs := make(chan []Interval, 1)
	go func() { outputs <- j.Tight(row) }()
	select {
	case intervals := <-outputs:
		j.judged[&row[0]] = intervals
		return intervals
	case <-j.done:
		return nil
	}
}

func (j *floatJudge) Gradients(x, cotangents [][]float64) (theta []Interval, inputs [][]Interval) {
	if j.tight {
		return j.TightGradient(x, cotangents)
	}
	return j.Gradient(x, cotangents)
}

// Conclusive holds an approximate evaluator to a few times its declared error, unless that could hide nearly any answer.
func (j *floatJudge) Conclusive(v Interval) bool {
	const errors, widest = 4, 0.25
	return j.Judge.Conclusive(v) || v.Radius <= min(errors*j.coarsest, widest)*max(1, math.Abs(v.Mid))
}

// WithinSum reports whether no sum at that row can pass the limit. Zero is no limit.
func WithinSum(j Judge, row []float64, limit float64) bool {
	if limit == 0 {
		return true
	}
	sums, _ := j.Vertices(row)
	return !slices.ContainsFunc(sums, func(s Interval) bool { return math.Abs(s.Mid)+s.Radius > limit })
}

// TellsRowsApart reports whether some output has no value that all the rows accept. If none has, an evaluator could ignore its inputs.
func TellsRowsApart(rows [][]Interval) bool {
	for i := range rows[0] {
		lower, upper := math.Inf(-1), math.Inf(1)
		for _, want := range rows {
			least, most := want[i].Ends()
			lower, upper = max(lower, least), min(upper, most)
		}
		if lower > upper {
			return true
		}
	}
	return false
}

// LostAtZero reports whether 0 is a right answer for every output, although some have another value.
func LostAtZero(outputs []Interval) bool {
	return !slices.ContainsFunc(outputs, func(v Interval) bool { return v.Bounded() && !v.Contains(0) }) &&
		slices.ContainsFunc(outputs, func(v Interval) bool { return v.Bounded() && v.Mid != 0 })
}
