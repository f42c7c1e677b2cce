package bench

import (
	"errors"
	"fmt"
	"slices"

	"example.com/ffcheck/spec"
)

// standIns are the activations that take the place of one that an evaluator lacks, the commonest first.
var standIns = []string{
	spec.ReLU, spec.Tanh, spec.Sigmoid, spec.LeakyReLU, spec.ELU, spec.GELU,
	spec.SiLU, spec.Softplus, spec.Sin, spec.Gaussian, spec.Identity, spec.Step,
}

// fit returns the network as the evaluator can take it, with its shape if that had to change.
// The error says why there is no way.
func (r *recipe) fit(info spec.Info) (m spec.Model, adapted string, err error) {
	var first error
	for _, form := range []spec.Form{spec.FormMLP, spec.FormLayers, spec.FormGraph, spec.FormONNX} {
		if !slices.Contains(info.Forms, form) {
			continue
		}
		changed := r.adapt(info, form)
		if m, err = changed.model(info, form); err == nil {
			if shape := changed.shape(); shape != r.shape() {
				adapted = shape
			}
			return m, adapted, nil
		}
		if first == nil || first == errNeedsGraph {
			first = err
		}
	}
	return spec.Model{}, "", first
}

var errNeedsGraph = errors.New("the network is a graph, but only layers are declared")

// adapt swaps activations that the evaluator lacks, and rounds widths up to its multiple.
func (r recipe) adapt(info spec.Info, form spec.Form) *recipe {
	if r.own != nil {
		return &r
	}
	has := func(name string) bool { return slices.Contains(info.Activations, name) }
	if i := slices.IndexFunc(standIns, has); i >= 0 && !has(r.hidden.Name) {
		r.hidden = spec.Named(standIns[i])
		if alphas := info.Alphas[r.hidden.Name]; len(alphas) > 0 {
			r.hidden.Alpha = alphas[0]
		}
	}
	if form != spec.FormMLP && (info.OneActivation || !has(r.output.Name)) {
		r.output = r.hidden
	}
	multiple := max(1, info.Limits.WidthMultiple)
	r.widths = slices.Clone(r.widths)
	for i, width := range r.widths {
		r.widths[i] = (width + multiple - 1) / multiple * multiple
	}
	return &r
}

func (r *recipe) model(info spec.Info, form spec.Form) (spec.Model, error) {
	m := spec.Model{Form: form, Network: r.build()}
	g, isGraph := m.Network.(*spec.Graph)
	switch {
	case form == spec.FormGraph:
		m.Network = m.Network.Graph()
	case form == spec.FormONNX:
		m.File = r.file
	case isGraph:
		ls, err := g.Layers()
		if err != nil {
			return m, errNeedsGraph
		}
		m.Network = ls
	}
	info.Precision.RoundNetwork(m.Network)
	roundAlphas(m, info)
	return m, info.Admits(form, m.Network)
}

// roundAlphas gives each alpha the value that it has in the evaluator: the declared one that it
// stands for, and a float32 in ONNX.
func roundAlphas(m spec.Model, info spec.Info) {
	round := func(a *spec.Activation) {
		for _, alpha := range info.Alphas[a.Name] {
			if float32(alpha) == float32(a.Alpha) {
				a.Alpha = info.Precision.Round(alpha)
			}
		}
		if m.Form == spec.FormONNX {
			a.Alpha = spec.Float32.Round(a.Alpha)
		}
	}
	switch n := m.Network.(type) {
	case spec.Layers:
		for i := range n {
			round(&n[i].Activation)
		}
	case *spec.Graph:
		for i := range n.Vertices {
			round(&n.Vertices[i].Activation)
		}
	}
}

// admitsBatch returns nil if the evaluator can be given m with that many rows.
func admitsBatch(info spec.Info, m spec.Model, batch int) error {
	if limit := info.Limits.Batch; limit > 0 && batch > limit {
		return fmt.Errorf("batch %d is above the declared %d", batch, limit)
	}
	if m.File != nil && len(m.File.Shape) > 0 && m.File.Shape[0] > 0 && batch != 1 {
		return errors.New("the ONNX file fixes the size of a batch")
	}
	return nil
}
