// Package gen has rapid generators of networks and inputs, for properties of your own.
// Hand what they draw to a props.Judge to check an evaluator on it.
//
// They make the same cases as package props. Each keeps to a declaration's precision, activations and limits;
// what a [spec.Info] leaves out means float64, [spec.ActivationNames], and no limit. If nothing fits, drawing fails the test.
// Rapid shrinks a network's sizes. Its numbers come from one seed, since a draw for each would be slow.
package gen

import (
	"cmp"
	"errors"
	"slices"

	"pgregory.net/rapid"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// Graph generates valid graphs, with every oddity of clause 1.6, and edges listed in any order.
func Graph(info spec.Info) *rapid.Generator[*spec.Graph] {
	return generator(info, spec.FormGraph, func(b *build.Builder) (*spec.Graph, error) {
		g := filled(b, b.Graph()).Graph()
		if b.Chance(0.3) {
			g = b.ShuffledEdges(g)
		}
		return g, b.Info.Admits(b.Form, g)
	})
}

// Layers generates layers with any activation on any layer, or MLPs if those are all that info declares.
func Layers(info spec.Info) *rapid.Generator[spec.Layers] { return layers(info, layersForm(info)) }

// MLP generates fully connected MLPs.
func MLP(info spec.Info) *rapid.Generator[spec.Layers] { return layers(info, spec.FormMLP) }

func layers(info spec.Info, form spec.Form) *rapid.Generator[spec.Layers] {
	return generator(info, form, func(b *build.Builder) (spec.Layers, error) {
		ls := filled(b, b.Layers(1)).(spec.Layers)
		return ls, admits(info, b, ls)
	})
}

// SparseMLP generates layered MLPs that may lack any of their edges.
func SparseMLP(info spec.Info) *rapid.Generator[*spec.Graph] {
	return generator(info, spec.FormMLP, func(b *build.Builder) (*spec.Graph, error) {
		g := filled(b, b.Sparse()).Graph()
		ls, err := g.Layers()
		if err != nil || !ls.IsMLP() {
			return nil, build.ErrUnsuitable
		}
		return g, cmp.Or(admits(info, b, ls), spec.Info{Forms: graphForm, Activations: activation.Names(), Limits: info.Limits}.Admits(spec.FormGraph, g))
	})
}

// Theta generates initialisations of a valid network, for [spec.Network.SetTheta].
func Theta(info spec.Info, n spec.Network) *rapid.Generator[[]float64] {
	return generator(info, spec.FormGraph, func(b *build.Builder) ([]float64, error) {
		if isNil(n) {
			return nil, errNoNetwork
		}
		return b.Theta(n), nil
	})
}

// Order generates copies of a valid graph with its vertices in any allowed order.
func Order(g *spec.Graph) *rapid.Generator[*spec.Graph] {
	return generator(spec.Info{}, spec.FormGraph, func(b *build.Builder) (*spec.Graph, error) {
		if err := g.Validate(); err != nil {
			return nil, err
		}
		return edit.Reordered(g, b.Order(g)).Clone().Graph(), nil
	})
}

// Inputs generates batches for a valid network. Under a limit on sums, it fails if the network's biases alone pass that.
func Inputs(info spec.Info, n spec.Network) *rapid.Generator[[][]float64] {
	return generator(info, spec.FormGraph, func(b *build.Builder) ([][]float64, error) {
		if isNil(n) {
			return nil, errNoNetwork
		}
		d, _ := n.Dims()
		rows := b.Rows(b.SmallBatch(), d)
		if info.Limits.Sum == 0 {
			return rows, nil
		}
		for i, row := range rows {
			if !withinSum(b, n, row) {
				rows[i] = make([]float64, d)
			}
			if !withinSum(b, n, rows[i]) {
				return nil, build.ErrUnsuitable
			}
		}
		return rows, nil
	})
}

// Steered generates exact cases of one row: every correct evaluator gives the same bits. Their weights are
// large whole numbers, with biases that bring each vertex back to a small one, so they show lost precision.
func Steered(info spec.Info) *rapid.Generator[spec.Case] {
	form := layersForm(info)
	if len(info.Forms) == 0 || len(build.GraphForms(info)) > 0 {
		form = spec.FormGraph
	}
	return exact(info, form, (*build.Builder).Any, func(b *build.Builder, f *build.Frame) [][]float64 { return b.Steer(f, 1) })
}

// Twins generates exact cases of layers with a batch. Neurons come in pairs of equal value, whose weights cancel.
func Twins(info spec.Info) *rapid.Generator[spec.Case] {
	frame := func(b *build.Builder) *build.Frame { return b.Layers(1) }
	return exact(info, layersForm(info), frame, func(b *build.Builder, f *build.Frame) [][]float64 { return b.Twins(f, b.SmallBatch()) })
}

// Quantized generates quantised networks with a batch, whose scales and biases keep most values clear of the clamps and of ties.
// If info leaves them out, it takes int8, and identity, relu and relu6.
func Quantized(info spec.Info) *rapid.Generator[spec.Case] {
	if info.Precision = cmp.Or(info.Precision, spec.Int8); len(info.Activations) == 0 {
		info.Activations = []string{spec.Identity, spec.ReLU, spec.ReLU6}
	}
	return generator(info, spec.FormQuantized, func(b *build.Builder) (spec.Case, error) {
		sample := b.Mixed(b.Any)
		c := spec.Case{Network: sample.Network, Inputs: sample.Rows, Form: b.Form}
		_, err := (&trial.Rules{Info: b.Info, Standard: judge.Declared(b.Info)}).Plan(c)
		return c, err
	})
}

func exact(info spec.Info, form spec.Form, frame func(*build.Builder) *build.Frame, fill func(*build.Builder, *build.Frame) [][]float64) *rapid.Generator[spec.Case] {
	return generator(info, form, func(b *build.Builder) (spec.Case, error) {
		b.UseExact()
		f := frame(b)
		c := spec.Case{Inputs: fill(b, f), Form: form}
		c.Network = f.Network(form)
		p, err := (&trial.Rules{Info: b.Info, Standard: judge.Declared(b.Info)}).Plan(c)
		if err == nil && !p.Exact() {
			err = build.ErrUnsuitable
		}
		return c, err
	})
}

// Invalid generates networks that are invalid for that reason, and no other.
func Invalid(info spec.Info, reason spec.Reason) *rapid.Generator[spec.Network] {
	form := spec.FormGraph
	eitherForm := reason == spec.UnknownActivation || reason == spec.NonFinite
	if reason == spec.Shape || eitherForm && len(info.Forms) > 0 && len(build.GraphForms(info)) == 0 {
		form = layersForm(info)
	}
	return generator(info, form, func(b *build.Builder) (spec.Network, error) {
		sample, err := b.Invalid(reason)
		if err != nil {
			return nil, err
		}
		return sample.Network, b.Info.Admits(form, sample.Network)
	})
}

var errNoNetwork = errors.New("there is no network")

func isNil(n spec.Network) bool { return n == nil || n == (*spec.Graph)(nil) }

var graphForm = []spec.Form{spec.FormGraph}

func layersForm(info spec.Info) spec.Form {
	if slices.Equal(info.Forms, []spec.Form{spec.FormMLP}) {
		return spec.FormMLP
	}
	return spec.FormLayers
}

// admits also holds an MLP's identity outputs to a declaration that has no such form.
func admits(declared spec.Info, b *build.Builder, ls spec.Layers) error {
	info, form := b.Info, b.Form
	if len(declared.Forms) > 0 && !slices.Contains(declared.Forms, spec.FormMLP) {
		form, info.Forms = spec.FormLayers, []spec.Form{spec.FormLayers}
	}
	return info.Admits(form, ls)
}

// filled gives a frame numbers. Under a limit on sums, it halves them until a row of zeros keeps to it.
func filled(b *build.Builder, f *build.Frame) spec.Network {
	d := len(b.Fill(f, 1)[0])
	n := f.Network(b.Form)
	for i := 0; i < 2200 && !withinSum(b, n, make([]float64, d)); i++ { // by then any number is 0
		(&edit.Net{Network: n}).Numbers(edit.AnyRole, func(x *float64) { *x = b.Info.Precision.Round(*x / 2) })
	}
	return n
}

func withinSum(b *build.Builder, n spec.Network, row []float64) bool {
	if b.Info.Limits.Sum == 0 {
		return true
	}
	j, err := judge.Declared(b.Info).For(n)
	return err == nil && judge.WithinSum(j, row, b.Info.Limits.Sum)
}

func generator[T any](info spec.Info, form spec.Form, draw func(*build.Builder) (T, error)) *rapid.Generator[T] {
	if info.Activations == nil || len(info.Activations) == 0 && !slices.Contains(info.Forms, spec.FormMLP) { // an MLP may have none
		info.Activations = spec.ActivationNames()
	}
	info.Forms, info.Precision = []spec.Form{form}, cmp.Or(info.Precision, spec.Float64)
	return rapid.Custom(func(t *rapid.T) (value T) {
		checked := spec.Info{Forms: []spec.Form{spec.FormMLP}, Precision: info.Precision, Activations: info.Activations}
		if form == spec.FormQuantized {
			checked.Forms = info.Forms
		} else if build.Quantizes(info) {
			t.Fatalf("gen: only Quantized generates networks of %s", info.Precision)
		}
		if err := checked.Validate(); err != nil {
			t.Fatalf("gen: %v", err)
		}
		var seed uint64
		for range 3 { // rapid favours small numbers, so one draw would often repeat
			seed = seed*0x9e3779b97f4a7c15 + rapid.Uint64().Draw(t, "seed")
		}
		source := choice.Steered(seed, func(lo, hi int) int { return rapid.IntRange(lo, hi).Draw(t, "size") })
		var err error
		for range 8 {
			if err = build.Until(source, info, info.Forms, func(b *build.Builder) (err error) {
				value, err = draw(b)
				return err
			}); err == nil {
				return value
			}
		}
		t.Fatalf("gen: %v", err)
		return value
	})
}
