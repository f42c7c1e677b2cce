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

const largeLogitName = "large-logit"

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

// eitherHead widens the need for one head if the other fails too, with the case's numbers or with others.
func eitherHead(x *Probe, need Need) (Need, bool) {
	swapped := edit.WithHeads(x.Plan.Case, func(head spec.Head) spec.Head {
		return map[spec.Head]spec.Head{spec.Softmax: spec.LogSoftmax, spec.LogSoftmax: spec.Softmax}[head]
	})
	tries := []spec.Case{swapped}
	for variant := range 4 { // the softmax of one class is 1, which can be right by chance
		tries = append(tries, edit.Varied(swapped, edit.AnyRole, variant))
	}
	if slices.ContainsFunc(tries, func(c spec.Case) bool { return x.Fails(x.Plan.Edited(c)) }) {
		need.Feature = AnyHeadName
	}
	return need, false
}

// ordinaryLogit is the size up to which exp neither overflows nor underflows, even of a difference in float16.
const ordinaryLogit = 4

// largeLogit is the region of a head's bug, on one side of 0 or on both. Small numbers can add up to such a logit.
var largeLogit = &Feature{
	name: largeLogitName, text: "a large logit", specificity: Distinctive, IsNumber: true,
	test:   func(s *Survey) bool { return logitExcess(s.plan, Need{}) > 1 },
	within: func(s *Survey, need Need) bool { return logitExcess(s.plan, need) > 1 },
	words:  func(need Need) string { return "a logit roughly " + rangeText(need, 2) },
	remove: shrinkLogits,
	narrow: narrowLogits,
	apart:  func(old, need Need) bool { return leastLogit(need) < leastLogit(old)/2 },
}

func logitsBeyond(size float64) Need {
	return Need{Feature: largeLogitName, From: new(size), To: new(-size)}
}

func narrowLogits(x *Probe, need Need) (Need, bool) {
	passing, largest := float64(ordinaryLogit), logitExcess(x.Plan, logitsBeyond(1))
	for 2*passing < largest && !x.OutOfTime() && x.Passes(Remove(x.Plan, logitsBeyond(2*passing))) {
		passing *= 2
	}
	need = logitsBeyond(max(passing/4, ordinaryLogit)) // many logits, or a difference of two, overflow sooner
	above, below := Need{Feature: need.Feature, From: need.From}, Need{Feature: need.Feature, To: need.To}
	hasAbove, hasBelow := logitExcess(x.Plan, above) > 1, logitExcess(x.Plan, below) > 1
	switch {
	case hasAbove == hasBelow || !x.Passes(x.withLogits(-1)) || !x.Passes(x.withLogits(-4)):
		return need, false
	case hasAbove:
		return above, false
	}
	return below, false
}

// OnlyLogits reports whether the case needs a large logit, however that is made. A head sees nothing else.
func (x *Probe) OnlyLogits(needs []Need) bool {
	return slices.ContainsFunc(needs, IsLargeLogit) && x.Fails(x.withLogits(1))
}

// IsLargeLogit reports whether the need is the region of a head's bug.
func IsLargeLogit(need Need) bool { return need.Feature == largeLogitName }

// withLogits returns the case with its logits times a factor, made by one plain layer. It returns nil if it cannot.
func (x *Probe) withLogits(factor float64) *trial.Plan {
	if x.Plan.Kinds != trial.Valid {
		return nil
	}
	return x.Plan.Edited(edit.Nets(x.Plan.Case, hasHead(x.Plan), func(n *edit.Net) {
		for i, row := range n.Rows {
			n.Rows[i], _ = reference.Eval(n.Network, row) // the call is valid
		}
		_, classes := n.Dims()
		plain := spec.Layers{edit.PassThrough(classes, spec.Named(spec.Identity))}
		for i, row := range plain[0].Weights {
			row[i] = factor
		}
		n.Network, _ = edit.InForm(plain, n.Form) // a plain layer has every form
	}))
}

func hasHead(p *trial.Plan) func(network int) bool {
	return func(k int) bool { return p.Networks[k].Head != "" }
}

// leastLogit is the size at which the need's region starts.
func leastLogit(need Need) float64 {
	from, to := Ends(need)
	return min(math.Abs(from), math.Abs(to))
}

func shrinkLogits(p *trial.Plan, need Need) spec.Case {
	for try := range 8 { // a curve need not shrink as fast as its argument
		excess := logitExcess(p, need)
		if excess <= 1 {
			break
		}
		_, power := math.Frexp(excess)
		p = cmp.Or(p.Edited(edit.Nets(p.Case, hasHead(p), func(n *edit.Net) { n.ScaleOutputs(-power - try) })), p)
	}
	return p.Case
}

// logitExcess is the largest ratio of a logit to that end of the need's region which is on its side of 0.
func logitExcess(p *trial.Plan, need Need) (excess float64) {
	if !Ranged(need) {
		need = logitsBeyond(ordinaryLogit)
	}
	from, to := Ends(need)
	for _, call := range p.Calls {
		if n := p.Networks[call.Network]; n.Head != "" && call.Want != nil {
			for _, row := range call.Inputs {
				logits, _ := reference.Eval(n.Network, row)
				for _, logit := range logits {
					if math.Abs(logit) <= math.MaxFloat64 {
						excess = max(excess, logit/from, logit/to)
					}
				}
			}
		}
	}
	return excess
}
