package build

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// InvalidForms returns the declared forms in which a network can be invalid for that reason.
func InvalidForms(info spec.Info, reason spec.Reason) []spec.Form {
	if Quantizes(info) {
		if reason != spec.Shape {
			return nil
		}
		return declared(info, spec.FormQuantized)
	}
	switch reason {
	case spec.Shape:
		return declared(info, spec.FormLayers, spec.FormMLP, spec.FormONNX)
	case spec.UnknownActivation, spec.NonFinite:
		return info.Forms
	}
	return GraphForms(info)
}

// Invalid draws a network that is invalid for that reason and no other, with rows of its length.
func (b *Builder) Invalid(reason spec.Reason) (Sample, error) {
	if Quantizes(b.Info) && !slices.Contains(InvalidForms(b.Info, reason), b.Form) {
		return Sample{}, ErrUnsuitable
	}
	layered := reason == spec.Shape || b.Form == spec.FormLayers || b.Form == spec.FormMLP
	valid := b.toInvalidate(reason, layered)
	n := &edit.Net{Network: valid.Network, Rows: valid.Rows, Form: b.Form}
	if q, ok := valid.Network.(*spec.Quantized); ok {
		n.Network = b.misshapen(q)
	} else if layered {
		n.Network = b.invalidateLayers(valid.Network.(spec.Layers), reason)
	} else {
		b.invalidateGraph(n, reason)
		b.restoreMultiples(n.Graph())
	}
	invalid, ok := errors.AsType[*spec.InvalidError](n.Validate())
	if !ok || slices.ContainsFunc(invalid.Problems, func(p spec.Problem) bool { return p.Reason != reason }) {
		return Sample{}, ErrUnsuitable
	}
	d, _ := n.Dims()
	return Sample{n.Network, b.Rows(len(n.Rows), d)}, nil
}

// toInvalidate draws a valid network. Where the fault has to be found by a search, some are wide or deep.
func (b *Builder) toInvalidate(reason spec.Reason, layered bool) Sample {
	if layered {
		f := b.Layers(1)
		rows := b.Fill(f, b.SmallBatch())
		return Sample{f.Network(b.Form), rows}
	}
	frame := b.Graph
	if (reason == spec.Cycle || reason == spec.Order) && b.Form == spec.FormGraph && b.Chance(0.2) {
		if b.Chance(0.5) { // a search may give up after so many sweeps
			return b.deep(choice.Pick(b.Source, 24, 70, 130, 260, 260, 1030))
		}
		frame = func() *Frame { return b.Shaped(2, b.Int(30, 140), 2, 2, 1) } // a set of vertices may be one word of bits
	}
	f := frame()
	rows := b.Fill(f, b.SmallBatch())
	return Sample{f.Graph(), rows}
}

func (b *Builder) nonFinite() float64 {
	return choice.Pick(b.Source, math.NaN(), math.Inf(1), math.Inf(-1))
}

func (b *Builder) unknownActivation() spec.Activation {
	return spec.Activation{Name: choice.Pick(b.Source, "unknown", "relu7", "tan", "sigmoid_fast")}
}

func (b *Builder) invalidateLayers(ls spec.Layers, reason spec.Reason) spec.Layers {
	l := &ls[b.Int(0, len(ls)-1)]
	j, unit := b.Int(0, len(l.Weights)-1), b.Width(1)
	switch reason {
	case spec.NonFinite:
		*choice.Pick(b.Source, &l.Biases[j], &l.Weights[j][b.Int(0, len(l.Weights[j])-1)]) = b.nonFinite()
		return ls
	case spec.UnknownActivation:
		unknown := b.unknownActivation()
		for i := range ls {
			if b.Form == spec.FormMLP && i < len(ls)-1 || b.Form != spec.FormMLP && l == &ls[i] {
				ls[i].Activation = unknown
			}
		}
		return ls
	}
	change := unit * int(b.Sign())
	switch b.Int(0, 5) {
	case 0:
		return spec.Layers{}
	case 1:
		l.Weights, l.Biases = nil, nil
	case 2:
		l.Biases = edit.Cycled(l.Biases, len(l.Biases)+change)
	case 3:
		l.Weights[j] = edit.Cycled(l.Weights[j], len(l.Weights[j])+change)
	case 4:
		l.Weights = edit.Cycled(l.Weights, len(l.Weights)+change)
		l.Biases = edit.Cycled(l.Biases, len(l.Weights))
	default:
		for j, row := range l.Weights {
			l.Weights[j] = edit.Cycled(row, len(row)+change)
		}
	}
	return ls
}

func (b *Builder) invalidateGraph(n *edit.Net, reason spec.Reason) {
	g := n.Graph()
	x := edit.NewIndex(g)
	in, out := choice.Pick(b.Source, g.Inputs...), choice.Pick(b.Source, g.Outputs...)
	var neurons []*spec.Vertex
	for v := range g.Vertices {
		if !x.IsInput[v] {
			neurons = append(neurons, &g.Vertices[v])
		}
	}
	neuron := choice.Pick(b.Source, neurons...)
	switch reason {
	case spec.Cycle:
		b.addCycle(g)
	case spec.Order:
		b.misorder(g)
	case spec.NoInputs:
		n.Drop(edit.Select(g, func(v int) bool { return x.IsInput[v] }))
	case spec.NoOutputs:
		g.Outputs = nil
	case spec.DuplicateVertex:
		g.Vertices = append(g.Vertices, choice.Pick(b.Source, g.Vertices...))
	case spec.DuplicateEdge:
		if len(g.Edges) > 0 {
			e := choice.Pick(b.Source, g.Edges...)
			e.Weight = choice.Pick(b.Source, e.Weight, 1)
			g.Edges = slices.Insert(g.Edges, b.Int(0, len(g.Edges)), e)
		}
	case spec.DuplicateLabel:
		labels := choice.Pick(b.Source, &g.Inputs, &g.Outputs)
		*labels = append(*labels, choice.Pick(b.Source, *labels...))
	case spec.InputIsOutput:
		g.Outputs = append(g.Outputs[b.Int(0, 1):], in)
	case spec.UnknownVertex:
		switch b.Int(0, 3) {
		case 0:
			g.Inputs = append(g.Inputs, "missing")
		case 1:
			g.Outputs = append(g.Outputs[b.Int(0, 1):], "missing")
		case 2:
			b.addEdge(g, "missing", out)
		default:
			b.addEdge(g, in, "missing")
		}
	case spec.EdgeIntoInput:
		g.Vertices = slices.Insert(g.Vertices, 0, spec.Vertex{ID: "first", Bias: 1, Activation: neuron.Activation})
		b.addEdge(g, g.Vertices[b.Int(0, x.Position[in])].ID, in)
	case spec.InputHasParameters:
		g.Vertices[x.Position[in]] = spec.Vertex{ID: in, Bias: b.number(&b.biases), Activation: neuron.Activation}
	case spec.UnknownActivation:
		neuron.Activation = b.unknownActivation()
	case spec.NonFinite:
		if len(g.Edges) > 0 && b.Chance(0.6) {
			g.Edges[b.Int(0, len(g.Edges)-1)].Weight = b.nonFinite()
		} else {
			neuron.Bias = b.nonFinite()
		}
	}
}

// restoreMultiples brings an invalidated graph back to a declared width multiple. It may cut the fault out again.
func (b *Builder) restoreMultiples(g *spec.Graph) {
	multiple := b.Info.Limits.WidthMultiple
	if multiple <= 1 {
		return
	}
	g.Outputs = g.Outputs[len(g.Outputs)%multiple:]
	into := map[string][]int{}
	for i, e := range g.Edges {
		into[e.To] = append(into[e.To], i)
	}
	for _, v := range g.Vertices { // invalidating adds at most one edge to a full vertex
		if edges := into[v.ID]; len(edges) > multiple && len(edges)%multiple == 1 {
			g.Edges[choice.Pick(b.Source, edges...)] = spec.Edge{}
		}
	}
	g.Edges = slices.DeleteFunc(g.Edges, func(e spec.Edge) bool { return e == spec.Edge{} })
	edit.PadFanIns(g, multiple, b.activation())
}

func (b *Builder) addEdge(g *spec.Graph, from, to string) {
	weight := choice.Pick(b.Source, 1, 0.5, -1, b.number(&b.weights), b.number(&b.weights), 0)
	g.Edges = slices.Insert(g.Edges, choice.Pick(b.Source, len(g.Edges), b.Int(0, len(g.Edges))), spec.Edge{From: from, To: to, Weight: weight})
}

// misorder puts a head before its tail, by a small slip or wholesale. A deep graph is hardest to sort if it is reversed.
func (b *Builder) misorder(g *spec.Graph) {
	switch slip := b.Int(0, 4); {
	case slip == 0 || g.Depth() > 16 && b.Chance(0.5):
		slices.Reverse(g.Vertices)
	case slip == 1 || len(g.Edges) == 0:
		choice.Shuffle(b.Source, g.Vertices)
	default:
		e, x := choice.Pick(b.Source, g.Edges...), edit.NewIndex(g)
		tail, head := x.Position[e.From], x.Position[e.To]
		if slip == 2 {
			g.Vertices = slices.Insert(edit.Cut(g.Vertices, tail, tail+1), head, g.Vertices[tail])
		} else {
			g.Vertices = slices.Insert(edit.Cut(g.Vertices, head, head+1), tail, g.Vertices[head])
		}
	}
}

// addCycle closes a path that g has, or adds a ring, which inputs and outputs may or may not touch.
func (b *Builder) addCycle(g *spec.Graph) {
	x := edit.NewIndex(g)
	if b.Chance(0.5) {
		head := x.Position[choice.Pick(b.Source, g.Outputs...)]
		if v := b.Int(0, len(g.Vertices)-1); !x.IsInput[v] {
			head = v
		}
		tail := head
		for steps := b.Int(0, 5); steps > 0 && len(x.Heads[tail]) > 0; steps-- {
			tail = choice.Pick(b.Source, x.Heads[tail]...)
		}
		b.addEdge(g, g.Vertices[tail].ID, g.Vertices[head].ID)
		return
	}
	length := b.Size(1, 6)
	if b.Chance(0.25) {
		length = choice.Pick(b.Source, 7, 8, 9, 12, 17, 24, 33, 65, 129, b.Int(7, 40), choice.Pick(b.Source, 257, 257, 513, 1025, deepest))
	}
	ring := make([]spec.Vertex, b.cappedSize(length, cmp.Or(b.Info.Limits.Depth, deepest)))
	for i := range ring {
		ring[i] = spec.Vertex{ID: "c" + strconv.Itoa(i+1), Bias: b.number(&b.biases), Activation: b.activation()}
	}
	for i, v := range ring {
		g.Edges = append(g.Edges, spec.Edge{From: v.ID, To: ring[(i+1)%len(ring)].ID, Weight: 0.5})
	}
	in, out := choice.Pick(b.Source, g.Inputs...), choice.Pick(b.Source, g.Outputs...)
	if b.Chance(0.6) {
		b.addEdge(g, in, ring[0].ID)
	}
	if b.Chance(0.6) {
		b.addEdge(g, choice.Pick(b.Source, ring...).ID, out)
	}
	g.Vertices = slices.Insert(g.Vertices, x.Position[out], ring...)
}

// WrongLength returns the rows with the wrong length in one of them, or in all. Now and then two are wrong, and their total right.
func (b *Builder) WrongLength(rows [][]float64) [][]float64 {
	d, rows := len(rows[0]), slices.Clone(rows)
	length := choice.Pick(b.Source, d-1, d-1, d+1, d+1, 0, 1, 2*d, d/2, b.Int(0, d+8))
	if length == d {
		length++
	}
	if limit := b.Info.Limits.Width; limit > 0 && length > limit {
		length = d - 1
	}
	one, all := b.Int(0, len(rows)-1), b.Chance(0.4)
	for i := range rows {
		if i == one || all {
			rows[i] = edit.Cycled(rows[i], length)
		} else if i == one+1 && length < 2*d && b.Chance(0.3) {
			rows[i] = edit.Cycled(rows[i], 2*d-length)
		}
	}
	return rows
}
