package props_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// A neuron evaluates one weight and one bias, with the bugs that it names.
type neuron struct {
	bugs        string
	weight, sum float64
	bias        []float64
	theta       [2]float64
}

func (n neuron) has(bug string) bool { return slices.Contains(strings.Fields(n.bugs), bug) }

func (n neuron) open(context.Context) (spec.Evaluator, error) { return n, nil }

func (neuron) Info() spec.Info {
	return spec.Info{
		Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity},
		Gradients: []spec.Gradient{spec.ByTheta, spec.ByInputs}, Limits: spec.Limits{Width: 1, Depth: 1, Batch: 1},
	}
}

func (n neuron) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	if err := m.Network.Validate(); err != nil {
		return nil, err
	}
	l := m.Network.(spec.Layers)[0]
	if n.weight, n.bias = l.Weights[0][0], l.Biases; !n.has("keeps-biases") {
		n.bias = slices.Clone(n.bias)
	}
	if n.has("changes-weights") {
		l.Weights[0][0]++
	}
	return &n, nil
}

func (*neuron) Close() error { return nil }

func (n *neuron) Eval(_ context.Context, x, y [][]float64) error {
	if len(x[0]) != 1 {
		return errors.New("want one input")
	}
	if !n.has("keeps-sum") {
		n.sum = 0
	}
	if n.sum += n.bias[0]; !n.has("loses-term") {
		n.sum += n.weight * x[0][0]
	}
	if y[0][0] = n.sum; n.has("appends") {
		_ = append(x[0], 1)
	}
	return nil
}

func (n *neuron) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if len(x[0]) != 1 {
		return errors.New("want one input")
	}
	c := cotangents[0][0]
	if !n.has("keeps-theta") {
		n.theta = [2]float64{}
	}
	n.theta[0], n.theta[1], inputs[0][0] = n.theta[0]+c*x[0][0], n.theta[1]+c, c*n.weight
	if copy(theta, n.theta[:]); n.has("doubles-theta") {
		theta[0] *= 2
	}
	if n.has("changes-cotangent") {
		cotangents[0][0]++
	}
	if n.has("trains") {
		n.weight -= c * x[0][0]
	}
	return nil
}

// The first bug of each pair strikes, in another way, the very cases that show the second.
func TestAKnownFailureDoesNotExcuseABugThatItWouldHide(t *testing.T) {
	t.Parallel()
	for _, pair := range []struct{ known, second, run string }{
		{"keeps-sum", "loses-term", "state/repeat"},
		{"keeps-theta", "doubles-theta", "gradient/state"},
		{"changes-cotangent", "doubles-theta", "gradient/layers"},
		{"trains", "doubles-theta", "gradient/layers"},
		{"appends", "keeps-biases", "state/arguments"},
		{"changes-weights", "keeps-biases", "state/arguments"},
	} {
		c := props.Config{Run: []string{pair.run}, Cases: 30, ShrinkTime: time.Second}
		if c.Known = check(t, c, neuron{bugs: pair.known}.open).Updated(nil); len(c.Known) != 1 {
			t.Errorf("%s has the entries %+v", pair.known, c.Known)
		}
		c.Seed++
		if r := check(t, c, neuron{bugs: pair.known}.open); r.ExitStatus() != 0 {
			t.Errorf("%s does not excuse itself: %v", pair.known, r.Findings)
		}
		if r := check(t, c, neuron{bugs: pair.known + " " + pair.second}.open); r.ExitStatus() != 1 {
			t.Errorf("%s excuses %s: %v", pair.known, pair.second, r.Findings)
		}
	}
}
