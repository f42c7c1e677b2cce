// Package outside_test is what a user writes in a module of their own. ../test-install makes it one.
package outside_test

import (
	"testing"

	"example.com/ffcheck/bench"
	"example.com/ffcheck/fuzz"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var open = spec.GraphFunc(spec.Info{Name: "outside"}, reference.Graph)

func TestConformance(t *testing.T)    { props.Run(t, open) }
func FuzzConformance(f *testing.F)    { fuzz.Run(f, open) }
func BenchmarkEvaluator(b *testing.B) { bench.Run(b, open) }
