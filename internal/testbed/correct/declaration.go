package correct

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// A survey is what a declaration can limit in a network, which may be invalid.
// It is taken afresh here, since the generators rely on [spec.Info.Admits].
type survey struct {
	widths      []int
	depth       int
	cyclic      bool // then the depth is only that of what comes before the cycles
	parameters  []float64
	activations []spec.Activation
}

func checkModel(info spec.Info, m spec.Model) error {
	if !slices.Contains(info.Forms, m.Form) {
		return fmt.Errorf("the form %q", m.Form)
	}
	if m.Head != "" && !slices.Contains(info.Heads, m.Head) {
		return fmt.Errorf("the head %q", m.Head)
	}
	var s survey
	switch n := m.Network.(type) {
	case *spec.Graph:
		s = surveyGraph(n)
	case spec.Layers:
		s = surveyLayers(n)
	case *spec.Quantized:
		if err := checkQuantized(info, n); err != nil {
			return err
		}
		s, info.Precision = surveyLayers(n.Integers()), spec.Float64 // its weights and biases are not of its type
	}
	if _, isGraph := m.Network.(*spec.Graph); isGraph != (m.Form == spec.FormGraph) {
		return fmt.Errorf("a %T as the form %q", m.Network, m.Form)
	}
	if last := len(s.activations) - 1; m.Form == spec.FormMLP && last >= 0 {
		if s.activations[last].Name != spec.Identity {
			return fmt.Errorf("an MLP with %v at its outputs", s.activations[last])
		}
		s.activations, info.OneActivation = s.activations[:last], true
	}
	return errors.Join(s.checkSizes(info), s.checkActivations(info))
}

func surveyLayers(ls spec.Layers) (s survey) {
	s.depth = len(ls)
	for _, l := range ls {
		s.widths, s.activations = append(s.widths, len(l.Weights)), append(s.activations, l.Activation)
		for _, row := range l.Weights {
			s.widths, s.parameters = append(s.widths, len(row)), append(s.parameters, row...)
		}
		s.parameters = append(s.parameters, l.Biases...)
	}
	return s
}

func surveyGraph(g *spec.Graph) (s survey) {
	fanIn, isInput := map[string]int{}, map[string]bool{}
	for _, e := range g.Edges {
		fanIn[e.To]++
		s.parameters = append(s.parameters, e.Weight)
	}
	for _, id := range g.Inputs {
		isInput[id] = true
	}
	s.widths = []int{len(g.Inputs), len(g.Outputs)}
	for _, v := range g.Vertices {
		s.widths, s.activations = append(s.widths, fanIn[v.ID]), append(s.activations, v.Activation)
		if !isInput[v.ID] {
			s.parameters = append(s.parameters, v.Bias)
		}
	}
	order, depth := peel(g)
	s.depth, s.cyclic = depth, len(order) < len(g.Vertices)
	return s
}

// peel takes sourceless vertices off g, round by round, until none or only cycles and what they feed are left.
// It returns them in that order, with the edges on their longest path.
func peel(g *spec.Graph) (order []spec.Vertex, depth int) {
	byID, waiting, heads := map[string]spec.Vertex{}, map[string]int{}, map[string][]string{}
	for _, v := range g.Vertices {
		byID[v.ID] = v
	}
	for _, e := range g.Edges {
		_, hasTail := byID[e.From]
		if _, hasHead := byID[e.To]; hasTail && hasHead {
			waiting[e.To]++
			heads[e.From] = append(heads[e.From], e.To)
		}
	}
	for _, v := range g.Vertices {
		if waiting[v.ID] == 0 {
			order, waiting[v.ID] = append(order, v), -1 // once, even if the name is repeated
		}
	}
	for done := 0; ; depth++ {
		round := order[done:]
		done = len(order)
		for _, v := range round {
			for _, head := range heads[v.ID] {
				if waiting[head]--; waiting[head] == 0 {
					order = append(order, byID[head])
				}
			}
		}
		if len(order) == done {
			return order, depth
		}
	}
}

func sorted(g *spec.Graph) *spec.Graph {
	order, _ := peel(g)
	return &spec.Graph{Inputs: g.Inputs, Outputs: g.Outputs, Vertices: order, Edges: g.Edges}
}

func above(n, limit int) bool { return limit != 0 && n > limit }

// representable also holds for the NaN and infinities of an invalid network.
func representable(info spec.Info, x float64) bool {
	return info.Precision.Round(x) == x || math.IsNaN(x)
}

func (s survey) checkSizes(info spec.Info) error {
	limits := info.Limits
	for _, width := range s.widths {
		if above(width, limits.Width) || width%max(limits.WidthMultiple, 1) != 0 {
			return fmt.Errorf("width %d", width)
		}
	}
	if above(s.depth, limits.Depth) || s.depth < limits.MinDepth && !s.cyclic {
		return fmt.Errorf("depth %d", s.depth)
	}
	if above(len(s.parameters), limits.Parameters) {
		return fmt.Errorf("%d parameters", len(s.parameters))
	}
	for _, x := range s.parameters {
		if !representable(info, x) {
			return fmt.Errorf("the parameter %v, which is no %s", x, info.Precision)
		}
	}
	return nil
}

// checkActivations leaves unknown names and non-finite alphas to validation: they are what makes a network invalid.
func (s survey) checkActivations(info spec.Info) error {
	var first spec.Activation
	names := spec.AllActivationNames()
	for _, a := range s.activations {
		if !slices.Contains(names, a.Name) || math.IsNaN(a.Alpha) || math.IsInf(a.Alpha, 0) {
			continue
		}
		if first.Name == "" {
			first = a
		}
		alphas, fixed := info.Alphas[a.Name]
		isAlpha := func(alpha float64) bool { return info.Precision.Round(alpha) == a.Alpha }
		switch {
		case !slices.Contains(info.Activations, a.Name), !representable(info, a.Alpha), fixed && !slices.ContainsFunc(alphas, isAlpha):
			return fmt.Errorf("the activation %v", a)
		case info.OneActivation && a != first:
			return fmt.Errorf("both %v and %v", first, a)
		}
	}
	return nil
}
