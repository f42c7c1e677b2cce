package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A layerPlace names one layer of a case.
type layerPlace struct{ network, layer int }

// silentLayers returns the quantised layers whose sources may all be at their zero point, at a row of a valid call.
func silentLayers(p *trial.Plan) map[layerPlace]bool {
	silent := map[layerPlace]bool{}
	for _, call := range p.Calls {
		q, quantized := p.Networks[call.Network].Network.(*spec.Quantized)
		if !quantized || call.Want == nil {
			continue
		}
		for _, row := range call.Inputs {
			_, values := call.Judge.Vertices(row)
			for i, l := range q.Layers {
				point, sources := float64(q.InputOf(i).ZeroPoint), values[:len(l.Weights[0])]
				if !slices.ContainsFunc(sources, func(v judge.Interval) bool { return !v.Bounded() || !v.Contains(point) }) {
					silent[layerPlace{call.Network, i}] = true
				}
				values = values[len(sources):]
			}
		}
	}
	return silent
}

// withSignalledLayers moves the first source of each silent layer off its zero point.
func withSignalledLayers(p *trial.Plan) spec.Case {
	c := p.Case
	silent := silentLayers(p)
	for network := range p.Networks {
		c = edit.Nets(c, func(k int) bool { return k == network }, edit.OnQuantized(func(n *edit.Net, q *spec.Quantized) {
			for s := range n.Stages(p.Rules.Info.Rounding) {
				if silent[layerPlace{network, s.Index + 1}] {
					holdOffZero(s)
				}
			}
			point := float64(q.Input.ZeroPoint)
			for _, row := range n.Rows {
				if len(row) > 0 && slices.Min(row) == point && slices.Max(row) == point {
					row[0] -= math.Copysign(1, point-1) // towards 1, which both types have, or else to 0
				}
			}
		}))
	}
	return c
}

// holdOffZero gives a layer's first neuron one value at every row, which no rounding takes to the zero point.
func holdOffZero(s *edit.Stage) {
	const steps = 3
	if lower, upper := s.Clamps(); max(upper, -lower) < steps { // a relu at the top of the type, or a coarse relu6
		s.Output = spec.Quantization{Scale: 1}
	}
	lower, upper := s.Clamps()
	clear(s.Weights[0])
	s.SetBias(0, math.Copysign(math.Ceil(steps/s.Multiplier(0)), upper+lower))
	s.Multiply()
}
