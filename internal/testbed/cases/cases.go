// Package cases has rapid generators of whole cases, for the tests of the engine's laws.
package cases

import (
	"slices"
	"time"

	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/placement"
	"example.com/ffcheck/spec"
)

// Unlimited declares every form and activation, and no limit.
var Unlimited = spec.Info{
	Tensors: true, Gradients: []spec.Gradient{spec.ByTheta, spec.ByInputs},
	Forms:     []spec.Form{spec.FormGraph, spec.FormLayers, spec.FormONNX},
	Precision: spec.Float64, Activations: spec.AllActivationNames(), Concurrent: true, Heads: []spec.Head{spec.Softmax, spec.LogSoftmax},
}

// Rules returns those of a default run.
func Rules(info spec.Info) *trial.Rules {
	return &trial.Rules{Info: info, Standard: judge.Declared(info), Timeout: 10 * time.Second, LoadTimeout: time.Minute}
}

// Declaration generates declarations, with and without limits.
func Declaration() *rapid.Generator[spec.Info] {
	return rapid.Custom(func(t *rapid.T) spec.Info {
		info := Unlimited
		info.Precision = rapid.SampledFrom([]spec.Precision{spec.Float64, spec.Float32}).Draw(t, "precision")
		info.Activations = rapid.SliceOfNDistinct(rapid.SampledFrom(info.Activations), 1, -1, rapid.ID).Draw(t, "activations")
		info.Forms = rapid.SliceOfNDistinct(rapid.SampledFrom(append([]spec.Form{spec.FormMLP}, info.Forms...)), 1, -1, rapid.ID).Draw(t, "forms")
		info.Limits = rapid.SampledFrom([]spec.Limits{{}, {Width: 3}, {Depth: 2, Batch: 1}, {MinDepth: 2, WidthMultiple: 2}}).Draw(t, "limits")
		return info
	})
}

// Valid generates a plan of one call to a valid network.
func Valid(info spec.Info) *rapid.Generator[*trial.Plan] {
	return rapid.Custom(func(t *rapid.T) *trial.Plan {
		n := network(t, info)
		return fit(t, info, spec.Case{Network: n, Inputs: gen.Inputs(info, n).Draw(t, "rows")})
	})
}

// Quantized generates a plan of one call to a valid quantised network, of either type.
func Quantized() *rapid.Generator[*trial.Plan] {
	return rapid.Custom(func(t *rapid.T) *trial.Plan {
		info := spec.Info{
			Forms: []spec.Form{spec.FormQuantized}, Activations: []string{spec.Identity, spec.ReLU, spec.ReLU6}, PerChannel: true,
			Precision: rapid.SampledFrom([]spec.Precision{spec.Int8, spec.Uint8}).Draw(t, "type"),
		}
		c := gen.Quantized(info).Draw(t, "case")
		if product := rapid.SampledFrom([]*spelling.Spelling{nil, nil, spelling.QLinearMatMul, spelling.MatMulInteger}).Draw(t, "product"); product != nil {
			info.Forms, c.Form = append(info.Forms, spec.FormONNX), spec.FormONNX
			product.Draw(&c.Encoding, choice.Seeded(0, "", 0), info, 1)
		}
		return fit(t, info, c)
	})
}

// Any generates plans of one or more calls, some of them invalid, in any spelling.
func Any(info spec.Info) *rapid.Generator[*trial.Plan] {
	return rapid.Custom(func(t *rapid.T) *trial.Plan {
		sometimes := func(what string) bool { return rapid.IntRange(0, 5).Draw(t, what) == 5 }
		var c spec.Case
		var networks []spec.OtherNetwork
		var calls []spec.Call
		for range rapid.IntRange(1, 4).Draw(t, "calls") {
			if len(networks) == 0 || sometimes("another network") {
				n := network(t, info)
				if sometimes("invalid") {
					n = gen.Invalid(info, rapid.SampledFrom(spec.Reasons()).Draw(t, "reason")).Draw(t, "network")
				}
				networks = append(networks, spec.OtherNetwork{Network: n, Form: rapid.SampledFrom(info.Forms).Draw(t, "form")})
			}
			k := rapid.IntRange(0, len(networks)-1).Draw(t, "network")
			rows := gen.Inputs(info, networks[k].Network).Draw(t, "rows")
			if sometimes("odd row") {
				huge := slices.Repeat([]float64{arithmetic.Of(info.Precision).Largest()}, len(rows[0]))
				rows[0] = rapid.SampledFrom([][]float64{append(rows[0], 1), rows[0][:max(len(rows[0])-1, 0)], huge}).Draw(t, "row")
			}
			calls = append(calls, spec.Call{Network: k, Inputs: rows, Close: sometimes("close")})
		}
		source := choice.Seeded(rapid.Uint64().Draw(t, "spelling"), "", 0)
		for _, s := range spelling.All {
			if s.Rare {
				s.Draw(&c.Encoding, source, info, 0.04)
			} else {
				s.Draw(&c.Encoding, source, info, 0.3)
			}
		}
		for k := range networks {
			if len(info.Heads) > 0 && sometimes("head") {
				networks[k].Head = rapid.SampledFrom(info.Heads).Draw(t, "head")
			}
		}
		if len(info.Gradients) > 0 && sometimes("gradients") {
			c.Cotangents = [][]float64{{1, -2}}
			c.EvalFirst, c.SkipEvals, c.Alternates = sometimes("eval first"), sometimes("skip evals"), sometimes("alternates")
		}
		if c.OverwriteArguments = sometimes("overwrite"); sometimes("callers") {
			c.Callers = 2
		}
		if c.OverwriteArguments && sometimes("layout") {
			c.Layout = rapid.SampledFrom(placement.Names()).Draw(t, "layout")
		}
		return fit(t, info, edit.Assemble(c, networks, calls))
	})
}

func network(t *rapid.T, info spec.Info) spec.Network {
	if len(build.GraphForms(info)) == 0 || info.Limits.WidthMultiple > 1 || rapid.Bool().Draw(t, "layers") {
		return gen.Layers(info).Draw(t, "layers")
	}
	g := gen.Graph(info).Draw(t, "graph")
	if rapid.Bool().Draw(t, "rename") {
		edit.Rename(g, map[string]string{g.Inputs[0]: "first"})
	}
	return g
}

func fit(t *rapid.T, info spec.Info, c spec.Case) *trial.Plan {
	p, _, err := Rules(info).Fit(c)
	if err != nil {
		t.Skip(err)
	}
	return p
}
