package spec_test

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"example.com/ffcheck/spec"
)

// declare returns a declaration of everything, but for the fields given.
func declare(t *testing.T, fields string) spec.Info {
	t.Helper()
	info := spec.Info{
		Forms:       []spec.Form{spec.FormGraph, spec.FormLayers, spec.FormMLP, spec.FormONNX},
		Precision:   spec.Float64,
		Activations: spec.AllActivationNames(),
	}
	if err := json.Unmarshal([]byte("{"+fields+"}"), &info); err != nil {
		t.Fatal(err)
	}
	return info
}

func TestInfoValidate(t *testing.T) {
	for fields, want := range map[string]string{
		``:                                              "",
		`"forms":["mlp"],"activations":[]`:              "",
		`"forms":[]`:                                    "forms: want one or more",
		`"forms":["dag"]`:                               `forms: "dag"`,
		`"precision":"float80"`:                         `precision: "float80"`,
		`"forms":["graph"],"activations":[]`:            "activations: want at least one",
		`"activations":["swish"]`:                       `activations: "swish"`,
		`"alphas":{"relu":[1]}`:                         `alphas: "relu"`,
		`"alphas":{"elu":[]}`:                           `alphas: "elu"`,
		`"activation_error":{"tanh":-1}`:                `activation_error: "tanh"`,
		`"limits":{"batch":-1}`:                         "limits: want numbers of 0 or more",
		`"limits":{"depth":2,"min_depth":3}`:            "min_depth 3 is above depth 2",
		`"limits":{"width":4,"width_multiple":8}`:       "width_multiple 8 is above width 4",
		`"precision":"float32","alphas":{"elu":[1e39]}`: `alphas: "elu"`,
	} {
		wantError(t, fields, declare(t, fields).Validate(), want)
	}
}

func TestAdmits(t *testing.T) {
	leaky := func(alpha float64) spec.Layers {
		return dense(spec.Activation{Name: spec.LeakyReLU, Alpha: alpha}, 1, 1)
	}
	for _, test := range []struct {
		fields  string
		form    spec.Form
		network spec.Network
		want    string
	}{
		{``, spec.FormONNX, storedGraph(), ""},
		{`"forms":["layers"]`, spec.FormGraph, storedGraph(), "the graph form is not declared"},
		{``, spec.FormGraph, storedLayers(), "not in the graph form"},
		{``, spec.FormMLP, storedGraph(), "not in the mlp form"},
		{``, spec.FormMLP, dense(relu, 1, 1), "not an MLP"},
		{`"activations":["tanh"],"one_activation":true`, spec.FormMLP, storedLayers(), ""},
		{`"activations":["tanh"]`, spec.FormLayers, storedLayers(), "identity is not declared"},
		{`"one_activation":true`, spec.FormLayers, storedLayers(), "both tanh and identity"},
		{`"one_activation":true`, spec.FormLayers, dense(relu, 1, 1, 1), ""},
		{`"alphas":{"leaky_relu":[0.1]}`, spec.FormLayers, leaky(0.1), ""},
		{`"alphas":{"leaky_relu":[0.1]}`, spec.FormLayers, leaky(0.2), "not among the declared alphas"},
		{`"alphas":{"leaky_relu":[0.1]}`, spec.FormONNX, leaky(float64(float32(0.1))), ""},
		{`"limits":{"width":2,"depth":2,"min_depth":2,"parameters":5}`, spec.FormGraph, storedGraph(), ""},
		{`"limits":{"width":2}`, spec.FormLayers, dense(relu, 3, 1), "width 3 is above"},
		{`"limits":{"width":2}`, spec.FormLayers, twoLayers(func(ls spec.Layers) { ls[0].Weights[1] = make([]float64, 3) }), "width 3 is above"},
		{`"limits":{"width":2}`, spec.FormGraph, sketch("x a b y", "x>y a>y b>y"), "width 3 is above"},
		{`"limits":{"width_multiple":8}`, spec.FormLayers, dense(relu, 8, 16, 8), ""},
		{`"limits":{"width_multiple":8}`, spec.FormLayers, dense(relu, 8, 12, 8), "12 is not a multiple of 8"},
		{`"limits":{"depth":1}`, spec.FormGraph, storedGraph(), "depth 2 is above"},
		{`"limits":{"min_depth":3}`, spec.FormLayers, storedLayers(), "depth 2 is below"},
		{`"limits":{"parameters":8}`, spec.FormLayers, storedLayers(), "9 parameters are above"},
	} {
		wantError(t, test.fields, declare(t, test.fields).Admits(test.form, test.network), test.want)
	}
}

func TestFunctionAsEvaluator(t *testing.T) {
	rejection := errors.New("rejected")
	biasThenRest := func(ls spec.Layers, x []float64) ([]float64, error) {
		if len(x) == 0 {
			return nil, rejection
		}
		return append([]float64{ls[0].Biases[1]}, x[1:]...), nil
	}
	e, err := spec.LayersFunc(spec.Info{}, biasThenRest)(t.Context())
	if err != nil || e.Info().Validate() != nil {
		t.Fatal(err)
	}
	ls := storedLayers()
	p, err := e.Load(t.Context(), spec.Model{Form: spec.FormLayers, Network: ls})
	if err != nil {
		t.Fatal(err)
	}
	ls[0].Biases[1] = 9 // the program has its own copy
	for length, want := range []error{rejection, nil, spec.ErrMalformed} {
		y := [][]float64{{math.NaN()}}
		if err := p.Eval(t.Context(), [][]float64{make([]float64, length)}, y); !errors.Is(err, want) || err == nil && y[0][0] != 1 {
			t.Errorf("a row of %d: got %v, %v; want %v", length, y, err, want)
		}
	}
	_, err = spec.LayersFunc(spec.Info{Forms: []spec.Form{spec.FormGraph}}, biasThenRest)(t.Context())
	wantError(t, "another form", err, "cannot take the graph form")
}

func TestADeclarationOfArithmeticThatMakesNoSenseNamesItsField(t *testing.T) {
	for want, info := range map[string]spec.Info{
		"precision: \"q0.0\"":      {Precision: "q0.0"},
		"accumulator: int8 takes":  {Precision: spec.Int8, Accumulator: "float32"},
		"accumulator: float32 tak": {Precision: spec.Float32, Accumulator: "float32"},
		"accumulator: \"half\"":    {Precision: spec.Float16, Accumulator: "half"},
		"rounding: \"up\"":         {Precision: "q8.8", Rounding: "up"},
		"per_channel: float16":     {Precision: spec.Float16, PerChannel: true},
		"activation_ulps: q8.8":    {Precision: "q8.8", ActivationULPs: map[string]float64{spec.Tanh: 1}},
	} {
		info.Forms, info.Activations = []spec.Form{spec.FormONNX}, []string{spec.ReLU}
		if err := info.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
