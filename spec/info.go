package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
)

// A Form is a way to hand an evaluator a network.
type Form string

// The forms.
const (
	FormGraph  Form = "graph"
	FormLayers Form = "layers" // any activation on any layer
	FormMLP    Form = "mlp"    // layers with one hidden activation and identity outputs
	FormONNX   Form = "onnx"
	// FormQuantized is for the precisions Int8 and Uint8.
	FormQuantized Form = "quantized"
)

var forms = []Form{FormGraph, FormLayers, FormMLP, FormONNX, FormQuantized}

// Info is what an evaluator declares: the reply to the protocol's hello.
type Info struct {
	Name        string    `json:"name"`
	Version     string    `json:"version,omitempty"`
	Forms       []Form    `json:"forms"`
	Precision   Precision `json:"precision"`
	Activations []string  `json:"activations"`
	Limits      Limits    `json:"limits,omitzero"`
	// Accumulator is the format of a narrow float's products and partial sums: "same", the default, or "float32".
	Accumulator string `json:"accumulator,omitempty"`
	// Rounding is "nearest", the default, with any rule for ties; "down"; or "zero".
	Rounding string `json:"rounding,omitempty"`
	// PerChannel says that a quantised layer may have a weight scale for each neuron.
	PerChannel bool `json:"per_channel,omitempty"`
	// OneActivation says that all of a network's neurons must share one activation.
	// The outputs of an MLP keep the identity.
	OneActivation bool `json:"one_activation,omitempty"`
	// Alphas lists, for leaky_relu or elu, the only values that the library has.
	Alphas map[string][]float64 `json:"alphas,omitempty"`
	// ActivationError is the absolute error of each deliberate approximation.
	ActivationError map[string]float64 `json:"activation_error,omitempty"`
	// ActivationULPs promises a relative accuracy, in units in the last place, to which value/activation holds the evaluator.
	ActivationULPs map[string]float64 `json:"activation_ulps,omitempty"`
	// Timing says that programs are [Timer]s.
	Timing bool `json:"timing,omitempty"`
	// Threads is how many threads one call uses, for benchmark reports. Zero is unknown.
	Threads int `json:"threads,omitempty"`
	// Opsets and Operators list the only ONNX opsets and operators that the library has.
	Opsets    []int    `json:"opsets,omitempty"`
	Operators []string `json:"operators,omitempty"`
	// Folds says that it may merge constants and consecutive linear maps, as optimisers do.
	Folds bool `json:"folds,omitempty"`
	// Tensors says that an ONNX model may have several inputs and outputs, of any rank.
	Tensors bool `json:"tensors,omitempty"`
	// Heads lists those that it can apply to a network's outputs.
	Heads []Head `json:"heads,omitempty"`
	// Gradients lists those that programs compute, as [Differentiator]s.
	Gradients []Gradient `json:"gradients,omitempty"`
	// Concurrent says that one Program may be called from several goroutines at once.
	Concurrent bool `json:"concurrent,omitempty"`
	// Remote says that the evaluator is another process, and so only sees copies of its arguments.
	Remote bool `json:"remote,omitempty"`
}

// Limits bound the networks and calls that an evaluator gets. Zero is no limit.
type Limits struct {
	// Width is the largest layer, the inputs included; for a graph, the largest of d, r and any fan-in.
	Width int `json:"width,omitempty"`
	// WidthMultiple divides each of those sizes.
	WidthMultiple int `json:"width_multiple,omitempty"`
	Depth         int `json:"depth,omitempty"`
	MinDepth      int `json:"min_depth,omitempty"`
	Batch         int `json:"batch,omitempty"`
	// Parameters is the length of theta.
	Parameters int `json:"parameters,omitempty"`
	// Live is the number of networks loaded at once.
	Live int `json:"live,omitempty"`
	// Sum is the absolute value of a sum before its activation.
	Sum float64 `json:"sum,omitempty"`
}

// Validate reports a declaration that is incomplete or contradicts itself.
func (info Info) Validate() error {
	if len(info.Forms) == 0 {
		return fmt.Errorf("forms: want one or more of %v", forms)
	}
	for _, f := range info.Forms {
		if !slices.Contains(forms, f) {
			return fmt.Errorf("forms: %q is not one of %v", f, forms)
		}
	}
	if err := info.validateArithmetic(); err != nil {
		return err
	}
	if err := info.validateQuantized(); err != nil {
		return err
	}
	if len(info.Activations) == 0 && !slices.Contains(info.Forms, FormMLP) {
		return errors.New("activations: want at least one")
	}
	for _, name := range info.Activations {
		if !Named(name).known() {
			return fmt.Errorf("activations: %q is not one of %s", name, strings.Join(activation.Names(), ", "))
		}
	}
	for name, alphas := range info.Alphas {
		unusable := func(alpha float64) bool { return !finite(info.Precision.Round(alpha)) }
		if !Named(name).HasAlpha() || len(alphas) == 0 || slices.ContainsFunc(alphas, unusable) {
			return fmt.Errorf("alphas: %q: want leaky_relu or elu, with one or more real numbers", name)
		}
	}
	for name, bound := range info.ActivationError {
		if !Named(name).known() || !finite(bound) || bound < 0 {
			return fmt.Errorf("activation_error: %q: want an activation's name, with a number of 0 or more", name)
		}
	}
	for name, ulps := range info.ActivationULPs {
		if !Named(name).known() || !finite(ulps) || ulps < 0.5 {
			return fmt.Errorf("activation_ulps: %q: want an activation's name, with a number of 0.5 or more", name)
		}
	}
	for _, head := range info.Heads {
		if !slices.Contains(heads, head) {
			return fmt.Errorf("heads: %q is not one of %v", head, heads)
		}
	}
	return cmp.Or(info.validateGradients(), info.Limits.validate())
}

func (info Info) validateArithmetic() error {
	if info.Precision == "" {
		return fmt.Errorf("precision: want one of %s", strings.Join(arithmetic.Names(), ", "))
	}
	m, err := arithmetic.NewMachine(string(info.Precision), info.Accumulator, info.Rounding)
	switch {
	case err != nil:
		return err
	case info.PerChannel && m.Kind != arithmetic.Integer:
		return fmt.Errorf("per_channel: %s has no scales: it is for int8 and uint8", m.Name)
	case len(info.ActivationULPs) > 0 && !m.IsFloat():
		return fmt.Errorf("activation_ulps: %s has no relative accuracy: declare activation_error", m.Name)
	}
	return nil
}

func (l Limits) validate() error {
	switch {
	case min(l.Width, l.WidthMultiple, l.Depth, l.MinDepth, l.Batch, l.Parameters, l.Live) < 0 || l.Sum < 0 || !finite(l.Sum):
		return errors.New("limits: want numbers of 0 or more")
	case over(l.MinDepth, l.Depth):
		return fmt.Errorf("limits: min_depth %d is above depth %d", l.MinDepth, l.Depth)
	case over(l.WidthMultiple, l.Width):
		return fmt.Errorf("limits: width_multiple %d is above width %d", l.WidthMultiple, l.Width)
	}
	return nil
}

func over(n, limit int) bool { return limit > 0 && n > limit }

// Admits returns nil if n, sent in that form, is within the declaration, and otherwise says what is not.
// The limits on batch, live networks and sums depend on the calls, and are not checked.
func (info Info) Admits(form Form, n Network) error {
	if isNil(n) {
		return errNoNetwork
	} else if err := info.admitsQuantized(form, n); err != nil {
		return err
	} else if q, quantized := n.(*Quantized); quantized {
		n = q.Integers()
	}
	ls, layered := n.(Layers)
	switch {
	case !slices.Contains(info.Forms, form):
		return fmt.Errorf("the %s form is not declared", form)
	case form != FormONNX && layered == (form == FormGraph):
		return fmt.Errorf("the network is not in the %s form", form)
	case form == FormMLP && len(ls) > 0 && !ls.IsMLP():
		return errors.New("the network is not an MLP")
	case form == FormMLP:
		return errors.Join(info.admitsActivations(form, ls[:max(len(ls)-1, 0)]), info.Limits.admit(n))
	}
	return errors.Join(info.admitsActivations(form, n), info.Limits.admit(n))
}

func (info Info) admitsActivations(form Form, n Network) (err error) {
	precision := info.Precision
	if form == FormONNX {
		precision = Float32 // how ONNX stores alpha
	}
	var previous *Activation
	n.activations(func(a *Activation) {
		if err != nil || a.Custom != nil || !a.known() || previous != nil && a.same(*previous) {
			return
		}
		isAlpha := func(alpha float64) bool { return precision.Round(alpha) == a.Alpha }
		switch alphas := info.Alphas[a.Name]; {
		case !slices.Contains(info.Activations, a.Name):
			err = fmt.Errorf("the activation %s is not declared", a.Name)
		case len(alphas) > 0 && !slices.ContainsFunc(alphas, isAlpha):
			err = fmt.Errorf("%v is not among the declared alphas", a)
		case info.OneActivation && previous != nil:
			err = fmt.Errorf("the network has both %v and %v, but one activation is declared", previous, a)
		}
		previous = a
	})
	return err
}

func (l Limits) admit(n Network) error {
	if l.Width > 0 || l.WidthMultiple > 1 {
		for _, width := range widthsOf(n) {
			if over(width, l.Width) {
				return fmt.Errorf("width %d is above the declared %d", width, l.Width)
			}
			if l.WidthMultiple > 1 && width%l.WidthMultiple != 0 {
				return fmt.Errorf("width %d is not a multiple of %d", width, l.WidthMultiple)
			}
		}
	}
	if l.Depth > 0 || l.MinDepth > 0 {
		depth := n.Depth()
		if over(depth, l.Depth) {
			return fmt.Errorf("depth %d is above the declared %d", depth, l.Depth)
		}
		if depth < l.MinDepth {
			return fmt.Errorf("depth %d is below the declared %d", depth, l.MinDepth)
		}
	}
	if l.Parameters > 0 && countParameters(n) > l.Parameters {
		return fmt.Errorf("%d parameters are above the declared %d", countParameters(n), l.Parameters)
	}
	return nil
}

// widthsOf returns every size that the limits on width apply to.
func widthsOf(n Network) []int {
	if ls, ok := n.(Layers); ok {
		widths := ls.Widths()
		for _, l := range ls { // they differ from the widths if the shape is invalid
			widths = append(widths, len(l.Biases))
			for _, row := range l.Weights {
				widths = append(widths, len(row))
			}
		}
		return widths
	}
	g := n.Graph()
	fanIn := map[string]int{}
	for _, e := range g.Edges {
		fanIn[e.To]++
	}
	widths := []int{len(g.Inputs), len(g.Outputs)}
	for _, v := range g.Vertices {
		widths = append(widths, fanIn[v.ID])
	}
	return widths
}
