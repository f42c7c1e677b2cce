package onnx

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// activate applies a to x, whose last axis has that width.
func (e *exporter) activate(a spec.Activation, x string, width int) string {
	if e.Uses(spelling.ValueInfo) {
		defer e.declareValues(x, len(e.nodes), width)
	}
	i := slices.IndexFunc(activationSpellings, func(s activationSpelling) bool { return s.activation == a.Name })
	if a.Custom != nil {
		e.err = unspellable("the activation %q is custom", a.Name)
		return x
	} else if i < 0 { // not a.Name itself, which might be an operator's
		e.nodes = append(e.nodes, exportedNode{operator: "UnknownActivation", inputs: []string{x}, outputs: []string{e.fresh("t")}})
		return e.nodes[len(e.nodes)-1].outputs[0]
	}
	s, alpha := &activationSpellings[i], float64(float32(a.Alpha))
	if a.Name == spec.LeakyReLU && e.Takes(spelling.ChannelSlopes) && e.hasAll("PRelu", "Concat", "Slice") {
		return e.amongOtherSlopes(x, alpha, width)
	}
	for _, other := range s.otherwise {
		if e.Takes(other.spelling) && e.canWrite(other.formula) {
			return e.write(other.formula, x, slices.Repeat([]float64{alpha}, width))
		}
	}
	if s.speltOut.operator != "" && (!e.hasWhole(s) || e.Takes(spelling.SpeltOut) && e.canWrite(s.speltOut)) {
		return e.write(s.speltOut, x, nil)
	}
	var attributes []protoMessage
	if a.HasAlpha() {
		attributes = append(attributes, e.unlessOmitted(float32(alpha) == s.defaultAlpha, floatAttribute("alpha", alpha)))
	}
	if s.operator == "Gelu" {
		approximate := newAttribute("approximate", kindString).text(attributeString, cmp.Or(s.approximate, "none"))
		attributes = append(attributes, e.unlessDefault(s.approximate == "", approximate))
	}
	for _, fixed := range s.attributes {
		attributes = append(attributes, e.unlessDefault(fixed.value == fixed.byDefault, floatAttribute(fixed.name, float64(fixed.value))))
	}
	return e.node(s.operator, []string{x}, attributes...)
}

// declareValues has value_info declare x, and the numbers that the nodes from first on make of it, element by element.
func (e *exporter) declareValues(x string, first, width int) {
	if i := slices.IndexFunc(e.nodes[:first], func(n exportedNode) bool { return n.outputs[0] == x }); i >= 0 {
		e.nodes[i].width = width
	}
	alike := map[string]bool{x: true}
	for i := first; i < len(e.nodes); i++ {
		if n := &e.nodes[i]; n.operator != "Concat" && slices.ContainsFunc(n.inputs, func(name string) bool { return alike[name] }) {
			if alike[n.outputs[0]] = true; n.operator != "Greater" {
				n.width = width
			}
		}
	}
}

// amongOtherSlopes gives PRelu channels with slopes of their own, which are then cut off. A layer has only one alpha.
func (e *exporter) amongOtherSlopes(x string, alpha float64, width int) string {
	slopes := slices.Repeat([]float64{alpha}, 2*width)
	for i := range width {
		slopes[i] = spelling.Vary(&e.Picker, spelling.ChannelSlopes, i, 0.375, -0.625, 0.875)
	}
	return e.slice(e.apply("PRelu", e.concat(x, x), e.perNeuron("a", slopes...)), width, 2*width, 1)
}

func (e *exporter) hasWhole(s *activationSpelling) bool {
	return s.operator != "" && e.has(s.operator) && (!s.float32Only || e.dataType != dataDouble)
}

// chooseOpset keeps the encoding's opset, unless an activation of n needs a newer one.
func (e *exporter) chooseOpset(n spec.Network, declared []int) {
	newest := *e
	if len(declared) == 0 {
		e.Opset = cmp.Or(e.Opset, defaultOpset)
	} else if newest.Opset = slices.Max(declared); !slices.Contains(declared, e.Opset) {
		e.Opset = newest.Opset
	}
	if first := e.since("Gemm"); e.Opset < first {
		if e.Opset = newest.Opset; len(declared) == 0 {
			e.Opset = first
		}
	}
	for i := range activationSpellings {
		s := &activationSpellings[i]
		if len(declared) == 0 {
			newest.Opset = max(e.Opset, e.since(s.operator))
		}
		// If an old opset also spelt an activation out, one bug in that spelling would seem to be two.
		unasked := len(declared) > 0 && !e.SpeltOut && newest.hasWhole(s)
		if e.Opset < newest.Opset && !e.hasWhole(s) && (unasked || !e.canWrite(s.speltOut)) && usesActivation(n, s.activation) {
			e.Opset = newest.Opset
		}
	}
}

func usesActivation(n spec.Network, name string) bool {
	if q, ok := n.(*spec.Quantized); ok {
		n = q.Integers()
	}
	if ls, ok := n.(spec.Layers); ok {
		return slices.ContainsFunc(ls, func(l spec.Layer) bool { return l.Activation.Name == name })
	}
	return slices.ContainsFunc(n.Graph().Vertices, func(v spec.Vertex) bool { return v.Activation.Name == name })
}
