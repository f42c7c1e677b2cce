package onnx

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func (s exportSource) integers(n int, least, most float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = least + float64(s.IntN(int(most-least)+1))
	}
	return values
}

func (s exportSource) quantized() (q *spec.Quantized, rows [][]float64) {
	q = &spec.Quantized{Type: []spec.Precision{spec.Int8, spec.Uint8}[s.IntN(2)]}
	least := q.Type.Round(-1000)
	quantization := func() spec.Quantization {
		return spec.Quantization{Scale: float32(math.Exp2(-3 - 3*s.Float64())), ZeroPoint: int(least) + s.IntN(256)}
	}
	q.Input = quantization()
	width := 1 + s.IntN(4)
	rows = slices.Collect(slices.Chunk(s.integers(4*width, least, least+255), width))
	for range 1 + s.IntN(3) {
		n, bias := 1+s.IntN(4), float64(5000*s.IntN(2))
		l := spec.QuantizedLayer{Output: quantization(), Layer: spec.Layer{
			// Larger weights saturate x86's pair sums on a processor without VNNI.
			Weights: slices.Collect(slices.Chunk(s.integers(n*width, -64, 64), width)),
			Biases:  s.integers(n, -bias, bias), Activation: spec.Named(clampingActivations[s.IntN(3)]),
		}}
		for range []int{1, n}[s.IntN(2)] {
			l.WeightScales = append(l.WeightScales, float32(math.Exp2(-6-3*s.Float64())))
		}
		q.Layers, width = append(q.Layers, l), n
	}
	return q, rows
}

func TestQuantizedExportsAreValidAndRight(t *testing.T) {
	var jobs []exportJob
	for seed := range uint64(500) {
		s := exportSource{Rand: rand.New(rand.NewPCG(seed, 7))}
		q, rows := s.quantized()
		jobs = append(jobs, newExportJob(t, spec.Model{Network: q, Encoding: s.everySpelling(0.4)}, spec.Info{Precision: q.Type}, rows))
	}
	outputs, exact := 0, 0
	for i, answer := range runExports(t, jobs) {
		job := jobs[i]
		j, err := judge.Standard{Arithmetic: interval.Arithmetic{Precision: job.Precision}, ONNX: true}.For(job.source.Network)
		if err != nil || answer.Refused != "" {
			t.Fatalf("%+v: %s: %v %s", job.source.Encoding, listNodes(job.Model), err, answer.Refused)
		}
		for row, x := range job.Inputs {
			for k, want := range j.Outputs(x) {
				if got, err := strconv.ParseFloat(answer.Outputs[row][k], 64); err != nil || !want.Contains(got) {
					t.Fatalf("%s, at %v: output %d is %v, want %+v", listNodes(job.Model), x, k, got, want)
				}
				if outputs++; want.Radius == 0 {
					exact++
				}
			}
		}
	}
	if exact < outputs*9/10 {
		t.Errorf("only %d of %d outputs have one right answer", exact, outputs)
	}
}

func TestImportUndoesAQuantizedExport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := exportSource{Rand: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "network"), 8))}
		q, _ := s.quantized()
		m := spec.Model{Network: q, Encoding: s.everySpelling(0.4), Batch: s.IntN(3)}
		file, err := Export(m, spec.Info{})
		if err != nil {
			t.Fatal(err)
		}
		imported, err := Import(bytes.NewReader(file.Bytes), nil)
		if err != nil {
			t.Fatalf("%s: %v", listNodes(file.Bytes), err)
		}
		if diff := cmp.Diff(spec.Network(q), imported.Network); diff != "" || imported.Notices != nil || imported.RealInputs != nil {
			t.Fatalf("%s: %v\n%s", listNodes(file.Bytes), imported.Notices, diff)
		}
		if own, err := imported.File(spec.Info{Precision: q.Type}); err != nil || !bytes.Equal(own.Bytes, file.Bytes) {
			t.Fatalf("the file is not sent as it is: %v", err)
		}
	})
}

func TestQuantizedSpellings(t *testing.T) {
	const (
		qdq           = "_=DequantizeLinear(x,[],[]) _=DequantizeLinear([1 1],[],[]) _=DequantizeLinear([1],[],[]) _=Gemm(_,_,_) y=QuantizeLinear(_,[],[])"
		matMulInteger = "_=MatMulInteger(x,[1 1],[],[]) _=Add(_,[1]) _=Cast(_) _=Mul(_,[]) _=Mul(_,[]) y=QuantizeLinear(_,[],[])"
	)
	network := func(bias float64) *spec.Quantized {
		one, l := spec.Quantization{Scale: 1}, spec.Layer{Weights: [][]float64{{1}}, Biases: []float64{bias}, Activation: spec.Named(spec.Identity)}
		return &spec.Quantized{Type: spec.Int8, Input: one, Layers: []spec.QuantizedLayer{{Layer: l, WeightScales: []float32{1}, Output: one}}}
	}
	for _, c := range []struct {
		bias       float64
		more, want string
		operators  []string
	}{
		{0, "", qdq, nil},
		{0, "qlinear-matmul", "y=QLinearMatMul(x,[],[],[1 1],[],[],[],[])", nil},
		{1, "qlinear-matmul trans-a", qdq, nil},
		{1, "matmul-integer", matMulInteger, nil},
		{1, "", matMulInteger, []string{"MatMulInteger", "Add", "Cast", "Mul", "QuantizeLinear"}},
	} {
		file := mustExport(t, spec.Model{Network: network(c.bias), Encoding: spec.Encoding{More: c.more}}, spec.Info{Operators: c.operators})
		if got := listNodes(file.Bytes); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	for _, c := range []struct {
		network   spec.Network
		precision spec.Precision
	}{{network(0), spec.Float32}, {network(0), spec.Uint8}, {network(0.5), spec.Int8}, {threeToTwo(spec.ReLU), spec.Int8}} {
		if _, err := Export(spec.Model{Network: c.network}, spec.Info{Precision: c.precision}); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
