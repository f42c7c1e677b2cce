package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// These rewrites add to a graph rather than cut it, where they can, so that its other features stay.

func dropEdges(g *spec.Graph, x *edit.Index, test func(tail, head int) bool) {
	edit.KeepingFed(g, func() {
		g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return test(x.Position[e.From], x.Position[e.To]) })
	})
}

func dropBackEdges(p *trial.Plan, _ result.Need) spec.Case {
	return edit.Graphs(p.Case, func(_ *edit.Net, g *spec.Graph) {
		dropEdges(g, edit.NewIndex(g), func(tail, head int) bool { return tail >= head })
		info := p.Rules.Info
		edit.PadFanIns(g, info.Limits.WidthMultiple, edit.Usual(info.Activations[0], info))
	})
}

func dropSkips(_ *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	levels := x.Levels()
	dropEdges(g, x, func(tail, head int) bool { return tail < head && levels[head]-levels[tail] > 1 })
}

func sortVertices(_ *edit.Net, g *spec.Graph) {
	if sorted := edit.InOrder(g); len(sorted.Vertices) == len(g.Vertices) {
		*g = *sorted
	}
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

// useInputs drops the inputs that feed nothing. If that is all of them, the first stays and feeds an output.
func useInputs(n *edit.Net, g *spec.Graph) {
	x := edit.NewIndex(g)
	unused := edit.Select(g, func(v int) bool { return x.IsInput[v] && len(x.Heads[v]) == 0 })
	if len(unused) == len(g.Inputs) && len(g.Inputs) > 0 && len(g.Outputs) > 0 {
		delete(unused, g.Inputs[0])
		edit.Feed(g, edit.Set{g.Outputs[0]: true})
	}
	n.Drop(unused)
}

// Wired takes the unused inputs out of a plan in another way, which keeps their number: each feeds the first output.
func Wired(p *trial.Plan) spec.Case {
	return onBoth(p, nil, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		for v, vertex := range g.Vertices {
			if x.IsInput[v] && len(x.Heads[v]) == 0 {
				g.Edges = append(g.Edges, spec.Edge{From: vertex.ID, To: g.Outputs[0], Weight: 1})
			}
		}
	})
}

func asLayers(p *trial.Plan, _ result.Need) spec.Case {
	return converted(p, spec.FormLayers, spec.FormMLP, spec.FormONNX)
}

func asGraphs(p *trial.Plan, _ result.Need) spec.Case {
	return converted(p, spec.FormGraph, spec.FormONNX)
}

// converted puts the networks in the first of the forms that is declared. ONNX takes the shape of the first named.
func converted(p *trial.Plan, forms ...spec.Form) spec.Case {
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
