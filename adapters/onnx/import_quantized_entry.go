package onnx

import "slices"

// A Scaling is what a quantised model does to one real input before it quantises that.
type Scaling struct{ Scale, Shift float64 }

// scalingOperators may come before the first QuantizeLinear, as the standardisation of a pipeline does.
var scalingOperators = []string{"ai.onnx.ml.Scaler", "BatchNormalization", "Add", "Sub", "Mul", "Div"}

// scalings returns how each element of x comes from the model's input.
func (q *quantizedImporter) scalings(x *value) []Scaling {
	inputs := q.inputs[0].vertices
	if len(x.vertices) != len(inputs) {
		q.notModelled("an input that is repeated before it is quantised")
	}
	scalings := make([]Scaling, len(inputs))
	for i, vertex := range x.vertices {
		s := Scaling{Scale: 1}
		for d := q.drafts[vertex]; d.role != roleInput; d = q.drafts[d.terms[0].source] {
			if len(d.terms) != 1 || d.activation.Name != "" || d.terms[0].weight == 0 {
				q.notModelled("anything but a scale and shift of each input before it is quantised")
			}
			s = Scaling{s.Scale * d.terms[0].weight, s.Shift + s.Scale*d.bias}
		}
		scalings[i] = s
	}
	return scalings
}

func changesInputs(scalings []Scaling) bool {
	return slices.ContainsFunc(scalings, func(s Scaling) bool { return s != Scaling{Scale: 1} })
}
