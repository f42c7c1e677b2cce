// Package feature defines each thing that a case can have as one value: how to detect it, take it out, word it and narrow it.
// A finding needs those features without which its case passes.
package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Need is a feature, perhaps limited to some values of its measure.
type Need = result.Need

// A Specificity says how much a need tells about a bug.
type Specificity int

// The specificities.
const (
	// Incidental is what may only make a bug visible, such as a bias that is not 0.
	Incidental Specificity = iota + 1
	// Common is what most networks have.
	Common
	// Distinctive is what sets a bug apart.
	Distinctive
)

// A Feature is something that a case can have. The fields up to remove are required, and the tests check them.
type Feature struct {
	name, text  string
	specificity Specificity
	// test reports whether a case has it. Only a feature that is too costly to look for in every case has none, but has within.
	test func(*Survey) bool
	// remove rewrites a case so that it lacks the need.
	remove func(*trial.Plan, Need) spec.Case

	// IsActivation marks one activation, by name, and IsNumber the values of weights, biases and inputs.
	IsActivation, IsNumber bool
	// IsCoarser marks the need of an evaluator that fits another declaration: see [Coarser].
	IsCoarser bool
	// IsQuantized marks what only a quantised network has. Its rewrite moves the biases, to keep the values.
	IsQuantized bool
	// IsInvalid marks what an evaluator must check for.
	IsInvalid bool
	// Clause is the clause of the definition that a wrong value with this need breaks.
	Clause string
	// SparesLaterCases says that a bug which needs it cannot strike a later case, although several networks take part.
	SparesLaterCases bool
	// SpansCalls says that a bug which needs it may show in a later call, although its smallest case has only one.
	SpansCalls bool
	// NearlyEverywhere says that so many cases have it that a bug of this cause alone is told from others only by its size.
	NearlyEverywhere bool
	// WasLoose says that an entry of the first release also excuses it outside its range, unless the two are [Apart].
	WasLoose bool
	// shaped marks what growing a size can take away, and so what a smallest case may have by accident.
	shaped bool
	// unlisted keeps it out of [All], and costly out of a [Coverage].
	unlisted, costly bool
	size             *size

	// within and words take the place of test and text for a need with a range.
	within func(*Survey, Need) bool
	words  func(Need) string
	// rejudge takes the place of remove for a need with a range, or without a test.
	rejudge func(*trial.Plan, Need) *trial.Plan
	// removeKeepingSizes is another way to take it out, where remove makes the network smaller.
	removeKeepingSizes func(*trial.Plan) spec.Case

	// soleCause reports whether the feature explains a bug all by itself.
	soleCause func(*Probe) (Need, bool)
	// causesGradients says that it can do so for a wrong gradient too.
	causesGradients bool
	// spurious reports whether the case passed without the need for another reason.
	spurious func(probe *Probe, need Need, without *trial.Plan) bool
	// narrow limits a need to the values at which the bug shows. If alone is true, the range implies the needs about numbers.
	narrow func(*Probe, Need) (narrowed Need, alone bool)
	// apart reports whether two needs lie far enough apart to be two bugs, and merge joins two of one bug.
	apart func(old, need Need) bool
	merge func(a, b Need) Need
	// covers takes the place of within when a known failure's need is compared with a finding's own.
	covers func(s *Survey, known, own Need) bool
	// hint suggests a cause for a wrong value that needs it first, or with hintsAlone that needs nothing else.
	hint       func(info spec.Info, got float64, want judge.Interval) string
	hintsAlone bool
}

// IsSize reports whether the feature counts something.
func (f *Feature) IsSize() bool { return f.size != nil }

// Of returns the feature of a need that has passed [Check].
func Of(need Need) *Feature { return byName(need.Feature) }

// byName returns nil if there is no such feature.
func byName(name string) *Feature {
	if position, ok := positions[name]; ok {
		return table[position]
	}
	return fixedInPlaceOfFloat(name)
}

// Compare orders needs, the most specific first.
func Compare(a, b Need) int { return positions[a.Feature] - positions[b.Feature] }

// All returns a need for every listed feature, the most specific first.
func All() (needs []Need) {
	for _, f := range table {
		if !f.unlisted {
			needs = append(needs, f.anyValue())
		}
	}
	return needs
}

// anyValue returns the need for the feature at any value.
func (f *Feature) anyValue() Need {
	if f.size != nil {
		return atLeast(f.name, f.size.least)
	}
	return WithText(Need{Feature: f.name})
}

// WithText returns the need with its text.
func WithText(need Need) Need {
	if need.Text = Of(need).text; Ranged(need) && Of(need).words != nil {
		need.Text = Of(need).words(need)
	}
	return need
}

// SpecificityOf says how much the need tells. A range always sets a bug apart, except for the least sizes.
func SpecificityOf(need Need) Specificity {
	if f := Of(need); need.To == nil && need.Modulus == 0 && (need.From == nil || f.size != nil && *need.From <= 3) {
		return f.specificity
	}
	return Distinctive
}

// ExcusesMuch reports whether a known failure accounted for cases by an error of any size, and by needs that most cases have.
func ExcusesMuch(f result.Finding) bool {
	return f.Known && !f.Broad && f.Cases > 0 && f.Error >= trial.AnySize && !slices.ContainsFunc(f.Needs, func(need Need) bool {
		return Check(need) != nil || SpecificityOf(need) == Distinctive // a later version may know more features
	})
}

// Remove returns p without the need, or nil if there is no way within the declaration.
func Remove(p *trial.Plan, need Need) *trial.Plan {
	if f := Of(need); f.rejudge != nil && (Ranged(need) || f.test == nil) {
		p = f.rejudge(p, need)
	} else {
		p = p.Edited(f.remove(p, need))
	}
	if p == nil || SurveyOf(p).Has(need) {
		return nil
	}
	return p
}

// RemoveKeepingSizes returns p's case without the need, and where it can with all its vertices.
func RemoveKeepingSizes(p *trial.Plan, need Need) spec.Case {
	if remove := Of(need).removeKeepingSizes; remove != nil {
		return remove(p)
	}
	return Of(need).remove(p, need)
}

// Apart reports whether two needs for one feature lie far enough apart to be two bugs.
func Apart(old, need Need) bool { return Of(need).apart != nil && Of(need).apart(old, need) }

// Merged returns a need that holds both of two for one feature.
func Merged(a, b Need) Need {
	if merge := Of(a).merge; merge != nil {
		return WithText(merge(a, b))
	}
	return WithText(hull(a, b))
}

// Covers reports whether a known failure's need accounts for a finding's own, whose case was surveyed.
func (s *Survey) Covers(known, own Need) bool {
	if covers := Of(known).covers; covers != nil {
		return !Apart(known, own) && covers(s, known, own)
	}
	return !Apart(known, own) && s.Has(known)
}

// Hint suggests a cause for a wrong value with one or more needs, or returns "".
func Hint(needs []Need, info spec.Info, got float64, want judge.Interval) string {
	for i, need := range needs {
		if f := Of(need); f.hint != nil && (i == 0 || f.IsQuantized) && (!f.hintsAlone || len(needs) == 1) {
			return f.hint(info, got, want)
		}
	}
	return ""
}

var (
	// table lists the features, the most specific first. Where two cannot be conclusive apart, the earlier is the need.
	table     []*Feature
	positions = map[string]int{}
)

func init() {
	table = slices.Concat(
		[]*Feature{cycle, wrongOrder, shortRow, longRow, wrongLength},
		malformedNetworks(),
		[]*Feature{callers, oneTable, reusedArguments, evalFirst, alternates, skipEvals, overflow, earlierRejection, batchChange, live, loads, calls},
		heads,
		eachActivation(alphaOf),
		[]*Feature{sourceless, outputFeeds},
		eachActivation(named),
		[]*Feature{
			smooth, dead, unreached, unusedInput, lateInput, earlyOutput, inputLabels, outputLabels, edgeOrder, names,
			batchIsWidth, square, sameShape, batch, earlierRow, fanIn, width, fanOut, skipLength, depth, skipEdge, inputs, outputs, levelWidth, span, vertices, layerWeights, weights, work,
			largeProduct, largeValue, largeSum, tinyValue, zeroSources, zeroSum, largeGradient, ofReals(large), ofReals(tiny), ofReals(digits),
		},
		quantized,
		spellings(),
		eachActivation(otherThan),
		gradientParts,
		[]*Feature{gradient, mixed, graphForm, layersForm, cotangent},
		numberValues,
		coarserFeatures(),
	)
	for _, f := range quantized {
		f.IsQuantized = true
	}
	for i, f := range table {
		positions[f.name] = i
	}
}
