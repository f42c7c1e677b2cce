package build

import (
	"slices"
	"strconv"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A Frame is a network's structure by position, for a recipe to fill with numbers.
type Frame struct {
	units           []unit
	inputs, outputs []int
	// widths is set if the frame is fully connected layers.
	widths []int
	// quantized, if set, is the filled network. It shares the frame's weights.
	quantized *spec.Quantized
}

// A unit is a vertex. An input has no activation.
type unit struct {
	sources    []int
	weights    []float64
	bias       float64
	activation spec.Activation
}

func (u *unit) isInput() bool { return u.activation.Name == "" }

func (f *Frame) addInputs(count int) []int {
	f.inputs, f.units = slices.Grow(f.inputs, count), slices.Grow(f.units, count+1)
	for range count {
		f.inputs, f.units = append(f.inputs, len(f.units)), append(f.units, unit{})
	}
	return slices.Clone(f.inputs[len(f.inputs)-count:])
}

func (f *Frame) add(a spec.Activation, sources ...int) int {
	if len(f.units) == cap(f.units) { // append grows a long list too slowly
		f.units = slices.Grow(f.units, len(f.units))
	}
	f.units = append(f.units, unit{sources: sources, activation: a})
	return len(f.units) - 1
}

// allocate makes room for the weights, in one block.
func (f *Frame) allocate() {
	count := 0
	for i := range f.units {
		count += len(f.units[i].sources)
	}
	block := make([]float64, count)
	for i := range f.units {
		n := len(f.units[i].sources)
		f.units[i].weights, block = block[:n:n], block[n:]
	}
}

// Dense returns fully connected layers of those widths, the inputs' first.
func (b *Builder) Dense(widths ...int) *Frame {
	count := 0
	for _, width := range widths {
		count += width
	}
	all := make([]int, count)
	for i := range all {
		all[i] = i
	}
	f := &Frame{units: make([]unit, widths[0], count), inputs: all[:widths[0]], outputs: all[:widths[0]], widths: widths}
	a := b.activation()
	for i, width := range widths[1:] {
		switch {
		case b.Form != spec.FormMLP:
			a = b.activation()
		case i == len(widths)-2:
			a = identity
		}
		for range width {
			f.add(a, f.outputs...)
		}
		f.outputs = all[len(f.units)-width : len(f.units)]
	}
	return f
}

// Shaped is like Dense, but first brings the widths and their number within the declaration.
// The widths that it cuts or adds are the last but one.
func (b *Builder) Shaped(widths ...int) *Frame {
	depth, last := b.Depth(len(widths)-1), widths[len(widths)-1]
	if len(b.Info.Activations) == 0 {
		depth = 1
	}
	widths = slices.Clone(widths[:min(depth, len(widths)-1)])
	for len(widths) < depth { // no narrower than both ends, so the layer that was asked for is still there
		widths = append(widths, max(b.Int(1, 3), min(widths[len(widths)-1], last)))
	}
	widths = append(widths, last)
	for i, width := range widths {
		widths[i] = b.Width(width)
	}
	return b.Dense(widths...)
}

// Layers draws small, fully connected layers of at least that depth, if the declaration allows.
func (b *Builder) Layers(leastDepth int) *Frame {
	widest := choice.Pick(b.Source, 2, 4, 8, 8, 8, 12, 20)
	widths := make([]int, 1+b.Size(leastDepth, b.cappedSize(choice.Pick(b.Source, 2, 3, 4, 4, 4, 7), b.Info.Limits.Depth)))
	coincide := b.Chance(0.2)
	for i := range widths {
		if widths[i] = b.Size(1, b.cappedSize(widest, b.Info.Limits.Width)); coincide && i > 0 && b.Chance(0.7) {
			widths[i] = widths[i-1]
		}
	}
	return b.Shaped(widths...)
}

// Sparse draws a layered MLP that may lack any of its edges.
func (b *Builder) Sparse() *Frame {
	f := b.MLP()
	if b.Info.Limits.WidthMultiple > 1 {
		return f
	}
	f.widths = nil
	missing, sourceless := b.Real(0.1, 0.7), b.Chance(0.3)
	for i := range f.units {
		u := &f.units[i]
		kept := slices.DeleteFunc(slices.Clone(u.sources), func(int) bool { return b.Chance(missing) })
		if len(kept) == 0 && len(u.sources) > 0 && !sourceless {
			kept = append(kept, choice.Pick(b.Source, u.sources...))
		}
		u.sources = kept
	}
	return f
}

// MLP draws a fully connected MLP. Its outputs share the hidden activation if the evaluator cannot give them the identity.
func (b *Builder) MLP() *Frame {
	b.Use(b.activation())
	f := b.Layers(1)
	for _, v := range f.outputs {
		f.units[v].activation = b.passThrough(f.units[v].activation)
	}
	return f
}

// firstOf returns the first unit of a dense frame's layer. The inputs are layer 0.
func (f *Frame) firstOf(layer int) (first int) {
	for _, width := range f.widths[:layer] {
		first += width
	}
	return first
}

// layer returns the units of a dense frame's layer. The inputs are none.
func (f *Frame) layer(i int) []unit { return f.units[f.firstOf(i+1):f.firstOf(i+2)] }

// Widths returns the sizes of a dense frame's layers, the inputs' first.
func (f *Frame) Widths() []int { return f.widths }

// Network returns a filled frame as layers, if it is dense and the form takes them, and otherwise as a graph.
func (f *Frame) Network(form spec.Form) spec.Network {
	if f.quantized != nil {
		return f.quantized
	} else if f.widths == nil || form == spec.FormGraph {
		return f.Graph()
	}
	ls, rest := make(spec.Layers, len(f.widths)-1), f.units[f.widths[0]:]
	rows, biases := make([][]float64, len(rest)), make([]float64, len(rest))
	for i := range rest {
		rows[i], biases[i] = rest[i].weights, rest[i].bias
	}
	for i, n := range f.widths[1:] {
		ls[i] = spec.Layer{Weights: rows[:n:n], Biases: biases[:n:n], Activation: rest[0].activation}
		rows, biases, rest = rows[n:], biases[n:], rest[n:]
	}
	return ls
}

// Graph returns a filled frame as a graph with plain names.
func (f *Frame) Graph() *spec.Graph {
	g := &spec.Graph{Vertices: make([]spec.Vertex, len(f.units))}
	label := func(prefix string, vertices []int) []string {
		ids := make([]string, len(vertices))
		for i, v := range vertices {
			ids[i] = prefix + strconv.Itoa(i+1)
			g.Vertices[v].ID = ids[i]
		}
		return ids
	}
	g.Inputs, g.Outputs = label("x", f.inputs), label("y", f.outputs)
	hidden, edges := 0, 0
	for v, u := range f.units {
		if g.Vertices[v].ID == "" {
			hidden++
			g.Vertices[v].ID = "h" + strconv.Itoa(hidden)
		}
		g.Vertices[v].Bias, g.Vertices[v].Activation, edges = u.bias, u.activation, edges+len(u.sources)
	}
	g.Edges = make([]spec.Edge, 0, edges)
	for v, u := range f.units {
		for i, source := range u.sources {
			g.Edges = append(g.Edges, spec.Edge{From: g.Vertices[source].ID, To: g.Vertices[v].ID, Weight: u.weights[i]})
		}
	}
	return g
}
