package describe

import (
	"fmt"
	"strconv"
	"strings"

	"example.com/ffcheck/spec"
)

// quantizedLayers spells each layer as the arithmetic of clause 9, with its numbers in place.
func quantizedLayers(q *spec.Quantized, focus int) []string {
	return layerBlocks(len(q.Layers), focus, func(i int, from, to string, row int) string {
		l, in := q.Layers[i], q.InputOf(i)
		if in.ZeroPoint != 0 {
			from = fmt.Sprintf("(%s %s)", from, signed(-float64(in.ZeroPoint)))
		}
		value := fmt.Sprintf("round(M (W %s + b))", from)
		if l.Output.ZeroPoint != 0 {
			value += " " + signed(float64(l.Output.ZeroPoint))
		}
		clamp := Name(string(q.Type))
		if l.Activation.Name != spec.Identity {
			clamp += " and " + Activation(l.Activation)
		}
		return fmt.Sprintf("%s = %s, clamped to %s\n  W: %s\n  b: %s\n  M: %s", to, value, clamp,
			strings.Join(Rows(l.Weights, row), "\n     "), Row(l.Biases, row), multiplier(in, l, row))
	})
}

// multiplier spells a layer's sx sw / sy. Of many weight scales it keeps the ends and the one at focus.
func multiplier(in spec.Quantization, l spec.QuantizedLayer, focus int) string {
	scale := func(s float32) string { return strconv.FormatFloat(float64(s), 'g', -1, 32) }
	weights := strings.Join(Elide(len(l.WeightScales), 2, func(j int) string { return scale(l.WeightScales[j]) }, more, focus), ", ")
	if len(l.WeightScales) != 1 {
		weights = "[" + weights + "]"
	}
	return fmt.Sprintf("%s * %s / %s", scale(in.Scale), weights, scale(l.Output.Scale))
}
