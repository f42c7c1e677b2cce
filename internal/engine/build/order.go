package build

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Order draws an allowed order of a valid graph's vertices.
func (b *Builder) Order(g *spec.Graph) []int {
	depthFirst := b.Chance(0.3)
	return edit.NewIndex(g).Sorted(func(ready []int) int {
		if depthFirst && b.Chance(0.8) {
			return len(ready) - 1
		}
		return b.Int(0, len(ready)-1)
	})
}

// Orders returns every allowed order of a valid graph's vertices, or nil if there are more than the limit.
func Orders(g *spec.Graph, limit int) [][]int {
	x := edit.NewIndex(g)
	orders := [][]int{nil}
	for range g.Vertices {
		var longer [][]int
		for _, order := range orders {
			for v, sources := range x.Sources {
				missing := func(u int) bool { return !slices.Contains(order, u) }
				if missing(v) && !slices.ContainsFunc(sources, missing) {
					longer = append(longer, append(slices.Clip(order), v))
				}
			}
		}
		if orders = longer; len(orders) > limit {
			return nil
		}
	}
	return orders
}

// ShuffledEdges returns g with its edges listed in another order.
func (b *Builder) ShuffledEdges(g *spec.Graph) *spec.Graph {
	g = g.Clone().Graph()
	switch x := edit.NewIndex(g); b.Int(0, 4) {
	case 0:
		slices.Reverse(g.Edges)
	case 1:
		slices.SortStableFunc(g.Edges, func(a, b spec.Edge) int { return x.CompareVertices(a.From, b.From) })
	default:
		choice.Shuffle(b.Source, g.Edges)
	}
	return g
}

// awkwardNames collide when they are folded, trimmed, parsed or joined, or mean something to a language.
var awkwardNames = []string{
	"a", "A", "ab", "b", "aa", "a b", " a", "a ", "0", "1", "01", "1.0", "-1", "1e0", "x", "y", "input", "output", "bias",
	"constructor", "__proto__", "null", "é", "ü", "名", "a,b", "a->b", "a/b", "a:0", "a_b", "a.b",
	"Aa", "BB", "Ab", "BA", // by times 31 the first two have one hash, and by times 33 the others
}

// numberLike are spellings of a number k, which collide when they are parsed, or cut to an integer or a float.
var numberLike = []func(k int) string{
	strconv.Itoa,
	func(k int) string { return fmt.Sprint("0", k) },
	func(k int) string { return fmt.Sprint("+", k) },
	func(k int) string { return fmt.Sprint("-", k) },
	func(k int) string { return fmt.Sprint(k, ".0") },
	func(k int) string { return fmt.Sprint(k, ".5") },
	func(k int) string { return fmt.Sprint(k, "e0") },
	func(k int) string { return fmt.Sprint(k, "_a") },
	func(k int) string { return fmt.Sprint(k, ":0") },
	func(k int) string { return fmt.Sprint("n", k) },
	func(k int) string { return fmt.Sprint(k + 1<<8) },
	func(k int) string { return fmt.Sprint(k + 1<<16) },
	func(k int) string { return fmt.Sprint(int64(k) + 1<<32) },
	func(k int) string { return fmt.Sprint(int64(k) + 1<<60) },
}

// separators are what a library may put between two names, to make a key of them.
var separators = []string{"", "_", "-", "->", ":", ",", "/", " ", "|", ".", ";", "#", "+", ">", "@", "__", "::", ", ", "=>", " -> "}

// joinable returns the k-th of names whose pairs join to one text wherever their numbers have one sum.
func joinable(separator string, k int) string { return "1" + strings.Repeat(separator+"1", k) }

// JoinedNames returns, for each separator, a dense layer in which the ends of two edges join to one text.
func JoinedNames() (samples []func(*Builder) Sample) {
	for _, separator := range separators {
		samples = append(samples, func(b *Builder) Sample {
			b.Use(b.clearest())
			f := b.fillWhole(b.Shaped(2, 3))
			g, names := f.Graph(), map[string]string{}
			for k, v := range g.Vertices {
				names[v.ID] = joinable(separator, k)
			}
			edit.Rename(g, names)
			return Sample{g, b.wholeRows(b.Batch(4), len(f.inputs))}
		})
	}
	return samples
}

// Renamed returns g with other names: the same ones on other vertices, numbers, long ones, or awkward ones.
func (b *Builder) Renamed(g *spec.Graph) *spec.Graph {
	g = g.Clone().Graph()
	scheme, names := b.Int(0, 7), map[string]string{}
	prefix := strings.Repeat("layer/dense_", choice.Pick(b.Source, 1, 3, 6, 24))
	awkward := awkwardNames[choice.Pick(b.Source, 0, 0, 8, 14, 22, 31):]
	separator := choice.Pick(b.Source, separators...)
	spellings := edit.Permuted(numberLike, b.Perm(len(numberLike)))[:choice.Pick(b.Source, 2, 4, len(numberLike))]
	if b.Chance(0.7) && !slices.ContainsFunc(spellings, func(spell func(int) string) bool { return spell(1) == "1" }) {
		spellings[0] = strconv.Itoa
	}
	for v, k := range b.Perm(len(g.Vertices)) {
		name := strconv.Itoa(k)
		switch {
		case scheme == 0:
			name = g.Vertices[k].ID
		case scheme == 1:
			name = prefix + name
		case scheme == 2:
			name = strconv.Itoa(k*k*7 - 9)
		case scheme == 3 && k < len(awkward):
			name = awkward[k]
		case scheme == 3:
			name = "v" + name
		case scheme == 7 && len(g.Vertices) < 1<<6:
			name = joinable(separator, k)
		case scheme >= 5 && len(g.Vertices) < 1<<8:
			name = spellings[k%len(spellings)](k / len(spellings))
		}
		names[g.Vertices[v].ID] = name
	}
	edit.Rename(g, names)
	return g
}

// Relabelled returns a graph with its labels permuted, and the rows to match.
func (b *Builder) Relabelled(s Sample) Sample {
	g := s.Network.Clone().Graph()
	places, rows := b.Perm(len(g.Inputs)), make([][]float64, len(s.Rows))
	g.Inputs, g.Outputs = edit.Permuted(g.Inputs, places), edit.Permuted(g.Outputs, b.Perm(len(g.Outputs)))
	for i, row := range s.Rows {
		rows[i] = edit.Permuted(row, places)
	}
	return Sample{g, rows}
}

// PermutedNeurons returns ls with the neurons of each hidden layer in another order.
func (b *Builder) PermutedNeurons(ls spec.Layers) spec.Layers {
	ls = ls.Clone().(spec.Layers)
	for i := range len(ls) - 1 {
		places := b.Perm(len(ls[i].Biases))
		ls[i].Weights, ls[i].Biases = edit.Permuted(ls[i].Weights, places), edit.Permuted(ls[i].Biases, places)
		for j, row := range ls[i+1].Weights {
			ls[i+1].Weights[j] = edit.Permuted(row, places)
		}
	}
	return ls
}
