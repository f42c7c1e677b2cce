package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Sibling returns a network with the vertices of n, which differs in some of its numbers, in their order, in an activation or in one edge.
func (b *Builder) Sibling(n spec.Network) spec.Network {
	if q, ok := n.(*spec.Quantized); ok {
		q = q.Clone().(*spec.Quantized)
		choice.Pick(b.Source, quantizedChanges...)(b, q, &q.Layers[b.Int(0, len(q.Layers)-1)])
		return q
	}
	if g, ok := n.(*spec.Graph); ok && b.Chance(0.2) {
		return b.rewired(g)
	} else if ok && b.backward && b.Chance(0.3) { // the same values, but another layout of theta
		return choice.Pick(b.Source, b.ShuffledEdges(g), edit.Reordered(g, b.Order(g)))
	}
	sibling := &edit.Net{Network: n.Clone(), Form: b.Form}
	choice.Pick(b.Source, changes...)(b, sibling)
	return sibling.Network
}

// changes are the ways in which a sibling's numbers or activations differ.
var changes = []func(b *Builder, n *edit.Net){
	otherAlphas: func(b *Builder, n *edit.Net) {
		old := map[spec.Activation]spec.Activation{}
		n.Activations(func(a *spec.Activation) {
			for try := 0; try < 8 && cmp.Or(old[*a], *a) == *a; try++ {
				old[*a] = b.WithAlpha(a.Name)
			}
			*a = old[*a]
		})
	},
	otherActivation: (*Builder).changeActivation,
	func(b *Builder, n *edit.Net) {
		theta := n.Theta()
		theta[b.Int(0, len(theta)-1)] = b.number(&b.weights)
		_ = n.SetTheta(theta) // the length is n's own
	},
	(*Builder).rearrange,
	func(b *Builder, n *edit.Net) { // a key may print or store numbers with fewer digits
		n.Numbers(choice.Pick(b.Source, edit.Weight, edit.Bias), func(x *float64) { *x = b.round(*x * b.nearOne()) })
	},
	redrawing(edit.Weight), redrawing(edit.Bias), redrawing(edit.AnyRole),
}

const otherAlphas, otherActivation = 0, 1

func redrawing(roles edit.Role) func(*Builder, *edit.Net) {
	return func(b *Builder, n *edit.Net) { n.Numbers(roles, func(x *float64) { *x = b.number(&b.weights) }) }
}

// changeActivation gives every neuron one activation, which the first did not have.
func (b *Builder) changeActivation(n *edit.Net) {
	var a spec.Activation
	n.Activations(func(old *spec.Activation) {
		if a.Name == "" {
			b.drawPalette(preferred(b.Info.Activations, func(name string) bool { return name != old.Name }))
			a = b.activation()
		}
		*old = a
	})
}

// rewired gives one edge the head or the tail of the edge that is listed next to it, so that all else is listed as before.
func (b *Builder) rewired(g *spec.Graph) *spec.Graph {
	for try := 0; try < 8 && len(g.Edges) > 1; try++ {
		other, at, side := g.Clone().Graph(), b.Int(0, len(g.Edges)-2), b.Int(0, 1)
		e, neighbour := &other.Edges[at+side], other.Edges[at+1-side]
		if b.Chance(0.7) {
			e.To = neighbour.To
		} else {
			e.From = neighbour.From
		}
		if *e != g.Edges[at+side] && other.Validate() == nil {
			return other
		}
	}
	return g.Clone().Graph()
}

// WithEarlyOutputs returns a valid graph with its first neurons as the outputs, so that the rest is dead.
func WithEarlyOutputs(g *spec.Graph) *spec.Graph {
	early := g.Clone().Graph()
	neurons := slices.DeleteFunc(slices.Clone(g.Vertices), func(v spec.Vertex) bool { return slices.Contains(g.Inputs, v.ID) })
	for i := range early.Outputs {
		early.Outputs[i] = neurons[i].ID
	}
	return early
}

// rearrange moves the weights, or the biases, about, which leaves any sum, norm or unordered checksum of them as it is.
func (b *Builder) rearrange(n *edit.Net) {
	var places []*float64
	n.Numbers(choice.Pick(b.Source, edit.Weight, edit.Weight, edit.Bias), func(x *float64) { places = append(places, x) })
	if len(places) > 0 {
		at := b.Int(0, len(places)-1)
		places = choice.Pick(b.Source, places, places[max(at-1, 0):min(at+2, len(places))])
	}
	for i := range len(places) / 2 {
		x, y := places[i], places[len(places)-1-i]
		*x, *y = *y, *x
	}
}

// TwinKinds is the number of turns after which [Builder.Twin] repeats itself.
const TwinKinds = 5

// Twin returns an exact network of at least that width, and a copy. In turn that differs in one inner weight or in a layer's biases, as a cache
// with a weak key would miss, or in nothing.
func (b *Builder) Twin(width, turn int) (Sample, spec.Network) {
	const same, otherBias = 3, 4
	exact := b.sometimesExact(1)
	f := b.Shaped(b.Int(width, 2*width), b.Int(width, 2*width), b.few())
	s := b.fillLarge(f, 1, exact)
	original := s.Network.Clone()
	u := &f.units[b.Int(f.widths[0], len(f.units)-1)]
	w := &u.weights[b.Int(0, len(u.weights)-1)]
	switch kind := turn % TwinKinds; {
	case kind == same:
	case Quantizes(b.Info) && kind == otherBias:
		slices.Reverse(f.quantized.Layers[0].Biases)
	case Quantizes(b.Info):
		*w = otherWeight(*w)
	case kind == otherBias:
		for v := f.widths[0]; v < f.widths[0]+f.widths[1]; v++ { // one alone may be hidden by its relu
			f.units[v].bias = b.round(f.units[v].bias + b.Sign())
		}
	default:
		*w = b.round(*w + b.Sign())
	}
	return Sample{original, s.Rows}, f.Network(b.Form)
}

// A part is what two layers exchange.
type part int

const (
	wholeLayer part = iota
	itsActivation
	itsWeights
	itsBiases
	partKinds
)

func (p part) exchange(a, b *spec.Layer) {
	switch p {
	case wholeLayer:
		*a, *b = *b, *a
	case itsActivation:
		a.Activation, b.Activation = b.Activation, a.Activation
	case itsWeights:
		a.Weights, b.Weights = b.Weights, a.Weights
	case itsBiases:
		a.Biases, b.Biases = b.Biases, a.Biases
	}
}

// Exchanged returns layers of one width, and a copy in which the first two have exchanged each part in turn.
// A cache whose key adds up those of the parts takes them for the same.
func (b *Builder) Exchanged(turn int) (Sample, spec.Network) {
	part, width := part(turn)%partKinds, b.Width(b.Int(1, 4))
	b.UseExact()
	f := b.Shaped(width, width, width, width)
	rows := b.Fill(f, b.Batch(4))
	if q := f.quantized; q != nil {
		twin := q.Clone().(*spec.Quantized)
		if ls := twin.Layers; len(ls) > 2 && part == wholeLayer {
			ls[0], ls[1] = ls[1], ls[0]
		} else if len(ls) > 2 {
			part.exchange(&ls[0].Layer, &ls[1].Layer)
		}
		return Sample{q, rows}, twin
	}
	ls := f.Network(spec.FormLayers).(spec.Layers)
	if len(ls) > 2 && part == itsActivation && !b.Info.OneActivation && b.Form != spec.FormMLP {
		ls[0].Activation = b.WithAlpha(choice.Pick(b.Source, b.Info.Activations...))
	}
	twin := ls.Clone().(spec.Layers)
	if len(ls) > 2 {
		part.exchange(&twin[0], &twin[1])
	}
	if b.Form == spec.FormGraph {
		return Sample{ls.Graph(), rows}, twin.Graph()
	}
	return Sample{ls, rows}, twin
}

// Reshaped returns layers, and others with the same theta and activations whose hidden widths have changed places.
func (b *Builder) Reshaped() (Sample, spec.Network) {
	b.UseExact()
	ends, narrow := b.Int(1, 3), b.Int(1, 3)
	f, other := b.Shaped(ends, narrow, narrow+1, ends), b.Shaped(ends, narrow+1, narrow, ends)
	rows := b.Fill(f, b.Batch(4))
	b.Fill(other, 1)
	ls, twin := f.Network(spec.FormLayers).(spec.Layers), other.Network(spec.FormLayers).(spec.Layers)
	if len(ls) == len(twin) && twin.SetTheta(ls.Theta()) == nil { // a declaration may have changed the shapes
		for i := range twin {
			twin[i].Activation = ls[i].Activation
		}
	}
	return Sample{ls, rows}, twin
}

// NearAlphas returns a neuron and a copy whose alpha has other last digits, as a key that stores it with fewer would miss.
// The activations of [WithFreeAlpha], of which there must be one, take turns.
func (b *Builder) NearAlphas(turn int) (Sample, spec.Network) {
	names := WithFreeAlpha(b.Info)
	name := names[turn%len(names)]
	a, arguments := b.rounded(spec.Activation{Name: name, Alpha: b.Real(0.5, 2)}), []float64{-1, -4}
	near := b.rounded(spec.Activation{Name: name, Alpha: a.Alpha * b.nearOne()})
	s := Neuron(b.Info, b.Form, a, arguments)
	s.Rows = s.Rows[:min(len(s.Rows), b.Batch(len(arguments)))]
	return s, Neuron(b.Info, b.Form, near, arguments).Network
}

// nearOne changes only the last third of a number's digits.
func (b *Builder) nearOne() float64 { return 1 + math.Ldexp(1, -b.format.Bits*2/3) }
