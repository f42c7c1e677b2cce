package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// This file finds and breaks patterns among several numbers.

func distinctWeights(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		before := math.NaN()
		n.Numbers(edit.Weight, func(w *float64) {
			if *w == before {
				*w = another(*w)
			}
			before = *w
		})
	})
}

func distinctRows(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) { makeDistinct(n.Rows) })
}

func makeDistinct(rows [][]float64) {
	for i, row := range rows {
		if i > 0 && len(row) > 0 && slices.Equal(row, rows[i-1]) {
			row[0] = another(row[0])
		}
	}
}

func hasRepeatedWeight(s *Survey) bool {
	return slices.ContainsFunc(s.weights, func(row []float64) bool { return anyNeighbours(row, func(a, b float64) bool { return a == b }) })
}

func hasRepeatedRow(c *callFacts) bool {
	return anyNeighbours(c.rowsInTurn(), func(a, b []float64) bool { return len(a) > 0 && slices.Equal(a, b) })
}

// excessZeros returns how many more than half of a layer's weights are 0. A layer of under four has no density to speak of.
func excessZeros(l spec.Layer) int {
	count, zeros := len(l.Weights)*len(l.Weights[0]), 0
	for _, row := range l.Weights {
		for _, w := range row {
			if w == 0 {
				zeros++
			}
		}
	}
	if count < 4 {
		return 0
	}
	return zeros - count/2
}

// fillLayers fills the rows that have a weight already first, so that an empty one stays if it can.
func fillLayers(p *trial.Plan, _ Need) spec.Case {
	return onLayersOrGraph(p, func(_ *edit.Net, ls spec.Layers) {
		for _, l := range ls {
			excess := excessZeros(l)
			for _, skipEmpty := range []bool{true, false} {
				for _, row := range l.Weights {
					if skipEmpty && !slices.ContainsFunc(row, func(w float64) bool { return w != 0 }) {
						continue
					}
					for k, w := range row {
						if w == 0 && excess > 0 {
							row[k], excess = 1, excess-1
						}
					}
				}
			}
		}
	}, nil)
}

// twins returns the places of the rows that equal an earlier one, and are not empty.
func twins(rows [][]float64) (places []int) {
	order := make([]int, len(rows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(rows[a], rows[b]) })
	for i := 1; i < len(order); i++ {
		if row := rows[order[i]]; len(row) > 0 && slices.Equal(row, rows[order[i-1]]) {
			places = append(places, order[i])
		}
	}
	return places
}

// incoming lists the tail's position and the weight of each edge into each vertex.
func incoming(g *spec.Graph, x *edit.Index) [][]float64 {
	rows := make([][]float64, len(g.Vertices))
	for _, e := range g.Edges {
		rows[x.Position[e.To]] = append(rows[x.Position[e.To]], float64(x.Position[e.From]), e.Weight)
	}
	return rows
}

// distinctNeurons gives each twin a first weight of its own.
func distinctNeurons(p *trial.Plan, _ Need) spec.Case {
	return onLayersOrGraph(p, func(_ *edit.Net, ls spec.Layers) {
		for _, l := range ls {
			for twin, w := range ownWeights(l.Weights, 0) {
				l.Weights[twin][0] = w
			}
		}
	}, func(_ *edit.Net, g *spec.Graph, x *edit.Index) {
		own := ownWeights(incoming(g, x), 1)
		for i, e := range g.Edges {
			if w, ok := own[x.Position[e.To]]; ok {
				g.Edges[i].Weight = w
				delete(own, x.Position[e.To])
			}
		}
	})
}

// ownWeights returns, for each twin among the rows, a number that no row has in that column.
func ownWeights(rows [][]float64, column int) map[int]float64 {
	own, taken := map[int]float64{}, map[float64]bool{}
	for _, row := range rows {
		if len(row) > 0 {
			taken[row[column]] = true
		}
	}
	for i, twin := range twins(rows) {
		w := moderate(rows[twin][column]) + float64(i+2)
		for taken[w] {
			w++
		}
		own[twin], taken[w] = w, true
	}
	return own
}

func sameWeights(a, b spec.Layer) bool { return slices.EqualFunc(a.Weights, b.Weights, slices.Equal) }

func distinctLayers(p *trial.Plan, _ Need) spec.Case {
	return onLayersOrGraph(p, func(_ *edit.Net, ls spec.Layers) {
		for i, l := range ls[1:] {
			if sameWeights(ls[i], l) {
				l.Weights[0][0] = another(l.Weights[0][0])
			}
		}
	}, nil)
}

// related reports whether two rows differ in one place alone, or by a factor. Rows of one number always would.
func related(a, b []float64) bool {
	if len(a) < 2 || len(a) != len(b) || slices.Equal(a, b) {
		return false
	}
	differences, pivot := 0, slices.IndexFunc(a, func(x float64) bool { return x != 0 })
	multiple := pivot >= 0 && b[pivot] != 0
	for i := 0; i < len(a) && (multiple || differences < 2); i++ {
		if a[i] != b[i] {
			differences++
		}
		multiple = multiple && a[i]*b[pivot] == b[i]*a[pivot]
	}
	return differences == 1 || multiple
}

func unrelatedRows(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		for i, row := range n.Rows {
			for try := 1.0; i > 0 && related(n.Rows[i-1], row); try++ {
				row[0], row[1] = try, -try*try-2
			}
		}
	})
}

// near reports whether two rows differ, but nowhere by more than a rounded key or a tolerance could overlook.
func near(a, b []float64) bool {
	return !slices.Equal(a, b) && slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= 0.01*max(1, math.Abs(x)) })
}

func distantRows(p *trial.Plan, _ Need) spec.Case {
	return edit.Nets(p.Case, edit.Every, func(n *edit.Net) {
		for i, row := range n.Rows {
			if i > 0 && near(n.Rows[i-1], row) {
				row[0] = -math.Copysign(0.5, n.Rows[i-1][0])
			}
		}
	})
}

// rowsInTurn returns the call's rows, after the last that the network got before.
func (c *callFacts) rowsInTurn() [][]float64 {
	if len(c.earlier) == 0 {
		return c.Inputs
	}
	return slices.Concat(c.earlier[len(c.earlier)-1:], c.Inputs)
}
