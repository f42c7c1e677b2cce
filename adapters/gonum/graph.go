package gonum

import "example.com/ffcheck/spec"

// axpyRows is the number of rows from which a BLAS call per edge beats a plain loop.
const axpyRows = 16

// sparse evaluates a graph as a compressed-row matrix of weights times a dense matrix of values,
// which has one row for each vertex and one column for each row of the batch.
type sparse[T float] struct {
	*routines[T]
	inputs, outputs []int32
	units           []unit[T] // the vertices other than inputs, in order
	edges           []int32   // for each of their terms in turn, its place among the graph's edges
}

type unit[T float] struct {
	vertex     int32
	bias       T
	terms      []term[T]
	activation activation
}

type term[T float] struct {
	source int32
	weight T
}

func compileGraph[T float](r *routines[T], g *spec.Graph) (kernel[T], plan) {
	position := make(map[string]int32, len(g.Vertices))
	for i, v := range g.Vertices {
		position[v.ID] = int32(i)
	}
	find := func(ids []string) []int32 {
		found := make([]int32, len(ids))
		for i, id := range ids {
			found[i] = position[id]
		}
		return found
	}
	// A counting sort groups the edges by their heads, and leaves ends[v] at the end of v's group.
	heads, ends := make([]int32, len(g.Edges)), make([]int32, len(g.Vertices)+1)
	for i, e := range g.Edges {
		heads[i] = position[e.To]
		ends[heads[i]+1]++
	}
	for v := range g.Vertices {
		ends[v+1] += ends[v]
	}
	terms, edges := make([]term[T], len(g.Edges)), make([]int32, len(g.Edges))
	for i, e := range g.Edges {
		terms[ends[heads[i]]], edges[ends[heads[i]]] = term[T]{position[e.From], T(e.Weight)}, int32(i)
		ends[heads[i]]++
	}

	s := &sparse[T]{r, find(g.Inputs), find(g.Outputs), make([]unit[T], 0, len(g.Vertices)-len(g.Inputs)), edges}
	p := plan{scratch: len(g.Vertices), tape: 3 * len(g.Vertices), parameters: cap(s.units) + len(g.Edges)}
	var start int32
	for i, v := range g.Vertices {
		if v.Activation != (spec.Activation{}) {
			s.units = append(s.units, unit[T]{int32(i), T(v.Bias), terms[start:ends[i]], compileActivation(v.Activation)})
			p.custom = p.custom || v.Activation.Custom != nil
		}
		start = ends[i]
	}
	return s, p
}

func (s *sparse[T]) run(x, y [][]float64, values []T) {
	s.forward(x, values, nil)
	gather(y, values, s.outputs)
}

// forward fills in the values, and the sums unless they are nil.
func (s *sparse[T]) forward(x [][]float64, values, sums []T) {
	rows := len(x)
	scatter(values, s.inputs, x)
	for k := range s.units {
		u := &s.units[k]
		z := values[int(u.vertex)*rows:][:rows]
		if rows < axpyRows {
			for i := range z {
				sum := u.bias
				for _, t := range u.terms {
					sum += t.weight * values[int(t.source)*rows+i]
				}
				z[i] = sum
			}
		} else {
			for i := range z {
				z[i] = u.bias
			}
			for _, t := range u.terms {
				s.axpy(rows, t.weight, values[int(t.source)*rows:], 1, z, 1)
			}
		}
		if sums != nil {
			copy(sums[int(u.vertex)*rows:], z)
		}
		activate(&u.activation, z)
	}
}

// scatter writes a batch into those vertices' rows of a matrix, and gather reads one.
func scatter[T float](matrix []T, vertices []int32, batch [][]float64) {
	for i, row := range batch {
		for j, v := range vertices {
			matrix[int(v)*len(batch)+i] = T(row[j])
		}
	}
}

func gather[T float](batch [][]float64, matrix []T, vertices []int32) {
	for i, row := range batch {
		for j, v := range vertices {
			row[j] = float64(matrix[int(v)*len(batch)+i])
		}
	}
}
