package feature

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	cycle = func() *Feature {
		f := sized(Feature{name: "cycle", text: "a cycle of length %s", specificity: Distinctive, IsInvalid: true}, size{least: 1, resize: resizeCycle, grows: true,
			measure: perGraph(func(g *graphFacts) int {
				if !g.cyclic {
					return 0
				}
				return len(cyclePath(g.Graph))
			})})
		f.remove, f.words = dropBackEdges, func(need Need) string {
			return strings.TrimSuffix(fmt.Sprintf(f.text, sizeText(need)), " of length 1 or more")
		}
		return f
	}()
	wrongOrder  = &Feature{name: "wrong-order", text: "a wrong order", specificity: Distinctive, IsInvalid: true, test: hasKind(trial.WrongOrder), remove: onGraphs(sortVertices)}
	shortRow    = rowLength("short-row", "a row that is too short", -1)
	longRow     = rowLength("long-row", "a row that is too long", 1)
	wrongLength = rowLength(wrongLengthName, "a row of the wrong length", -1, 1)
)

const wrongLengthName = "wrong-length"

func malformedNetworks() (features []*Feature) {
	for _, reason := range spec.Reasons() {
		if kind := trial.KindOf(reason); kind&trial.Malformed != 0 {
			features = append(features, &Feature{name: string(reason), text: kind.String(), specificity: Distinctive, IsInvalid: true, test: hasKind(kind), remove: dropInvalid})
		}
	}
	return features
}

func hasKind(kind trial.Kind) func(*Survey) bool {
	return func(s *Survey) bool { return s.plan.Kinds&kind != 0 }
}

// rowLength is the feature of rows that are too short, for the sign -1, and too long, for 1.
func rowLength(name, text string, signs ...int) *Feature {
	wrong := func(row []float64, d int) bool { return slices.Contains(signs, cmp.Compare(len(row), d)) }
	return &Feature{
		name: name, text: text, specificity: Distinctive, IsInvalid: true, narrow: eitherLength,
		test: anyCall(func(c *callFacts) bool {
			if c.Kind&trial.WrongLength == 0 {
				return false
			}
			d, _ := c.network.Dims()
			return slices.ContainsFunc(c.Inputs, func(row []float64) bool { return wrong(row, d) })
		}),
		remove: func(p *trial.Plan, _ Need) spec.Case {
			return eachRow(p, func(call trial.Call, row, d int) []float64 {
				if wrong(call.Inputs[row], d) {
					return slices.Concat(call.Inputs[row], ones(d))[:d]
				}
				return nil
			})
		},
	}
}

// eitherLength widens the need for a short row, or a long one, if the other fails too, in any way.
func eitherLength(x *Probe, need Need) (Need, bool) {
	opposite := eachRow(x.Plan, func(call trial.Call, row, d int) []float64 {
		if sign := cmp.Compare(len(call.Inputs[row]), d); sign != 0 {
			return ones(d - sign)
		}
		return nil
	})
	if p := x.Plan.Edited(opposite); x.Fails(p) || p != nil && p.Final().Kind&trial.WrongLength != 0 && x.Run(p).Failure != nil {
		need.Feature = wrongLengthName
	}
	return need, false
}

// eachRow replaces the rows for which to returns one.
func eachRow(p *trial.Plan, to func(call trial.Call, row, d int) []float64) spec.Case {
	return edit.EachCall(p.Case, func(i int, call *spec.Call) {
		d, _ := p.Networks[call.Network].Network.Dims()
		call.Inputs = slices.Clone(call.Inputs)
		for row := range call.Inputs {
			if other := to(p.Calls[i], row, d); other != nil {
				call.Inputs[row] = other
			}
		}
	})
}

func ones(d int) []float64 { return slices.Repeat([]float64{1}, d) }

// dropInvalid drops the calls to malformed networks. If none is left, one neuron stands in.
func dropInvalid(p *trial.Plan, _ Need) spec.Case {
	calls := slices.DeleteFunc(edit.Calls(p.Case), func(call spec.Call) bool { return p.Networks[call.Network].Kind&trial.Malformed != 0 })
	if len(calls) > 0 {
		c := edit.WithCalls(p.Case, calls)
		if c.Form == spec.FormONNX || c.Head != "" { // the network that had gradients is gone
			c.Cotangents = nil
		}
		return c
	}
	info, a := p.Rules.Info, spec.Named(spec.Identity)
	if len(info.Activations) > 0 {
		a = edit.Usual(info.Activations[0], info)
	}
	neuron := build.Neuron(info, p.Case.Form, a, []float64{0})
	if build.Quantizes(info) {
		neuron.Network = edit.Quantize(neuron.Network.(spec.Layers), info.Precision)
	}
	return spec.Case{Property: p.Case.Property, Network: neuron.Network, Inputs: neuron.Rows, Form: p.Case.Form}
}

func dropBackEdges(p *trial.Plan, need Need) spec.Case {
	return onGraphs(func(_ *edit.Net, g *spec.Graph) {
		dropEdges(g, edit.NewIndex(g), func(tail, head int) bool { return tail >= head })
		info := p.Rules.Info
		edit.PadFanIns(g, info.Limits.WidthMultiple, edit.Usual(info.Activations[0], info))
	})(p, need)
}

func sortVertices(_ *edit.Net, g *spec.Graph) {
	if sorted := edit.InOrder(g); len(sorted.Vertices) == len(g.Vertices) {
		*g = *sorted
	}
}

// resizeCycle lengthens a cycle by putting vertices on one of its edges.
func resizeCycle(p *trial.Plan, to func(int) int) spec.Case {
	return onLayersOrGraph(p, nil, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		path := cyclePath(g)
		if len(path) == 0 {
			return
		}
		tail := slices.MaxFunc(path, x.CompareVertices)
		head := path[(slices.Index(path, tail)+1)%len(path)]
		closing := slices.IndexFunc(g.Edges, func(e spec.Edge) bool { return e.From == tail && e.To == head })
		for i, id := range edit.FreshNames(g, to(len(path))-len(path)) {
			added := spec.Vertex{ID: id, Activation: g.Vertices[x.Position[tail]].Activation}
			g.Vertices = slices.Insert(g.Vertices, x.Position[tail]+1+i, added)
			g.Edges = append(g.Edges, spec.Edge{From: g.Edges[closing].From, To: added.ID, Weight: 1})
			g.Edges[closing].From = added.ID
		}
	})
}

// cyclePath returns the vertices of one of g's cycles.
func cyclePath(g *spec.Graph) []string {
	if invalid, ok := errors.AsType[*spec.InvalidError](g.Validate()); ok && invalid.Has(spec.Cycle) {
		return invalid.Problems[0].Vertices[1:]
	}
	return nil
}
