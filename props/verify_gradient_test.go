package props_test

import (
	"reflect"
	"slices"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestVerifyJudgesGradients(t *testing.T) {
	m := props.Model{Network: untrained(12, 9, 3)}
	if r := wantVerified(t, gonum.Open32, m, 0); !hasNotice(r, "judged the gradients at 20 rows too") {
		t.Errorf("got %v", r.Verification.Notices)
	}
	lastBiasLost := spec.GradientFunc(spec.Info{}, reference.Layers, func(ls spec.Layers, x, cotangent []float64) ([]float64, []float64, error) {
		theta, inputs, err := referenceGradient(ls, x, cotangent)
		theta[len(theta)-1] = 0
		return theta, inputs, err
	})
	f := only(t, wantVerified(t, lastBiasLost, m, 1))
	if f.Symptom != result.WrongGradient || len(f.Case.Network.Theta()) != 2 {
		t.Errorf("got %v", f)
	}
}

func TestAStrictVerifyFailsWhereMostGradientsAreTooWide(t *testing.T) {
	deep, c := props.Model{Network: untrained(slices.Repeat([]int{64}, 13)...)}, props.Config{Strict: true, Cases: 8}
	for want, open := range []spec.Factory{gonum.Open32, spec.GradientFunc(spec.Info{Precision: spec.Float32}, reference.Layers, referenceGradient)} {
		r, err := c.Verify(t.Context(), open, deep)
		if err != nil || r.ExitStatus() != want || !hasNotice(r, " 0% of those by inputs") {
			t.Errorf("%v: status %d, want %d: %+v", err, r.ExitStatus(), want, r.Verification)
		}
	}
}

func TestVerifySendsGradientsABatchThatBlocksDoNotDivide(t *testing.T) {
	open := recorded(differentiable, func(calls []recordedCall) error {
		c := calls[len(calls)-1]
		if c.op == "vjp" && len(c.rows) > 32 && len(c.rows)%2 == 1 {
			c.answer[0]++
		}
		return c.err
	})
	network := spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Tanh)}}
	wantVerified(t, open, props.Model{Network: network, Inputs: slices.Repeat([][]float64{{0.5}}, 64)}, 1)
}

func TestVerifySendsGradientsTwoBatchesOfOneSize(t *testing.T) {
	open := recorded(differentiable, func(calls []recordedCall) error {
		c := calls[len(calls)-1]
		if len(calls) > 1 && c.op == "vjp" && len(c.rows) > 1 {
			if before := calls[len(calls)-2]; before.op == "vjp" && len(before.rows) == len(c.rows) && !reflect.DeepEqual(before.rows, c.rows) {
				c.answer[0]++
			}
		}
		return c.err
	})
	wantVerified(t, open, props.Model{Network: untrained(3, 2)}, 1)
}
