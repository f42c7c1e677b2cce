// Package judge is the engine's only way to learn what the right answers are.
package judge

import (
	"math"
	"slices"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// An Interval holds every right answer for one number.
type Interval = interval.Interval

// A Judge knows the right answers of one valid network. It is not safe for concurrent use.
type Judge interface {
	Outputs(row []float64) []Interval
	// Vertices returns every vertex's sum and value, in the order of [spec.Network.Graph].
	Vertices(row []float64) (sums, values []Interval)
	// Exact reports whether no correct evaluator rounds at that row.
	Exact(row []float64) bool
}

// A Standard chooses the judge. It is plain data, so that it can travel to another process. The zero Standard is float64.
type Standard struct {
	interval.Arithmetic
	// Tight judges by back-substitution, which real models need.
	Tight bool
}

// Declared returns the standard that an evaluator's declaration sets.
func Declared(info spec.Info) Standard { return Standard{Arithmetic: interval.Declared(info)} }

// For returns the judge of n, or the error from validating n.
func (s Standard) For(n spec.Network) (Judge, error) {
	j, err := interval.New(n, s.Arithmetic)
	if err != nil {
		return nil, err
	} else if s.Tight {
		return tight{j}, nil
	}
	return forward{j}, nil
}

type forward struct{ *interval.Judge }
type tight struct{ *interval.Judge }

func (j forward) Outputs(row []float64) []Interval { return j.Forward(row) }
func (j tight) Outputs(row []float64) []Interval   { return j.Tight(row) }

// WithinSum reports whether no sum at that row can pass the limit. Zero is no limit.
func WithinSum(j Judge, row []float64, limit float64) bool {
	if limit == 0 {
		return true
	}
	sums, _ := j.Vertices(row)
	return !slices.ContainsFunc(sums, func(s Interval) bool { return math.Abs(s.Mid)+s.Radius > limit })
}
