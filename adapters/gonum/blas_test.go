package gonum_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	implementation "gonum.org/v1/gonum/blas/gonum"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/spec"
)

// BenchmarkAgainstBLAS reports, as x-BLAS, the evaluator's time on the MNIST-sized network over that of
// one bare Gemm for each layer, with no conversion, bias or activation. The two take turns.
func BenchmarkAgainstBLAS(b *testing.B) {
	var lib implementation.Implementation
	for _, batch := range []int{32, 1024} {
		b.Run(fmt.Sprint("gonum/batch=", batch), func(b *testing.B) { againstBLAS(b, gonum.Open, lib.Dgemm, batch) })
		b.Run(fmt.Sprint("gonum32/batch=", batch), func(b *testing.B) { againstBLAS(b, gonum.Open32, lib.Sgemm, batch) })
	}
}

func againstBLAS[T float32 | float64](b *testing.B, open spec.Factory,
	gemm func(blas.Transpose, blas.Transpose, int, int, int, T, []T, int, []T, int, T, []T, int), batch int,
) {
	flat := func(rows [][]float64) (numbers []T) {
		for _, x := range slices.Concat(rows...) {
			numbers = append(numbers, T(x))
		}
		return numbers
	}
	widths := []int{784, 256, 256, 10}
	ls := layers(spec.Named(spec.ReLU), widths...)
	x, y := matrix(batch, 784, 1), matrix(batch, 10, 1)
	values, weights := [][]T{flat(x)}, [][]T{}
	for _, l := range ls {
		values, weights = append(values, make([]T, batch*len(l.Weights))), append(weights, flat(l.Weights))
	}
	e, _ := open(b.Context())
	p := load(b, e, ls)

	var ours, bare []time.Duration
	for b.Loop() {
		start := time.Now()
		if err := p.Eval(b.Context(), x, y); err != nil {
			b.Fatal(err)
		}
		between := time.Now()
		for i, w := range weights {
			in, out := widths[i], widths[i+1]
			gemm(blas.NoTrans, blas.Trans, batch, out, in, 1, values[i], in, w, in, 0, values[i+1], out)
		}
		ours, bare = append(ours, between.Sub(start)), append(bare, time.Since(between))
	}
	median := func(times []time.Duration) float64 { slices.Sort(times); return float64(times[len(times)/2]) }
	b.ReportMetric(median(ours), "ns/op")
	b.ReportMetric(median(ours)/median(bare), "x-BLAS")
}

// BenchmarkTinyNetwork is what a property check pays for each case.
func BenchmarkTinyNetwork(b *testing.B) {
	ls := layers(spec.Named(spec.Tanh), 3, 4, 2)
	x, y := matrix(2, 3, 1), matrix(2, 2, 1)
	e, _ := gonum.Open(b.Context())
	for name, n := range map[string]spec.Network{"layers": ls, "graph": ls.Graph()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if p, err := e.Load(b.Context(), spec.Model{Network: n}); err != nil || p.Eval(b.Context(), x, y) != nil {
					b.Fatal("refused")
				}
			}
		})
	}
}
