package draw

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// scaleLines returns what a vertex of a quantised network has beside its bias.
func (g *graph) scaleLines(v int, number func(float64) string) (lines []string) {
	scale := func(s float32) string {
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(s), 'g', -1, 32), 64)
		return number(shortest)
	}
	z := g.quantized.Input
	v -= len(g.Inputs)
	for _, l := range g.quantized.Layers {
		if v >= 0 && v < len(l.Weights) {
			if z = l.Output; len(l.WeightScales) > 0 {
				lines = append(lines, "w scale "+scale(l.WeightScale(v)))
			}
			break
		}
		v -= len(l.Weights)
	}
	return append(lines, "scale "+scale(z.Scale), fmt.Sprint("zero ", z.ZeroPoint))
}

// quantizedValues is [graph.values] for a quantised network.
func quantizedValues(q *spec.Quantized, x []float64) []float64 {
	values := slices.Clone(x)
	for i := range q.Layers {
		var err error
		if x, err = reference.Quantized(&spec.Quantized{Type: q.Type, Input: q.InputOf(i), Layers: q.Layers[i : i+1]}, x); err != nil {
			return nil
		}
		values = append(values, x...)
	}
	return values
}
