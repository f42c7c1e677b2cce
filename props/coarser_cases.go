package props

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// plainFailures runs small networks with piecewise activations, made for m, until so many are wrong. If bits is set, they are judged by so many.
// It gives up if the evaluator ends.
func (s *search) plainFailures(ctx context.Context, cases builder, m arithmetic.Machine, bits, most int) (failures []*trial.Failure, ok bool) {
	info := declaring(s.rules.Info, m)
	if exact := build.ExactActivations(info); len(exact) > 0 {
		info.Activations = exact
	}
	for i := 0; i < plainCases && len(failures) < most; i++ {
		if f, ok := s.plainFailure(ctx, cases, info, bits, i); !ok {
			return nil, false
		} else if f != nil {
			failures = append(failures, f)
		}
	}
	return failures, true
}

// plainFailure returns the wrong value of case i, if it has one.
func (s *search) plainFailure(ctx context.Context, cases builder, info spec.Info, bits, i int) (_ *trial.Failure, ok bool) {
	plain := property{name: "value/layers", forms: build.LayerForms(info), sharp: true, build: cases}
	p, err := plain.plan(s.rulesFor(info), choice.Seeded(0, "plain", i), i)
	if err == nil && bits > 0 {
		p = p.WithBits(bits)
	}
	if err != nil || p == nil || stripped(p, s.without) != p {
		return nil, true
	}
	outcome, err := s.tracker.Run(ctx, s.runner, p)
	if f := outcome.Failure; err != nil || f == nil || f.Symptom != result.WrongValue {
		return nil, err == nil && (f == nil || !trial.Fatal(f.Symptom))
	}
	return outcome.Failure, true
}

// measureFixed returns the fixed point, with either rounding, whose step and range a supposed float turns out to have. There are too many to try each.
func (s *search) measureFixed(ctx context.Context, declared arithmetic.Machine) (machines []arithmetic.Machine) {
	if !declared.IsFloat() {
		return nil
	}
	info := s.rules.Info
	info.Activations = slices.DeleteFunc(slices.Clone(info.Activations), func(name string) bool {
		return !slices.Contains([]string{spec.Identity, spec.ReLU, spec.LeakyReLU}, name)
	})
	loss := func(bias float64) float64 {
		f, ok := s.plainFailure(ctx, func(b *build.Builder, _ int) (spec.Case, error) { return lone(b, 0, bias) }, info, 0, 0)
		if !ok {
			return math.NaN()
		} else if f == nil {
			return 0
		}
		return f.Size()
	}
	whole, fraction := 1, 0
	for whole+fraction < arithmetic.MostFixedBits && loss(math.Ldexp(1, -fraction-1)) == 0 {
		fraction++
	}
	// A float also loses what is small enough, but its step varies. A few decimal digits lose far less than that step.
	if step := math.Ldexp(1, -fraction); loss(max(0.5, step)+step) != 0 || loss(max(0.5, step)+step/2) < step/4 {
		return nil
	}
	for whole+fraction < arithmetic.MostFixedBits && loss(math.Ldexp(1, whole-1)) == 0 {
		whole++
	}
	for _, rounding := range []string{arithmetic.Nearest, arithmetic.TowardZero} {
		if m, err := arithmetic.NewMachine(fmt.Sprintf("q%d.%d", whole, fraction), "", rounding); err == nil {
			machines = append(machines, m)
		}
	}
	return machines
}

// plainCase is in turn a sweep to the ends of the range, a sum long enough to show its accumulator, a weight on its own, and everyday layers.
func plainCase(b *build.Builder, i int) (spec.Case, error) {
	switch format := arithmetic.Of(b.Info.Precision); {
	case i%10 == 0 && len(b.Info.Activations) > 0:
		return sweepPart(b, b.Info.Activations[0], 5)
	case i%10 == 5 && format.IsFloat():
		return lone(b, math.Ldexp(b.Real(1, 2), (1-i/10%2*2)*(format.MaxExponent-4)), 0)
	case i%10 == 6 && format.Kind == arithmetic.Narrow:
		return lone(b, b.Real(1, 2), 0)
	case i%10 > 5 && format.Kind == arithmetic.Fixed: // in a longer sum, one truncation passes for several roundings
		return tinyCase(b, i)
	case i%10 < 4:
		b.UseExact()
		f := b.Shaped(b.Int(16, 48), b.Int(1, 4))
		rows := b.Steer(f, 1)
		return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
	}
	f := b.Shaped(b.Int(1, 6), b.Int(1, 6))
	rows := b.Fill(f, b.SmallBatch())
	return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
}

// lone computes just a weight or a bias, where the other is 0, so nothing rounds unless the evaluator cannot hold it.
func lone(b *build.Builder, weight, bias float64) (spec.Case, error) {
	f := b.Shaped(1, 1)
	n := edit.Net{Rows: b.Fill(f, 1)}
	n.Network = f.Network(b.Form)
	n.Numbers(edit.Bias, func(x *float64) { *x = bias })
	n.Numbers(edit.Input, func(x *float64) { *x = 1 })
	n.Numbers(edit.Weight, func(x *float64) {
		if *x = weight; bias == 0 {
			weight = 1
		}
	})
	n.Round(b.Info.Precision)
	return single(b, build.Sample{Network: n.Network, Rows: n.Rows})
}

// tinyCase has one or two inputs, and numbers that use every digit.
func tinyCase(b *build.Builder, i int) (spec.Case, error) {
	f := b.Shaped(1+i%4/3, 1)
	n := edit.Net{Rows: b.Fill(f, b.Batch(8))}
	n.Network = f.Network(b.Form)
	n.Numbers(edit.AnyRole, func(x *float64) { *x = b.Info.Precision.Round(b.Real(-0.4, 0.7)) })
	return single(b, build.Sample{Network: n.Network, Rows: n.Rows})
}

// roundingCase has every digit in its weights, first input or bias, with nothing to cancel. Every other such number rounds up to a power of two.
func roundingCase(b *build.Builder, i int) (spec.Case, error) {
	f := b.Shaped([]int{1, 19}[i/6%2], 1)
	n := edit.Net{Rows: b.Fill(f, 1)}
	n.Network = f.Network(b.Form)
	n.Numbers(edit.Weight|edit.Input, func(x *float64) { *x = 1 })
	n.Numbers(edit.Bias, func(x *float64) { *x = 0 })
	number := b.Real(0.25, 2)
	if power := math.Ldexp(1, b.Int(-1, 1)); i%2 == 0 {
		number = power - arithmetic.Of(b.Info.Precision).ULP(power)
	}
	n.Numbers([]edit.Role{edit.Weight, edit.Input, edit.Bias}[i%3], func(x *float64) { *x = b.Info.Precision.Round(number) })
	clear(n.Rows[0][1:])
	return single(b, build.Sample{Network: n.Network, Rows: n.Rows})
}
