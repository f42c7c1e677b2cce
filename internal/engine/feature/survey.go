package feature

import (
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A Survey holds the facts about one plan that the features' tests share. Of a malformed network, it only has the activations.
type Survey struct {
	plan      *trial.Plan
	calls     []callFacts
	graphs    []graphFacts
	layers    []spec.Layers
	allLayers []spec.Layer // all of layers, joined
	// activations are the distinct ones, and mixed says that one network has several.
	activations             []spec.Activation
	mixed, onnx             bool
	weights, biases, inputs [][]float64
	// quantized networks are among the layers too.
	quantized []*spec.Quantized
}

type callFacts struct {
	*trial.Call
	network spec.Network
	// weights is 0 for a malformed network.
	weights int
	// loads counts those so far, live the networks now loaded, and sinceLoad this network's calls with rows since its load.
	loads, live, sinceLoad int
	// earlier is the rows of the last such call.
	earlier [][]float64
}

type graphFacts struct {
	*spec.Graph
	*edit.Index
	cyclic    bool
	levels    []int
	live, fed []bool
}

// SurveyOf surveys a plan.
func SurveyOf(p *trial.Plan) *Survey { return new(Survey).reset(p) }

// reset reuses the survey's memory.
func (s *Survey) reset(p *trial.Plan) *Survey {
	*s = Survey{p, s.calls[:0], s.graphs[:0], s.layers[:0], s.allLayers[:0], s.activations[:0], false, false, s.weights[:0], s.biases[:0], s.inputs[:0], s.quantized[:0]}
	latest, loads, live := make([]callFacts, len(p.Networks)), 0, 0
	for i, call := range p.Calls {
		c := &latest[call.Network]
		if c.Call == nil {
			if loads, live = loads+1, live+1; wellFormed(p)(call.Network) {
				_, c.weights = edit.Size(p.Networks[call.Network].Network)
			}
		} else if len(c.Inputs) > 0 {
			c.earlier = c.Inputs
		}
		c.Call, c.network, c.loads, c.live, c.sinceLoad = &p.Calls[i], p.Networks[call.Network].Network, loads, live, c.sinceLoad+min(len(call.Inputs), 1)
		if s.calls, s.inputs = append(s.calls, *c), append(s.inputs, call.Inputs...); call.Close {
			*c, live = callFacts{}, live-1
		}
	}
	if len(p.Calls) > 0 && p.AsksTwice() {
		last := &s.calls[len(s.calls)-1]
		last.sinceLoad = max(last.sinceLoad, 2)
	}
	for _, n := range p.Networks {
		if s.addActivations(n); n.Kind&trial.Malformed == 0 {
			s.addNetwork(n)
		}
	}
	return s
}

// addActivations takes a malformed network too: a library may crash on an activation before it meets the fault.
func (s *Survey) addActivations(n trial.Network) {
	var previous spec.Activation
	(&edit.Net{Network: n.Network, Form: n.Form}).Activations(func(a *spec.Activation) {
		if a.Custom == nil && activation.Named(a.Name) == nil {
			return
		}
		if *a != previous && !slices.Contains(s.activations, *a) {
			s.activations = append(s.activations, *a)
		}
		s.mixed, previous = s.mixed || previous.Name != "" && *a != previous, *a
	})
	s.onnx = s.onnx || n.Form == spec.FormONNX
}

func (s *Survey) addNetwork(n trial.Network) {
	if q, ok := n.Network.(*spec.Quantized); ok {
		s.quantized = append(s.quantized, q)
	}
	if ls, ok := edit.LayersOf(n.Network); ok {
		s.layers, s.allLayers = append(s.layers, ls), append(s.allLayers, ls...)
		for _, l := range ls {
			s.weights, s.biases = append(s.weights, l.Weights...), append(s.biases, l.Biases)
		}
		return
	}
	g := n.Network.Graph()
	x, theta := edit.NewIndex(g), make([]float64, 0, len(g.Edges)+len(g.Vertices))
	(&edit.Net{Network: g}).Numbers(edit.Weight|edit.Bias, func(x *float64) { theta = append(theta, *x) })
	s.weights, s.biases = append(s.weights, theta[:len(g.Edges)]), append(s.biases, theta[len(g.Edges):])
	s.graphs = append(s.graphs, graphFacts{g, x, n.Kind&trial.Cycle != 0, x.Levels(), x.Live(), x.Fed()})
}

// Has reports whether the plan has all the needs.
func (s *Survey) Has(needs ...Need) bool {
	return !slices.ContainsFunc(needs, func(need Need) bool {
		f := Of(need)
		if f.test == nil || Ranged(need) && f.within != nil {
			return !f.within(s, need)
		}
		return !f.test(s)
	})
}

// Present returns a need for each feature that the plan has, with each size at its largest.
func (s *Survey) Present() (needs []Need) {
	for _, f := range table {
		switch {
		case f.test == nil || !f.test(s):
		case f.size != nil:
			needs = append(needs, atLeast(f.name, f.size.largest(s)))
		default:
			needs = append(needs, f.anyValue())
		}
	}
	return needs
}

func anyCall(test func(*callFacts) bool) func(*Survey) bool {
	return func(s *Survey) bool { return anyOf(s.calls, test) }
}

func anyGraph(test func(*graphFacts) bool) func(*Survey) bool {
	return func(s *Survey) bool { return anyOf(s.graphs, test) }
}

func anyVertex(test func(g *graphFacts, v int) bool) func(*Survey) bool {
	return anyGraph(func(g *graphFacts) (found bool) {
		for v := 0; v < len(g.Vertices) && !found; v++ {
			found = test(g, v)
		}
		return found
	})
}

func anyNeighbours[T any](items []T, test func(a, b T) bool) bool {
	for i := 1; i < len(items); i++ {
		if test(items[i-1], items[i]) {
			return true
		}
	}
	return false
}

// anyOf is [slices.ContainsFunc] without a copy of each item.
func anyOf[T any](items []T, test func(*T) bool) bool {
	for i := range items {
		if test(&items[i]) {
			return true
		}
	}
	return false
}
