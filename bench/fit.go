package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// standIns are the activations that take the place of one that an evaluator lacks: the commonest first, and then all.
var standIns = append([]string{
	spec.ReLU, spec.Tanh, spec.Sigmoid, spec.LeakyReLU, spec.ELU, spec.GELU, spec.SiLU, spec.Softplus, spec.Sin, spec.Gaussian,
}, activation.Names()...)

// fit returns the network as the evaluator can take it, with its shape if that had to change.
// The error says why there is no way.
func (r *recipe) fit(info spec.Info) (m spec.Model, adapted string, err error) {
	var first error
	for _, form := range []spec.Form{spec.FormMLP, spec.FormLayers, spec.FormGraph, spec.FormQuantized, spec.FormONNX} {
		if !slices.Contains(info.Forms, form) {
			continue
		}
		changed := r.adapt(info, form)
		if m, err = changed.model(info, form); err == nil {
			if shape := changed.shape(); shape != r.shape() {
				adapted = shape
			}
			if form == spec.FormONNX && r.file != nil {
				_, was := r.own.(*spec.Quantized)
				if _, is := m.Network.(*spec.Quantized); is && !was {
					adapted = "an export in place of the file, since that is not quantised"
				} else if m.File, err = r.file(info); err != nil {
					adapted = "an export in place of the file, since " + err.Error()
				} else if r.folds {
					m.Network = r.build() // the engine gets the file's weights, which may be wider than its precision
				}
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

func (r *recipe) model(info spec.Info, form spec.Form) (m spec.Model, err error) {
	if _, quantized := r.own.(*spec.Quantized); quantized {
		return spec.Model{Form: form, Network: r.build()}, info.Admits(form, r.own)
	} else if arithmetic.Of(info.Precision).Kind == arithmetic.Integer {
		return r.quantizedModel(info, form)
	}
	n, ok := edit.InForm(r.build(), form)
	if _, layered := n.(spec.Layers); !ok && !layered {
		return m, errNeedsGraph
	}
	m = spec.Model{Form: form, Network: n}
	if _, err = edit.RoundModel(info.Precision, n, nil); err == nil && form == spec.FormONNX {
		_, err = edit.RoundAlphas(n)
	}
	return m, cmp.Or(err, info.Admits(form, n))
}

func (r *recipe) quantizedModel(info spec.Info, form spec.Form) (spec.Model, error) {
	n, _ := edit.InForm(r.build(), spec.FormLayers)
	ls, ok := n.(spec.Layers)
	if !ok {
		return spec.Model{}, fmt.Errorf("the network is a graph, but %s has only layers", info.Precision)
	}
	q := quantize(ls, info)
	return spec.Model{Form: form, Network: q}, cmp.Or(info.Admits(form, q), q.Validate())
}

// admitsBatch returns nil if the evaluator can be given m with that many rows.
func admitsBatch(info spec.Info, m spec.Model, batch int) error {
	if limit := info.Limits.Batch; limit > 0 && batch > limit {
		return fmt.Errorf("batch %d is above the declared %d", batch, limit)
	}
	if rows := edit.FileBatch(m.File, m.Network); rows > 0 && batch != rows {
		if len(m.File.HeldAxes) > 0 {
			return errors.New("ffcheck can only follow the ONNX file one row at a time")
		}
		return fmt.Errorf("the ONNX file fixes the batch at %d", rows)
	}
	return nil
}
