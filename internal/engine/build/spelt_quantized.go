package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// An engine has a kernel for each way to write a quantised layer. Other recipes nudge biases, which QLinearMatMul cannot carry.
// So these layers have none, and their inputs and outputs lie around the middle of the type.

var integerProducts = []spellings{{spelling.QLinearMatMul}, {spelling.MatMulInteger}, {spelling.MatMul}, {spelling.TransB}, {}}

// An unbiasedLayer is what each of those is tried on.
type unbiasedLayer struct {
	block
	// activation, if set, comes with scales of every digit. Otherwise they are powers of two, which leave no long sum in doubt.
	activation string
	// heavy gives each neuron large weights of one sign, and keeps the inputs at their zero point, which is far from 0.
	heavy bool
	// steep has such inputs too, with weights of 1 and a multiplier above 1.
	steep bool
	// zeroPoints, if set, are those of the input and the output, counted from the least integer.
	zeroPoints []int
}

func speltLayers(info spec.Info) []Size {
	if !Quantizes(info) || !slices.Contains(info.Forms, spec.FormONNX) {
		return nil
	}
	layers := []unbiasedLayer{{block: largeBlock}, {block: block{9, 520, 17}, heavy: true}}
	for _, size := range longBlocks {
		layers = append(layers, unbiasedLayer{block: size})
	}
	ragged := block{19, 100, 67}
	layers = append(layers, unbiasedLayer{block: ragged, steep: true})
	for _, zeroPoints := range [][]int{{0, 0}, {0, 128}, {128, 0}, {128, 128}, {255, 255}} { // a kernel may skip the usual ones
		layers = append(layers, unbiasedLayer{block: ragged, zeroPoints: zeroPoints})
	}
	for _, name := range info.Activations {
		layers = append(layers, unbiasedLayer{block: block{8, 5, 7}, activation: name}, unbiasedLayer{block: smallerBlock, activation: name})
	}
	return eachTriple(anyLayers, integerProducts, slices.Compact([]bool{false, info.PerChannel}), layers, (*Builder).speltLayer)
}

// speltLayer has a first call of one row.
func (b *Builder) speltLayer(with spellings, perChannel bool, layer unbiasedLayer) Sample {
	b.Form = spec.FormONNX
	b.Spell(with, spellings{spelling.MatMul, spelling.TransB})
	if b.Use(b.clearest()); layer.activation != "" {
		b.Use(spec.Named(layer.activation))
	}
	f := b.Shaped(layer.inputs, layer.outputs)
	if b.keepsSumsSmall() {
		return b.fillLarge(f, layer.batch, false)
	}
	f.allocate()
	largest := b.largestIntegerWeight(f)
	if layer.steep {
		largest = 1
	}
	for _, u := range f.units {
		sign := b.Sign()
		for i := range u.weights {
			if u.weights[i] = b.nonzero(largest); layer.heavy {
				u.weights[i] = sign * float64(b.Int(100, arithmetic.LargestWeight))
			}
		}
	}
	q := edit.Quantize(f.Network(spec.FormLayers).(spec.Layers), b.Info.Precision)
	rows := b.unbiasedRows(q, b.Batch(layer.batch+1), layer.heavy || layer.steep)
	for i := range q.Layers {
		multiplier := math.Ldexp(1, math.Ilogb(256/usualSpan(q.Layers[i].Weights[0])))
		if layer.heavy && i == 0 {
			multiplier = 1.0 / 16
		} else if layer.steep && i == 0 {
			multiplier = 8
		}
		b.scaleUnbiased(q, i, multiplier, perChannel, layer.activation == "")
	}
	if least, _ := b.format.Ends(); layer.zeroPoints != nil {
		q.Input.ZeroPoint, q.Layers[len(q.Layers)-1].Output.ZeroPoint = int(least)+layer.zeroPoints[0], int(least)+layer.zeroPoints[1]
	}
	b.FirstCall = min(1, len(rows)-1)
	return Sample{q, rows}
}

func (b *Builder) nearMiddle() int {
	least, _ := b.format.Ends()
	return int(least + 128 + b.nonzero(9))
}

// unbiasedRows also sets the zero point of q's input.
func (b *Builder) unbiasedRows(q *spec.Quantized, batch int, sparse bool) [][]float64 {
	least, most := b.format.Ends()
	d, _ := q.Dims()
	if q.Input.ZeroPoint = b.nearMiddle(); sparse {
		q.Input.ZeroPoint = int(most - 3)
		return b.nearZeroPoint(batch, d, most-3)
	}
	rows := edit.NewRows(batch, d, 0)
	for _, row := range rows {
		for k := range row {
			row[k] = float64(b.Int(int(least), int(most)))
		}
	}
	return rows
}

// scaleUnbiased gives a layer about that multiplier, and an output in which 6 lies 32 steps past the zero point.
func (b *Builder) scaleUnbiased(q *spec.Quantized, i int, multiplier float64, perChannel, dyadic bool) {
	l := &q.Layers[i]
	if l.Output = (spec.Quantization{Scale: 0.1875, ZeroPoint: b.nearMiddle()}); dyadic {
		l.Output.Scale = 0.25
	}
	if l.WeightScales = make([]float32, 1); perChannel {
		l.WeightScales = make([]float32, len(l.Weights))
	}
	for j := range l.WeightScales {
		share := b.Real(0.5, 1)
		if dyadic {
			share = math.Ldexp(1, -b.Int(0, min(j, 2)))
		}
		l.WeightScales[j] = float32(multiplier * share * float64(l.Output.Scale) / float64(q.InputOf(i).Scale))
	}
}
