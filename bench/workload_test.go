package bench

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// Stored baselines mean nothing once a workload changes. Add new ones; never edit a line of the file.
func TestWorkloadsAreStable(t *testing.T) {
	var got strings.Builder
	for _, w := range Workloads() {
		n, batches := w.Build()
		inputs := sha256.New()
		for _, batch := range batches {
			fmt.Fprint(inputs, len(batch), batch[0], batch[len(batch)-1])
		}
		fmt.Fprintf(&got, "%s %s %.8x %d edges: %s\n", w.Name, fingerprint(n), inputs.Sum(nil), countEdges(n), w.Shape)
		if spec.Float32.RoundNetwork(n) || spec.Float32.RoundRows(batches[0]) {
			t.Errorf("%s is not exact in float32", w.Name)
		}
	}
	want, err := os.ReadFile("testdata/workloads.txt")
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r", ""), got.String()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// checkGate wants every row conclusive, and the answer to each wrong for nearly every other.
func checkGate(t *testing.T, name string, m spec.Model, info spec.Info) {
	g, err := newGate(t.Context(), m, inputPool(m.Network), info, false)
	if err != nil || len(g.inputs) != len(inputPool(m.Network)) {
		t.Errorf("%s, %s: some rows are inconclusive (%v)", name, info.Precision, err)
		return
	}
	alike := 0
	for i, a := range g.want {
		for _, b := range g.want[:i] {
			if slices.EqualFunc(a, b, func(a, b interval.Interval) bool { return math.Abs(a.Mid-b.Mid) <= a.Radius+b.Radius }) {
				alike++
			}
		}
	}
	if alike > len(g.want)/10 {
		t.Errorf("%s, %s: %d pairs of its %d rows could have the same answer", name, info.Precision, alike, len(g.want))
	}
}

func TestEveryWorkloadIsConclusiveAndTellsRowsApart(t *testing.T) {
	seen := map[*recipe]bool{}
	for _, w := range Workloads() {
		if !seen[w.recipe] {
			for _, p := range []spec.Precision{spec.Float32, spec.Float64} {
				checkGate(t, w.Network, spec.Model{Network: w.recipe.build()}, spec.Info{Precision: p})
			}
		}
		seen[w.recipe] = true
	}
}

func TestStandInsKeepTheSignalAlive(t *testing.T) {
	for _, name := range slices.DeleteFunc(spec.AllActivationNames(), func(name string) bool { return name == spec.Step }) {
		info := spec.Info{Forms: []spec.Form{spec.FormGraph}, Precision: spec.Float32, Activations: []string{name}}
		for _, r := range []*recipe{layered("acas", spec.ReLU, stack(5, 50, 6, 5)...), evolved("sparse", 1000)} {
			m, _, err := r.fit(info)
			if err != nil {
				t.Fatal(err)
			}
			checkGate(t, r.name+" with "+name, m, info)
		}
	}
}

func TestEachRowDiffersFromTheCallBefore(t *testing.T) {
	for _, pool := range []int{minPool, 64} {
		for _, batch := range batchSizes {
			picks := pickRows(pool, batch)
			for i := range picks {
				for row, pick := range picks[i] {
					if pick == picks[(i+1)%len(picks)][row] {
						t.Fatalf("pool %d, batch %d: call %d repeats row %d", pool, batch, i+1, row)
					}
				}
			}
		}
	}
}

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]int{
		"xor": 3, "xor/": 3, "*/batch=1": 9, "sparse-100": 3, "sparse-*/batch=32": 3, "sweep": 23, "sweep/*/32": 3, "xo": 0, "[": 0, "": 0,
	} {
		got, err := Config{Run: []string{pattern}}.workloads()
		if len(got) != want || (err != nil) != (want == 0) {
			t.Errorf("%q selects %d workloads, want %d (error: %v)", pattern, len(got), want, err)
		}
	}
}

func TestATrainedNetworkIsJudgedInItsOwnUnitsOrNotAtAll(t *testing.T) {
	layer := func(weight, bias float64, activation string) spec.Layer {
		return spec.Layer{Weights: [][]float64{{weight}}, Biases: []float64{bias}, Activation: spec.Named(activation)}
	}
	for want, n := range map[error]spec.Network{
		nil:             spec.Layers{layer(0.125, -126, spec.Identity), layer(1, 0, spec.Sigmoid)}.Graph(),
		errInconclusive: spec.Layers{layer(0.125, -126, spec.Sigmoid)},
	} {
		if _, err := newGate(t.Context(), spec.Model{Network: n}, inputsIn(spec.Float32, n), spec.Info{Precision: spec.Float32}, false); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
