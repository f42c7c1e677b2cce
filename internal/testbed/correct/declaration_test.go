package correct

import (
	"encoding/json"
	"flag"
	"math/rand/v2"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var (
	declarations = flag.Int("declarations", 20, "random declarations to check")
	casesEach    = flag.Int("cases", 5, "cases for each property of a random declaration")
)

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// sometimes returns one of the choices, or more often the zero value.
func sometimes[T any](r *rand.Rand, choices ...T) T {
	var zero T
	return oneOf(r, zero, zero, oneOf(r, choices...))
}

// randomInfo combines limits as no listed evaluator does. The result may contradict itself.
func randomInfo(r *rand.Rand) spec.Info {
	names := spec.AllActivationNames()
	r.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	forms := []spec.Form{spec.FormGraph, spec.FormLayers, spec.FormMLP}
	r.Shuffle(len(forms), func(i, j int) { forms[i], forms[j] = forms[j], forms[i] })
	return spec.Info{
		Forms:           forms[:oneOf(r, 1, 1, 2, 3)],
		Precision:       oneOf(r, spec.Float32, spec.Float64),
		Activations:     names[:oneOf(r, 1, 2, 4, 12)],
		OneActivation:   sometimes(r, true),
		Alphas:          sometimes(r, map[string][]float64{spec.LeakyReLU: {oneOf(r, 0, 0.3, -2)}, spec.ELU: {oneOf(r, 0, 0.1, 30)}}),
		ActivationError: sometimes(r, map[string]float64{names[0]: oneOf(r, 1e-4, 1e-3)}),
		Limits: spec.Limits{
			Width:         sometimes(r, 1, 2, 3, 17, 64),
			WidthMultiple: sometimes(r, 0, 2, 3, 16),
			Depth:         sometimes(r, 1, 2, 3, 9),
			MinDepth:      sometimes(r, 1, 2, 3),
			Batch:         sometimes(r, 1, 2, 33),
			Parameters:    sometimes(r, 12, 100, 5000),
			Live:          sometimes(r, 1, 2, 3),
			Sum:           sometimes(r, 1.0, 8, 150, 1e6),
		},
	}
}

func TestRandomDeclarationsRaiseNoAlarm(t *testing.T) {
	for seed := range uint64(*declarations) {
		r := rand.New(rand.NewPCG(seed, 1))
		info := randomInfo(r)
		for info.Validate() != nil {
			info = randomInfo(r)
		}
		e := newEvaluator("random", oneOf(r, Varied()...).style, info)
		results, err := props.Config{Seed: seed, Cases: *casesEach, FailFast: true}.Check(t.Context(), e.Open)
		hello, _ := json.Marshal(info)
		if err != nil {
			t.Fatalf("%s: %v", hello, err)
		}
		if len(results.Findings) > 0 || e.Refusal() != nil {
			t.Errorf("seed %d, %s: %v\n%v", seed, hello, e.Refusal(), results.Findings)
		}
		for _, p := range results.Properties {
			if p.Status == result.Inconclusive {
				t.Errorf("seed %d, %s: %s is inconclusive", seed, hello, p.Name)
			}
		}
	}
}
