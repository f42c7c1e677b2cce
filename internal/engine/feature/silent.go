package feature

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

const zeroSourcesName, zeroSumName = "zero-sources", "zero-sum"

// These are the needs of evaluators that skip work on zeros. Inputs, weights and activations can all make one, so no need about numbers holds.
var (
	zeroSources = &Feature{
		name: zeroSourcesName, text: "a neuron whose sources are all 0", specificity: Distinctive, unlisted: true,
		within: func(s *Survey, _ Need) bool {
			return len(silentLayers(s.plan)) > 0 || len(silentSources.in(s.plan)) > 0
		},
		remove: func(p *trial.Plan, _ Need) spec.Case {
			for round := 0; round < signalRounds && len(silentLayers(p)) > 0; round++ {
				p = cmp.Or(p.Edited(withSignalledLayers(p)), p)
			}
			return silentSources.remove(p)
		},
		soleCause: skipsSilent, causesGradients: true,
	}
	zeroSum = &Feature{
		name: zeroSumName, text: "an input, or a neuron's sum, of 0", specificity: Distinctive, unlisted: true,
		within:    func(s *Survey, _ Need) bool { return len(zeroSums.in(s.plan)) > 0 },
		remove:    func(p *trial.Plan, _ Need) spec.Case { return zeroSums.remove(p) },
		soleCause: skipsZeros, causesGradients: true,
	}
)

// signal is a sum at which no activation is 0, and which every format but an integer holds.
const signal = 0.5

// signalRounds bounds a rewrite, in which one signal may silence later vertices.
const signalRounds = 16

// A silenceTest reports whether vertex v has the zeros that a bug needs, and which vertex could end that with a signal.
type silenceTest func(x *edit.Index, v int, sums, values []judge.Interval) (cause int, silent bool)

var (
	silentSources silenceTest = func(x *edit.Index, v int, _, values []judge.Interval) (int, bool) {
		if len(x.Sources[v]) == 0 {
			return 0, false
		}
		return x.Sources[v][0], !slices.ContainsFunc(x.Sources[v], func(source int) bool { return !mayBeZero(values[source]) })
	}
	zeroSums silenceTest = func(x *edit.Index, v int, sums, values []judge.Interval) (int, bool) {
		if x.IsInput[v] {
			return v, mayBeZero(values[v])
		}
		return v, mayBeZero(sums[v])
	}
)

func mayBeZero(v judge.Interval) bool { return v.Bounded() && v.Contains(0) }

// A silence is a vertex that passes a test at a row of a valid call.
type silence struct {
	network int
	vertex  spec.Vertex
	cause   string
}

func (test silenceTest) in(p *trial.Plan) (all []silence) {
	eachGraph(p, func(call trial.Call, g *spec.Graph) {
		x := edit.NewIndex(g)
		for _, row := range call.Inputs {
			sums, values := call.Judge.Vertices(row)
			for v, vertex := range g.Vertices {
				if cause, silent := test(x, v, sums, values); silent {
					all = append(all, silence{call.Network, vertex, g.Vertices[cause].ID})
				}
			}
		}
	})
	return all
}

// remove lets other rows stand in where it can. Otherwise each cause gives a signal.
func (test silenceTest) remove(p *trial.Plan) spec.Case {
	p = cmp.Or(p.Edited(withNearRows(p, func(row *trial.Plan) bool { return len(test.in(row)) > 0 })), p)
	for range signalRounds {
		causes, c := map[int]edit.Set{}, p.Case
		for _, s := range test.in(p) {
			if causes[s.network] == nil {
				causes[s.network] = edit.Set{}
			}
			causes[s.network][s.cause] = true
		}
		if len(causes) == 0 {
			break
		}
		for network, chosen := range causes {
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
