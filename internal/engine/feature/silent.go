package feature

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

const zeroSourcesName = "zero-sources"

// zeroSources is the need of an evaluator that skips a neuron which gets no signal. Inputs, weights and activations can all make it so.
var zeroSources = &Feature{
	name: zeroSourcesName, text: "a neuron whose sources are all 0", specificity: Distinctive, unlisted: true,
	within: func(s *Survey, _ Need) bool { return hasSilence(s.plan) },
	remove: breakSilences, soleCause: skipsSilent,
}

// signal is a sum at which no activation is 0, and which every format holds.
const signal = 0.5

// A silence is a neuron whose sources may all be 0 at a row of a valid call.
type silence struct {
	network     int
	neuron      spec.Vertex
	firstSource string
}

func silences(p *trial.Plan) (all []silence) {
	eachGraph(p, func(call trial.Call, g *spec.Graph) {
		x := edit.NewIndex(g)
		for _, row := range call.Inputs {
			_, values := call.Judge.Vertices(row)
			hasSignal := func(v int) bool { return !mayBeZero(values[v]) }
			for v, sources := range x.Sources {
				if len(sources) > 0 && !slices.ContainsFunc(sources, hasSignal) {
					all = append(all, silence{call.Network, g.Vertices[v], g.Vertices[sources[0]].ID})
				}
			}
		}
	})
	return all
}

func hasSilence(p *trial.Plan) bool { return len(silences(p)) > 0 }

// mayBeZero leaves out an interval that holds 0 only because it is wide.
func mayBeZero(v judge.Interval) bool {
	return v.Bounded() && v.Mid == 0 || v.Contains(0) && v.Conclusive()
}

// breakSilences lets other rows stand in where it can. Otherwise a silent neuron's first source gives a signal, which may silence later ones.
func breakSilences(p *trial.Plan, _ Need) spec.Case {
	const rounds = 16
	p = cmp.Or(p.Edited(withNearRows(p, hasSilence)), p)
	for range rounds {
		all, c := silences(p), p.Case
		if len(all) == 0 {
			break
		}
		sources := map[int]edit.Set{}
		for _, s := range all {
			if sources[s.network] == nil {
				sources[s.network] = edit.Set{}
			}
			sources[s.network][s.firstSource] = true
		}
		for network, chosen := range sources {
			c = edit.Nets(c, func(k int) bool { return k == network }, func(n *edit.Net) { giveSignal(n, chosen) })
		}
		p = cmp.Or(p.Edited(c), p)
	}
	return p.Case
}

// giveSignal holds the sums of the chosen neurons at the signal. A chosen input gets it in place of a tiny number or 0.
func giveSignal(n *edit.Net, chosen edit.Set) {
	g := n.Network.Graph()
	for _, row := range n.Rows {
		for column, x := range row[:min(len(row), len(g.Inputs))] {
			if chosen[g.Inputs[column]] && (isZero(x) || isTiny(x)) {
				row[column] = signal
			}
		}
	}
	edges, neurons := g.Edges, slices.DeleteFunc(slices.Clone(g.Vertices), func(v spec.Vertex) bool { return v.Activation == spec.Activation{} })
	n.Numbers(edit.Weight, func(weight *float64) {
		if chosen[edges[0].To] {
			*weight = 0
		}
		edges = edges[1:]
	})
	n.Numbers(edit.Bias, func(bias *float64) {
		if chosen[neurons[0].ID] {
			*bias = signal
		}
		neurons = neurons[1:]
	})
}

// skipsSilent finds a bug that strikes a silent neuron in any layer, though it gets the same sum right if one source has a signal.
func skipsSilent(x *Probe) (need Need, found bool) {
	need.Feature = zeroSourcesName
	all := silences(x.Plan)
	if x.Symptom != result.WrongValue || len(all) == 0 {
		return need, false
	}
	neuron := func(weights ...float64) spec.Layer {
		return spec.Layer{Weights: [][]float64{weights}, Biases: []float64{all[0].neuron.Bias}, Activation: all[0].neuron.Activation}
	}
	muted := spec.Layer{Weights: [][]float64{{0}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}
	found = !x.OutOfTime() && x.Fails(x.layers(spec.Layers{neuron(1)}, 0)) && x.Fails(x.layers(spec.Layers{muted, neuron(1)}, signal)) &&
		x.Passes(x.layers(spec.Layers{neuron(1, 1, -1)}, 0, signal, signal))
	return need, found && x.Passes(Remove(x.Plan, need))
}

// layers returns a plan that applies them to one row, or nil.
func (x *Probe) layers(ls spec.Layers, row ...float64) *trial.Plan {
	c := x.Plan.Case
	c.Network, _ = edit.InForm(ls, c.Form)
	return x.Plan.Edited(edit.WithCalls(c, []spec.Call{{Inputs: [][]float64{row}}}))
}
