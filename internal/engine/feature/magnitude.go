package feature

import (
	"cmp"
	"fmt"
	"math"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var (
	large = magnitude("large-number", "a large number", isLarge, 1)
	tiny  = magnitude("tiny-number", "a tiny number", isTiny, -1)
	// Once narrowed to a number of bits, this need is removed by judging at that lower precision.
	digits = &Feature{
		name: digitsName, text: "a number with many digits", specificity: Distinctive, IsNumber: true,
		test: anyNumber(edit.AnyRole, isLong), remove: onNumbers(edit.AnyRole, isLong, shorten), narrow: narrowDigits,
		words:   func(need Need) string { return fmt.Sprintf("more than about %v bits of precision", bitsOf(need)) },
		within:  judgedFinerThan,
		rejudge: func(p *trial.Plan, need Need) *trial.Plan { return p.WithBits(bitsOf(need)) },
		covers: func(s *Survey, known, own Need) bool {
			return s.Has(known) && (known.To == nil || bitsOf(own) >= bitsOf(known)-3)
		},
		merge: func(a, b Need) Need {
			if a.To == nil || b.To != nil && *b.To < *a.To {
				return b
			}
			return a
		},
		soleCause: lessPrecise, hintsAlone: true,
		hint: func(info spec.Info, got float64, want judge.Interval) string {
			const hint = "The answer is off by rounding alone: the evaluator looks less precise than it declares."
			switch off := math.Abs(got-want.Mid) / math.Abs(want.Mid); {
			case off < 1e-5 && arithmetic.Of(info.Precision).Bits > arithmetic.Float32.Bits:
				return hint + " If the library computes in float32, declare that precision."
			case off < 1.0/32:
				return hint
			}
			return ""
		},
	}
)

// magnitude is the feature of numbers far from 1: above it for the direction 1, and below for -1.
func magnitude(name, text string, test func(float64) bool, direction int) *Feature {
	covered := func(need Need) func(float64) bool {
		return func(x float64) bool { return test(x) && inRange(need, math.Abs(x)) }
	}
	f := valueOf(name, text, Distinctive, edit.AnyRole, test, moderate)
	f.words = func(need Need) string { return "a number whose size is roughly " + rangeText(need, 1) }
	f.within = func(s *Survey, need Need) bool { return anyNumber(edit.AnyRole, covered(need))(s) }
	f.remove = func(p *trial.Plan, need Need) spec.Case {
		return onNumbers(edit.AnyRole, covered(need), moderate)(p, need)
	}
	f.narrow = func(x *Probe, need Need) (Need, bool) { return x.narrowMagnitude(need, direction), false }
	f.WasLoose = true
	f.apart = func(old, need Need) bool {
		const far = 1024
		return old.From != nil && need.From != nil && *need.From < *old.From/far || old.To != nil && need.To != nil && *need.To > *old.To*far
	}
	return f
}

// narrowMagnitude bisects for the power of two past which a number is too large, or too tiny.
func (x *Probe) narrowMagnitude(need Need, direction int) Need {
	// Exponents count away from 1 here. An exponent e bounds sizes by 2^e, or by 2^-e.
	exponent := func(x float64) int { return max(direction*math.Ilogb(x)+(direction+1)/2, 0) }
	passing, failing := (7-3*direction)/2, 0 // what isLarge and isTiny allow
	anyNumber(edit.AnyRole, func(x float64) bool {
		if x != 0 {
			failing = max(failing, exponent(x))
		}
		return false
	})(SurveyOf(x.Plan))
	for failing-passing > 1 && !x.OutOfTime() {
		middle := (passing + failing) / 2
		clamp := onNumbers(edit.AnyRole, func(x float64) bool { return x != 0 && exponent(x) > middle },
			func(x float64) float64 { return math.Ldexp(moderate(x), direction*middle-(direction+1)/2) })
		if x.Passes(x.Plan.Edited(clamp(x.Plan, need))) {
			passing = middle
		} else {
			failing = middle
		}
	}
	if end := new(math.Ldexp(1, direction*(passing-1))); direction > 0 { // other digits may fail a little sooner
		need.From = end
	} else {
		need.To = end
	}
	return need
}

const digitsName = "digits"

// lessPrecise finds an evaluator that rounds too much even in a neuron on its own, if the same rounding explains the case.
func lessPrecise(x *Probe) (need Need, found bool) {
	need.Feature = digitsName
	info := x.Plan.Rules.Info
	if x.Symptom != result.WrongValue || x.OutOfTime() || len(info.Activations) == 0 {
		return need, false
	}
	var arguments []float64 // several, since one may round well by luck
	for i := range 16 {
		arguments = append(arguments, math.Sqrt(float64(i)+0.3))
	}
	neuron := x.neuronInBatches(edit.Usual(info.Activations[0], info), arguments, 1)
	if neuron == nil || !activation.Named(info.Activations[0]).Exact() {
		return need, false
	}
	if x.Fails(x.neuron(edit.Usual(info.Activations[0], info), 1)) { // no rounding changes 1
		return need, false
	}
	plain, long := *x, 1.0
	plain.Plan = neuron.Edited(edit.Nets(neuron.Case, edit.Every, func(n *edit.Net) {
		n.Numbers(edit.Weight, func(w *float64) { long++; *w *= math.Sqrt(long + 0.1) })
	}))
	if !x.Fails(plain.Plan) {
		return need, false
	}
	need, _ = narrowDigits(&plain, need)
	return need, need.To != nil && x.Passes(Remove(x.Plan, need))
}

func bitsOf(need Need) int { return max(int(*cmp.Or(need.To, new(0.0))), 1) }

func judgedFinerThan(s *Survey, need Need) bool {
	bits := s.plan.Rules.Standard.Bits
	return bits == 0 || bits > bitsOf(need)
}

// narrowDigits finds how many bits of the answer are right.
func narrowDigits(x *Probe, need Need) (Need, bool) {
	const fewest, margin = 6, 3
	for bits := x.Plan.Rules.Format().Bits - 1; (x.Symptom == result.WrongValue || x.Symptom == result.WrongGradient) && bits >= fewest && !x.OutOfTime(); bits-- {
		if p := x.Plan.WithBits(bits); p != nil && x.Run(p).Failure == nil {
			if single := arithmetic.Float32.Bits; x.Symptom == result.WrongGradient && bits <= single+2*margin {
				bits = min(bits, single) // a few more may be right by luck
			}
			need.To = new(float64(max(min(bits-margin, x.bitsPassedOn(fewest, bits)), fewest-1)))
			break
		}
	}
	return need, false
}

// bitsPassedOn returns how many bits of an input the case's shape hands on unchanged, if that is from least to most, or else most.
// Intervals flatter an evaluator that rounds its values, and the more so the longer the sums are. An exact case does not.
func (x *Probe) bitsPassedOn(least, most int) int {
	wires := x.Plan.Edited(asWires(x.Plan))
	for bits := least; wires != nil && bits <= most && !x.OutOfTime(); bits++ {
		p := wires.Edited(edit.Nets(wires.Case, edit.Every, func(n *edit.Net) {
			n.Numbers(edit.Input, func(input *float64) { *input = 1 + math.Ldexp(1, 1-bits) })
		}))
		if p == nil || !p.Exact() {
			break
		} else if x.Fails(p) {
			if bits == least { // then the digits are not why
				break
			}
			return bits - 1
		}
	}
	return most
}

// asWires keeps every size, and makes each neuron's sum its first source.
func asWires(p *trial.Plan) spec.Case {
	return onLayersOrGraph(p, func(_ *edit.Net, ls spec.Layers) {
		for _, l := range ls {
			for _, row := range l.Weights {
				clear(row)
				row[0] = 1
			}
			clear(l.Biases)
		}
	}, func(n *edit.Net, g *spec.Graph, _ *edit.Index) {
		n.Numbers(edit.Weight|edit.Bias, func(x *float64) { *x = 0 })
		fed := edit.Set{}
		for i, e := range g.Edges {
			if !fed[e.To] {
				g.Edges[i].Weight, fed[e.To] = 1, true
			}
		}
	})
}
