package props_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// A caching evaluator takes a valid network for the one before, if their keys are equal.
type caching struct {
	spec.Evaluator
	form    spec.Form
	key     func(spec.Network) any
	lastKey any
	last    spec.Network
}

func cachingBy(form spec.Form, key func(spec.Network) any) spec.Factory {
	open := reference.Open
	if form == spec.FormQuantized {
		open = reference.OpenQuantized(spec.Int8)
	}
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := open(ctx)
		return &caching{Evaluator: e, form: form, key: key}, err
	}
}

func (e *caching) Info() spec.Info {
	info := e.Evaluator.Info()
	info.Forms, info.Heads, info.Concurrent = []spec.Form{e.form}, nil, false
	return info
}

func (e *caching) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if m.Network.Validate() == nil {
		if key := e.key(m.Network); key != e.lastKey {
			e.lastKey, e.last = key, m.Network.Clone()
		}
		m.Network = e.last
	}
	return e.Evaluator.Load(ctx, m)
}

func TestANetworkIsLoadedAgainFromTheSameMemory(t *testing.T) {
	firstWeight := func(n spec.Network) any { ls, _ := edit.LayersOf(n); return &ls[0].Weights[0][0] }
	for _, c := range []struct {
		form spec.Form
		key  func(spec.Network) any
	}{
		{spec.FormGraph, func(n spec.Network) any { return n }},
		{spec.FormGraph, func(n spec.Network) any { return &n.Graph().Vertices[0] }},
		{spec.FormLayers, func(n spec.Network) any { return &n.(spec.Layers)[0] }},
		{spec.FormMLP, firstWeight},
		{spec.FormQuantized, func(n spec.Network) any { return n }},
		{spec.FormQuantized, firstWeight},
	} {
		f := only(t, check(t, props.Config{Run: []string{"state/arguments"}, Cases: 30}, cachingBy(c.form, c.key)))
		if f.Clause != "7.8" {
			t.Errorf("%s: got %v", c.form, f)
		}
	}
}

func TestAKeyMustHoldTheOrderOfLayersAndEveryDigitOfAlpha(t *testing.T) {
	// unordered takes a part out of each layer, and keeps those parts as a set.
	unordered := func(take func(*spec.Layer) any) func(spec.Network) any {
		return func(n spec.Network) any {
			ls, _ := edit.LayersOf(n.Clone())
			var parts []string
			for i := range ls {
				parts = append(parts, fmt.Sprint(take(&ls[i])))
			}
			slices.Sort(parts)
			return fmt.Sprint(parts, ls, scalesOf(n))
		}
	}
	layers := unordered(func(l *spec.Layer) any { defer func() { *l = spec.Layer{} }(); return *l })
	for name, c := range map[string]struct {
		form spec.Form
		key  func(spec.Network) any
	}{
		"layers":           {spec.FormMLP, layers},
		"quantised layers": {spec.FormQuantized, layers},
		"activations":      {spec.FormLayers, unordered(func(l *spec.Layer) any { defer func() { l.Activation = spec.Activation{} }(); return l.Activation })},
		"weights":          {spec.FormMLP, unordered(func(l *spec.Layer) any { defer func() { l.Weights = nil }(); return l.Weights })},
		"biases":           {spec.FormQuantized, unordered(func(l *spec.Layer) any { defer func() { l.Biases = nil }(); return l.Biases })},
		"shape": {spec.FormLayers, func(n spec.Network) any {
			var activations []spec.Activation
			(&edit.Net{Network: n}).Activations(func(a *spec.Activation) { activations = append(activations, *a) })
			d, r := n.Dims()
			return fmt.Sprint(d, r, n.Theta(), activations)
		}},
		"alpha": {spec.FormGraph, func(n spec.Network) any {
			rounded := &edit.Net{Network: n.Clone()}
			rounded.Activations(func(a *spec.Activation) { a.Alpha = spec.Float32.Round(a.Alpha) })
			return fmt.Sprint(rounded.Network)
		}},
	} {
		for seed := range uint64(3) {
			if !finds(t, props.Config{Run: []string{"state/interleave"}, Seed: seed, Jobs: 1}, cachingBy(c.form, c.key)) {
				t.Errorf("%s: not found on seed %d", name, seed)
			}
		}
	}
}

// scalesOf returns the quantisations of a network, in no order.
func scalesOf(n spec.Network) (scales []string) {
	if q, ok := n.(*spec.Quantized); ok {
		for _, l := range q.Layers {
			scales = append(scales, fmt.Sprint(q.Input, l.WeightScales, l.Output))
		}
	}
	slices.Sort(scales)
	return scales
}

func TestAlphaComesCloseToThoseThatAnOptimiserKnows(t *testing.T) {
	for name, mistaken := range map[string]func(spec.Activation) bool{
		spec.ELU:       func(a spec.Activation) bool { return a.Alpha > 1.673 && a.Alpha < 1.674 },
		spec.LeakyReLU: func(a spec.Activation) bool { return a.Alpha > 0.01 && a.Alpha < 0.0100001 },
	} {
		met := false
		check(t, props.Config{Run: []string{"value/layers"}, Jobs: 1}, hooked{info: &spec.Info{
			Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: spec.ActivationNames(),
		}, load: func(m spec.Model) error {
			(&edit.Net{Network: m.Network}).Activations(func(a *spec.Activation) { met = met || a.Name == name && mistaken(*a) })
			return nil
		}}.open)
		if !met {
			t.Errorf("%s has no such alpha", name)
		}
	}
}

func TestAKeyOfLargeNetworksMustHoldEveryPart(t *testing.T) {
	t.Parallel()
	layer := func(change func(*spec.QuantizedLayer)) func(spec.Network) {
		return func(n spec.Network) {
			for i := range n.(*spec.Quantized).Layers {
				change(&n.(*spec.Quantized).Layers[i])
			}
		}
	}
	activations := func(change func(*spec.Activation)) func(spec.Network) {
		return func(n spec.Network) { (&edit.Net{Network: n}).Activations(change) }
	}
	for name, c := range map[string]struct {
		form   spec.Form
		forget func(spec.Network)
	}{
		"input scale":          {spec.FormQuantized, func(n spec.Network) { n.(*spec.Quantized).Input.Scale = 1 }},
		"input zero point":     {spec.FormQuantized, func(n spec.Network) { n.(*spec.Quantized).Input.ZeroPoint = 0 }},
		"output scale":         {spec.FormQuantized, layer(func(l *spec.QuantizedLayer) { l.Output.Scale = 1 })},
		"output zero point":    {spec.FormQuantized, layer(func(l *spec.QuantizedLayer) { l.Output.ZeroPoint = 0 })},
		"weight scales":        {spec.FormQuantized, layer(func(l *spec.QuantizedLayer) { l.WeightScales = nil })},
		"quantised activation": {spec.FormQuantized, activations(func(a *spec.Activation) { a.Name = "" })},
		"activation":           {spec.FormMLP, activations(func(a *spec.Activation) { *a = spec.Activation{} })},
		"alpha":                {spec.FormLayers, activations(func(a *spec.Activation) { a.Alpha = 0 })},
	} {
		key := func(n spec.Network) any {
			if n = n.Clone(); len(n.Theta()) > 4096 {
				c.forget(n)
			}
			return fmt.Sprintf("%#v", n)
		}
		for seed := range uint64(3) {
			if !finds(t, props.Config{Run: []string{"state/interleave"}, Seed: seed, Jobs: 1}, cachingBy(c.form, key)) {
				t.Errorf("%s: not found on seed %d", name, seed)
			}
		}
	}
}

func TestAKeyMustHoldEveryLayer(t *testing.T) {
	t.Parallel()
	for name, skips := range map[string]func(layer, depth int) bool{
		"the middle":    func(layer, depth int) bool { return layer > 0 && layer < depth-1 },
		"past the 16th": func(layer, _ int) bool { return layer >= 16 },
	} {
		for _, c := range []struct {
			form   spec.Form
			forget func(*spec.Layer)
		}{
			{spec.FormLayers, func(l *spec.Layer) { l.Activation = spec.Activation{} }},
			{spec.FormLayers, func(l *spec.Layer) { l.Activation.Alpha = 0 }},
			{spec.FormMLP, func(l *spec.Layer) { l.Biases = nil }},
			{spec.FormQuantized, func(l *spec.Layer) { l.Activation = spec.Activation{} }},
		} {
			key := func(n spec.Network) any {
				ls, _ := edit.LayersOf(n.Clone())
				for i := range ls {
					if skips(i, len(ls)) {
						c.forget(&ls[i])
					}
				}
				return fmt.Sprint(ls, scalesOf(n))
			}
			for seed := range uint64(3) {
				if !finds(t, props.Config{Run: []string{"state/interleave"}, Seed: seed, Jobs: 1}, cachingBy(c.form, key)) {
					t.Errorf("%s, in the %s form: not found on seed %d", name, c.form, seed)
				}
			}
		}
	}
}

func TestACacheWithAToleranceNeedsNearRows(t *testing.T) {
	open := hooked{eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		for i := 1; i < len(x); i++ {
			if slices.EqualFunc(x[i-1], x[i], func(a, b float64) bool { return math.Abs(a-b) < 1e-6 }) {
				copy(y[i], y[i-1])
			}
		}
		return nil
	}}.open
	wantNeeds(t, check(t, props.Config{Run: []string{"value/activation/identity"}, Jobs: 1}, open), "near-rows")
}

// A sharing evaluator takes a valid network for one that is still loaded, if their keys are equal.
type sharing struct {
	*caching
	loaded map[any]spec.Network
}

// sharingBy keys a network by what is left after forget.
func sharingBy(form spec.Form, forget func(spec.Network)) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := cachingBy(form, func(n spec.Network) any { forget(n); return fmt.Sprint(n) })(ctx)
		return sharing{e.(*caching), map[any]spec.Network{}}, err
	}
}

type sharedProgram struct {
	spec.Program
	forget func()
}

func (p sharedProgram) Close() error {
	p.forget()
	return p.Program.Close()
}

func (e sharing) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	key := e.key(m.Network.Clone())
	if first, ok := e.loaded[key]; ok {
		own := m.Network
		if m.Network = first.Clone(); m.Form == spec.FormGraph { // it keeps its own numbers, by their places
			_ = m.Network.SetTheta(own.Theta()) // equal keys have equal sizes
		}
		return e.Evaluator.Load(ctx, m)
	}
	e.loaded[key] = m.Network.Clone()
	p, err := e.Evaluator.Load(ctx, m)
	return sharedProgram{p, func() { delete(e.loaded, key) }}, err
}

func TestNetworksThatAreLoadedAtOnceDifferInArrangementAlone(t *testing.T) {
	graph := func(forget func(*spec.Graph)) func(spec.Network) {
		return func(n spec.Network) { forget(n.(*spec.Graph)) }
	}
	weights := func(forget func(w [][]float64)) func(spec.Network) {
		return func(n spec.Network) { ls, _ := edit.LayersOf(n); forget(ls[0].Weights) }
	}
	for name, c := range map[string]struct {
		form   spec.Form
		forget func(spec.Network)
	}{
		"inputs":  {spec.FormGraph, graph(func(g *spec.Graph) { slices.Sort(g.Inputs) })},
		"outputs": {spec.FormGraph, graph(func(g *spec.Graph) { slices.Sort(g.Outputs) })},
		"neurons": {spec.FormLayers, weights(func(w [][]float64) { slices.SortFunc(w, slices.Compare) })},
		"places of zeros": {spec.FormMLP, weights(func(w [][]float64) {
			for i, row := range w {
				w[i] = slices.DeleteFunc(row, func(w float64) bool { return w == 0 })
			}
		})},
		"channels' scales": {spec.FormQuantized, func(n spec.Network) { slices.Sort(n.(*spec.Quantized).Layers[0].WeightScales) }},
		"all but the multipliers": {spec.FormQuantized, func(n spec.Network) {
			q := n.(*spec.Quantized)
			for i := range q.Layers {
				q.Layers[i].Output.Scale /= q.Input.Scale
			}
			q.Input.Scale = 1
		}},
	} {
		if !finds(t, props.Config{Run: []string{"state/interleave"}, Seed: 1, Jobs: 1}, sharingBy(c.form, c.forget)) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestAGraphIsLoadedBesideItsOtherOrders(t *testing.T) {
	for property, forget := range map[string]func(*spec.Graph){
		"order/vertices": func(g *spec.Graph) {
			slices.SortFunc(g.Vertices, func(a, b spec.Vertex) int { return strings.Compare(a.ID, b.ID) })
		},
		"order/edges": func(g *spec.Graph) {
			slices.SortFunc(g.Edges, func(a, b spec.Edge) int { return strings.Compare(a.From+" "+a.To, b.From+" "+b.To) })
		},
	} {
		open := sharingBy(spec.FormGraph, func(n spec.Network) { forget(n.(*spec.Graph)) })
		for _, property := range []string{property, "state/interleave"} {
			if !finds(t, props.Config{Run: []string{property}, Jobs: 1}, open) {
				t.Errorf("%s: not found", property)
			}
		}
	}
}
