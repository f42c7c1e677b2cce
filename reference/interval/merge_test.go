package interval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// A linearMap is a layer with the identity activation, as a float32 engine holds it.
type linearMap struct {
	weights [][]float32
	biases  []float32
}

func dot32(bias float32, w, x []float32) float32 {
	for i := range w {
		bias += float32(w[i] * x[i])
	}
	return bias
}

func (m linearMap) at(x []float32) (y []float32) {
	for i, row := range m.weights {
		y = append(y, dot32(m.biases[i], row, x))
	}
	return y
}

// then multiplies out m and the map that follows it.
func (m linearMap) then(next linearMap) linearMap {
	merged := linearMap{biases: next.at(m.biases)}
	for _, row := range next.weights {
		weights := make([]float32, len(m.weights[0]))
		for k, w := range row {
			for j := range weights {
				weights[j] += float32(w * m.weights[k][j])
			}
		}
		merged.weights = append(merged.weights, weights)
	}
	return merged
}

func diagonal(scales, shifts []float32) linearMap {
	m := linearMap{biases: shifts}
	for i, scale := range scales {
		m.weights = append(m.weights, make([]float32, len(scales)))
		m.weights[i][i] = scale
	}
	return m
}

// rescaled returns three maps that make m: a scale and shift, a sum, and another scale and shift.
func (m linearMap) rescaled(r *rand.Rand) []linearMap {
	draw := func(n int, most func(int) float32) (scales, shifts []float32) {
		for i := range n {
			scales = append(scales, float32(math.Ldexp(float64(2*r.IntN(2)-1), r.IntN(5)-2)))
			shifts = append(shifts, most(i)*(2*r.Float32()-1))
		}
		return scales, shifts
	}
	s, t := draw(len(m.weights[0]), func(int) float32 { return 1 })
	u, v := draw(len(m.weights), func(i int) float32 { return 1 + max(m.biases[i], -m.biases[i]) })
	var inner linearMap
	for i, row := range m.weights {
		row = slices.Clone(row)
		inner.biases = append(inner.biases, (m.biases[i]-dot32(v[i], row, t))/u[i])
		for j := range row {
			row[j] /= s[j] * u[i]
		}
		inner.weights = append(inner.weights, row)
	}
	for j := range t {
		t[j] *= s[j]
	}
	return []linearMap{diagonal(s, t), inner, diagonal(u, v)}
}

func widened(x []float32) (y []float64) {
	for _, v := range x {
		y = append(y, float64(v))
	}
	return y
}

func TestMergesAndRescaledHoldEnginesThatMergeAnyNeighbours(t *testing.T) {
	judged, escapes := map[bool]int{}, map[bool]int{}
	for seed := range 20000 {
		r, rescales := rand.New(rand.NewPCG(uint64(seed), 6)), seed%2 == 1
		spread := []int{1, 8, 60, 110}[r.IntN(4)]
		numbers := func(n int) (values []float32) {
			exponent := r.IntN(2*spread+1) - spread
			for range n {
				values = append(values, float32(math.Ldexp(float64(r.IntN(4))*r.NormFloat64(), exponent)))
			}
			return values
		}
		var network spec.Layers
		var maps []linearMap
		x := numbers(1 + r.IntN(6))
		for width := len(x); len(network) == 0 || r.IntN(3) > 0 && len(network) < 4; width = len(network[len(network)-1].Biases) {
			m := linearMap{biases: numbers(1 + r.IntN(6))}
			l := spec.Layer{Biases: widened(m.biases), Activation: spec.Named(spec.Identity)}
			m.weights = slices.Collect(slices.Chunk(numbers(width*len(m.biases)), width))
			for _, row := range m.weights {
				l.Weights = append(l.Weights, widened(row))
			}
			if network = append(network, l); rescales {
				maps = append(maps, m.rescaled(r)...)
			} else {
				maps = append(maps, m)
			}
		}
		for range r.IntN(len(maps)) {
			i := r.IntN(len(maps) - 1)
			maps = slices.Replace(maps, i, i+2, maps[i].then(maps[i+1]))
		}
		y := x
		for _, m := range maps {
			y = m.at(y)
		}
		judge, _ := interval.New(network, interval.Arithmetic{Precision: spec.Float32, Merges: !rescales, Rescaled: rescales})
		ordinary, _ := interval.New(network, interval.Arithmetic{Precision: spec.Float32})
		for k, want := range judge.Forward(widened(x)) {
			if want.Bounded() && !want.Contains(float64(y[k])) {
				t.Fatalf("seed %d: got %v, want %+v", seed, y[k], want)
			}
			if want.Conclusive() {
				judged[rescales]++
			}
			if plain := ordinary.Forward(widened(x))[k]; plain.Bounded() && !plain.Contains(float64(y[k])) {
				escapes[rescales]++
			}
		}
	}
	if min(judged[false], judged[true]) < 10000 || min(escapes[false], escapes[true]) == 0 {
		t.Errorf("with and without rescaling, %v outputs were conclusive, and %v needed the wider bound", judged, escapes)
	}
}

// Sums of sums, with no input in common, merge into one long sum. Here it loses every term but the first.
func TestMergesHoldsASumThatGrewLong(t *testing.T) {
	const n = 40
	identity := spec.Named(spec.Identity)
	g, x, merged := &spec.Graph{Outputs: []string{"y"}}, []float64{}, float32(0)
	for i := range n {
		part := fmt.Sprint("h", i)
		for j := range n {
			id := fmt.Sprint("x", i, "_", j)
			g.Inputs, g.Vertices, g.Edges = append(g.Inputs, id), append(g.Vertices, spec.Vertex{ID: id}), append(g.Edges, spec.Edge{From: id, To: part, Weight: 1})
			x = append(x, 0x1p-24)
		}
		g.Vertices, g.Edges = append(g.Vertices, spec.Vertex{ID: part, Activation: identity}), append(g.Edges, spec.Edge{From: part, To: "y", Weight: 1})
	}
	g.Vertices, x[0] = append(g.Vertices, spec.Vertex{ID: "y", Activation: identity}), 1
	for _, term := range x {
		merged += float32(term)
	}
	judge, _ := interval.New(g, interval.Arithmetic{Precision: spec.Float32, Merges: true})
	if want := judge.Forward(x)[0]; !want.Contains(float64(merged)) {
		t.Errorf("got %v, want %+v", merged, want)
	}
}

func TestRescaledDoesNotJudgeASourceThatAScaleOverflows(t *testing.T) {
	network := spec.Layers{{Weights: [][]float64{{0x1p-100}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	judge, _ := interval.New(network, interval.Arithmetic{Precision: spec.Float32, Rescaled: true})
	if got := judge.Forward([]float64{0x1p127})[0]; got.Bounded() {
		t.Errorf("got %+v", got)
	}
}

func TestMergesHoldsAHardSigmoidWhoseScaleWentIntoTheWeights(t *testing.T) {
	for precision, accumulator := range map[spec.Precision]string{spec.Float32: "", spec.Float16: "float32", spec.BFloat16: "float32"} {
		r, round, judged, escapes := rand.New(rand.NewPCG(1, 6)), precision.Round, 0, 0
		for range 5000 {
			l := spec.Layer{Weights: [][]float64{nil}, Biases: []float64{float64(r.IntN(7) - 3)}, Activation: spec.Named(spec.HardSigmoid)}
			x, sixth, sum := []float64{}, round(1.0/6), 0.0
			for i := range 1 + r.IntN(4) {
				w := float64(r.IntN(19) - 9)
				x, l.Weights[0] = append(x, float64(r.IntN(7)-3)), append(l.Weights[0], w)
				l.Biases[0], sum = l.Biases[0]-w*x[i], sum+round(w*sixth)*x[i]
			}
			got := max(0, min(round(sum+round(round(l.Biases[0]*sixth)+0.5)), 1))
			merging, _ := interval.New(spec.Layers{l}, interval.Arithmetic{Precision: precision, Accumulator: accumulator, Merges: true})
			ordinary, _ := interval.New(spec.Layers{l}, interval.Arithmetic{Precision: precision, Accumulator: accumulator})
			if want := merging.Forward(x)[0]; !want.Contains(got) {
				t.Fatalf("%s: %+v at %v gives %v, want %+v", precision, l, x, got, want)
			} else if merging.Conclusive(want) {
				judged++
			}
			if !ordinary.Forward(x)[0].Contains(got) {
				escapes++
			}
		}
		if judged == 0 || escapes == 0 && precision != spec.Float32 {
			t.Errorf("%s: %d outputs were conclusive, and %d needed the wider bound", precision, judged, escapes)
		}
	}
}
