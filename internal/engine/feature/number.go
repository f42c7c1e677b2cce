package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var numberValues = []*Feature{
	{name: "sparse-layer", text: "a layer whose weights are mostly 0", specificity: Distinctive, IsNumber: true, remove: fillLayers,
		test: func(s *Survey) bool {
			return anyOf(s.allLayers, func(l *spec.Layer) bool { return excessZeros(*l) > 0 })
		}},
	valueOf("zero-weight", "a weight of 0", Distinctive, edit.Weight, isZero, one),
	{name: "equal-neurons", text: "two neurons with the same sources and weights", specificity: Common, IsNumber: true, costly: true, remove: distinctNeurons,
		test: func(s *Survey) bool {
			return anyOf(s.allLayers, func(l *spec.Layer) bool { return len(twins(l.Weights)) > 0 }) ||
				anyOf(s.graphs, func(g *graphFacts) bool { return len(twins(incoming(g.Graph, g.Index))) > 0 })
		}},
	{name: "near-rows", text: "a row that is nearly the one before", specificity: Common, IsNumber: true, costly: true,
		test: anyCall(func(c *callFacts) bool { return anyNeighbours(c.rowsInTurn(), near) }), remove: distantRows},
	valueOf("unit-weight", "a weight of 1", Incidental, edit.Weight, isOne, another),
	valueOf("zero-input", "an input of 0", Incidental, edit.Input, isZero, one),
	valueOf("zero-bias", "a bias of 0", Incidental, edit.Bias, isZero, one),
	valueOf("negative-weight", "a negative weight", Incidental, edit.Weight, isNegative, negate),
	valueOf("negative-input", "a negative input", Incidental, edit.Input, isNegative, negate),
	valueOf("negative-bias", "a negative bias", Incidental, edit.Bias, isNegative, negate),
	{name: "repeated-weight", text: "two equal weights side by side", specificity: Incidental, IsNumber: true, test: hasRepeatedWeight, remove: distinctWeights},
	{name: "repeated-row", text: "two equal rows one after the other", specificity: Incidental, IsNumber: true, test: anyCall(hasRepeatedRow), remove: distinctRows},
	{name: "equal-layers", text: "two layers in a row with the same weights", specificity: Common, IsNumber: true, remove: distinctLayers,
		test: func(s *Survey) bool {
			return anyOf(s.layers, func(ls *spec.Layers) bool { return anyNeighbours(*ls, sameWeights) })
		}},
	{name: "related-rows", text: "a row that is a multiple of the one before, or differs from it in one place", specificity: Incidental, IsNumber: true,
		test: anyCall(func(c *callFacts) bool { return anyNeighbours(c.rowsInTurn(), related) }), remove: unrelatedRows},
	valueOf("bias", "a bias other than 0", Incidental, edit.Bias, func(x float64) bool { return x != 0 }, zero),
	valueOf("weight", "a weight other than 1", Incidental, edit.Weight, func(x float64) bool { return x != 1 }, one),
}

// valueOf is the feature of a number that passes the test, and that to replaces.
func valueOf(name, text string, specificity Specificity, roles edit.Role, test func(float64) bool, to func(float64) float64) *Feature {
	return &Feature{name: name, text: text, specificity: specificity, IsNumber: true, test: anyNumber(roles, test), remove: onNumbers(roles, test, to)}
}

func anyNumber(roles edit.Role, test func(float64) bool) func(*Survey) bool {
	inRow := func(row []float64) bool { return slices.ContainsFunc(row, test) }
	return func(s *Survey) bool {
		return roles&edit.Input != 0 && slices.ContainsFunc(s.inputs, inRow) ||
			roles&edit.Bias != 0 && slices.ContainsFunc(s.biases, inRow) || roles&edit.Weight != 0 && slices.ContainsFunc(s.weights, inRow)
	}
}

func isLarge(x float64) bool    { return math.Abs(x) > 5 }
func isTiny(x float64) bool     { return x != 0 && math.Abs(x) < 1.0/32 }
func isLong(x float64) bool     { return math.Float64bits(x)<<(12+6) != 0 } // more than 7 significant bits
func isZero(x float64) bool     { return x == 0 }
func isOne(x float64) bool      { return x == 1 }
func isNegative(x float64) bool { return x < 0 }

func zero(float64) float64     { return 0 }
func one(float64) float64      { return 1 }
func negate(x float64) float64 { return -x }

// moderate scales a number by a power of two, to a size from 1 up to 2.
func moderate(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return 2 * fraction
}

func shorten(x float64) float64 {
	return math.Float64frombits(math.Float64bits(x) &^ (1<<(52-3) - 1))
}

func onNumbers(roles edit.Role, test func(float64) bool, to func(float64) float64) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case {
		return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
			n.Numbers(roles, func(x *float64) {
				if test(*x) {
					*x = to(*x)
				}
			})
		})
	}
}

// another returns a number near x, but not x or 0.
func another(x float64) float64 {
	if x == 0 {
		return 1
	} else if math.Abs(x) > math.MaxFloat32/2 { // twice that may be infinite
		return x / 2
	}
	return 2 * x
}
