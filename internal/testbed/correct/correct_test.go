package correct_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// ones returns layers whose parameters are all 1, with those widths, the inputs first.
func ones(activation string, widths ...int) (ls spec.Layers) {
	for i, width := range widths[1:] {
		l := spec.Layer{Biases: slices.Repeat([]float64{1}, width), Activation: spec.Named(activation)}
		for range width {
			l.Weights = append(l.Weights, slices.Repeat([]float64{1}, widths[i]))
		}
		ls = append(ls, l)
	}
	return ls
}

// A request loads a network some times over, and evaluates the last copy on rows of one number.
type request struct {
	form        spec.Form
	network     spec.Network
	extraLoads  int
	extraRows   int
	everyNumber float64
}

func (r request) send(t *testing.T, e *correct.Evaluator) ([][]float64, error) {
	instance, err := e.Open(t.Context())
	var program spec.Program
	for i := 0; i <= r.extraLoads && err == nil; i++ {
		program, err = instance.Load(t.Context(), spec.Model{Form: r.form, Network: r.network})
	}
	if err != nil {
		return nil, err
	}
	var x, y [][]float64
	d, outputs := r.network.Dims()
	for range 1 + r.extraRows {
		x, y = append(x, slices.Repeat([]float64{r.everyNumber}, d)), append(y, make([]float64, outputs))
	}
	return y, program.Eval(t.Context(), x, y)
}

func TestEachRefusesWhatItDidNotDeclare(t *testing.T) {
	layers := func(ls ...spec.Layers) request { return request{form: spec.FormLayers, network: slices.Concat(ls...)} }
	mlp := func(ls ...spec.Layers) request { return request{form: spec.FormMLP, network: slices.Concat(ls...)} }
	graph := func(ls spec.Layers) request { return request{form: spec.FormGraph, network: ls.Graph()} }
	relu, sigmoid, linear := ones(spec.ReLU, 1, 1), ones(spec.Sigmoid, 1, 1), ones(spec.Identity, 1, 1)
	call := func(extraLoads, extraRows int, x float64) request {
		return request{spec.FormLayers, relu, extraLoads, extraRows, x}
	}
	alpha := func(alpha float64) request {
		ls := ones(spec.ELU, 1, 1)
		ls[0].Activation.Alpha = alpha
		return layers(ls)
	}
	ragged := ones(spec.ReLU, 2, 2)
	ragged[0].Weights[1] = make([]float64, 17)

	for _, test := range []struct {
		name            string
		within, outside request
	}{
		{"only-graph", graph(relu), layers(relu)},
		{"only-layers", layers(relu), graph(relu)},
		{"only-mlp", mlp(relu, linear), mlp(relu)},
		{"only-mlp", mlp(relu, relu, linear), mlp(relu, sigmoid, linear)},
		{"sigmoid-graph", graph(sigmoid), graph(linear)},
		{"sigmoid-layers", layers(sigmoid), layers(sigmoid, linear)},
		{"sigmoid-mlp", mlp(sigmoid, linear), mlp(linear, linear)},
		{"one-activation", layers(relu, relu), layers(relu, linear)},
		{"small", layers(ones(spec.ReLU, 16, 16)), layers(ones(spec.ReLU, 17, 1))},
		{"small", graph(ones(spec.ReLU, 1, 16, 1)), graph(ones(spec.ReLU, 1, 17, 1))},
		{"small", graph(slices.Repeat(relu, 3)), graph(slices.Repeat(relu, 4))},
		{"small", call(0, 0, 0), call(0, 1, 0)},
		{"small", layers(relu), layers(ragged)},
		{"two-layers", layers(ones(spec.Tanh, 8, 16, 8)), layers(ones(spec.Tanh, 8, 12, 8))},
		{"two-layers", layers(ones(spec.Tanh, 8, 8, 8)), layers(ones(spec.Tanh, 8, 8))},
		{"fixed-alphas", alpha(1), alpha(0.5)},
		{"live-1", call(0, 0, 0), call(1, 0, 0)},
		{"few-parameters", layers(ones(spec.ReLU, 39, 1)), layers(ones(spec.ReLU, 40, 1))},
		{"small-sums", call(0, 0, 149), call(0, 0, -152)},
		{"width-1", layers(relu), layers(ones(spec.ReLU, 1, 2))},
		{"depth-1", layers(relu), layers(relu, relu)},
		{"forward64", call(7, 0, 0), call(8, 0, 0)},
		{"forward64", call(0, 0, 1e300), call(0, 0, math.Inf(1))},
		{"forward32", call(0, 0, 0.5), call(0, 0, 0.1)},
		{"forward32", alpha(0.5), alpha(0.1)},
	} {
		e := correct.Named(test.name)
		if _, err := test.within.send(t, e); err != nil || e.Refusal() != nil {
			t.Errorf("%s refused %v: %v", test.name, test.within, err)
		}
		if _, err := test.outside.send(t, e); !errors.Is(err, spec.ErrFailed) || e.Refusal() == nil {
			t.Errorf("%s answered %v with %v", test.name, test.outside, err)
		}
	}
}

func TestNoTwoComputeAlike(t *testing.T) {
	var requests []request
	for i, name := range spec.AllActivationNames() {
		ls := ones(name, 40, 8)
		theta := ls.Theta()
		for k := range theta {
			theta[k] = math.Sin(float64(k*k + i))
		}
		if err := ls.SetTheta(theta); err != nil {
			t.Fatal(err)
		}
		spec.Float32.RoundNetwork(ls)
		requests = append(requests, request{form: spec.FormLayers, network: ls, everyNumber: float64(float32(0.3))})
	}
	for _, subnormal := range []float64{0x1p-127, 0x1p-1023} { // in turn as an operand and as a result
		for _, pair := range [][2]float64{{subnormal, 4}, {subnormal * 4, 0.25}} {
			ls := spec.Layers{spec.Neuron{Weights: pair[:1], Activation: spec.Named(spec.Identity)}.Layer()}
			requests = append(requests, request{form: spec.FormLayers, network: ls, everyNumber: pair[1]})
		}
	}
	seen := map[string]string{}
	for _, e := range correct.Varied() {
		var answers string
		for _, r := range requests {
			y, _ := r.send(t, e) // float32 refuses float64's subnormals
			answers += fmt.Sprint(y)
		}
		if other, ok := seen[answers]; ok {
			t.Errorf("%s and %s give the same bits", other, e.Name)
		}
		seen[answers] = e.Name
	}
}

func TestTheDeclaredErrorIsUsed(t *testing.T) {
	e, worst := correct.Named("approximate"), 0.0
	for x := -2.0; x < 2; x += 1.0 / 32 {
		y, err := request{form: spec.FormLayers, network: ones(spec.Sigmoid, 1, 1), everyNumber: x}.send(t, e)
		if err != nil {
			t.Fatal(err)
		}
		worst = max(worst, math.Abs(y[0][0]-1/(1+math.Exp(-1-x))))
	}
	if declared := e.Info.ActivationError[spec.Sigmoid]; worst < 0.9*declared || worst > declared {
		t.Errorf("the worst error is %v, of %v declared", worst, declared)
	}
}

func TestAZeroPointMayBeAddedBeforeRounding(t *testing.T) {
	justPastATie := spec.Case{Inputs: [][]float64{{0}}, Network: &spec.Quantized{Type: spec.Uint8, Input: spec.Quantization{Scale: 1}, Layers: []spec.QuantizedLayer{{
		Layer:        spec.Layer{Weights: [][]float64{{1}}, Biases: []float64{1<<20 + 8}, Activation: spec.Named(spec.Identity)},
		WeightScales: []float32{0x1p-21}, Output: spec.Quantization{Scale: 1, ZeroPoint: 200},
	}}}}
	for _, name := range []string{"zero-point-first-uint8", "float64-away-uint8"} {
		if r, err := (props.Config{}).Replay(t.Context(), correct.Named(name).Open, justPastATie); err != nil || r.ExitStatus() != 0 {
			t.Errorf("%s: %v, %v", name, err, r.Findings)
		}
	}
}
