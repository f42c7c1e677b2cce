package faults

import (
	"math"

	"example.com/ffcheck/spec"
)

// overflowFaults are activations that go wrong far from 0.
var overflowFaults = []entry{
	{"tanh-overflow", listed, layers32, "value/activation/tanh", "tanh is (e^2x - 1) / (e^2x + 1), which is NaN for large x.", func(*drawer) bug {
		return activationBug(spec.Tanh, 100, func(x, _ float64) float64 {
			e := single(math.Exp(2 * x))
			return (e - 1) / (e + 1)
		})
	}},
	{"softplus-overflow", listed, graph64, "value/activation/softplus", "softplus is ln(1 + e^x), which is infinite for large x.", func(*drawer) bug {
		return activationBug(spec.Softplus, 1000, func(x, _ float64) float64 { return math.Log1p(math.Exp(x)) })
	}},
	{"silu-overflow", listed, graph32, "value/activation/silu", "silu is x e^x / (1 + e^x), which is NaN for large x.", func(*drawer) bug {
		return activationBug(spec.SiLU, 100, func(x, _ float64) float64 {
			e := single(math.Exp(x))
			return x * e / (1 + e)
		})
	}},
	{"sigmoid-wraps", listed, layers32, "value/activation/sigmoid", "The exponent of e^-x is converted to an integer that wraps.", func(d *drawer) bug {
		limit := math.Ldexp(math.Ln2, pick(d, "bits", 15, 31, 63))
		return activationBug(spec.Sigmoid, single(-2*limit), func(x, y float64) float64 { return where(x < -limit, 1, y) })
	}},
	{"clamped-sum", listed, graph64, "value/activation/identity", "An identity neuron's sum is clamped.", func(d *drawer) bug {
		limit := pick(d, "limit", 150, 500, 32767, 1e6, 1e30)
		return activationBug(spec.Identity, 2*limit, func(x, _ float64) float64 { return min(max(x, -limit), limit) })
	}},
	{"relu-cap", blind, mlp32, "value/activation/relu", "relu shares a clamping kernel, whose upper bound is not infinite.", func(d *drawer) bug {
		limit := pick(d, "limit", 6, 127, 65504, 1<<31)
		ls := chain(2)
		ls[0].Activation = relu
		return bug{3, at(ls, 2*float64(limit)), onActivation(spec.ReLU, func(_, y float64) float64 { return min(y, float64(limit)) })}
	}},
	{"elu-both-branches", blind, layers32, "value/activation/elu", "elu blends its branches by a mask, and 0 times an infinite e^x is NaN.", func(*drawer) bug {
		return activationBug(spec.ELU, 100, func(x, y float64) float64 { return y + 0*single(math.Exp(x)) })
	}},
	{"relu-by-square", blind, graph32, "value/activation/relu", "A branch-free relu takes |x| as the root of x squared, which overflows.", func(*drawer) bug {
		return activationBug(spec.ReLU, 0x1p70, func(x, y float64) float64 { return where(math.IsInf(single(x*x), 0), math.Inf(1), y) })
	}},
}

// holeFaults are approximations that are wrong in places.
var holeFaults = []entry{
	{"sigmoid-hole", listed, layers32, "value/activation/sigmoid", "One entry of sigmoid's table is wrong.", func(d *drawer) bug {
		return hole(d, spec.Sigmoid, 1e-4)
	}},
	{"any-hole", listed, graph64, "value/activation", "One piece of a piecewise approximation has a wrong coefficient.", func(d *drawer) bug {
		return hole(d, pick(d, "activation", spec.Tanh, spec.Softplus, spec.ELU, spec.GELU, spec.SiLU, spec.Sin, spec.Gaussian), 1e-9)
	}},
	{"hidden-hole", listed, mlp32, "value/activation/tanh", "One entry of tanh's table is wrong.", func(d *drawer) bug {
		b := hole(d, spec.Tanh, 1e-3)
		b.minimum, b.witness.Network = 3, append(b.witness.Network.(spec.Layers), neuron(identity, 1, 0)...)
		return b
	}},
	{"step-at-zero", listed, graph32, "value/activation/step", "step compares with >=.", func(*drawer) bug {
		return activationBug(spec.Step, 0, func(x, y float64) float64 { return where(x == 0, 1, y) })
	}},
	{"gelu-by-tanh", listed, layers32, "value/activation/gelu", "gelu is the approximation by tanh, and that is not declared.", func(*drawer) bug {
		return activationBug(spec.GELU, 2, func(x, _ float64) float64 {
			return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
		})
	}},
	{"softplus-cutoff", listed, layers64, "value/activation/softplus", "softplus is x above a threshold that suits float32.", func(d *drawer) bug {
		from := float64(d.between("from", 15, 25))
		return activationBug(spec.Softplus, from+0.5, func(x, y float64) float64 { return where(x > from, x, y) })
	}},
	{"gaussian-cutoff", blind, graph64, "value/activation/gaussian", "gaussian is cut to 0 where it looks negligible.", func(d *drawer) bug {
		from := float64(d.between("quarters", 14, 21)) / 4
		return activationBug(spec.Gaussian, from+0.125, func(x, y float64) float64 { return where(math.Abs(x) > from, 0, y) })
	}},
	{"sin-short-pi", blind, layers64, "value/activation/sin", "Large arguments are reduced by a pi that has twelve digits.", func(d *drawer) bug {
		from := pick(d, "from", 8.0, 100, 8192, 1e6)
		return activationBug(spec.Sin, 2*from, func(x, y float64) float64 {
			return where(math.Abs(x) > from, math.Sin(math.Mod(x, 2*3.14159265358)), y)
		})
	}},
	{"table-end", blind, graph32, "value/activation/tanh", "At exactly the end of its table, tanh reads one entry too far.", func(d *drawer) bug {
		end := float64(d.between("end", 4, 10))
		return activationBug(spec.Tanh, end, func(x, y float64) float64 { return where(x == end, 0, y) })
	}},
	{"step-epsilon", blind, layers64, "value/activation/step", "step compares with an epsilon, to be safe.", func(d *drawer) bug {
		epsilon := math.Pow10(-d.between("digits", 6, 30))
		return activationBug(spec.Step, epsilon/2, func(x, y float64) float64 { return where(x < epsilon, 0, y) })
	}},
	{"series-near-zero", blind, graph64, "value/activation/elu", "Close to 0, elu uses a series with a wrong sign in its second term.", func(d *drawer) bug {
		near := math.Ldexp(1, -d.between("bits", 8, 18))
		return activationBug(spec.ELU, -near/2, func(x, y float64) float64 { return where(x < 0 && x > -near, y*(1-x), y) })
	}},
}

// parameterFaults mishandle an activation's alpha.
var parameterFaults = []entry{
	{"default-slope", listed, graph64, "value/activation/leaky_relu", "The slope of leaky_relu is never read.", func(*drawer) bug {
		return bug{2, through(leaky(0.5), -1), onAlpha(spec.LeakyReLU, func(float64) float64 { return 0.01 })}
	}},
	{"steep-slope", listed, layers32, "value/activation/leaky_relu", "leaky_relu is max(x, alpha x), which is wrong for a slope above 1.", func(*drawer) bug {
		return bug{2, through(leaky(2), -1), onUnits(func(_ *program, _ int, u *unit) {
			if u.activation.Name == spec.LeakyReLU {
				u.alter(func(x, _ float64) float64 { return max(x, u.activation.Alpha*x) })
			}
		})}
	}},
	{"default-elu", listed, layers64, "value/activation/elu", "The alpha of elu is never read.", func(*drawer) bug {
		return bug{2, through(spec.Activation{Name: spec.ELU, Alpha: 2}, -1), onAlpha(spec.ELU, func(float64) float64 { return 1 })}
	}},
	{"zero-alpha", blind, graph32, "value/activation/elu", "An alpha of 0 is taken for one that was left out.", func(*drawer) bug {
		return bug{2, through(spec.Activation{Name: spec.ELU}, -1), onAlpha(spec.ELU, func(alpha float64) float64 { return orDefault(alpha, 1) })}
	}},
	{"negative-slope", blind, mlp64, "value/activation/leaky_relu", "A slope of 0 or less selects the kernel for relu.", func(*drawer) bug {
		ls := chain(2)
		ls[0].Activation = leaky(-1)
		return bug{3, at(ls, -2), onAlpha(spec.LeakyReLU, func(alpha float64) float64 { return max(alpha, 0) })}
	}},
	{"single-alpha", blind, layers64, "value/activation/leaky_relu", "alpha is kept in a float32.", func(*drawer) bug {
		return bug{2, through(leaky(0.1), -1), onAlpha(spec.LeakyReLU, single)}
	}},
}

// activationBug is a fault in one activation that a single neuron shows at x.
func activationBug(name string, x float64, replace func(x, y float64) float64) bug {
	return bug{2, through(spec.Named(name), x), onActivation(name, replace)}
}

// hole puts an activation off by depth over a stretch 0.005 wide, anywhere in -20..20.
func hole(d *drawer, name string, depth float64) bug {
	const width = 0.005
	from := record(d, "from", float64(d.random.IntN(399_951)-200_000)/10_000)
	return activationBug(name, single(from+width/2), func(x, y float64) float64 {
		return where(x >= from && x <= from+width, y-depth, y)
	})
}

func single(x float64) float64 { return spec.Float32.Round(x) }

func where(condition bool, then, otherwise float64) float64 {
	if condition {
		return then
	}
	return otherwise
}
