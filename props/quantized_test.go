package props_test

import (
	"context"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestAQuantizedFaultShrinksAndHasItsNeed(t *testing.T) {
	for name, want := range map[string]string{
		"int8-floor": "rounding", "int8-half-and-cast": "negative-sum", "int8-clamp-127": "lower-clamp", "uint8-wraps": "upper-clamp",
		"int8-no-input-zero": "input-zero-point", "uint8-saturating-pairs": "large-weight", "int8-first-scale": "per-channel",
		"int8-short-accumulator": "large-accumulator", "int8-short-multiplier": "long-multiplier",
	} {
		t.Run(name, func(t *testing.T) {
			fault := faults.Named(name).Draw(1)
			r, err := props.Config{Run: []string{"value/layers"}, Cases: 200}.Check(t.Context(), fault.Open)
			if err != nil || len(r.Findings) != 1 {
				t.Fatal(r.Findings, err)
			}
			f := r.Findings[0]
			if fault.Size(f.Case) != fault.Minimum || !slices.ContainsFunc(f.Needs, func(n result.Need) bool { return n.Feature == want }) {
				t.Errorf("want %s, in %d vertices:\n%v", want, fault.Minimum, f)
			}
		})
	}
}

func TestAnIntegerAnswerIsNotRounded(t *testing.T) {
	for name, change := range map[string]func(float64) float64{
		"a fraction": func(y float64) float64 { return y + 0.25 },
		"no clamp":   func(y float64) float64 { return y + max(y-126, 0) },
	} {
		open := spec.QuantizedFunc(spec.Info{}, func(q *spec.Quantized, x []float64) ([]float64, error) {
			y, err := reference.Quantized(q, x)
			for i := range y {
				y[i] = change(y[i])
			}
			return y, err
		})
		if r, err := (props.Config{Run: []string{"value/activation/identity"}, FailFast: true}).Check(t.Context(), open); err != nil || r.ExitStatus() != 1 {
			t.Errorf("%s passes: %v", name, err)
		}
	}
}

func TestGeneratedQuantizedNetworksCanBeJudged(t *testing.T) {
	judge := props.NewJudge(t, reference.OpenQuantized(spec.Uint8))
	rapid.Check(t, func(t *rapid.T) {
		c := gen.Quantized(judge.Info()).Draw(t, "case")
		judge.Check(t, c.Network, c.Inputs)
	})
}

func TestAnyBytesMakeAQuantizedCase(t *testing.T) {
	prober, err := props.Config{MaxWidth: 64, MaxDepth: 16}.NewProber(t.Context(), reference.OpenQuantized(spec.Int8))
	if err != nil {
		t.Fatal(err)
	}
	defer prober.Close()
	for seed := range 500 {
		data := rapid.SliceOfN(rapid.Byte(), 8, 64).Example(seed)
		if f, err := prober.Try(t.Context(), data); f != nil || err != nil {
			t.Fatalf("%x: %v, %v", data, f, err)
		}
	}
}

func TestAKnownStepExcusesNoWrapAround(t *testing.T) {
	atLowerClamp := func(answer float64) spec.Factory {
		return spec.QuantizedFunc(spec.Info{}, func(q *spec.Quantized, x []float64) ([]float64, error) {
			y, err := reference.Quantized(q, x)
			for i := range y {
				if y[i] == -128 {
					y[i] = answer
				}
			}
			return y, err
		})
	}
	c := props.Config{Run: []string{"value/activation", "value/layers"}, Cases: 100}
	c.Known = check(t, c, atLowerClamp(-127)).Updated(nil)
	if c.Seed = 2; check(t, c, atLowerClamp(-127)).ExitStatus() != 0 || check(t, c, atLowerClamp(100)).ExitStatus() != 1 {
		t.Errorf("want green alone, and red when it wraps: %+v", c.Known)
	}
}

func TestAKnownStepExcusesNoGrossErrorInSeveralLayers(t *testing.T) {
	stepOff := func(losesZeroPoint bool) spec.Factory {
		return spec.QuantizedFunc(spec.Info{}, func(q *spec.Quantized, x []float64) (y []float64, err error) {
			for i, l := range q.Layers {
				in := q.InputOf(i)
				if losesZeroPoint {
					in.ZeroPoint = q.Input.ZeroPoint
				}
				if x, err = reference.Quantized(&spec.Quantized{Type: q.Type, Input: in, Layers: []spec.QuantizedLayer{l}}, x); err != nil {
					return nil, err
				}
				for k := range x {
					x[k] = min(x[k]+1, 127)
				}
			}
			return x, nil
		})
	}
	c := props.Config{Run: []string{"value/activation", "value/layers"}, Cases: 100}
	c.Known = check(t, c, stepOff(false)).Updated(nil)
	if c.Seed = 2; check(t, c, stepOff(false)).ExitStatus() != 0 || check(t, c, stepOff(true)).ExitStatus() != 1 {
		t.Errorf("want green alone, and red with the first zero point in every layer: %+v", c.Known)
	}
}

func TestMultipliersNeedLongShiftsEitherWay(t *testing.T) {
	least, most := 1.0, 1.0
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.OpenQuantized(spec.Int8)(ctx)
		return &hooked{Evaluator: e, load: func(m spec.Model) error {
			q := m.Network.(*spec.Quantized)
			multiplier := float64(q.Input.Scale * q.Layers[0].WeightScales[0] / q.Layers[0].Output.Scale)
			least, most = min(least, multiplier), max(most, multiplier)
			return nil
		}}, err
	}
	if check(t, props.Config{Run: []string{"value/layers"}}, open); least > 0x1p-28 || most < 128 {
		t.Errorf("they run from %v to %v", least, most)
	}
}

func TestScalesThatAreNearlyEqualAreToldApart(t *testing.T) {
	open := func(ctx context.Context) (spec.Evaluator, error) {
		e, err := reference.OpenQuantized(spec.Int8)(ctx)
		return &hooked{Evaluator: e, eval: func(ctx context.Context, m spec.Model, x, y [][]float64) error {
			q := m.Network.Clone().(*spec.Quantized)
			if l := &q.Layers[0]; len(l.WeightScales) >= 8 && slices.Max(l.WeightScales) < 1.001*slices.Min(l.WeightScales) {
				l.WeightScales = l.WeightScales[:1]
			}
			p, err := e.Load(ctx, spec.Model{Network: q, Form: m.Form})
			if err != nil {
				return err
			}
			return p.Eval(ctx, x, y)
		}}, err
	}
	if !finds(t, props.Config{Run: []string{"value/layers", "value/large"}}, open) {
		t.Error("not found")
	}
}

func TestLargeQuantizedLayersHaveHeavyWeightsAndHiddenClamps(t *testing.T) {
	t.Parallel()
	info := spec.Info{Forms: []spec.Form{spec.FormONNX}, Precision: spec.Int8, Activations: []string{spec.Identity, spec.ReLU}}
	for property, spoil := range map[string]func(q *spec.Quantized){
		"value/layers": func(q *spec.Quantized) { // the zero point times the sum of the weights, which wraps in 16 bits
			for j, row := range q.Layers[0].Weights {
				sum := floats.Sum(row)
				q.Layers[0].Biases[j] += float64(q.Input.ZeroPoint) * (sum - float64(int16(int(sum))))
			}
		},
		"value/activation/relu": func(q *spec.Quantized) {
			if len(q.Layers) > 1 && len(q.Layers[0].Biases) > 128 {
				q.Layers[0].Activation = spec.Named(spec.Identity)
			}
		},
	} {
		open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
			q := m.Network.Clone().(*spec.Quantized)
			spoil(q)
			for i, row := range x {
				outputs, _ := reference.Quantized(q, row)
				copy(y[i], outputs)
			}
			return nil
		}}.open
		if !finds(t, props.Config{Run: []string{property}, Cases: 400}, open) {
			t.Errorf("%s: not found", property)
		}
	}
}

func TestALongSumIsNoRoundNumberBeforeItsBias(t *testing.T) {
	open := spec.QuantizedFunc(spec.Info{}, func(q *spec.Quantized, x []float64) ([]float64, error) {
		q = q.Clone().(*spec.Quantized)
		for j, row := range q.Layers[0].Weights {
			sum := 0.0
			for k, w := range row {
				sum += w * (x[k] - float64(q.Input.ZeroPoint))
			}
			q.Layers[0].Biases[j] += float64(float32(sum)) - sum
		}
		return reference.Quantized(q, x)
	})
	for seed := range uint64(2) {
		if !finds(t, props.Config{Run: []string{"value/large"}, Seed: seed}, open) {
			t.Errorf("seed %d: a sum that passes through float32 is not found", seed)
		}
	}
}

// XNNPACK, for one, refuses a multiplier of 256.
func TestASiblingKeepsItsMultipliersInRange(t *testing.T) {
	t.Parallel()
	least, most := 1.0, 1.0
	open := spec.QuantizedFunc(spec.Info{PerChannel: true}, func(q *spec.Quantized, x []float64) ([]float64, error) {
		for i, l := range q.Layers {
			for _, scale := range l.WeightScales {
				m := arithmetic.Multiplier(q.InputOf(i).Scale, scale, l.Output.Scale)
				least, most = min(least, m), max(most, m)
			}
		}
		return reference.Quantized(q, x)
	})
	if check(t, props.Config{Run: []string{"state/interleave"}, Cases: 1200, Jobs: 1}, open); least < 0.999*0x1p-30 || most > 1.001*192 || most < 128 {
		t.Errorf("they go from %v to %v", least, most)
	}
}

func TestQLinearMatMulMeetsLargeLayers(t *testing.T) {
	t.Parallel()
	const panel = 128
	info := spec.Info{Forms: []spec.Form{spec.FormONNX}, Precision: spec.Uint8, Activations: []string{spec.Identity, spec.ReLU6}, PerChannel: true, Limits: spec.Limits{Depth: 1}}
	spoilers := map[string]func(l *spec.QuantizedLayer, batch, zeroPoint int){
		"a panel of inputs, in one row": func(l *spec.QuantizedLayer, batch, _ int) {
			if batch == 1 && len(l.Weights[0]) > 8*panel {
				clear(l.Weights[0][:panel])
			}
		},
		"a panel's scales, in a batch": func(l *spec.QuantizedLayer, batch, _ int) {
			if batch > 32 && len(l.WeightScales) > panel && len(l.Weights[0]) > panel {
				copy(l.WeightScales[panel:], slices.Clone(l.WeightScales))
			}
		},
		"an upper clamp, with a scale for each neuron": func(l *spec.QuantizedLayer, batch, _ int) {
			if batch > 16 && len(l.WeightScales) > 64 && l.Activation.Name == spec.ReLU6 {
				l.Activation = spec.Named(spec.ReLU)
			}
		},
		"a sum of weights past 16 bits": func(l *spec.QuantizedLayer, _, _ int) {
			if len(l.WeightScales) > 1 && math.Abs(floats.Sum(l.Weights[0])) > 1<<15 {
				l.Biases[0] += 1 << 16
			}
		},
		"a tail, where no zero point is taken off": func(l *spec.QuantizedLayer, _, zeroPoint int) {
			if row := l.Weights[0]; zeroPoint == 0 && l.Output.ZeroPoint == 128 && len(row) > 64 && len(l.Weights) > 64 {
				clear(row[len(row)/64*64:])
			}
		},
		"a long batch": func(l *spec.QuantizedLayer, batch, _ int) {
			if batch > 2*panel && len(l.Weights) > 32 && len(l.Weights[0]) > 32 {
				clear(l.Weights[0])
			}
		},
	}
	missed := maps.Clone(spoilers)
	// It stays right, and notes which of the faults would have been far off.
	open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		if !spelling.QLinearMatMul.In(m.Encoding) || m.Encoding.Mix != 0 || floats.Norm(m.Network.(*spec.Quantized).Layers[0].Biases, 1) != 0 {
			return nil
		}
		maps.DeleteFunc(missed, func(_ string, spoil func(*spec.QuantizedLayer, int, int)) bool {
			q := m.Network.Clone().(*spec.Quantized)
			spoil(&q.Layers[0], len(x), q.Input.ZeroPoint)
			for i, row := range x {
				if outputs, _ := reference.Quantized(q, row); floats.Distance(outputs, y[i], math.Inf(1)) > 2 {
					return true
				}
			}
			return false
		})
		return nil
	}}.open
	if r := check(t, props.Config{Run: []string{"value/large"}, Jobs: 1}, open); len(r.Findings) > 0 || len(missed) > 0 {
		t.Errorf("missed %v, found %v", slices.Sorted(maps.Keys(missed)), r.Findings)
	}
}
