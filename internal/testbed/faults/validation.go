package faults

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// rowFaults accept a row of the wrong length.
var rowFaults = []entry{
	{"long-row", listed, graph64, "reject/input", "A row is only checked for being too short.", func(*drawer) bug {
		return bug{2, at(dense(1, 1), 1, 2), fitsRows(func(d, _, _ int, row []float64) bool { return len(row) > d })}
	}},
	{"short-row", listed, mlp32, "reject/input", "A short row is padded with zeros.", func(*drawer) bug {
		return bug{3, at(dense(2, 1), 1), fitsRows(func(d, _, _ int, row []float64) bool { return len(row) > 0 && len(row) < d })}
	}},
	{"first-row-checked", listed, layers32, "reject/input", "Only a batch's first row is checked.", func(*drawer) bug {
		return bug{2, batch(dense(1, 1), ones(1), ones(2)), fitsRows(func(_, _, index int, _ []float64) bool { return index > 0 })}
	}},
	{"first-call-checked", listed, graph32, "reject/input", "Rows are only checked in a network's first call.", func(*drawer) bug {
		return bug{2, after(at(dense(1, 1), 1, 2), column(1)), fitsRows(func(_, call, _ int, _ []float64) bool { return call > 0 })}
	}},
	{"flattened-batch", blind, layers64, "reject/input", "A batch is flattened, and only its total length is checked.", func(*drawer) bug {
		return bug{2, batch(dense(1, 1), ones(2), ones(0)), onCalls(func(p *program, next evalFunc) evalFunc {
			return func(x, y [][]float64) error {
				if flat := slices.Concat(x...); len(flat) == len(x)*len(p.inputs) {
					x = slices.Collect(slices.Chunk(flat, len(p.inputs)))
				}
				return next(x, y)
			}
		})}
	}},
}

// fitsRows cuts or pads the rows that escape the check. Calls and a call's rows count from 0.
func fitsRows(escapes func(d, call, index int, row []float64) bool) hooks {
	return onCalls(func(p *program, next evalFunc) evalFunc {
		call := 0
		return func(x, y [][]float64) error {
			fitted := slices.Clone(x)
			for i, row := range x {
				if escapes(len(p.inputs), call, i, row) {
					fitted[i] = make([]float64, len(p.inputs))
					copy(fitted[i], row)
				}
			}
			call++
			return next(fitted, y)
		}
	})
}

// malformedFaults each lack one check, and crash on a network that needed it.
var malformedFaults = []entry{
	malformed(spec.NoInputs, graph64, 1, func(g *spec.Graph) { *g = *sketch("y", "") }),
	malformed(spec.NoOutputs, graph32, 1, func(g *spec.Graph) { *g = *sketch("x", "") }),
	malformed(spec.DuplicateVertex, graph64, 3, func(g *spec.Graph) { g.Vertices = append(g.Vertices, g.Vertices[1]) }),
	malformed(spec.DuplicateEdge, graph32, 2, func(g *spec.Graph) { g.Edges = append(g.Edges, g.Edges[0]) }),
	malformed(spec.DuplicateLabel, graph64, 2, func(g *spec.Graph) { g.Outputs = []string{"y", "y"} }),
	malformed(spec.InputIsOutput, graph32, 1, func(g *spec.Graph) {
		*g = *sketch("x", "")
		g.Outputs = g.Inputs
	}),
	malformed(spec.EdgeIntoInput, graph32, 2, func(g *spec.Graph) { *g = *sketch("y x", "y>x") }),
	malformed(spec.InputHasParameters, graph64, 2, func(g *spec.Graph) { g.Vertices[0].Bias = 1 }),
	malformed(spec.UnknownActivation, graph32, 2, func(g *spec.Graph) { g.Vertices[1].Activation.Name = "swish" }),
	malformed(spec.NonFinite, graph64, 2, func(g *spec.Graph) { g.Edges[0].Weight = math.NaN() }),
	{"unknown-vertex", listed, graph64, "reject/malformed/unknown-vertex", "Labels are checked, but not the ends of edges.", func(*drawer) bug {
		return bug{2, once(sketch("x y", "h>y")), unchecked(spec.UnknownVertex, errSegfault, func(n spec.Network) bool {
			bare := *n.Graph()
			bare.Edges = nil
			return bare.Validate() == nil
		})}
	}},
	{"mismatched-layers", listed, layers32, "reject/malformed/shape", "Each layer is checked, but not that it fits the one before.", func(*drawer) bug {
		return bug{3, once(slices.Concat(dense(1, 1), dense(2, 1))), unchecked(spec.Shape, errSegfault, func(n spec.Network) bool {
			ls := n.(spec.Layers)
			return len(ls) > 0 && !slices.ContainsFunc(ls, func(l spec.Layer) bool { return spec.Layers{l}.Validate() != nil })
		})}
	}},
}

// malformed is the fault of crashing for one reason. spoil makes a valid graph of two vertices its witness.
func malformed(reason spec.Reason, s setup, minimum int, spoil func(*spec.Graph)) entry {
	name := string(reason)
	return entry{name, listed, s, "reject/malformed/" + name, "There is no check for " + name + ", and such a network crashes.", func(*drawer) bug {
		g := sketch("x y", "x>y")
		spoil(g)
		return bug{minimum, once(g), unchecked(reason, errSegfault, always)}
	}}
}
