package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// An engine of ONNX picks a kernel by its operands' ranks, order and transposes. That takes several spellings at once, which chance seldom gives a large layer.

// OtherRanks returns the spellings that give every value a rank of 1, 3 and 4, if the evaluator may be sent them.
func OtherRanks(info spec.Info) [][]*spelling.Spelling {
	return declaredOnly(info, []spellings{asVector, {spelling.MatMul, spelling.Rank3}, {spelling.MatMul, spelling.Rank4}})
}

var asVector = spellings{spelling.MatMul, spelling.Rank1, spelling.FixedBatch}

// floatProducts are the ways to write a product and its biases.
func floatProducts(info spec.Info) (products []spellings) {
	for _, side := range []spellings{{}, {spelling.WeightsLeft}} {
		for _, form := range []spellings{{}, {spelling.TransA}, {spelling.TransB}, {spelling.TransA, spelling.TransB}, {spelling.MatMul}, asVector} {
			products = append(products, slices.Concat(side, form))
		}
	}
	return declaredOnly(info, slices.Concat(products, []spellings{
		{spelling.MatMul, spelling.Rank3}, {spelling.MatMul, spelling.Rank4}, {spelling.BareProduct}, {spelling.Beta}, {spelling.Alpha}, {spelling.Alpha, spelling.TransB},
	}))
}

func declaredOnly(info spec.Info, sets []spellings) []spellings {
	return slices.DeleteFunc(sets, func(set spellings) bool {
		return !slices.Contains(info.Forms, spec.FormONNX) || slices.ContainsFunc(set, func(s *spelling.Spelling) bool { return !s.Declared(info) })
	})
}

// A speltSample builds a case of so many rows at the most.
type speltSample func(b *Builder, rows int) Sample

func speltFloats(info spec.Info) []Size {
	if Quantizes(info) || !slices.Contains(info.Forms, spec.FormONNX) || len(info.Activations) == 0 {
		return nil
	}
	products := []speltSample{
		func(b *Builder, rows int) Sample {
			exact := b.sometimesExact(1)
			return b.fillLarge(b.Shaped(100, 131), rows, exact)
		},
		func(b *Builder, _ int) Sample { return b.cancellingRows(1) },
		func(b *Builder, _ int) Sample { return b.allDigits(2, onlyLayer) },
	}
	var beside []spellings
	for _, operands := range []spellings{asVector, {spelling.MatMul, spelling.Rank3}, {spelling.MatMul, spelling.Swapped}} {
		for _, s := range spelling.Further() {
			beside = append(beside, append(slices.Clone(operands), s))
		}
	}
	tiles := []speltSample{func(b *Builder, _ int) Sample { return fullTiles(b) }}
	formulas := []spellings{{spelling.SpeltOut}, {spelling.SpeltOut, spelling.Swapped}}
	selections := []spellings{{spelling.Max}, {spelling.Max, spelling.Swapped}, {spelling.Where}, {spelling.Clip}, {spelling.EmptyInput}, {spelling.PRelu}}
	return slices.Concat(
		eachPair(anyLayers, floatProducts(info), products, (*Builder).spelt),
		eachPair(anyLayers, declaredOnly(info, beside), tiles, (*Builder).spelt),
		eachPair(anyLayers, declaredOnly(info, formulas), wideActivations(info.Activations), (*Builder).spelt),
		eachPair(anyLayers, declaredOnly(info, selections), wideActivations(ExactActivations(info)), (*Builder).spelt),
	)
}

func wideActivations(names []string) (samples []speltSample) {
	const fewInputs = 2
	for _, name := range names {
		samples = append(samples, func(b *Builder, _ int) Sample { return b.Thin(name, fewInputs) })
	}
	return samples
}

func (b *Builder) spelt(with spellings, build speltSample) Sample {
	b.Form, b.inputs = spec.FormONNX, style{scale: 1}
	b.Spell(with, spellings{spelling.MatMul, spelling.TransB, spelling.SpeltOut})
	rows := smallerBlock.batch
	if slices.Contains(with, spelling.Rank1) {
		rows = 1
	}
	if b.attempt > 0 { // it did not fit the declaration
		return b.fillLarge(b.Shaped(19, 19), rows, b.sometimesExact(1))
	}
	sample := build(b, rows)
	return Sample{sample.Network, sample.Rows[:min(rows, len(sample.Rows))]}
}
