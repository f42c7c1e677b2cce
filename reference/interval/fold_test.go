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

// A normaliser computes (x - mean) gain / sqrt(variance) + shift.
type normaliser struct{ mean, gain, variance, shift float32 }

// folded returns the one scale and shift that an engine makes of it.
func (n normaliser) folded() (scale, shift float32) {
	scale = n.gain * (1 / float32(math.Sqrt(float64(n.variance))))
	return scale, n.shift - float32(n.mean*scale)
}

// addTo gives g the normaliser of a vertex as two more, as an import does.
func (n normaliser) addTo(g *spec.Graph, source string) (id string) {
	scale := spec.Float32.Round(float64(n.gain) / math.Sqrt(float64(n.variance)))
	for _, step := range [][2]float64{{1, float64(-n.mean)}, {scale, float64(n.shift)}} {
		id = source + "'"
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id, Bias: step[1], Activation: spec.Named(spec.Identity)})
		g.Edges, source = append(g.Edges, spec.Edge{From: source, To: id, Weight: step[0]}), id
	}
	return id
}

// TestFoldsHoldsFoldedEngines puts normalisers before and after a sum, with means that nearly cancel their inputs.
func TestFoldsHoldsFoldedEngines(t *testing.T) {
	escapesWithout := 0
	for seed := range 3000 {
		r := rand.New(rand.NewPCG(uint64(seed), 4))
		number := func(size float64) float32 { return float32(r.NormFloat64() * size) }
		newNormaliser := func(mean float32) normaliser {
			return normaliser{mean, number(1), 0.01 + r.Float32(), number(float64(r.IntN(2)))}
		}
		var (
			g         = &spec.Graph{}
			x         []float64
			size      = math.Pow(10, float64(r.IntN(5)))
			bias      = number(size * float64(r.IntN(2)))
			sum       = spec.Vertex{ID: "sum", Bias: float64(bias), Activation: spec.Named(spec.Identity)}
			last      = newNormaliser(bias)
			a, b      = last.folded()
			terms     []float32 // with both normalisers folded in
			allShifts = bias
		)
		for i := range 2 + r.IntN(40) {
			id, n, w := string(rune('A'+i)), newNormaliser(number(size)), number(1)
			input := n.mean + number(float64(r.IntN(2)))
			g.Inputs, g.Vertices, x = append(g.Inputs, id), append(g.Vertices, spec.Vertex{ID: id}), append(x, float64(input))
			normalised := n.addTo(g, id)
			g.Edges = append(g.Edges, spec.Edge{From: normalised, To: sum.ID, Weight: float64(w)})
			scale, shift := n.folded()
			terms, allShifts = append(terms, float32(float32(w*scale)*a)*input), allShifts+float32(w*shift)
		}
		g.Vertices = append(g.Vertices, sum)
		g.Outputs = []string{last.addTo(g, sum.ID)}
		got := float32(allShifts*a) + b
		slices.Sort(terms) // the order with the largest partial sums
		for _, term := range terms {
			got += term
		}
		judge := mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32, Folds: true})
		if want := judge.Tight(x)[0]; !want.Contains(float64(got)) || !judge.Forward(x)[0].Contains(float64(got)) {
			t.Fatalf("seed %d: %v is outside %+v", seed, got, want)
		}
		if !mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32}).Tight(x)[0].Contains(float64(got)) {
			escapesWithout++
		}
	}
	if escapesWithout == 0 {
		t.Error("no case needed Folds")
	}
}

func TestNoCaseIsExactWithFolds(t *testing.T) {
	third := oneNeuron(spec.Named(spec.Identity), 0, spec.Float32.Round(1.0/3))
	judge := mustJudge(t, third, interval.Arithmetic{Precision: spec.Float32, Folds: true})
	if x := []float64{1}; judge.Exact(x) || judge.Tight(x)[0].Radius == 0 {
		t.Errorf("a scale that an engine may derive has the interval %+v", judge.Tight(x))
	}
}

func TestFoldsHoldsTheWorstFoldedMean(t *testing.T) {
	// As written, the terms are nearly 0. Folded, there are two long sums, in which every addition errs upwards.
	const n = 1000
	g := &spec.Graph{Outputs: []string{"y"}}
	var x []float64
	var products, bias float32
	for i := range n {
		id, input, mean := fmt.Sprint(i), float32(0x1.01p-24), float32(0x1.fep-25)
		if i == 0 {
			input, mean = 1, 1
		}
		g.Inputs, x = append(g.Inputs, id), append(x, float64(input))
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id}, spec.Vertex{ID: id + "'", Bias: float64(-mean), Activation: spec.Named(spec.Identity)})
		g.Edges = append(g.Edges, spec.Edge{From: id, To: id + "'", Weight: 1}, spec.Edge{From: id + "'", To: "y", Weight: 1})
		products, bias = products+input, bias-mean
	}
	g.Vertices = append(g.Vertices, spec.Vertex{ID: "y", Activation: spec.Named(spec.Identity)})
	want := mustJudge(t, g, interval.Arithmetic{Precision: spec.Float32, Folds: true}).Tight(x)[0]
	if used := (float64(products+bias) - want.Mid) / want.Radius; used > 1 || used < 0.9 {
		t.Errorf("the folded sum uses %v of its radius", used)
	}
}
