package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// An integerProduct is a way to write a quantised layer, for which an engine has a kernel of its own.
type integerProduct struct {
	spelling   *spelling.Spelling
	perChannel bool
}

// speltBlocks has each large shape in each such way. Other large layers have biases, which QLinearMatMul cannot carry.
func speltBlocks(info spec.Info) []Size {
	if !Quantizes(info) || !slices.Contains(info.Forms, spec.FormONNX) {
		return nil
	}
	var ways []integerProduct
	for _, s := range (spellings{spelling.QLinearMatMul, spelling.MatMulInteger}) {
		if ways = append(ways, integerProduct{s, false}); info.PerChannel {
			ways = append(ways, integerProduct{s, true})
		}
	}
	return eachPair(anyLayers, ways, edit.Span(0, blocks), (*Builder).speltBlock)
}

// speltBlock has no biases, so its inputs and its outputs lie around the middle of the type. Its scales are powers of two,
// which leave no sum in doubt. A first call has one row.
func (b *Builder) speltBlock(way integerProduct, entry int) Sample {
	b.Form = spec.FormONNX
	b.Spell(spellings{way.spelling}, nil)
	b.Use(b.clearest())
	size := b.blockAt(entry)
	f := b.Shaped(size.inputs, size.outputs)
	if b.keepsSumsSmall() {
		return b.fillLarge(f, size.batch, false)
	}
	f.allocate()
	largest := b.largestIntegerWeight(f)
	for _, u := range f.units {
		for i := range u.weights {
			u.weights[i] = b.nonzero(largest)
		}
	}
	least, most := b.format.Ends()
	q := edit.Quantize(f.Network(spec.FormLayers).(spec.Layers), b.Info.Precision)
	q.Input.ZeroPoint = int(least + 128 + b.nonzero(5))
	for i := range q.Layers {
		l := &q.Layers[i]
		scale := math.Ldexp(1, math.Ilogb(256/usualSpan(l.Weights[0])))
		l.WeightScales, l.Output.ZeroPoint = []float32{float32(scale)}, int(least+128+b.nonzero(5))
		for way.perChannel && len(l.WeightScales) < len(l.Weights) {
			l.WeightScales = append(l.WeightScales, float32(math.Ldexp(scale, -b.Int(0, 2))))
		}
	}
	rows := edit.NewRows(b.Batch(size.batch+1), len(f.inputs), 0)
	for _, row := range rows {
		for k := range row {
			row[k] = float64(b.Int(int(least), int(most)))
		}
	}
	b.FirstCall = min(1, len(rows)-1)
	return Sample{q, rows}
}
