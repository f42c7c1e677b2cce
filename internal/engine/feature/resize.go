package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	fanIn = sized(Feature{name: "fan-in", text: "a fan-in of %s", specificity: Common}, size{least: 2, resize: resizeFanIn, grows: true, isWidth: true,
		measure: both(perLayer(func(l *spec.Layer) int { return len(l.Weights[0]) }), perVertex(func(g *graphFacts, v int) int { return len(g.Sources[v]) }))})
	width = sized(Feature{name: "width", text: "a layer whose width is %s", specificity: Common}, size{least: 2, resize: resizeWidth, grows: true, isWidth: true,
		measure: perLayer(func(l *spec.Layer) int { return len(l.Weights) })})
	fanOut = sized(Feature{name: "fan-out", text: "a fan-out of %s", specificity: Common}, size{least: 2, resize: resizeFanOut,
		measure: perVertex(func(g *graphFacts, v int) int { return len(g.Heads[v]) })})
	depth = sized(Feature{name: "depth", text: "a depth of %s", specificity: Common}, size{least: 2, resize: resizeDepth, grows: true,
		measure: both(perLayers((*spec.Layers).Depth), perGraph(func(g *graphFacts) int { return slices.Max(g.levels) }))})
	inputs = sized(Feature{name: "inputs", text: "%s inputs", specificity: Common}, size{least: 2, resize: resizeInputs, grows: true, isWidth: true,
		measure: perGraph(func(g *graphFacts) int { return len(g.Graph.Inputs) })})
	outputs = sized(Feature{name: "outputs", text: "%s outputs", specificity: Common}, size{least: 2, resize: resizeOutputs, grows: true, isWidth: true,
		measure: perGraph(func(g *graphFacts) int { return len(g.Graph.Outputs) })})
	span = sized(Feature{name: "span", text: "an edge that spans %s places of the order", Clause: "1.6", specificity: Common}, size{least: 2, resize: resizeSpan,
		measure: perVertex(func(g *graphFacts, v int) int {
			if len(g.Sources[v]) == 0 {
				return 0
			}
			return v - slices.Min(g.Sources[v])
		})})
	levelWidth = sized(Feature{name: "level-width", text: "%s neurons on one level", specificity: Common}, size{least: 3, resize: resizeLevels,
		measure: perGraph(func(g *graphFacts) (widest int) {
			counts := make([]int, len(g.levels)+1)
			for v, level := range g.levels {
				if !g.IsInput[v] {
					counts[level]++
					widest = max(widest, counts[level])
				}
			}
			return widest
		})})
	skipLength = sized(Feature{name: "skip-length", text: "an edge that spans %s levels", Clause: "1.6", specificity: Common}, size{least: 3, resize: resizeSkips,
		measure: perVertex(func(g *graphFacts, v int) (longest int) {
			for _, u := range g.Sources[v] {
				longest = max(longest, g.levels[v]-g.levels[u])
			}
			return longest
		})})

	square = &Feature{name: "square-layer", text: "a square layer", specificity: Distinctive, shaped: true, remove: unsquare, test: func(s *Survey) bool {
		return anyOf(s.allLayers, func(l *spec.Layer) bool { return len(l.Weights) > 1 && len(l.Weights) == len(l.Weights[0]) })
	}}
	sameShape = &Feature{name: "same-shape", text: "two layers of one shape in a row", specificity: Distinctive, shaped: true, remove: varyShapes,
		test: func(s *Survey) bool {
			return anyOf(s.layers, func(ls *spec.Layers) bool {
				return anyNeighbours(*ls, func(a, b spec.Layer) bool {
					return len(a.Weights[0]) == len(a.Weights) && len(a.Weights) == len(b.Weights)
				})
			})
		}}
)

// wellFormed selects the networks that a survey looks at.
func wellFormed(p *trial.Plan) func(int) bool {
	return func(k int) bool { return p.Networks[k].Kind&trial.Malformed == 0 }
}

// onLayersOrGraph changes each network that is not malformed, by the function for its type, if there is one.
func onLayersOrGraph(p *trial.Plan, layers func(*edit.Net, spec.Layers), graph func(*edit.Net, *spec.Graph, *edit.Index)) spec.Case {
	return edit.Nets(p.Case, wellFormed(p), func(n *edit.Net) {
		ls, layered := edit.LayersOf(n.Network)
		switch {
		case layered && layers != nil:
			layers(n, ls)
		case !layered && graph != nil:
			graph(n, n.Graph(), edit.NewIndex(n.Graph()))
		}
	})
}

// resizeBoundaries resizes each of the widths, the inputs' first, except for the first start and the last end.
func resizeBoundaries(start, end int, to func(int) int) func(*edit.Net, spec.Layers) {
	return func(n *edit.Net, ls spec.Layers) {
		widths := ls.Widths()
		for boundary := start; boundary < len(widths)-end; boundary++ {
			if width := to(widths[boundary]); width != widths[boundary] {
				n.Resize(boundary, width)
			}
		}
	}
}

func unsquare(p *trial.Plan, _ Need) spec.Case {
	return changeWidths(p, func(widths []int, i int) bool { return widths[i] == widths[i-1] && widths[i] > 1 })
}

func varyShapes(p *trial.Plan, _ Need) spec.Case {
	return changeWidths(p, func(widths []int, i int) bool { return i >= 2 && widths[i] == widths[i-1] && widths[i] == widths[i-2] })
}

// changeWidths widens each chosen layer by a step, or narrows it if it is at the limit. Width 0 is the inputs'.
func changeWidths(p *trial.Plan, chosen func(widths []int, i int) bool) spec.Case {
	limits := p.Rules.Info.Limits
	return onLayersOrGraph(p, func(n *edit.Net, ls spec.Layers) {
		widths, unit := ls.Widths(), max(limits.WidthMultiple, 1)
		for i := 1; i < len(widths); i++ {
			if !chosen(widths, i) {
				continue
			}
			if widths[i] += unit; limits.Width > 0 && widths[i] > limits.Width {
				widths[i] = max(widths[i]-2*unit, unit)
			}
			n.Resize(i, widths[i])
		}
	}, nil)
}

// resizeLevels drops the last neurons of each wide level. Their heads may then move to another, so it repeats.
func resizeLevels(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(n *edit.Net, g *spec.Graph, _ *edit.Index) {
		for range len(g.Vertices) {
			x, counts := edit.NewIndex(g), map[int]int{}
			levels := x.Levels()
			gone := edit.Select(g, func(v int) bool {
				if !x.IsInput[v] {
					counts[levels[v]]++
				}
				return !x.IsInput[v] && to(counts[levels[v]]) < counts[levels[v]]
			})
			if len(gone) == 0 {
				return
			}
			n.DropExposing(gone)
		}
	})
}

// resizeSkips moves the tails of long edges to the level that is just near enough.
func resizeSkips(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		levels := x.Levels()
		moveTails(g, x, func(tail, head int) int {
			if length := levels[head] - levels[tail]; to(length) < length {
				return slices.Index(levels[:head], levels[head]-to(length))
			}
			return tail
		})
	})
}

func resizeWidth(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, resizeBoundaries(1, 0, to), nil)
}

// keepEdges keeps to(n) of the n edges that share an end.
func keepEdges(g *spec.Graph, end func(spec.Edge) string, to func(int) int) {
	total, kept := map[string]int{}, map[string]int{}
	for _, e := range g.Edges {
		total[end(e)]++
	}
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool {
		kept[end(e)]++
		return kept[end(e)] > to(total[end(e)])
	})
}

func resizeFanIn(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, resizeBoundaries(0, 1, to), func(n *edit.Net, g *spec.Graph, x *edit.Index) {
		var spare []string // new inputs, which all the vertices that grow share
		for v, vertex := range slices.Clone(g.Vertices) {
			if len(x.Sources[v]) == 0 {
				continue
			}
			missing := to(len(x.Sources[v])) - len(x.Sources[v])
			if missing > len(spare) {
				spare = append(spare, n.AddInputs(missing-len(spare))...)
			}
			for i := range missing {
				g.Edges = append(g.Edges, spec.Edge{From: spare[i], To: vertex.ID, Weight: 1})
			}
		}
		if len(spare) == 0 {
			keepEdges(g, func(e spec.Edge) string { return e.To }, to)
		}
	})
}

// resizeFanOut gives the heads that it leaves sourceless an input each.
func resizeFanOut(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(n *edit.Net, g *spec.Graph, _ *edit.Index) {
		before := edit.Sourceless(g)
		keepEdges(g, func(e spec.Edge) string { return e.From }, to)
		after := edit.Sourceless(g)
		heads := slices.DeleteFunc(slices.Clone(g.Vertices), func(v spec.Vertex) bool { return !after[v.ID] || before[v.ID] })
		for i, id := range n.AddInputs(len(heads)) {
			g.Edges = append(g.Edges, spec.Edge{From: id, To: heads[i].ID, Weight: 1})
		}
	})
}

func resizeDepth(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, func(n *edit.Net, ls spec.Layers) {
		if missing := to(len(ls)) - len(ls); missing > 0 {
			addLayers(n, ls, missing)
		} else {
			n.DropLayers(to(len(ls)), len(ls), false)
		}
	}, func(n *edit.Net, g *spec.Graph, x *edit.Index) {
		levels := x.Levels()
		deepest := to(slices.Max(levels))
		if deepest > slices.Max(levels) {
			return
		}
		tooDeep := edit.Select(g, func(v int) bool { return levels[v] > deepest })
		if deepest < slices.Max(levels)-1 || deepest < 2 || p.Rules.Info.Limits.Width > 0 {
			n.DropExposing(tooDeep)
			return
		}
		// If only one level is too deep, its vertices get earlier sources, so that the other sizes do not change.
		dropEdges(g, x, func(tail, head int) bool { return tail < head && levels[tail] == deepest })
		exposeDead(n, g)
	})
}

// addLayers passes the values through more layers, where they are fewest.
func addLayers(n *edit.Net, ls spec.Layers, count int) {
	widths := ls.Widths()
	at := slices.Index(widths, slices.Min(widths))
	if n.Form == spec.FormMLP && at == len(ls) {
		ls[at-1].Activation = ls[0].Activation
	}
	var added spec.Layers
	for range count {
		added = append(added, edit.PassThrough(widths[at], ls[0].Activation))
	}
	if n.InsertLayers(at, added); n.Form == spec.FormMLP {
		n.Network.(spec.Layers)[n.Depth()-1].Activation = spec.Named(spec.Identity)
	}
}

// resizeInputs leaves hidden vertices in place of the inputs that it drops, if depth is not limited, so that the other sizes stay.
func resizeInputs(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(n *edit.Net, g *spec.Graph, x *edit.Index) {
		d, gone := to(len(g.Inputs)), edit.Set{}
		for _, id := range n.AddInputs(max(d-len(g.Inputs), 0)) {
			g.Edges = append(g.Edges, spec.Edge{From: id, To: g.Outputs[0], Weight: 1})
		}
		for _, id := range g.Inputs[d:] {
			gone[id] = true
		}
		vertices, edges := slices.Clone(g.Vertices), slices.Clone(g.Edges)
		edit.KeepingFed(g, func() {
			if n.Drop(gone); len(gone) == 0 || p.Rules.Info.Limits.Depth > 0 {
				return
			}
			a := vertices[x.Outputs[0]].Activation
			for v, vertex := range vertices {
				if gone[vertex.ID] {
					vertices[v].Activation = a
				}
			}
			g.Vertices, g.Edges = vertices, edges
		})
	})
}

func resizeOutputs(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(n *edit.Net, g *spec.Graph, x *edit.Index) {
		r, gone := to(len(g.Outputs)), edit.Set{}
		for i, id := range edit.FreshNames(g, r-len(g.Outputs)) {
			copyVertex(g, g.Vertices[slices.IndexFunc(g.Vertices, func(v spec.Vertex) bool { return v.ID == g.Outputs[i] })], id)
			g.Outputs = append(g.Outputs, id)
		}
		for _, id := range g.Outputs[r:] {
			gone[id] = len(x.Heads[x.Position[id]]) == 0
		}
		g.Outputs = g.Outputs[:r]
		n.Drop(gone)
	})
}

func resizeSpan(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		moveTails(g, x, func(tail, head int) int { return head - min(to(head-tail), head-tail) })
	})
}

// moveTails gives each forward edge the tail that to returns, or drops it where there is such an edge already.
func moveTails(g *spec.Graph, x *edit.Index, to func(tail, head int) int) {
	var edges []spec.Edge
	for _, e := range g.Edges {
		if tail, head := x.Position[e.From], x.Position[e.To]; tail < head && to(tail, head) != tail {
			if tail = to(tail, head); tail < 0 || slices.Contains(x.Sources[head], tail) {
				continue
			}
			e.From, x.Sources[head] = g.Vertices[tail].ID, append(x.Sources[head], tail)
		}
		edges = append(edges, e)
	}
	g.Edges = edges
}
