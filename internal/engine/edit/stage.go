package edit

import (
	"iter"
	"math"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A Stage is a layer of a quantised network, with what it takes in at some rows.
type Stage struct {
	*spec.QuantizedLayer
	Index int
	Input spec.Quantization
	// Rows have the zero point taken off.
	Rows [][]float64
	// Products has, for each neuron and row, the sum without the bias.
	Products [][]float64

	format *arithmetic.Format
}

// Stages yields the layers of a well-shaped network in turn. Each may be changed before the next gets its values.
// Those are one correct evaluator's, and so every one's if the rows are clear.
func Stages(q *spec.Quantized, rows [][]float64, rounding string) iter.Seq[*Stage] {
	return func(yield func(*Stage) bool) {
		s := &Stage{Rows: CloneRows(rows), format: arithmetic.Of(q.Type)}
		for _, row := range s.Rows {
			for k := range row {
				row[k] -= float64(q.Input.ZeroPoint)
			}
		}
		for s.Index = range q.Layers {
			s.QuantizedLayer, s.Input = &q.Layers[s.Index], q.InputOf(s.Index)
			if s.Multiply(); !yield(s) || s.Index == len(q.Layers)-1 {
				return
			}
			s.Rows = s.values(rounding)
		}
	}
}

// Multiply brings Products up to date with the weights.
func (s *Stage) Multiply() {
	s.Products = NewRows(len(s.Weights), len(s.Rows), 0)
	for j, weights := range s.Weights {
		for i, row := range s.Rows {
			sum := 0.0
			for k, w := range weights {
				sum += w * row[k]
			}
			s.Products[j][i] = sum
		}
	}
}

func (s *Stage) values(rounding string) [][]float64 {
	values := NewRows(len(s.Rows), len(s.Weights), 0)
	lower, upper := s.Clamps()
	for j, products := range s.Products {
		m := s.Multiplier(j)
		for i, product := range products {
			steps, _ := arithmetic.Requantize(product+s.Biases[j], 0, m, rounding)
			values[i][j] = min(max(steps, lower), upper)
		}
	}
	return values
}

// Multiplier returns that of the j-th neuron.
func (s *Stage) Multiplier(j int) float64 {
	return arithmetic.Multiplier(s.Input.Scale, s.WeightScale(j), s.Output.Scale)
}

// Ends returns those of the type, in steps from the outputs' zero point.
func (s *Stage) Ends() (least, most float64) {
	least, most = s.format.Ends()
	return least - float64(s.Output.ZeroPoint), most - float64(s.Output.ZeroPoint)
}

// Clamps is like Ends, with the activation's.
func (s *Stage) Clamps() (lower, upper float64) {
	least, most := s.Ends()
	a, scale := activation.Named(s.Activation.Name), float64(s.Output.Scale)
	return max(least, a.Least/scale), min(most, math.Round(a.Most/scale))
}

// SetBias gives the j-th neuron the nearest bias to b that leaves its sum room in an int32.
func (s *Stage) SetBias(j int, b float64) { s.Biases[j] = min(max(math.Round(b), -1<<30), 1<<30) + 0 }
