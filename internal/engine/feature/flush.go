package feature

import (
	"cmp"
	"math"
	"sort"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const tinyValueName = "tiny-value"

// tinyValue is the need of an evaluator that takes small results for 0. Ordinary numbers can cancel or fade to such a result, and no
// rewrite prevents that. So it is taken out by judging as if they were subnormal.
var tinyValue = &Feature{
	name: tinyValueName, text: "a tiny product, sum or value", specificity: Distinctive, unlisted: true, soleCause: flushing,
	within: func(s *Survey, need Need) bool {
		return s.plan.Rules.Standard.FlushBelow < flushedBelow(need) && smallestResult(s.plan) < flushedBelow(need)
	},
	words:   func(need Need) string { return "a product, sum or value whose size is roughly " + rangeText(need, 1) },
	remove:  func(p *trial.Plan, _ Need) spec.Case { return p.Case },
	rejudge: func(p *trial.Plan, need Need) *trial.Plan { return p.WithFlush(flushedBelow(need)) },
}

func flushedBelow(need Need) float64 { return *cmp.Or(need.To, new(0x1p-24)) }

// smallestResult returns the least size other than 0 that a product, sum or value of a valid call may have.
func smallestResult(p *trial.Plan) float64 {
	smallest := math.Inf(1)
	eachVertex(p, func(v vertexFacts) {
		smallest = min(smallest, leastSize(v.sum), leastSize(v.value)*min(v.lightest, 1))
	})
	return smallest
}

// leastSize is infinite for exactly 0, which has nothing to lose.
func leastSize(v judge.Interval) float64 {
	if v == (judge.Interval{}) {
		return math.Inf(1)
	}
	return max(math.Abs(v.Mid)-v.Radius, 0)
}

// flushing finds a bug that makes a small product 0, though each factor is harmless, and a number just above it keeps its digits.
func flushing(x *Probe) (need Need, found bool) {
	const largestFlushed = 4 // as a power of a half
	need.Feature = tinyValueName
	format := x.Plan.Rules.Format()
	if x.Symptom != result.WrongValue || x.OutOfTime() || !format.IsFloat() || smallestResult(x.Plan) > math.Ldexp(1, -largestFlushed) {
		return need, false
	}
	flushes := func(exponent int) bool {
		weight, input := factorsOf(exponent)
		p := x.term(weight, input, 0)
		return x.Fails(p) && isZeroAnswer(x.Run(p).Failure)
	}
	deepest := -max(format.MinExponent, math.Ilogb(format.Underflow)) - 2
	if !flushes(-deepest) {
		return need, false
	}
	exponent := -largestFlushed - sort.Search(deepest-largestFlushed, func(more int) bool { return flushes(-largestFlushed - more) })
	weight, input := factorsOf(exponent)
	need.To = new(math.Ldexp(1, exponent+2))
	spared := x.Passes(x.term(weight, 1, 0)) && x.Passes(x.term(1, input, 0)) && x.Passes(x.term(1, *need.To*(1+0x1p-7), 0))
	return need, spared && SurveyOf(x.Plan).Has(need) && x.Passes(Remove(x.Plan, need))
}

func isZeroAnswer(f *trial.Failure) bool {
	return f != nil && f.Row < len(f.Got) && f.Got[f.Row][f.Output] == 0
}
