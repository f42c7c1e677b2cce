package main

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

// witnessed returns the slips that some ordinary network shows, by the judge of verify. The others may be harmless under that declaration.
// The networks owe nothing to the generators: they have Gaussian numbers, in everyday units or others.
func witnessed(ctx context.Context, info spec.Info) ([]slip, error) {
	const networks = 24
	standard := judge.Declared(info)
	standard.Tight = true
	random, all := rand.New(rand.NewPCG(1, 1)), slipsFor(info)
	var shown []slip
	for group := range slices.Chunk(all, len(damages)*len(stagesOf(info))) { // those of one position and size
		s := &shadow{info, standard, slices.Clone(group)}
		for range networks {
			if err := s.tryOrdinary(ctx, random, group[0]); err != nil {
				return nil, err
			}
		}
		shown = append(shown, slices.DeleteFunc(group, func(x slip) bool { return slices.Contains(s.hidden, x) })...)
	}
	return shown, nil
}

func (s *shadow) tryOrdinary(ctx context.Context, random *rand.Rand, where slip) error {
	ls, x := ordinary(random, s.info, where)
	network, ok := edit.InForm(ls, s.info.Forms[0])
	if build.Quantizes(s.info) {
		network, ok = quantize(random, s.info, ls, x), true
	}
	if !ok || s.info.Admits(s.info.Forms[0], network) != nil || network.Validate() != nil {
		return nil
	}
	model := spec.Model{Network: network}
	if len(s.info.Heads) > 0 {
		model.Head = s.info.Heads[0]
	}
	loaded, err := s.Load(ctx, model)
	if err != nil {
		return err
	}
	p := loaded.(*program)
	if slices.ContainsFunc(x, func(row []float64) bool { return !judge.WithinSum(p.judge, row, s.info.Limits.Sum) }) {
		return nil
	}
	y := edit.NewRows(len(x), len(p.outputs), 0)
	if len(s.info.Gradients) == 0 {
		return p.Eval(ctx, x, y)
	}
	var theta []float64
	var inputs [][]float64
	if slices.Contains(s.info.Gradients, spec.ByTheta) {
		theta = make([]float64, p.parameters)
	}
	if slices.Contains(s.info.Gradients, spec.ByInputs) {
		inputs = edit.CloneRows(x)
	}
	return p.VJP(ctx, x, gaussian(random, p.format, y, anyUnit(random, p.format)), theta, inputs)
}

// ordinary draws layers that have one of that position and size, if the declaration allows, and rows for them.
func ordinary(random *rand.Rand, info spec.Info, where slip) (spec.Layers, [][]float64) {
	level := max(where.level, map[position]int{only: 1, first: 1, middle: 2, last: max(2, info.Limits.MinDepth)}[where.position])
	depth := level
	if where.position == first || where.position == middle {
		depth = max(level+1, info.Limits.MinDepth, where.depth)
	} else if where.position == last {
		depth, level = max(level, where.depth), max(level, where.depth)
	}
	widths, multiple := make([]int, depth+1), max(info.Limits.WidthMultiple, 1)
	for i := range widths {
		widths[i] = min(1+random.IntN(6), cmp.Or(info.Limits.Width, math.MaxInt))
	}
	widths[level-1], widths[level] = max(widths[level-1], where.fanIn), max(widths[level], where.width)
	for i, width := range widths {
		widths[i] = (width + multiple - 1) / multiple * multiple
	}
	format, a := arithmetic.Of(info.Precision), edit.Usual(info.Activations[random.IntN(len(info.Activations))], info)
	if build.Quantizes(info) {
		format = arithmetic.Float32
	}
	a.Alpha = format.Round(a.Alpha)
	ls := make(spec.Layers, depth)
	for i := range ls {
		deviation := anyUnit(random, format) / math.Sqrt(float64(widths[i]))
		if i+1 < level-1 || i+1 > level+1 {
			deviation = math.Sqrt(2 / float64(widths[i]))
		}
		ls[i].Weights = gaussian(random, format, edit.NewRows(widths[i+1], widths[i], 0), deviation)
		ls[i].Biases, ls[i].Activation = gaussian(random, format, edit.NewRows(1, widths[i+1], 0), anyUnit(random, format)/4)[0], a
	}
	if info.Forms[0] == spec.FormMLP {
		ls[depth-1].Activation = spec.Named(spec.Identity)
	}
	rows := edit.NewRows(max(where.rows, min(2, cmp.Or(info.Limits.Batch, 2))), widths[0], 0)
	return ls, gaussian(random, format, rows, anyUnit(random, format))
}

// anyUnit is mostly 1, and otherwise that of a byte or of a thousandth.
func anyUnit(random *rand.Rand, f *arithmetic.Format) float64 {
	return min([]float64{1, 1, 1, 1, 256, 0.001}[random.IntN(6)], f.Largest()/4)
}

func gaussian(random *rand.Rand, f *arithmetic.Format, rows [][]float64, deviation float64) [][]float64 {
	for _, row := range rows {
		for i := range row {
			row[i] = f.Round(deviation * random.NormFloat64())
		}
	}
	return rows
}

// quantize does to the layers and rows what a converter does after training, by the ranges of their values at those rows.
func quantize(random *rand.Rand, info spec.Info, ls spec.Layers, x [][]float64) *spec.Quantized {
	format := arithmetic.Of(info.Precision)
	least, most := format.Ends()
	spanning := func(rows [][]float64) spec.Quantization {
		values := append(slices.Concat(rows...), 0, 0.001)
		scale := (slices.Max(values) - slices.Min(values)) / (most - least) * (0.8 + random.Float64())
		return spec.Quantization{Scale: float32(scale), ZeroPoint: int(format.Round(least - slices.Min(values)/scale))}
	}
	q, values := edit.Quantize(ls.Clone().(spec.Layers), info.Precision), x
	q.Input = spanning(x)
	for i := range q.Layers {
		l, next := &q.Layers[i], edit.NewRows(len(x), len(ls[i].Biases), 0)
		for r, row := range values {
			next[r] = pass{network: newNetwork(spec.Model{Network: ls[i : i+1]}, spec.Float64)}.forward(row)
		}
		l.Output, l.WeightScales, values = spanning(next), nil, next
		for _, row := range l.Weights {
			l.WeightScales = append(l.WeightScales, float32(max(slices.Max(row), -slices.Min(row))/arithmetic.LargestWeight))
		}
		if !info.PerChannel {
			l.WeightScales = []float32{slices.Max(l.WeightScales)}
		}
		for j, row := range l.Weights {
			for k := range row {
				row[k] = math.Round(row[k] / float64(l.WeightScale(j)))
			}
			l.Biases[j] = math.Round(l.Biases[j] / float64(l.WeightScale(j)) / float64(q.InputOf(i).Scale))
		}
	}
	for _, row := range x {
		for k := range row {
			row[k] = format.Round(row[k]/float64(q.Input.Scale) + float64(q.Input.ZeroPoint))
		}
	}
	return q
}
