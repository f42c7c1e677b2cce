package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

const (
	// safeWeight is the largest of which two products with an unsigned byte always fit 16 bits.
	safeWeight = 64
	// shortSum is the largest that 16 bits hold.
	shortSum = math.MaxInt16
	// smallMultiplier needs a right shift that 16 bits do not survive.
	smallMultiplier = 0x1p-15
	// smallScale is under those of the usual trained layers.
	smallScale = 0x1p-10
	// shortBits are as many as a multiplier of one byte has, at the least.
	shortBits = 6
)

// quantized are the features that only a quantised network has.
var quantized = []*Feature{
	{name: "per-channel", text: "a weight scale for each neuron", Clause: "9.2", specificity: Distinctive,
		test: anyQuantizedLayer(func(l *spec.QuantizedLayer, _ spec.Quantization) bool { return len(l.WeightScales) > 1 }),
		remove: holdingValues(func(_ *edit.Net, q *spec.Quantized) {
			for i, l := range q.Layers {
				q.Layers[i].WeightScales = []float32{slices.Min(l.WeightScales)}
			}
		})},
	{name: "large-weight", text: "a weight whose size is above 64", Clause: "9.2", specificity: Distinctive, IsNumber: true,
		test: anyQuantizedLayer(func(l *spec.QuantizedLayer, _ spec.Quantization) bool {
			return slices.ContainsFunc(l.Weights, func(row []float64) bool { return slices.Max(row) > safeWeight || slices.Min(row) < -safeWeight })
		}),
		remove: holdingValues(func(n *edit.Net, _ *spec.Quantized) {
			n.Numbers(edit.Weight, func(w *float64) { *w = min(max(*w, -safeWeight), safeWeight) })
		}),
		hint: saying("Two products of an unsigned input and such a weight can overflow 16 bits, where x86's pmaddubsw saturates. Weights of 7 bits avoid that.")},
	{name: "tiny-scale", text: "a scale of values below 2^-10", Clause: "9.3", specificity: Distinctive, IsNumber: true,
		test: anyQuantizedLayer(func(l *spec.QuantizedLayer, in spec.Quantization) bool {
			return min(in.Scale, l.Output.Scale) < smallScale
		}),
		remove: holdingValues(func(_ *edit.Net, q *spec.Quantized) {
			for boundary := range len(q.Layers) + 1 {
				if scale := float64(q.InputOf(boundary).Scale); scale < smallScale {
					edit.SetScale(q, boundary, float32(math.Ldexp(scale, math.Ilogb(smallScale)-math.Ilogb(scale))))
				}
			}
		})},
	ofNeurons("large-accumulator", "a sum that 16 bits do not hold", "9.2", shortenSums,
		func(n neuronFacts) bool { return math.Abs(n.sum.Mid)+n.sum.Radius > shortSum }),
	ofNeurons("lower-clamp", "a value at the lower end of the type", "9.4", offLowerEnd,
		func(n neuronFacts) bool { return n.value.Mid-n.value.Radius == n.least }),
	ofNeurons("upper-clamp", "a value at the upper end of the type", "9.4", offUpperEnd,
		func(n neuronFacts) bool { return n.value.Mid+n.value.Radius == n.most }),
	{name: "input-zero-point", text: "a layer whose inputs have a zero point other than 0", Clause: "9.2", specificity: Distinctive, IsNumber: true,
		test: anyQuantizedLayer(func(_ *spec.QuantizedLayer, in spec.Quantization) bool { return in.ZeroPoint != 0 }), remove: withoutZeroPoints(0)},
	{name: "output-zero-point", text: "a layer whose outputs have a zero point other than 0", Clause: "9.3", specificity: Distinctive, IsNumber: true,
		test: anyQuantizedLayer(func(l *spec.QuantizedLayer, _ spec.Quantization) bool { return l.Output.ZeroPoint != 0 }), remove: withoutZeroPoints(1)},
	ofNeurons("negative-sum", "a negative sum", "9.3", raiseSums, func(n neuronFacts) bool { return n.sum.Mid-n.sum.Radius < 0 }),
	ofMultipliers("large-multiplier", "a multiplier above 1", func(m float64) bool { return m > 1 }, func(float64) float64 { return 1 }),
	ofMultipliers("tiny-multiplier", "a multiplier below 2^-15", func(m float64) bool { return m < smallMultiplier },
		func(m float64) float64 { return moderate(m) * 2 * smallMultiplier }),
	ofMultipliers("long-multiplier", "a multiplier of more than 6 bits", func(m float64) bool { return m != shortened(m) }, shortened),
	func() *Feature {
		f := ofMultipliers("rounding", "a multiplier that is not whole, so that values are rounded", func(m float64) bool { return m != math.Trunc(m) }, math.Ceil)
		f.hint = func(info spec.Info, got float64, want judge.Interval) string {
			if math.Abs(got-want.Mid) > want.Radius+1 || info.Rounding != "" && info.Rounding != arithmetic.Nearest {
				return ""
			}
			return "The answer is one step off. If the library truncates on purpose, declare that under rounding."
		}
		return f
	}(),
}

func saying(hint string) func(spec.Info, float64, judge.Interval) string {
	return func(spec.Info, float64, judge.Interval) string { return hint }
}

// ofReals keeps a feature from quantised networks, all of whose numbers are whole and most of them large.
func ofReals(f *Feature) *Feature {
	test := f.test
	f.test = func(s *Survey) bool { return len(s.quantized) == 0 && test(s) }
	return f
}

func anyQuantizedLayer(test func(l *spec.QuantizedLayer, in spec.Quantization) bool) func(*Survey) bool {
	return func(s *Survey) bool {
		for _, q := range s.quantized {
			for i := range q.Layers {
				if test(&q.Layers[i], q.InputOf(i)) {
					return true
				}
			}
		}
		return false
	}
}

func onQuantized(p *trial.Plan, change func(*edit.Net, *spec.Quantized)) spec.Case {
	return edit.Nets(p.Case, wellFormed(p), edit.OnQuantized(change))
}

func holdingValues(change func(*edit.Net, *spec.Quantized)) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case {
		return onQuantized(p, func(n *edit.Net, q *spec.Quantized) {
			n.HoldValues()
			change(n, q)
		})
	}
}

// withoutZeroPoints clears those of the layers' inputs, for 0, and of their outputs, for 1.
func withoutZeroPoints(first int) func(*trial.Plan, Need) spec.Case {
	return holdingValues(func(n *edit.Net, q *spec.Quantized) {
		for i := range q.Layers {
			n.SetZeroPoint(first+i, 0)
		}
	})
}

func shortened(m float64) float64 {
	fraction, exponent := math.Frexp(m)
	return math.Ldexp(math.Round(math.Ldexp(fraction, shortBits)), exponent-shortBits)
}

// ofMultipliers is the feature of a multiplier that passes the test, and that to replaces.
func ofMultipliers(name, text string, test func(float64) bool, to func(float64) float64) *Feature {
	return &Feature{name: name, text: text, Clause: "9.3", specificity: Distinctive, IsNumber: true,
		test: anyQuantizedLayer(func(l *spec.QuantizedLayer, in spec.Quantization) bool {
			return slices.ContainsFunc(l.WeightScales, func(s float32) bool { return test(arithmetic.Multiplier(in.Scale, s, l.Output.Scale)) })
		}),
		remove: holdingValues(func(_ *edit.Net, q *spec.Quantized) {
			// With few bits in the other scales, a weight scale can give just the multiplier that is wanted.
			for boundary := range len(q.Layers) + 1 {
				edit.SetScale(q, boundary, float32(math.Ldexp(1, math.Ilogb(float64(q.InputOf(boundary).Scale)))))
			}
			for i, l := range q.Layers {
				in := q.InputOf(i).Scale
				for j, s := range l.WeightScales {
					if m := arithmetic.Multiplier(in, s, l.Output.Scale); test(m) {
						l.WeightScales[j] = float32(to(m)) * l.Output.Scale / in
					}
				}
			}
		})}
}

// neuronFacts are those of one neuron at one row, with the ends of its type.
type neuronFacts struct {
	sum, value  judge.Interval
	least, most float64
}

// ofNeurons is the feature of a neuron that passes the test at some row, and that change cures layer by layer.
// A stage has one evaluator's values, so change must allow for others that are some steps off.
func ofNeurons(name, text, clause string, change func(s *edit.Stage, steps float64), test func(neuronFacts) bool) *Feature {
	has := func(p *trial.Plan) bool {
		least, most := p.Rules.Format().Ends()
		return anyOf(p.Calls, func(c *trial.Call) bool {
			return c.Want != nil && slices.ContainsFunc(c.Inputs, func(row []float64) bool {
				sums, values := c.Judge.Vertices(row)
				for v := len(row); v < len(sums) && sums[v].Bounded(); v++ {
					if test(neuronFacts{sums[v], values[v], least, most}) {
						return true
					}
				}
				return false
			})
		})
	}
	return &Feature{name: name, text: text, Clause: clause, specificity: Distinctive, IsNumber: true, costly: true,
		test: func(s *Survey) bool { return len(s.quantized) > 0 && has(s.plan) },
		remove: func(p *trial.Plan, _ Need) (c spec.Case) {
			for _, steps := range []float64{0, 1, 8, 255} {
				c = onQuantized(p, func(n *edit.Net, _ *spec.Quantized) {
					for s := range n.Stages(p.Rules.Info.Rounding) {
						change(s, steps)
					}
				})
				if without := p.Edited(c); without == nil || !has(without) {
					break
				}
			}
			return c
		}}
}

// doubt is how far the j-th neuron's sum may lie from the stage's own, if the layer before may be so many steps off.
func doubt(s *edit.Stage, j int, steps float64) (sum float64) {
	for _, w := range s.Weights[j] {
		sum += math.Abs(w)
	}
	return sum * steps * float64(min(s.Index, 1))
}

// confine moves each bias as little as keeps its sums within two ends, which are in steps of the output. One of them is infinite.
func confine(s *edit.Stage, steps, lower, upper float64) {
	for j, products := range s.Products {
		least := math.Ceil(lower/s.Multiplier(j)) - slices.Min(products) + doubt(s, j, steps)
		most := math.Floor(upper/s.Multiplier(j)) - slices.Max(products) - doubt(s, j, steps)
		s.SetBias(j, min(max(s.Biases[j], least), most))
	}
}

func raiseSums(s *edit.Stage, steps float64) { confine(s, steps, 0, math.Inf(1)) }

func offLowerEnd(s *edit.Stage, steps float64) {
	least, _ := s.Ends()
	if lower, upper := s.Clamps(); lower == least && upper <= least+1 { // relu6 would hold the values there
		s.Output.ZeroPoint++
	} else if lower == least {
		confine(s, steps, least+1.5+steps/8, math.Inf(1))
	}
}

func offUpperEnd(s *edit.Stage, steps float64) {
	if _, most := s.Ends(); most == 0 && s.Activation.Name != spec.Identity { // relu would hold the values there
		s.Output.ZeroPoint -= 2
	}
	_, most := s.Ends()
	if _, upper := s.Clamps(); upper >= most-1 {
		confine(s, steps, math.Inf(-1), most-1.5-steps/8)
	}
}

// shortenSums divides a layer's weights and biases by powers of two, and multiplies its scales by them.
func shortenSums(s *edit.Stage, steps float64) {
	for {
		largest := 0.0
		for j, products := range s.Products {
			largest = max(largest, max(slices.Max(products)+s.Biases[j], -slices.Min(products)-s.Biases[j])+doubt(s, j, steps))
		}
		if largest <= shortSum {
			return
		}
		_, exponent := math.Frexp(largest / shortSum)
		for j, row := range s.Weights {
			for k, w := range row {
				row[k] = math.Trunc(math.Ldexp(w, -exponent)) + 0
			}
			s.Biases[j] = math.Trunc(math.Ldexp(s.Biases[j], -exponent)) + 0
		}
		for j, scale := range s.WeightScales {
			s.WeightScales[j] = float32(math.Ldexp(float64(scale), exponent))
		}
		s.Multiply()
	}
}
