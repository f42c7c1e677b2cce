package feature

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// AnyHeadName is the need of a bug that both heads have.
const AnyHeadName = "head"

var heads = []*Feature{
	headOf(string(spec.Softmax), "the head softmax", "8.1", spec.Softmax), headOf(string(spec.LogSoftmax), "the head log_softmax", "8.2", spec.LogSoftmax),
	headOf(AnyHeadName, "a head", "", spec.Softmax, spec.LogSoftmax), largeLogit,
}

func headOf(name, text, clause string, which ...spec.Head) *Feature {
	return &Feature{
		name: name, text: text, specificity: Distinctive, Clause: clause,
		test: func(s *Survey) bool {
			return anyOf(s.plan.Networks, func(n *trial.Network) bool { return slices.Contains(which, n.Head) })
		},
		remove: func(p *trial.Plan, _ Need) spec.Case { return edit.WithoutHead(p.Case, which...) },
		narrow: eitherHead,
		hint: func(_ spec.Info, got float64, _ judge.Interval) string {
			switch {
			case math.IsInf(got, -1) && name == string(spec.LogSoftmax):
				return "The logarithm of a probability that underflows is infinite. Compute s - max - log(sum(exp(s - max))), with each row's own maximum."
			case math.IsNaN(got) || math.IsInf(got, 0):
				return "exp overflows or underflows, unless each row's own maximum is first taken from its logits."
			}
			return ""
		},
	}
}

// eitherHead widens the need for one head if the other fails too, at the case's rows or at others.
func eitherHead(x *Probe, need Need) (Need, bool) {
	swapped := edit.WithHeads(x.Plan.Case, func(head spec.Head) spec.Head {
		return map[spec.Head]spec.Head{spec.Softmax: spec.LogSoftmax, spec.LogSoftmax: spec.Softmax}[head]
	})
	if x.Fails(x.Plan.Edited(swapped)) || x.Fails(x.Plan.Edited(edit.Varied(swapped, edit.Input, 1))) {
		need.Feature = AnyHeadName
	}
	return need, false
}

// ordinaryLogit is the size up to which exp neither overflows nor underflows, even of a difference in float16.
const ordinaryLogit = 4

// largeLogit is the region of a head's bug. Small numbers can add up to such a logit.
var largeLogit = &Feature{
	name: "large-logit", text: "a large logit", specificity: Distinctive, IsNumber: true,
	test:   func(s *Survey) bool { return largestLogit(s.plan) > ordinaryLogit },
	within: func(s *Survey, need Need) bool { return largestLogit(s.plan) > mostLogit(need) },
	words:  func(need Need) string { return "a logit whose size is roughly " + rangeText(need, 2) },
	remove: shrinkLogits,
	narrow: func(x *Probe, need Need) (Need, bool) {
		passing, largest := float64(ordinaryLogit), largestLogit(x.Plan)
		for 2*passing < largest && !x.OutOfTime() && x.Passes(Remove(x.Plan, Need{Feature: need.Feature, From: new(2 * passing)})) {
			passing *= 2
		}
		need.From = new(max(passing/4, ordinaryLogit)) // many logits, or a difference of two, overflow sooner
		return need, false
	},
	apart: func(old, need Need) bool { return mostLogit(need) < mostLogit(old)/2 },
}

func mostLogit(need Need) float64 { return *cmp.Or(need.From, new(float64(ordinaryLogit))) }

func shrinkLogits(p *trial.Plan, need Need) spec.Case {
	for try := range 8 { // a curve need not shrink as fast as its argument
		largest := largestLogit(p)
		if largest <= mostLogit(need) {
			break
		}
		_, excess := math.Frexp(largest / mostLogit(need))
		hasHead := func(k int) bool { return p.Networks[k].Head != "" }
		p = cmp.Or(p.Edited(edit.Nets(p.Case, hasHead, func(n *edit.Net) { n.ScaleOutputs(-excess - try) })), p)
	}
	return p.Case
}

func largestLogit(p *trial.Plan) (largest float64) {
	for _, call := range p.Calls {
		if n := p.Networks[call.Network]; n.Head != "" && call.Want != nil {
			for _, row := range call.Inputs {
				logits, _ := reference.Eval(n.Network, row)
				for _, logit := range logits {
					if size := math.Abs(logit); size <= math.MaxFloat64 {
						largest = max(largest, size)
					}
				}
			}
		}
	}
	return largest
}
