package trial

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Fit prepares a case that comes from elsewhere. It gives each network a form that
// the evaluator takes, and rounds the numbers to its precision, reporting whether any changed.
func (r *Rules) Fit(c spec.Case) (p *Plan, rounded bool, err error) {
	for _, other := range edit.Networks(c) {
		if other.Network == nil {
			return nil, false, errors.New("the case has no network")
		}
	}
	for i, step := range c.Steps {
		if step.Network < 0 || step.Network > len(c.Others) {
			return nil, false, fmt.Errorf("step %d uses network %d, which the case does not have", i+1, step.Network)
		}
	}
	if len(c.Inputs) == 0 {
		return nil, false, errors.New("the case has no inputs")
	}
	c = edit.Nets(c, edit.Every, func(n *edit.Net) {
		wasValid := n.Validate() == nil
		before := edit.Net{Network: n.Clone(), Rows: edit.CloneRows(n.Rows)}
		n.Round(r.Info.Precision)
		if wasValid && n.Validate() != nil {
			err = fmt.Errorf("a weight, bias or alpha is too large for %s", r.Info.Precision)
		}
		rounded = rounded || wasValid && !reflect.DeepEqual(before.Network, n.Network) || !slices.EqualFunc(before.Rows, n.Rows, slices.Equal)
		if err == nil {
			err = r.fitForm(n)
		}
	})
	if err != nil {
		return nil, false, err
	}
	if !slices.Contains(r.Info.Opsets, c.Encoding.Opset) && len(r.Info.Opsets) > 0 {
		c.Encoding.Opset = 0
	}
	p, err = r.Plan(c)
	return p, rounded, err
}

// fitForm prefers the form that the case names, and then one that needs no conversion.
func (r *Rules) fitForm(n *edit.Net) (first error) {
	forms := []spec.Form{n.Form, spec.FormGraph, spec.FormONNX, spec.FormLayers, spec.FormMLP}
	if _, layered := n.Network.(spec.Layers); layered {
		forms = []spec.Form{n.Form, spec.FormLayers, spec.FormMLP, spec.FormONNX, spec.FormGraph}
	}
	for _, form := range forms {
		if !slices.Contains(r.Info.Forms, form) {
			continue
		}
		err := fmt.Errorf("the network cannot be put in the %s form", form)
		if network, ok := edit.InForm(n.Network, form); ok {
			fitted := edit.Net{Network: network.Clone(), Form: form, Rows: n.Rows}
			fitted.Round(r.Info.Precision)
			if err = r.Info.Admits(form, fitted.Network); err == nil {
				*n = fitted
				return nil
			}
		}
		if first == nil {
			first = err
		}
	}
	return first
}
