package bench

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/spec"
)

var (
	errWrongValue   = errors.New("wrong answer")
	errInconclusive = errors.New("the acceptance intervals of this network are too wide to judge by")
	errLargeSums    = errors.New("the network's sums are above the declared limit")
)

// A gate holds rows of inputs, and the interval that each of their outputs must lie in.
type gate struct {
	format *arithmetic.Format
	judge  judge.Judge
	inputs [][]float64
	want   [][]judge.Interval
}

// newGate keeps those rows of the pool that the evaluator may be given and that can be judged conclusively.
func newGate(ctx context.Context, m spec.Model, pool [][]float64, info spec.Info, folds bool) (*gate, error) {
	standard := judge.Declared(info)
	standard.Folds, standard.Tight, standard.ONNX, standard.Done = folds, true, m.Form == spec.FormONNX, ctx.Done()
	j, err := standard.For(m.Network)
	if err != nil {
		return nil, err
	}
	g, lack := &gate{format: arithmetic.Of(info.Precision), judge: j}, errLargeSums
	for _, x := range pool {
		if !judge.WithinSum(j, x, info.Limits.Sum) {
			continue
		}
		want := j.Outputs(x)
		if want == nil {
			return nil, context.Canceled
		} else if slices.ContainsFunc(want, func(v judge.Interval) bool { return !j.Conclusive(v) }) {
			lack = errInconclusive
			continue
		}
		g.inputs, g.want = append(g.inputs, x), append(g.want, want)
	}
	if len(g.inputs) < minPool {
		return nil, lack
	} else if !judge.TellsRowsApart(g.want) { // few bits can flatten a deep network, and random rows can saturate a trained one
		return nil, fmt.Errorf("%w: one answer would pass for every row", errInconclusive)
	}
	return g, nil
}

// check judges the outputs y of the batch that picks makes.
func (g *gate) check(picks []int, y [][]float64) error {
	if len(y) != len(picks) {
		return fmt.Errorf("%w: %d rows of outputs, want %d", spec.ErrMalformed, len(y), len(picks))
	}
	for row, pick := range picks {
		if len(y[row]) != len(g.want[pick]) {
			return fmt.Errorf("%w: %d outputs in a row, want %d", spec.ErrMalformed, len(y[row]), len(g.want[pick]))
		}
		for i, want := range g.want[pick] {
			if got := y[row][i]; !want.Contains(g.format.Answer(got)) {
				return fmt.Errorf("%w: output %d of row %d is %v, want %v within %.2g", errWrongValue, i+1, row+1, got, want.Mid, want.Radius)
			}
		}
	}
	return nil
}

// fingerprint hashes all that a network computes by.
func fingerprint(n spec.Network) string {
	h := sha256.New()
	if ls, ok := n.(spec.Layers); ok {
		for _, l := range ls {
			fmt.Fprintln(h, len(l.Weights), l.Activation.Name, l.Activation.Alpha)
		}
	} else if q, ok := n.(*spec.Quantized); ok {
		fmt.Fprintln(h, q.Type, q.Input)
		for _, l := range q.Layers {
			fmt.Fprintln(h, len(l.Weights), l.Activation.Name, l.WeightScales, l.Output)
		}
	} else {
		g := n.Graph()
		fmt.Fprintln(h, g.Inputs, g.Outputs)
		for _, v := range g.Vertices {
			fmt.Fprintln(h, v.ID, v.Activation.Name, v.Activation.Alpha)
		}
		for _, e := range g.Edges {
			fmt.Fprintln(h, e.From, e.To)
		}
	}
	_ = binary.Write(h, binary.LittleEndian, n.Theta()) // a hash takes any write
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}
