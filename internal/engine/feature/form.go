package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	graphForm = &Feature{name: "graph", text: "a graph, not layers", weight: Common,
		test: func(s *Survey) bool { return len(s.graphs) > 0 }, remove: converted(spec.FormLayers, spec.FormMLP, spec.FormONNX)}
	layersForm = &Feature{name: "layers", text: "layers, not a graph", weight: Common,
		test: func(s *Survey) bool { return len(s.layers) > 0 }, remove: converted(spec.FormGraph, spec.FormONNX)}
)

// converted puts the networks in the first of the forms that is declared. ONNX takes the shape of the first named.
func converted(forms ...spec.Form) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case {
		i := slices.IndexFunc(forms, func(f spec.Form) bool { return slices.Contains(p.Rules.Info.Forms, f) })
		if i < 0 {
			return p.Case
		}
		shape := forms[i]
		if shape == spec.FormONNX {
			shape = forms[0]
		}
		return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
			if network, ok := edit.InForm(n.Network, shape); ok {
				n.Network, n.Form = network, forms[i]
			}
		})
	}
}

// spellings returns a feature for each ONNX spelling, and then one for each absence that has a name.
func spellings() (features []*Feature) {
	var absences []*Feature
	for _, choice := range spelling.All {
		feature := func(name, text string, present bool, remove func(*spec.Encoding)) *Feature {
			return &Feature{name: name, text: text, weight: Common, remove: onCase(func(c *spec.Case) { remove(&c.Encoding) }),
				test: func(s *Survey) bool { return s.onnx && choice.In(s.plan.Case.Encoding) == present }}
		}
		if features = append(features, feature(choice.Name, choice.Text, true, choice.Simplify)); choice.Rare {
			features[len(features)-1].weight = Distinctive
		}
		if choice.AbsenceName != "" {
			absences = slices.Insert(absences, 0, feature(choice.AbsenceName, choice.AbsenceText, false, choice.Apply))
		}
	}
	return append(features, absences...)
}
