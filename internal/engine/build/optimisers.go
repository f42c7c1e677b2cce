package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// A rewritable is a network that an optimiser of ONNX rewrites, with the spellings to have and to lack.
type rewritable struct {
	build         func(*Builder) Sample
	with, without []*spelling.Spelling
}

type spellings = []*spelling.Spelling

// A kind is a network under every combination of the varied spellings.
type kind struct {
	build                 func(*Builder) Sample
	always, never, varied spellings
}

var rewritables = slices.Concat(inTurns(rewrites()), inTurns(defaults()), inTurns(folds()), inTurns(merges()), inTurns(blockedSpellings()))

func rewrites() []kind {
	product, onBranches := spellings{spelling.MatMul}, spellings{spelling.Elementwise, spelling.Constants, spelling.MatMul}
	byProducts, asOutputs := spellings{spelling.Elementwise}, spellings{spelling.MatMul, spelling.SeveralOutputs}
	kinds := []kind{
		{build: (*Builder).sideBySide, varied: spellings{spelling.Elementwise, spelling.SharedNodes, spelling.SeveralOutputs, spelling.MatMul, spelling.SpeltOut}},
		{build: nearlyIdle(12, weightNearOne), always: spellings{spelling.Elementwise}, varied: spellings{spelling.ScalarBias, spelling.Constants}},
		{build: nearlyIdle(6, biasNearZero, weightNearZero), varied: spellings{spelling.Elementwise, spelling.ScalarBias, spelling.MatMul}},
		{build: (*Builder).tied, always: spellings{spelling.SharedWeights}, varied: spellings{spelling.MatMul, spelling.ScaleAfter, spelling.NormAfter, spelling.WeightsTransposed}},
		{build: branches(2), varied: onBranches},
		{build: branches(3), varied: onBranches},
		{build: branches(4), varied: onBranches},
		{build: (*Builder).residualBlocks, always: spellings{spelling.Residual}, never: byProducts, varied: spellings{spelling.MatMul, spelling.Swapped, spelling.ScaleAfter, spelling.Constants}},
		{build: (*Builder).tied, always: spellings{spelling.Alpha}, never: product, varied: spellings{spelling.ScaleBefore, spelling.ScaleAfter, spelling.Beta}},
		{build: (*Builder).tied, always: spellings{spelling.UnusedHead}, varied: product},
		{build: (*Builder).oldClips, always: spellings{spelling.Clip}},
		{build: (*Builder).sideBySide, always: spellings{spelling.EmptyInput}},
		{build: manyChannels, always: spellings{spelling.NormBefore}, varied: product},
		{build: manyChannels, always: spellings{spelling.NormAfter}, varied: product},
		{build: manyChannels, always: spellings{spelling.ChannelScales, spelling.ShiftAfter}, varied: product},
		{build: manyChannels, always: spellings{spelling.ChannelSlopes}},
		{build: (*Builder).exposedSums, always: spellings{spelling.SharedNodes}, never: byProducts, varied: asOutputs},
		{build: (*Builder).tiedByTransposes, always: spellings{spelling.SharedWeights, spelling.TransB}, never: product},
		{build: (*Builder).exposedSums, always: spellings{spelling.ValueInfo, spelling.SharedNodes}, never: byProducts, varied: spellings{spelling.SpeltOut, spelling.SeveralOutputs}},
		{build: (*Builder).sideBySide, always: spellings{spelling.ValueInfo}, varied: spellings{spelling.SpeltOut, spelling.Elementwise}},
		{build: (*Builder).oneProduct, always: spellings{spelling.UnsortedNames}, varied: spellings{spelling.SeveralInputs, spelling.SeveralOutputs}},
	}
	for _, reader := range (spellings{spelling.NormBefore, spelling.ScaleBefore, spelling.ShiftBefore}) {
		kinds = append(kinds, kind{build: readProduct(1), always: spellings{reader}, never: byProducts, varied: asOutputs})
	}
	for _, beside := range (spellings{spelling.BareProduct, spelling.SharedWeights, spelling.ShiftAfter, spelling.ShiftBefore, spelling.NormAfter, spelling.NormBefore, spelling.FullBias}) {
		kinds = append(kinds, kind{build: (*Builder).tied, always: spellings{beside, spelling.Beta, spelling.FixedBatch}, never: product, varied: spellings{spelling.Alpha}})
	}
	return kinds
}

// defaults has each operator that may leave an attribute out, with numbers to which that matters.
func defaults() []kind {
	kinds := []kind{
		{build: (*Builder).eachOnBothSides, always: spellings{spelling.OmittedDefaults}, never: spellings{spelling.SpeltOut}},
		{build: (*Builder).eachOnBothSides, always: spellings{spelling.WrittenDefaults}, never: spellings{spelling.SpeltOut, spelling.Elementwise, spelling.MatMul}},
	}
	for _, s := range (spellings{spelling.NormBefore, spelling.NormAfter, spelling.FlattenChain, spelling.TransposeChain, spelling.FoldedInput}) {
		kinds = append(kinds, kind{build: (*Builder).oneProduct, always: spellings{s, spelling.OmittedDefaults}})
	}
	return kinds
}

// folds has whatever an engine folds into a product, beside each way to write that product.
func folds() (kinds []kind) {
	product := spellings{spelling.MatMul}
	for _, fold := range []spellings{
		{spelling.Alpha, spelling.Beta}, {spelling.ScaleBefore}, {spelling.ScaleAfter}, {spelling.ChannelScales},
		{spelling.ShiftBefore}, {spelling.ShiftAfter}, {spelling.NormBefore}, {spelling.NormAfter},
	} {
		for _, gemm := range []spellings{{spelling.WeightsLeft}, {spelling.TransA}, {spelling.WeightsTransposed}, {spelling.WeightsLeft, spelling.TransA}} {
			kinds = append(kinds, kind{build: (*Builder).oneProduct, always: slices.Concat(fold, gemm), never: product, varied: spellings{spelling.TransB}})
		}
		if fold[0] == spelling.Alpha { // only Gemm has it
			continue
		}
		for _, matMul := range []spellings{{spelling.WeightsLeft}, {spelling.Sub}, {spelling.Sub, spelling.Swapped}} {
			kinds = append(kinds, kind{build: (*Builder).oneProduct, always: slices.Concat(fold, matMul, product)})
		}
	}
	return kinds
}

// merges has nodes that are nearly the same, or that stand side by side, which an engine may make one.
func merges() []kind {
	// An optimiser knows the plainest tensors best.
	plain := func(also ...*spelling.Spelling) spellings {
		return append(also, spelling.SpeltOut, spelling.RowBias, spelling.ScalarBias, spelling.Constants)
	}
	product := spellings{spelling.MatMul}
	kinds := []kind{
		{build: (*Builder).nearTwins, always: spellings{spelling.SharedNodes}, never: plain(), varied: spellings{spelling.MatMul, spelling.SeveralOutputs, spelling.Elementwise}},
		{build: (*Builder).nearTwins, always: spellings{spelling.SharedWeights}, never: plain(spelling.Elementwise), varied: product},
		{build: (*Builder).twoProducts, always: spellings{spelling.Alpha, spelling.Beta}, never: plain(spelling.MatMul), varied: spellings{spelling.TransB}},
	}
	for _, readers := range []int{1, 2} {
		kinds = append(kinds, kind{build: readProduct(readers), never: plain(spelling.Elementwise), varied: spellings{spelling.MatMul, spelling.SeveralOutputs}})
	}
	for _, after := range (spellings{spelling.ScaleAfter, spelling.ShiftAfter, spelling.NormAfter}) {
		for _, before := range (spellings{spelling.ScaleBefore, spelling.ShiftBefore, spelling.NormBefore}) {
			kinds = append(kinds, kind{build: (*Builder).twoProducts, always: spellings{after, before}, never: plain(), varied: product})
		}
	}
	return kinds
}

// blockedSpellings has each spelling on a layer and a batch that fill an engine's tiles, where it has other kernels.
func blockedSpellings() (kinds []kind) {
	add := func(with ...*spelling.Spelling) {
		kinds = append(kinds, kind{build: fullTiles, always: append(with, spelling.FixedBatch), varied: spellings{spelling.MatMul}})
	}
	for _, s := range spelling.Further() {
		add(s)
	}
	add(spelling.Div, spelling.ChannelScales)
	add(spelling.Div, spelling.ScaleBefore)
	return kinds
}

// inTurns has the kinds take turns, since a slow evaluator gets only the first few cases.
func inTurns(kinds []kind) (all []rewritable) {
	most := slices.MaxFunc(kinds, func(a, b kind) int { return len(a.varied) - len(b.varied) })
	for combination := range 1 << len(most.varied) {
		for _, kind := range kinds {
			r := rewritable{build: kind.build, with: slices.Clone(kind.always), without: slices.Clone(kind.never)}
			for bit, s := range kind.varied {
				if combination>>bit&1 == 0 {
					r.with = append(r.with, s)
				} else {
					r.without = append(r.without, s)
				}
			}
			if combination < 1<<len(kind.varied) {
				all = append(all, r)
			}
		}
	}
	return all
}

// ForOptimisers returns one of the cases that hold what an optimiser of ONNX rewrites, and settles its encoding.
// It reports false past the last, and once the case has not fitted the declaration.
func (b *Builder) ForOptimisers(entry int) (Sample, bool) {
	if entry >= len(rewritables) || b.attempt > 0 || len(b.Info.Activations) == 0 || !slices.Contains(b.Info.Forms, spec.FormONNX) {
		return Sample{}, false
	}
	r := rewritables[entry]
	b.Form, b.inputs = spec.FormONNX, style{scale: choice.Pick(b.Source, 1.0, 2, 4)}
	b.Spell(r.with, r.without)
	return r.build(b), true
}
