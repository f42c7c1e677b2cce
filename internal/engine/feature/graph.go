package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	sourceless = graphFeature("sourceless-vertex", "a sourceless vertex", "1.4", Distinctive, feedSourceless,
		anyVertex(func(g *graphFacts, v int) bool { return !g.IsInput[v] && len(g.Sources[v]) == 0 }))
	outputFeeds = graphFeature("output-feeds", "an output that feeds another vertex", "1.6", Distinctive, copyOutputs,
		anyVertex(func(g *graphFacts, v int) bool { return g.IsOutput[v] && len(g.Heads[v]) > 0 }))
	dead = graphFeature("dead-vertex", "a hidden vertex that reaches no output", "1.6", Distinctive, exposeDead,
		anyVertex(func(g *graphFacts, v int) bool { return !g.IsInput[v] && !g.live[v] }))
	unreached = graphFeature("unreached-vertex", "a vertex with sources that no input reaches", "", Common, feedUnreached,
		anyVertex(func(g *graphFacts, v int) bool { return len(g.Sources[v]) > 0 && !g.fed[v] }))
	unusedInput = &Feature{
		name: "unused-input", text: "an input that feeds nothing", Clause: "1.6", specificity: Distinctive, remove: onGraphs(dropUnusedInputs),
		removeKeepingSizes: connectUnusedInputs, test: anyVertex(func(g *graphFacts, v int) bool { return g.IsInput[v] && len(g.Heads[v]) == 0 }),
	}
	lateInput = graphFeature("late-input", "an input that is not first in the order", "1.6", Distinctive, edit.InputsFirst,
		anyVertex(func(g *graphFacts, v int) bool { return v > 0 && g.IsInput[v] && !g.IsInput[v-1] }))
	earlyOutput = graphFeature("early-output", "an output that is not last in the order", "1.6", Distinctive, edit.OutputsLast,
		anyVertex(func(g *graphFacts, v int) bool { return v > 0 && g.IsSink(v-1) && !g.IsSink(v) }))
	inputLabels = graphFeature("input-labels", "inputs labelled against their order", "1.3", Distinctive, edit.TidyInputLabels,
		anyGraph(func(g *graphFacts) bool { return !slices.IsSorted(g.Index.Inputs) }))
	outputLabels = graphFeature("output-labels", "outputs labelled against their order", "1.3", Distinctive, edit.TidyOutputLabels,
		anyGraph(func(g *graphFacts) bool { return !slices.IsSorted(g.Index.Outputs) }))
	edgeOrder = graphFeature("edge-order", "edges listed out of order", "1.5", Distinctive, edit.TidyEdges,
		anyGraph(func(g *graphFacts) bool { return !g.EdgesSorted }))
	names = graphFeature("names", "names other than x1, h1 and y1", "1.3", Distinctive, edit.TidyNames,
		anyGraph(func(g *graphFacts) bool { return g.OddNames(g.Graph) > 0 }))
	skipEdge = graphFeature("skip-edge", "an edge that skips a level", "1.6", Common, dropSkips, anyVertex(func(g *graphFacts, v int) bool {
		return slices.ContainsFunc(g.Sources[v], func(u int) bool { return u < v && g.levels[v]-g.levels[u] > 1 })
	}))
)

func graphFeature(name, text, clause string, specificity Specificity, remove func(*edit.Net, *spec.Graph), test func(*Survey) bool) *Feature {
	return &Feature{name: name, text: text, Clause: clause, specificity: specificity, test: test, remove: onGraphs(remove)}
}

func onGraphs(change func(*edit.Net, *spec.Graph)) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case { return edit.Nets(p.Case, wellFormed(p), edit.OnGraph(change)) }
}

// These rewrites add to a graph rather than cut it, where they can, so that its other features stay.

func dropEdges(g *spec.Graph, x *edit.Index, test func(tail, head int) bool) {
	edit.KeepingFed(g, func() {
		g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return test(x.Position[e.From], x.Position[e.To]) })
	})
}

func dropSkips(_ *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	levels := x.Levels()
	dropEdges(g, x, func(tail, head int) bool { return tail < head && levels[head]-levels[tail] > 1 })
}

func feedSourceless(_ *edit.Net, g *spec.Graph) { edit.Feed(g, edit.Sourceless(g)) }

func feedUnreached(_ *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	fed := x.Fed()
	edit.Feed(g, edit.Select(g, func(v int) bool { return !fed[v] && len(x.Sources[v]) > 0 }))
}

// copyOutputs leaves an output that feeds others as a hidden vertex, and gives its label to a copy.
func copyOutputs(_ *edit.Net, g *spec.Graph) {
	x, fresh := edit.NewIndex(g), edit.FreshNames(g, len(g.Outputs))
	for i, id := range g.Outputs {
		if v := x.Position[id]; len(x.Heads[v]) > 0 {
			copyVertex(g, g.Vertices[v], fresh[0])
			g.Outputs[i], fresh = fresh[0], fresh[1:]
		}
	}
}

func copyVertex(g *spec.Graph, original spec.Vertex, id string) {
	g.Vertices = append(g.Vertices, spec.Vertex{ID: id, Bias: original.Bias, Activation: original.Activation})
	for _, e := range g.Edges {
		if e.To == original.ID {
			g.Edges = append(g.Edges, spec.Edge{From: e.From, To: id, Weight: e.Weight})
		}
	}
}

// exposeDead makes outputs of dead ends, and of a copy of whatever is dead after that, which is a cycle.
func exposeDead(_ *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	for v, vertex := range g.Vertices {
		if len(x.Heads[v]) == 0 && !x.IsInput[v] && !x.IsOutput[v] {
			g.Outputs = append(g.Outputs, vertex.ID)
		}
	}
	for range 8 {
		x = edit.NewIndex(g)
		isLive, last := x.Live(), -1
		for v := range g.Vertices {
			if !isLive[v] && !x.IsInput[v] {
				last = v
			}
		}
		if last < 0 {
			return
		}
		id := edit.FreshNames(g, 1)[0]
		g.Edges = append(g.Edges, spec.Edge{From: g.Vertices[last].ID, To: id, Weight: 1})
		g.Vertices, g.Outputs = append(g.Vertices, spec.Vertex{ID: id, Activation: g.Vertices[last].Activation}), append(g.Outputs, id)
	}
}

// dropUnusedInputs drops the inputs that feed nothing. If that is all of them, the first stays and feeds an output.
func dropUnusedInputs(n *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	unused := edit.Select(g, func(v int) bool { return x.IsInput[v] && len(x.Heads[v]) == 0 })
	if len(unused) == len(g.Inputs) && len(g.Inputs) > 0 && len(g.Outputs) > 0 {
		delete(unused, g.Inputs[0])
		edit.Feed(g, edit.Set{g.Outputs[0]: true})
	}
	n.Drop(unused)
}

// connectUnusedInputs has each feed the first output.
func connectUnusedInputs(p *trial.Plan) spec.Case {
	return onLayersOrGraph(p, nil, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		for v, vertex := range g.Vertices {
			if x.IsInput[v] && len(x.Heads[v]) == 0 {
				g.Edges = append(g.Edges, spec.Edge{From: vertex.ID, To: g.Outputs[0], Weight: 1})
			}
		}
	})
}

var (
	graphForm = &Feature{name: "graph", text: "a graph, not layers", specificity: Common,
		test: func(s *Survey) bool { return len(s.graphs) > 0 }, remove: converted(spec.FormLayers, spec.FormMLP, spec.FormONNX)}
	layersForm = &Feature{name: "layers", text: "layers, not a graph", specificity: Common,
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
