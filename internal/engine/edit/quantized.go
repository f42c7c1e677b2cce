package edit

import (
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// LayersOf returns the layers of a network that has them. Those of a quantised one share its weights and biases, and no more.
func LayersOf(n spec.Network) (spec.Layers, bool) {
	if q, ok := n.(*spec.Quantized); ok {
		return q.Integers(), true
	}
	ls, ok := n.(spec.Layers)
	return ls, ok
}

// Quantize returns whole layers as a quantised network, with scales of 1 and zero points of 0. It shares their numbers.
func Quantize(ls spec.Layers, p spec.Precision) *spec.Quantized {
	q := &spec.Quantized{Type: p, Input: spec.Quantization{Scale: 1}, Layers: make([]spec.QuantizedLayer, len(ls))}
	for i, l := range ls {
		q.Layers[i] = spec.QuantizedLayer{Layer: l, WeightScales: []float32{1}, Output: q.Input}
	}
	return q
}

// OnQuantized makes change leave other networks alone.
func OnQuantized(change func(*Net, *spec.Quantized)) func(*Net) {
	return func(n *Net) {
		if q, ok := n.Network.(*spec.Quantized); ok {
			change(n, q)
		}
	}
}

// Stages is the function of that name, at those of n's rows that fit. It yields nothing unless n is quantised and valid.
func (n *Net) Stages(rounding string) func(func(*Stage) bool) { return n.stagesAt(n.Rows, rounding) }

func (n *Net) stagesAt(rows [][]float64, rounding string) func(func(*Stage) bool) {
	d, _ := n.Dims()
	rows = slices.DeleteFunc(slices.Clone(rows), func(row []float64) bool { return len(row) != d })
	if q, ok := n.Network.(*spec.Quantized); ok && len(rows) > 0 && q.Validate() == nil {
		return Stages(q, rows, rounding)
	}
	return func(func(*Stage) bool) {}
}

func (n *Net) lastStages() func(func(*Stage) bool) {
	return n.stagesAt(n.Rows[max(len(n.Rows)-1, 0):], arithmetic.Nearest)
}

// HoldValues makes the biases of a quantised network make up for the changes that follow, as far as they can,
// at the last row. Without that, most changes would push its values to the clamps, which hide any fault.
func (n *Net) HoldValues() {
	if _, quantized := n.Network.(*spec.Quantized); !quantized || n.held != nil {
		return
	}
	n.held = [][]float64{}
	for s := range n.lastStages() {
		steps := make([]float64, len(s.Biases))
		for j, b := range s.Biases {
			steps[j] = (s.Products[j][0] + b) * s.Multiplier(j)
		}
		n.held = append(n.held, steps)
	}
}

func (n *Net) restoreValues() {
	if len(n.held) == 0 || len(n.held) != n.Depth() {
		return
	}
	for s := range n.lastStages() {
		for j, steps := range Cycled(n.held[s.Index], len(s.Biases)) {
			sum := steps / s.Multiplier(j)
			if sum != 0 { // it keeps its sign
				sum = math.Copysign(max(math.Abs(sum), 1), sum)
			}
			s.SetBias(j, sum-s.Products[j][0])
		}
	}
}

// reshapeLayer cuts or repeats the neurons of a layer, with all that each has.
func (n *Net) reshapeLayer(i int, places func(width int) []int) {
	var l *spec.Layer
	if q, ok := n.Network.(*spec.Quantized); !ok {
		l = &n.Network.(spec.Layers)[i]
	} else if l = &q.Layers[i].Layer; len(q.Layers[i].WeightScales) > 1 {
		q.Layers[i].WeightScales = reshaped(q.Layers[i].WeightScales, places)
	}
	l.Weights, l.Biases = CloneRows(reshaped(l.Weights, places)), reshaped(l.Biases, places)
	if i < len(n.held) {
		n.held[i] = reshaped(n.held[i], places)
	}
}

func reshaped[T any](items []T, places func(width int) []int) []T {
	if kept := places(len(items)); len(kept) > 0 {
		return Permuted(items, kept)
	}
	return nil
}

// dropQuantizedLayers is [Net.DropLayers]. The next layer keeps its multipliers.
func (n *Net) dropQuantizedLayers(q *spec.Quantized, lo, hi int, fold bool) {
	before, after := q.InputOf(hi), q.InputOf(lo)
	var rows [][]float64
	if fold && lo == 0 && hi < len(q.Layers) {
		for s := range n.Stages(arithmetic.Nearest) {
			if s.Index == hi {
				rows = s.Rows
				break
			}
		}
	}
	switch {
	case hi == len(q.Layers):
	case len(rows) > 0 && len(rows) == len(n.Rows):
		n.Rows, q.Input = rows, before
		n.Numbers(Input, func(x *float64) { *x += float64(before.ZeroPoint) })
	default:
		if fold {
			n.HoldValues()
		}
		next, width := q.Layers[hi], q.Integers().Widths()[lo]
		for j, row := range next.Weights {
			next.Weights[j] = Cycled(row, width)
		}
		for j := range next.WeightScales {
			next.WeightScales[j] *= before.Scale / after.Scale
		}
	}
	if q.Layers = Cut(q.Layers, lo, hi); len(n.held) > 0 {
		n.held = Cut(n.held, lo, hi)
	}
}

// InsertLayers puts layers in at a boundary. In a quantised network they have a multiplier of 1.
func (n *Net) InsertLayers(boundary int, added spec.Layers) {
	q, ok := n.Network.(*spec.Quantized)
	if !ok {
		n.Network = slices.Insert(n.Network.(spec.Layers), boundary, added...)
		return
	}
	layers := Quantize(added, q.Type).Layers
	for i := range layers {
		layers[i].Output = q.InputOf(boundary)
	}
	q.Layers = slices.Insert(q.Layers, boundary, layers...)
}

// roundQuantized is [Net.Round].
func (n *Net) roundQuantized(q *spec.Quantized) {
	n.Numbers(Weight, func(w *float64) { *w = max(arithmetic.Int8.Round(*w), -arithmetic.LargestWeight) })
	n.Numbers(Bias, func(b *float64) { *b = min(max(math.Round(*b), math.MinInt32), math.MaxInt32) + 0 })
	q.Type.RoundRows(n.Rows)
}

// unclamp moves the biases of neurons that lie at a clamp at the last row, to bring them a few steps inside.
func (n *Net) unclamp() {
	for s := range n.lastStages() {
		lower, upper := s.Clamps()
		for j, b := range s.Biases {
			m, inset := s.Multiplier(j), min(float64(8+j%5), (upper-lower)/2)
			if steps := (s.Products[j][0] + b) * m; steps <= lower || steps >= upper {
				s.SetBias(j, min(max(steps, lower+inset), upper-inset)/m-s.Products[j][0])
			}
		}
	}
}

// SetZeroPoint gives a boundary another zero point. The inputs move with theirs, as far as the type allows,
// unless the values are held: the biases then make up for it exactly.
func (n *Net) SetZeroPoint(boundary, point int) {
	q := n.Network.(*spec.Quantized)
	if boundary > 0 {
		q.Layers[boundary-1].Output.ZeroPoint = point
		return
	}
	if n.held == nil {
		n.Numbers(Input, func(x *float64) { *x = q.Type.Round(*x + float64(point-q.Input.ZeroPoint)) })
	}
	q.Input.ZeroPoint = point
}

// SetScale gives a boundary another scale. The weight scales on both sides make up for it, so the multipliers stay.
func SetScale(q *spec.Quantized, boundary int, scale float32) {
	ratio := float64(scale) / float64(q.InputOf(boundary).Scale)
	multiply := func(scales []float32, by float64) {
		for j, s := range scales {
			scales[j] = float32(float64(s) * by)
		}
	}
	if boundary < len(q.Layers) {
		multiply(q.Layers[boundary].WeightScales, 1/ratio)
	}
	if boundary == 0 {
		q.Input.Scale = scale
		return
	}
	multiply(q.Layers[boundary-1].WeightScales, ratio)
	q.Layers[boundary-1].Output.Scale = scale
}

// checkQuantizedModel is [RoundModel]. It rounds nothing: a real input would first need the scale and the zero point.
func checkQuantizedModel(p spec.Precision, q *spec.Quantized, rows [][]float64) error {
	if p != "" && p != q.Type {
		return fmt.Errorf("the network is quantised to %s, so it cannot be computed in %s", q.Type, p)
	}
	for i, row := range rows {
		if k := slices.IndexFunc(row, func(x float64) bool { return q.Type.Round(x) != x || math.IsInf(x, 0) }); k >= 0 {
			return fmt.Errorf("input %d of row %d is %v, which %s cannot hold: a quantised network takes round(x / %v) + %d",
				k+1, i+1, row[k], q.Type, q.Input.Scale, q.Input.ZeroPoint)
		}
	}
	return nil
}
