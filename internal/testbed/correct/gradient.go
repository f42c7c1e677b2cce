package correct

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// Differentiating returns evaluators that also compute gradients, each in its own way.
func Differentiating() (all []*Evaluator) {
	both := []spec.Gradient{spec.ByTheta, spec.ByInputs}
	for i, s := range []style{
		{order: biasFirst}, {order: backward, formulas: branching, fma: true}, {order: pairwise, formulas: algebraic},
		{order: bySign, formulas: sloppy}, {order: lanes, formulas: algebraic, flush: operands | results}, {order: biasLast, wide: true, formulas: branching},
	} {
		for _, p := range []spec.Precision{spec.Float32, spec.Float64} {
			all = append(all, newEvaluator(fmt.Sprint("gradient-", i, "-", p), s, spec.Info{Precision: p, Gradients: both}))
		}
	}
	for _, info := range []spec.Info{
		{Name: "gradient-theta-mlp", Gradients: both[:1], Forms: []spec.Form{spec.FormMLP}, Precision: spec.Float32, Activations: []string{spec.ReLU, spec.Tanh}},
		{Name: "gradient-inputs-small", Gradients: both[1:], Limits: spec.Limits{Width: 16, Depth: 3, Batch: 1, Live: 1}},
		{Name: "gradient-table", Gradients: both, Activations: []string{spec.Sigmoid, spec.Tanh}, ActivationError: map[string]float64{spec.Tanh: 1e-4}},
	} {
		all = append(all, newEvaluator(info.Name, style{formulas: algebraic}, info))
	}
	return all
}

func (p *program) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	declared := p.Info().Gradients
	if err := p.checkCall(x, cotangents); err != nil {
		return p.refuse(err)
	} else if (theta != nil) != slices.Contains(declared, spec.ByTheta) || (inputs != nil) != slices.Contains(declared, spec.ByInputs) || p.head != "" || p.invalid != nil {
		return p.refuse(fmt.Errorf("a vjp, with %v declared", declared))
	}
	p.network.(differentiable).differentiate(x, cotangents, theta, inputs)
	return nil
}

// differentiable is a network of any precision that may declare gradients.
type differentiable interface {
	differentiate(x, cotangents [][]float64, theta []float64, inputs [][]float64)
}

func (c *network[F]) differentiate(x, cotangents [][]float64, theta []float64, inputs [][]float64) {
	d, rows := len(x[0]), span(0, len(x))
	if c.order%2 == 0 {
		slices.Reverse(rows)
	}
	totals, incoming := make([]F, c.parameters), make([][]term[F], d+len(c.neurons))
	for _, i := range rows {
		sums, values := c.forward(x[i], nil, nil)
		for v := range incoming {
			incoming[v] = append(incoming[v][:0], term[F]{0, 1})
		}
		for k, v := range c.outputs {
			incoming[v][0].w = F(cotangents[i][k])
		}
		for k, n := range slices.Backward(c.neurons) {
			delta := c.multiply(c.sum(incoming[d+k]), c.slope(&n.activation, c.flushed(operands, sums[k]), values[d+k]))
			for j, source := range n.sources {
				incoming[source] = append(incoming[source], term[F]{n.weights[j], delta})
				totals[n.places[j]] = c.accumulate(totals[n.places[j]], term[F]{delta, values[source]})
			}
			totals[n.biasPlace] = c.add(totals[n.biasPlace], delta)
		}
		for j := 0; inputs != nil && j < d; j++ {
			inputs[i][j] = float64(c.sum(incoming[j]))
		}
	}
	for k := range theta {
		theta[k] = float64(totals[k])
	}
}

// slope is that of f at the sum x, where the value is y. The schools differ at a kink, and in whether they go by x or by y.
func (a *arithmetic[F]) slope(f *spec.Activation, x, y F) F {
	alpha, atKink := a.flushed(operands, F(f.Alpha)), []F{0, 1, 0.5, 0.25}[a.formulas]
	inside := func(lower, upper F) F {
		if x == lower || x == upper {
			return atKink
		}
		return above0(x-lower) * above0(upper-x)
	}
	pick := func(above, below F) F {
		if x == 0 {
			return atKink*above + (1-atKink)*below
		} else if x > 0 {
			return above
		}
		return below
	}
	sigmoid := func(x F) F { return withBranches(spec.Sigmoid, 0, x) }
	if a.formulas == branching {
		y = a.activate(f, x)
	}
	switch f.Name {
	case spec.Identity:
		return 1
	case spec.ReLU:
		return pick(1, 0)
	case spec.LeakyReLU:
		return pick(1, alpha)
	case spec.Step:
		return 0
	case spec.ReLU6:
		return inside(0, 6)
	case spec.HardTanh:
		return inside(-1, 1)
	case spec.HardSigmoid:
		return inside(-3, 3) / 6
	case spec.HardSwish:
		return min(max(x+3, 0), 6)/6 + inside(-3, 3)*x/6
	case spec.Sigmoid:
		return y * (1 - y)
	case spec.Tanh:
		return 1 - y*y
	case spec.Softplus:
		return sigmoid(x)
	case spec.ELU:
		return pick(1, min(y*above0(alpha), 0)+max(y*above0(-alpha), 0)+alpha)
	case spec.SELU:
		return pick(1.0507009873554805, min(y, 0)+1.0507009873554805*1.6732632423543772)
	case spec.GELU:
		return (1+in(math.Erf, x/math.Sqrt2))/2 + x*in(math.Exp, -x*x/2)/(math.Sqrt2*math.SqrtPi)
	case spec.GELUTanh:
		bounded := min(max(x, -30), 30)
		t := in(math.Tanh, math.Sqrt2/math.SqrtPi*(bounded+0.044715*bounded*bounded*bounded))
		return (1+t)/2 + bounded/2*(1-t*t)*(math.Sqrt2/math.SqrtPi)*(1+3*0.044715*bounded*bounded)
	case spec.SiLU:
		return sigmoid(x) * (1 + x*(1-sigmoid(x)))
	case spec.Mish:
		t := in(math.Tanh, withBranches(spec.Softplus, 0, x))
		return t + x*sigmoid(x)*(1-t*t)
	case spec.Sin:
		return in(math.Cos, x)
	case spec.Gaussian:
		return -2 * (x * y)
	case spec.Softsign:
		return (1 - abs(y)) * (1 - abs(y))
	}
	panic("no slope for " + f.Name)
}
