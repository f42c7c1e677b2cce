package trial

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// An Accuracy measures answers against one value of an activation, in units in the last place.
type Accuracy struct {
	// slack covers the reference's own error, and an answer that is flushed to 0.
	value, ulp, slack float64
}

// AccuracyAt returns the measure for a at x.
func AccuracyAt(a spec.Activation, x float64, format *arithmetic.Format) Accuracy {
	value := a.Apply(x)
	size, tiny := math.Abs(value), math.Ldexp(1, format.MinExponent)
	// Rounding the argument on its way moves the value by the slope. That is much in a tail, and at a large sine.
	slack := 0x1p-53 * (16*size + 8*math.Abs(x*activation.Named(a.Name).Slope(x, value, a.Alpha)))
	if flushed := 4 * tiny * min(max(1, math.Abs(x)), 1024) * max(1, math.Abs(a.Alpha)); size < flushed {
		slack += flushed
	}
	return Accuracy{value, math.Ldexp(1, math.Ilogb(max(size, tiny))+1-format.Bits), slack}
}

// ULPs returns the least promise that the answer keeps.
func (a Accuracy) ULPs(got float64) float64 {
	if ulps := max(math.Abs(got-a.value)-a.slack, 0) / a.ulp; ulps <= math.MaxFloat64 {
		return ulps
	}
	return math.MaxFloat64
}

// A LoneCurve is a network that applies one curve, and otherwise only passes values on, or has a first layer that gives it its arguments.
type LoneCurve struct {
	spec.Activation
	// biases are those of such a first layer.
	biases []float64
}

// LoneCurveOf reports whether n is such a network.
func LoneCurveOf(n spec.Network) (curve LoneCurve, ok bool) {
	layered, ok := edit.InForm(n, spec.FormLayers)
	if !ok {
		return curve, false
	}
	for i, l := range layered.(spec.Layers) {
		passesOn, curved := reflect.DeepEqual(l, edit.PassThrough(len(l.Biases), l.Activation)), l.Activation.Name != spec.Identity
		if curved && curve.Name != "" || !passesOn && (i > 0 || !curved) {
			return curve, false
		} else if curved {
			curve.Activation = l.Activation
		}
		if !passesOn {
			curve.biases = l.Biases
		}
	}
	return curve, curve.Name != "" && curve.Custom == nil && !activation.Named(curve.Name).Exact()
}

// Arguments returns what the curve is applied to for each output, or nil if a sum may have rounded that.
func (c LoneCurve) Arguments(row []float64) []float64 {
	if c.biases == nil {
		return row
	} else if slices.ContainsFunc(row, func(x float64) bool { return x != 0 }) {
		return nil
	}
	return c.biases
}

// holdToPromise narrows a call's intervals to the accuracy that is declared under activation_ulps, where that applies.
func (p *Plan) holdToPromise(call Call) {
	info, n := p.Rules.Info, p.Networks[call.Network]
	if len(info.ActivationULPs) == 0 || !strings.HasPrefix(p.Case.Property, "value/activation/") || n.Kind != Valid || n.Head != "" || p.Rules.Relaxed() {
		return
	}
	a, ok := LoneCurveOf(n.Network)
	if !ok || info.ActivationULPs[a.Name] == 0 || n.Form == spec.FormONNX && !travelsWhole(activation.Named(a.Name), p.Case.Encoding, info) {
		return
	}
	for i, row := range call.Want {
		for k, x := range a.Arguments(call.Inputs[i]) {
			if want, accuracy := row[k], AccuracyAt(a.Activation, x, p.Rules.Format()); want.Bounded() && want.Mid == accuracy.value {
				row[k].Radius, p.Promised = min(want.Radius, info.ActivationULPs[a.Name]*accuracy.ulp+accuracy.slack), true
			}
		}
	}
}

// travelsWhole reports whether ONNX surely has the curve as one operator. A formula that is spelt out may cancel, through no fault of the engine's.
func travelsWhole(a *activation.Activation, e spec.Encoding, info spec.Info) bool {
	opset := e.Opset
	if len(info.Opsets) > 0 && !slices.Contains(info.Opsets, opset) {
		opset = slices.Max(info.Opsets)
	}
	return a.AlwaysWhole || a.WholeFrom > 0 && a.WholeFrom <= max(opset, 1) && !e.SpeltOut && len(info.Operators) == 0
}
