package props_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func wantNeeds(t *testing.T, r *result.Results, features ...string) {
	t.Helper()
	f := only(t, r)
	for _, name := range features {
		if !slices.ContainsFunc(f.Needs, func(need result.Need) bool { return need.Feature == name }) {
			t.Errorf("want the need %s, got\n%v", name, f)
		}
	}
}

func widest(n spec.Network) int { return slices.Max(n.(spec.Layers).Widths()[1:]) }

var layersOnly = spec.Info{Name: "layers", Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.Tanh}, Concurrent: true}

func TestTheSweepReachesAVectorBody(t *testing.T) {
	for name, wrong := range map[string]func(depth, batch int, sum float64) bool{
		"far tail":        func(_, _ int, sum float64) bool { return sum > 355 },
		"tile of rows":    func(_, batch int, sum float64) bool { return batch >= 16 && sum > 355 },
		"hidden layer":    func(depth, _ int, sum float64) bool { return depth > 1 && sum > 44 },
		"a short stretch": func(_, _ int, sum float64) bool { return sum > 7.3 && sum < 7.32 },
	} {
		open := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			l := m.Network.(spec.Layers)[0]
			for i := range x {
				for j := range min(len(l.Biases)/64*64, len(y[i])) {
					if wrong(m.Network.Depth(), len(x), l.Biases[j]+l.Weights[j][0]*x[i][0]) {
						y[i][j] = math.NaN()
					}
				}
			}
			return nil
		}}.open
		if !finds(t, props.Config{Run: []string{"value/activation/tanh"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestTheSweepReachesTheKernelsForFewRows(t *testing.T) {
	for _, rows := range [][2]int{{1, 1}, {2, 4}} {
		open := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if rows[0] <= len(x) && len(x) <= rows[1] && len(x[0]) > 128 && slices.Max(m.Network.(spec.Layers)[0].Biases) > 355 {
				y[0][0] = math.NaN()
			}
			return nil
		}}.open
		if !finds(t, props.Config{Run: []string{"value/activation/tanh"}}, open) {
			t.Errorf("from %d to %d rows: not found", rows[0], rows[1])
		}
	}
}

func TestALostTermBetweenLargeHiddenLayersShows(t *testing.T) {
	t.Parallel()
	// Each is given the widths, and says whether the layer from k to k+1 loses its last input.
	for name, loses := range map[string]func(widths []int, k int) bool{
		"wide in the first buffer":  func(w []int, k int) bool { return k%2 == 1 && w[k] > 4096 && w[k+1] > 1 },
		"wide in the second buffer": func(w []int, k int) bool { return k%2 == 0 && w[k] > 4096 && w[k+1] > 1 },
		"256 to 256":                func(w []int, k int) bool { return w[k] == 256 && w[k+1] == 256 },
		"both wide":                 func(w []int, k int) bool { return min(w[k], w[k+1]) > 256 },
		"deep and a vector wide":    func(w []int, k int) bool { return k > 32 && min(w[k], w[k+1]) >= 16 },
	} {
		open := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, x, y [][]float64) (err error) {
			ls, lost := m.Network.Clone().(spec.Layers), false
			for k, widths := 1, ls.Widths(); k < len(ls)-1; k++ {
				for j := 0; j < widths[k+1] && loses(widths, k); j++ {
					ls[k].Weights[j][widths[k]-1], lost = 0, true
				}
			}
			for i := 0; i < len(x) && lost && err == nil; i++ {
				var wrong []float64
				wrong, err = reference.Layers(ls, x[i])
				copy(y[i], wrong)
			}
			return err
		}}.open
		if !finds(t, props.Config{Run: []string{"value/large"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestTheSweepReachesALongBatch(t *testing.T) {
	open := hooked{info: &layersOnly, eval: func(_ context.Context, _ spec.Model, x, y [][]float64) error {
		if i := slices.IndexFunc(x, func(row []float64) bool { return row[0] > 355 }); i >= 0 && len(x) > 1024 {
			y[i][0] = math.NaN()
		}
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"value/activation/tanh"}}, open) {
		t.Error("not found")
	}
}

func TestSmallScalesAreTried(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.OpenQuantized(spec.Int8)(ctx)
		return &hooked{Evaluator: e, eval: func(_ context.Context, m spec.Model, _, y [][]float64) error {
			if q := m.Network.(*spec.Quantized); 6/q.Layers[len(q.Layers)-1].Output.Scale > math.MaxInt16 {
				y[0][0] = math.NaN()
			}
			return nil
		}}, err
	}
	wantNeeds(t, check(t, props.Config{Run: []string{"value/activation/relu6"}}, open), "tiny-scale")
}

// inLargeProducts has a fault in the kernel for one layer of at least that size.
func inLargeProducts(info spec.Info, batch, inputs, outputs int, spoil func(m spec.Model, l spec.Layer, x, y []float64)) spec.Factory {
	return hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		for i := range x {
			if ls := m.Network.(spec.Layers); len(ls) == 1 && len(x) >= batch && len(x[0]) >= inputs && len(y[0]) >= outputs {
				spoil(m, ls[0], x[i], y[i])
			}
		}
		info.Precision.RoundRows(y)
		return nil
	}}.open
}

func TestTheKernelForLargeProductsIsTriedLikeASmallOne(t *testing.T) {
	classifying, half := layersOnly, layersOnly
	classifying.Heads, half.Precision, half.Accumulator = []spec.Head{spec.Softmax}, spec.Float16, "float32"
	// sums recomputes the row, with each weight and each partial sum passed through a function.
	sums := func(weight func(float64) float64, partial func(k int, sum float64) float64) func(spec.Model, spec.Layer, []float64, []float64) {
		return func(_ spec.Model, l spec.Layer, x, y []float64) {
			for j, row := range l.Weights {
				sum := 0.0
				for k, w := range row {
					sum = partial(k, sum+weight(w)*x[k])
				}
				y[j] = l.Activation.Apply(sum + l.Biases[j])
			}
		}
	}
	for name, c := range map[string]struct {
		property string
		open     spec.Factory
	}{
		"no curve": {"value/activation/tanh", inLargeProducts(layersOnly, 64, 128, 128, func(_ spec.Model, l spec.Layer, _, y []float64) { copy(y, l.Biases) })},
		"no head": {"value/head/softmax", inLargeProducts(classifying, 64, 128, 128, func(m spec.Model, _ spec.Layer, x, y []float64) {
			logits, _ := reference.Eval(m.Network, x)
			copy(y, logits)
		})},
		"short weights": {"value/large", inLargeProducts(layersOnly, 64, 128, 128, sums(spec.Float32.Round, func(_ int, sum float64) float64 { return sum }))},
		"stored partial sums": {"value/large", inLargeProducts(half, 8, 257, 8, sums(spec.Float64.Round, func(k int, sum float64) float64 {
			if k%256 == 255 {
				return spec.Float16.Round(sum)
			}
			return sum
		}))},
	} {
		if !finds(t, props.Config{Run: []string{c.property}}, c.open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestAWideHeadIsHeldToItsAccumulator(t *testing.T) {
	brain := layersOnly
	brain.Heads, brain.Precision, brain.Accumulator = []spec.Head{spec.Softmax}, spec.BFloat16, "float32"
	for status, factor := range []float64{1, 0.5} {
		open := inLargeProducts(brain, 1, 1, 256, func(m spec.Model, _ spec.Layer, _, y []float64) {
			for j := 0; j < len(y) && m.Head != ""; j++ {
				y[j] *= factor
			}
		})
		if r := check(t, props.Config{Run: []string{"value/head/softmax"}, FailFast: true, ShrinkTime: 1}, open); r.ExitStatus() != status {
			t.Errorf("times %v: got %v", factor, r.Properties)
		}
	}
}

func TestALargeQuantizedKernelMeetsTheEndsOfItsTypes(t *testing.T) {
	for name, wrong := range map[string]func(largestPartial, sum, multiplier float64) bool{
		"wraps at 16 bits":   func(_, sum, m float64) bool { return math.Abs(sum*m) > 1<<16 },
		"sums in float32":    func(partial, sum, m float64) bool { return partial > 1<<25 && math.Abs(sum*m) < 100 && m > 0.01 },
		"multiplier's carry": func(_, _, m float64) bool { fraction, _ := math.Frexp(m); return math.Round(fraction*(1<<31)) == 1<<31 },
	} {
		open := func(ctx context.Context) (spec.Evaluator, error) {
			e, err := reference.OpenQuantized(spec.Int8)(ctx)
			return &hooked{Evaluator: e, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
				q := m.Network.(*spec.Quantized)
				l := q.Layers[0]
				for j := 0; j < len(l.Weights) && len(x) >= 4 && len(x[0]) >= 32 && len(l.Weights) >= 32; j++ {
					sum := 0.0
					for k, w := range l.Weights[j] {
						sum += w * (x[0][k] - float64(q.Input.ZeroPoint))
					}
					if wrong(math.Abs(sum), sum+l.Biases[j], float64(q.Input.Scale)*float64(l.WeightScale(j))/float64(l.Output.Scale)) {
						y[0][0] = math.NaN()
					}
				}
				return nil
			}}, err
		}
		if !finds(t, props.Config{Run: []string{"value/activation/identity", "value/large"}}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestALargeKernelMeetsTheEndsOfAShortFormat(t *testing.T) {
	subnormal := func(x float64) float64 { // decoded as if it had a leading 1
		if x != 0 && math.Abs(x) < 0x1p-14 {
			return math.Copysign(0x1p-15, x) + x/2
		}
		return x
	}
	same := func(x float64) float64 { return x }
	for name, c := range map[string]struct {
		precision     spec.Precision
		weight, input func(float64) float64
	}{
		"subnormal weights": {spec.Float16, subnormal, same},
		"subnormal inputs":  {spec.Float16, same, subnormal},
		"least input": {"q8.8", same, func(x float64) float64 {
			if x == -128 {
				return 128
			}
			return x
		}},
	} {
		info := layersOnly
		info.Precision = c.precision
		open := inLargeProducts(info, 64, 128, 128, func(_ spec.Model, l spec.Layer, x, y []float64) {
			for j, row := range l.Weights {
				for k, w := range row {
					y[j] += c.weight(w)*c.input(x[k]) - w*x[k]
				}
			}
		})
		if !finds(t, props.Config{Run: []string{"value/large"}, Cases: 30}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestALargeQuantizedKernelMeetsARowOfZeros(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.OpenQuantized(spec.Int8)(ctx)
		return &hooked{Evaluator: e, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			for i, row := range x {
				if len(row) >= 128 && len(y[i]) >= 128 && m.Network.(*spec.Quantized).Input.ZeroPoint != 0 && slices.Min(row) == 0 && slices.Max(row) == 0 {
					y[i][0] = math.NaN()
				}
			}
			return nil
		}}, err
	}
	if !finds(t, props.Config{Run: []string{"value/activation"}}, open) {
		t.Error("not found")
	}
}

// An ignoring evaluator takes some rows of cotangents for zeros.
type ignoring struct {
	spec.Evaluator
	ignores func(cotangents [][]float64, row int) bool
}

type ignoringProgram struct {
	spec.Program
	ignores func(cotangents [][]float64, row int) bool
}

func (e ignoring) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return ignoringProgram{p, e.ignores}, err
}

func (p ignoringProgram) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	cotangents = slices.Clone(cotangents)
	for i, row := range cotangents {
		if p.ignores(cotangents, i) {
			cotangents[i] = make([]float64, len(row))
		}
	}
	return p.Program.(spec.Differentiator).VJP(ctx, x, cotangents, theta, inputs)
}

func TestALargeBackwardPassMeetsUnusualCotangents(t *testing.T) {
	t.Parallel()
	for name, unusual := range map[string]func(hot []float64) bool{
		"scaled one-hot": func(hot []float64) bool { return len(hot) == 1 && hot[0] != 1 },
		"tiny":           func(hot []float64) bool { return len(hot) > 1 && slices.Max(hot) < 1e-12 },
		"huge":           func(hot []float64) bool { return len(hot) > 1 && slices.Max(hot) > 1e9 },
	} {
		open := func(ctx context.Context) (spec.Evaluator, error) {
			e, err := gonum.Open(ctx)
			return ignoring{e, func(cotangents [][]float64, row int) bool {
				cotangent := cotangents[row]
				return len(cotangent) >= 128 && unusual(slices.DeleteFunc(slices.Clone(cotangent), func(c float64) bool { return c == 0 }))
			}}, err
		}
		if !finds(t, props.Config{Run: []string{"gradient/layers"}, Jobs: 2}, open) {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestSizesMeetInEachFormAndAtTheDeclaredLimits(t *testing.T) {
	t.Parallel()
	info := spec.Info{Forms: []spec.Form{spec.FormGraph, spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.ReLU}}
	info.Limits = spec.Limits{Width: 300, Depth: 3}
	missing := map[string]bool{"work of a graph": true, "hidden values": true, "outputs": true, "full size": true}
	open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, _ [][]float64) error {
		ls, _ := m.Network.(spec.Layers)
		if g, ok := m.Network.(*spec.Graph); ok && len(x)*len(g.Edges) > 1<<22 {
			delete(missing, "work of a graph")
		} else if !ok && slices.Equal(ls.Widths(), []int{300, 300, 300, 300}) {
			delete(missing, "full size")
		} else if !ok && len(x)*len(ls[0].Biases) > 1<<18 && ls[0].Activation.Name == spec.ReLU {
			delete(missing, []string{"outputs", "hidden values"}[min(len(ls), 2)-1])
		}
		return nil
	}}.open
	if r := check(t, props.Config{Run: []string{"value/large"}}, open); r.ExitStatus() != 0 || len(missing) > 0 {
		t.Errorf("got %v, and nothing of %v", r.Findings, missing)
	}
}

func TestALargeMiddleLayerHasEveryDigit(t *testing.T) {
	t.Parallel()
	open := hooked{info: &layersOnly, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		if ls := m.Network.Clone().(spec.Layers); len(ls) == 3 && len(x) > 64 && len(ls[1].Biases) > 128 {
			spec.Float32.RoundRows(ls[1].Weights)
			for i, row := range x {
				y[i], _ = reference.Layers(ls, row)
			}
		}
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"value/large"}, Cases: 50}, open) {
		t.Error("not found")
	}
}
