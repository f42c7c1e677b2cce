package props_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// untrained returns a ReLU MLP whose values stay near 1.
func untrained(widths ...int) (ls spec.Layers) {
	r := rand.New(rand.NewPCG(1, 1))
	for i, width := range widths[1:] {
		l := spec.Layer{Activation: spec.Named(spec.ReLU)}
		for range width {
			row := make([]float64, widths[i])
			for k := range row {
				row[k] = r.NormFloat64() * math.Sqrt(2/float64(len(row)))
			}
			l.Weights, l.Biases = append(l.Weights, row), append(l.Biases, r.NormFloat64()/10)
		}
		ls = append(ls, l)
	}
	ls[len(ls)-1].Activation = spec.Named(spec.Identity)
	return ls
}

func importedModel(t *testing.T, data []byte) props.Model {
	t.Helper()
	m, err := onnx.Import(bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	return props.Model{Network: m.Network, File: m.File, Folds: m.Folds}
}

func wantVerified(t *testing.T, open spec.Factory, m props.Model, status int) *result.Results {
	t.Helper()
	r, err := props.Config{Cases: 20}.Verify(t.Context(), open, m)
	if err != nil {
		t.Fatal(err)
	}
	if r.ExitStatus() != status {
		t.Fatalf("%s: exit status %d, want %d: %+v\n%v %s", r.Evaluator.Name, r.ExitStatus(), status, r.Properties, r.Findings, r.Incomplete)
	}
	return r
}

func hasNotice(r *result.Results, part string) bool {
	return strings.Contains(strings.Join(r.Verification.Notices, "\n"), part)
}

func TestVerifyPassesCorrectEvaluators(t *testing.T) {
	deep := untrained(slices.Repeat([]int{24}, 13)...)
	before := deep.Clone()
	for _, name := range []string{"by-sign32", "lanes32", "flush64", "only-graph", "relu-mlp32", "small-sums"} {
		r := wantVerified(t, correct.Named(name).Open, props.Model{Network: deep}, 0)
		v, single := r.Verification, r.Evaluator.Precision == spec.Float32
		if v.Rows != 20 || !v.Generated || v.MedianRadius == 0 || v.MaxRadius > 0.01 || hasNotice(r, "rounded the network") != single {
			t.Errorf("%s: %+v", name, v)
		}
	}
	if !cmp.Equal(before, spec.Network(deep)) {
		t.Error("Verify changed the caller's network")
	}
}

func TestVerifyStaysWithinTheDeclaration(t *testing.T) {
	small := correct.Named("small") // width 16, depth 3, batch 1
	rows := slices.Repeat([][]float64{{1, 2}}, 300)
	if r := wantVerified(t, small.Open, props.Model{Network: untrained(2, 16, 1), Inputs: rows}, 0); r.Properties[0].Outputs.Judged != 322 { // 6 rows of each case go again, and 4 more of the first
		t.Errorf("%+v", r.Properties)
	}
	for want, m := range map[string]props.Model{
		"width 17 is above the declared 16": {Network: untrained(2, 17, 1)},
		"row 2 has 1 numbers":               {Network: untrained(2, 1), Inputs: [][]float64{{1, 2}, {1}}},
		"float64 cannot hold":               {Network: untrained(1, 1), Inputs: [][]float64{{math.NaN()}}},
		"there are no layers":               {Network: spec.Layers{}},
	} {
		if _, err := (props.Config{}).Verify(t.Context(), small.Open, m); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if err := small.Refusal(); err != nil {
		t.Error(err)
	}
	r := wantVerified(t, correct.Named("small-sums").Open, props.Model{Network: untrained(1, 1), Inputs: [][]float64{{1e9}}}, 2)
	if !strings.Contains(r.Incomplete, "a sum is above") {
		t.Errorf("%q", r.Incomplete)
	}
}

func TestVerifyFoldsScalesForAnMLPEvaluator(t *testing.T) {
	data, err := os.ReadFile("../adapters/onnx/testdata/trained/torchscript-batch-norm.onnx")
	if err != nil {
		t.Fatal(err)
	}
	m, calls := importedModel(t, data), 0
	// The folded network is what gets judged, so only this shows that it is still the model.
	open := spec.LayersFunc(spec.Info{Forms: []spec.Form{spec.FormMLP}}, func(ls spec.Layers, x []float64) ([]float64, error) {
		want, _ := reference.Eval(m.Network, x)
		got, err := reference.Layers(ls, x)
		if calls++; !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-10 }) {
			t.Errorf("the folded network gives %v, want %v", got, want)
		}
		return got, err
	})
	if r := wantVerified(t, open, m, 0); calls == 0 || !hasNotice(r, "multiplied the scales") {
		t.Errorf("%d calls: %+v", calls, r.Verification)
	}
}

func TestVerifyDoesNotPassWhatItCannotJudge(t *testing.T) {
	ls := spec.Layers{{Weights: [][]float64{{1e7, -1e7}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}
	r := wantVerified(t, gonum.Open32, props.Model{Network: ls, Inputs: [][]float64{{0.1, 0.1}, {1e38, 0}}}, 2)
	if p := r.Properties[0]; p.Status != result.Inconclusive || len(p.Notes) != 2 || r.Verification.MaxRadius < 0.01 {
		t.Errorf("%+v, %+v", p, r.Verification)
	}
}

func TestVerifyCountsWrongRowsAndShrinks(t *testing.T) {
	// Its weights keep 11 bits, which shows in every row but those of zeros.
	info := spec.Info{Precision: spec.Float32, Limits: spec.Limits{Batch: 4}}
	open := spec.LayersFunc(info, func(ls spec.Layers, x []float64) ([]float64, error) {
		cut := ls.Clone().(spec.Layers)
		for _, row := range cut[0].Weights {
			for i, w := range row {
				row[i] = toBits(w, 11)
			}
		}
		return reference.Layers(cut, x)
	})
	rows := edit.Cycled([][]float64{make([]float64, 20), slices.Repeat([]float64{3}, 20), make([]float64, 20)}, 150)
	r := wantVerified(t, open, props.Model{Network: untrained(20, 16, 16, 4), Inputs: rows}, 1)
	if v := r.Verification; v.Rows != 150 || v.WrongRows != 50 || len(r.Findings) != 1 {
		t.Fatalf("%+v\n%v", v, r.Findings)
	}
	if vertices, _ := edit.Size(r.Findings[0].Case.Network); vertices != 2 {
		t.Errorf("shrunk to %d vertices:\n%v", vertices, r.Findings[0])
	}
	if again, err := (props.Config{}).Replay(t.Context(), open, r.Findings[0].Case); err != nil || again.ExitStatus() != 1 {
		t.Errorf("the finding does not replay: %v", err)
	}
}

// An onnxEngine evaluates what it reads back from the bytes that it is sent, plus an error of the test's choice.
type onnxEngine struct {
	precision spec.Precision
	errorFor  func(spec.Model) float64

	network spec.Network
	batch   int
	offset  float64
}

func (e onnxEngine) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e onnxEngine) Info() spec.Info {
	return spec.Info{Forms: []spec.Form{spec.FormONNX}, Precision: e.precision, Activations: spec.AllActivationNames()}
}

func (e onnxEngine) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	file, err := onnx.Export(m, e.Info())
	if err != nil {
		return nil, err
	}
	imported, err := onnx.Import(bytes.NewReader(file.Bytes), nil)
	if err != nil {
		return nil, err
	}
	e.network, e.batch, e.offset = imported.Network, file.Shape[0], e.errorFor(m)
	return e, nil
}

func (e onnxEngine) Eval(_ context.Context, x, y [][]float64) error {
	if e.batch > 0 && len(x) != e.batch {
		return errors.New("the model fixes another batch")
	}
	for i, row := range x {
		outputs, err := reference.Eval(e.network, row)
		if err != nil {
			return err
		}
		copy(y[i], outputs)
		y[i][0] += e.offset
	}
	return nil
}

func (onnxEngine) Close() error { return nil }

func TestVerifySendsTheUsersFile(t *testing.T) {
	file, err := onnx.Export(spec.Model{Network: untrained(3, 4, 2), Encoding: spec.Encoding{FixedBatch: true}, Batch: 7}, spec.Info{Precision: spec.Float32})
	if err != nil {
		t.Fatal(err)
	}
	m := importedModel(t, file.Bytes)
	errorIf := func(wrong func(spec.Model) bool) func(spec.Model) float64 {
		return func(m spec.Model) float64 {
			if wrong(m) {
				return 1
			}
			return 0
		}
	}
	unlessOwn := errorIf(func(m spec.Model) bool { return m.File == nil || !bytes.Equal(m.File.Bytes, file.Bytes) })
	ifOwn := errorIf(func(m spec.Model) bool { return m.File != nil })
	ifMatMul := errorIf(func(m spec.Model) bool { return m.File != nil || m.Encoding.MatMul })

	if v := wantVerified(t, onnxEngine{precision: spec.Float32, errorFor: unlessOwn}.open, m, 0).Verification; !v.OwnFile || v.Rows != 20 {
		t.Errorf("at the file's precision: %+v", v)
	}
	if r := wantVerified(t, onnxEngine{precision: spec.Float64, errorFor: ifOwn}.open, m, 0); r.Verification.OwnFile || !hasNotice(r, "declares float64") {
		t.Errorf("at another precision: %+v", r.Verification)
	}
	r := wantVerified(t, onnxEngine{precision: spec.Float32, errorFor: ifOwn}.open, m, 1)
	if v := r.Verification; !v.OnlyOwnFile || v.WrongRows != 20 || !strings.Contains(r.Findings[0].String(), "own file") {
		t.Errorf("a fault in the file alone: %+v\n%v", v, r.Findings)
	}
	r = wantVerified(t, onnxEngine{precision: spec.Float32, errorFor: ifMatMul}.open, m, 1)
	if vertices, _ := edit.Size(r.Findings[0].Case.Network); vertices != 2 || r.Verification.OnlyOwnFile || !r.Findings[0].Case.Encoding.MatMul {
		t.Errorf("a fault in one spelling: %v", r.Findings)
	}
}

func TestAnInterruptedVerifyIsIncomplete(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := props.Config{Cases: 1000, Progress: func(done, _ int, _ string) {
		if done > 0 {
			cancel()
		}
	}}
	r, err := c.Verify(ctx, reference.Open, props.Model{Network: untrained(2, 1)})
	if err != nil || r.ExitStatus() != 2 || r.Verification.Rows == 0 || r.Verification.Rows == 1000 {
		t.Errorf("%+v, %v", r, err)
	}
}

func ExampleConfig_Verify() {
	model := props.Model{
		Network: spec.Layers{{Weights: [][]float64{{0.1, -2}}, Biases: []float64{0.5}, Activation: spec.Named(spec.Tanh)}},
		Inputs:  [][]float64{{1, 2}, {3, 4}},
	}
	r, err := props.Config{}.Verify(context.Background(), gonum.Open32, model)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(r.Properties[0].Status, r.Verification.Notices[0])
	// Output: pass rounded the network to float32
}

// toBits rounds x to that many significant bits.
func toBits(x float64, bits int) float64 {
	fraction, exponent := math.Frexp(x)
	return math.Ldexp(math.Round(math.Ldexp(fraction, bits)), exponent-bits)
}

func TestVerifyStopsJudgingWhenItsContextEnds(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := props.Config{Cases: 1000, Progress: func(int, int, string) { cancel() }}
	r, err := c.Verify(ctx, gonum.Open32, props.Model{Network: untrained(slices.Repeat([]int{64}, 30)...)})
	if err != nil || r.ExitStatus() != 2 || r.Properties[0].Outputs != (result.Outputs{}) {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestVerifyReportsEveryDistinctBug(t *testing.T) {
	ls := untrained(6, 12, 12, 3)
	ls[0].Activation, ls[1].Activation = spec.Named(spec.Tanh), spec.Named(spec.Softplus)
	open := spec.LayersFunc(spec.Info{}, func(ls spec.Layers, x []float64) ([]float64, error) {
		ls = ls.Clone().(spec.Layers)
		for i, l := range ls {
			if other, ok := map[string]string{spec.Tanh: spec.Sigmoid, spec.Softplus: spec.ReLU}[l.Activation.Name]; ok {
				ls[i].Activation = spec.Named(other)
			}
		}
		return reference.Layers(ls, x)
	})
	r := wantVerified(t, open, props.Model{Network: ls}, 1)
	if len(r.Findings) != 2 || r.Findings[0].Needs[0].Feature == r.Findings[1].Needs[0].Feature {
		t.Errorf("got %v", r.Findings)
	}
}

type smallBatches struct{ spec.Program }

func (p smallBatches) Eval(ctx context.Context, x, y [][]float64) error {
	if len(x) > 2 {
		return errors.New("too many rows")
	}
	return p.Program.Eval(ctx, x, y)
}

type refusingBatches struct{ spec.Evaluator }

func (e refusingBatches) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return smallBatches{p}, err
}

func TestARowThatMayOverflowDoesNotExcuseItsBatch(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.Open(ctx)
		return refusingBatches{e}, err
	}
	network := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Tanh)}}
	r, err := props.Config{}.Verify(t.Context(), open, props.Model{Network: network, Inputs: [][]float64{{1}, {math.MaxFloat64}, {2}, {3}}})
	if err != nil || r.ExitStatus() != 1 || r.Properties[0].Outputs.Unjudged != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

type singleRows struct{ spec.Evaluator }

// A vectorProgram forgets the last input when it gets one row.
type vectorProgram struct{ spec.Program }

func (e singleRows) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return vectorProgram{p}, err
}

func (p vectorProgram) Eval(ctx context.Context, x, y [][]float64) error {
	if len(x) == 1 {
		x = [][]float64{append(slices.Clone(x[0][:len(x[0])-1]), 0)}
	}
	return p.Program.Eval(ctx, x, y)
}

func TestVerifySendsRowsOfEveryKindAlone(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.Open(ctx)
		return singleRows{e}, err
	}
	network := spec.Layers{{Weights: [][]float64{{1, 2, 3}}, Biases: []float64{0}, Activation: spec.Named(spec.Tanh)}}
	if r, err := (props.Config{}).Verify(t.Context(), open, props.Model{Network: network}); err != nil || r.ExitStatus() != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestVerifyHasBatchesThatGrowAndLeaveARemainder(t *testing.T) {
	for name, wrong := range map[string]func(batches []int) bool{
		"a buffer of the first call's size": func(batches []int) bool { return batches[len(batches)-1] > batches[0] },
		"a tail after whole tiles":          func(batches []int) bool { return batches[len(batches)-1] > 8 && batches[len(batches)-1]%4 != 0 },
		"whole tiles alone":                 func(batches []int) bool { return batches[len(batches)-1]%16 == 0 },
		"a buffer that grows only once":     func(batches []int) bool { return batches[len(batches)-1] > 64 },
		"a second call":                     func(batches []int) bool { return len(batches) == 2 },
	} {
		for _, inputs := range [][][]float64{nil, {{1, 2}}} {
			var batches []int
			open := hooked{
				load: func(spec.Model) error { batches = nil; return nil },
				eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
					if batches = append(batches, len(x)); wrong(batches) {
						y[len(y)-1][0]++
					}
					return nil
				},
			}.open
			if r, err := (props.Config{}).Verify(t.Context(), open, props.Model{Network: untrained(2, 1), Inputs: inputs}); err != nil || r.ExitStatus() != 1 {
				t.Errorf("%s, with %d rows: got %v, %v", name, len(inputs), r, err)
			}
		}
	}
}
