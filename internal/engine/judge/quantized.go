package judge

import (
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

type quantizedJudge struct{ *interval.QuantizedJudge }

func (s Standard) forQuantized(q *spec.Quantized) (Judge, error) {
	j, err := interval.NewQuantized(q, interval.Requantization{Rounding: s.Rounding, InFloats: s.ONNX})
	if err != nil {
		return nil, err
	}
	return quantizedJudge{j}, nil
}

func (j quantizedJudge) Outputs(row []float64) []Interval { return j.Forward(row) }

// Head has nothing to do: no evaluator of quantised networks declares one.
func (quantizedJudge) Head(_ spec.Head, outputs []Interval) []Interval { return outputs }

// Conclusive allows two integers, as a tie has.
func (quantizedJudge) Conclusive(v Interval) bool { return v.Radius <= 0.5 }
