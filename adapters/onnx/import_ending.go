package onnx

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// longestTail limits a walk back from an output, since the nodes may form a cycle.
const longestTail = 64

// An ending is one of a file's inputs or outputs, with what its last nodes show of an output.
type ending struct {
	valueInfoProto
	// operator is Softmax, LogSoftmax or ArgMax, or empty for the network's own values.
	operator string
	// classes are a label's, or a ZipMap's keys. They are nil for plain indices, and where they are unknown.
	classes []string
	unknown bool
	zipped  bool
	// quantizations are the different scales and zero points that the operator's result goes through, the last first.
	quantizations []quantization
	// spoilers are the further heads before a head, and the Casts to whole numbers after it.
	spoilers     []string
	outputSource // only known of an import
}

// An outputSource says what one of a file's outputs is made of.
type outputSource struct {
	// from is the place in the network's row of the first of its values.
	from int
	// span is that of its last head or label.
	span span
}

type ends struct {
	inputs, outputs []ending
	// tailFixesBatch says that the batch is open, but that a Reshape after a head or label takes only one size.
	tailFixesBatch bool
}

func (e ends) madeOf(sources []outputSource) ends {
	for i, source := range sources {
		e.outputs[i].outputSource = source
	}
	return e
}

// ends returns a function for those that the model has now, before they are trimmed.
func (m *modelProto) ends(dir fs.FS) func() ends {
	inputs, outputs := slices.Clone(m.inputs), slices.Clone(m.outputs)
	return func() (e ends) {
		r := newImporter(m, dir, nil).endReader()
		for _, input := range inputs {
			if r.initializers[input.name] == nil {
				e.inputs = append(e.inputs, ending{valueInfoProto: input})
			}
		}
		for _, output := range outputs {
			own := r.endingOf(output)
			if own.operator == "" && (output.dataType == dataInt64 || output.dataType == dataString) { // a label, made in another way
				own.operator, own.unknown = "ArgMax", true
			}
			e.outputs = append(e.outputs, own)
			e.tailFixesBatch = e.tailFixesBatch || slices.ContainsFunc(e.inputs, ending.hasOpenBatch) && r.tailFixesAxis0(output.name)
		}
		return e
	}
}

// An endReader walks back from outputs without evaluating anything, so the model may have any operators.
type endReader struct {
	*importer
	producers map[string]*nodeProto
}

func (im *importer) endReader() endReader {
	r := endReader{im, map[string]*nodeProto{}}
	for _, n := range im.model.nodes {
		for _, name := range n.outputs {
			r.producers[name] = n
		}
	}
	return r
}

// operatorOf returns the operator of the node that writes the value, or "" if none does.
func (r endReader) operatorOf(name string) string {
	if n := r.producers[name]; n != nil {
		return n.operator
	}
	return ""
}

func (r endReader) endingOf(output valueInfoProto) ending {
	e, name := ending{valueInfoProto: output}, output.name
	for range longestTail {
		n := r.producers[name]
		if n == nil || len(n.inputs) == 0 {
			break
		}
		if z := r.quantizationOf(n); z.text != "" {
			e.quantizations = slices.Compact(append(e.quantizations, z))
		}
		if to := n.castsTo(); to != 0 && !isReal(to) {
			e.spoilers = append(e.spoilers, "a Cast to "+typeName(to))
		}
		if e.operator = headOperators[headsByOperator[n.operator]]; e.operator != "" {
			if earlier := r.headBefore(n); earlier != "" {
				e.spoilers = append(e.spoilers, "an earlier "+earlier)
			}
			return e
		}
		switch name = n.inputs[0]; {
		case n.operator == "ArgMax":
			e.operator = n.operator
			return e
		case slices.Contains(labelLookUps, n.operator) && len(n.inputs) > 1:
			e.lookUp(r.table(name))
			name = n.inputs[1]
		case n.operator == "ai.onnx.ml.ZipMap":
			e.zipped = true
			e.lookUp(listed(n, "classlabels_int64s", "classlabels_strings"))
		case n.operator == "ai.onnx.ml.LabelEncoder":
			values := listed(n, "values_int64s", "values_floats", "values_strings")
			if keys := listed(n, "keys_int64s"); len(keys) != len(values) || !areIndices(keys) {
				values = nil
			}
			e.lookUp(values)
		case !slices.Contains(tailContinues, n.operator):
			return ending{valueInfoProto: output}
		}
	}
	return ending{valueInfoProto: output}
}

// headBefore returns the operator of a head whose result the node takes, or "".
func (r endReader) headBefore(n *nodeProto) string {
	for range longestTail {
		if n = r.producers[n.inputs[0]]; n == nil || len(n.inputs) == 0 || !slices.Contains(tailContinues, n.operator) {
			break
		} else if head := headsByOperator[n.operator]; head != "" {
			return headOperators[head]
		}
	}
	return ""
}

func (e ending) hasOpenBatch() bool { return len(e.dims) > 0 && e.dims[0] <= 0 }

func (r endReader) tailFixesAxis0(name string) (fixes bool) {
	fixed := false
	for range longestTail {
		n := r.producers[name]
		switch {
		case n == nil || len(n.inputs) == 0:
			return fixes
		case slices.Contains(labelLookUps, n.operator) && len(n.inputs) > 1:
			name = n.inputs[1]
			continue
		case !slices.Contains(tailContinues, n.operator):
			return fixes
		case n.operator == "Reshape" && len(n.inputs) > 1:
			sizes := r.table(n.inputs[1])
			fixed = fixed || len(sizes) > 0 && sizes[0] != "0" && sizes[0] != "-1"
		}
		name, fixes = n.inputs[0], fixes || fixed && slices.Contains(tailStarts, n.operator)
	}
	return fixes
}

// A quantization has the same unsigned text in int8 and in uint8, between which an optimiser may shift it.
type quantization struct{ text, unsigned string }

// quantizationOf describes the integers that a node of a tail writes, or that it dequantises. It is empty for any other node.
func (r endReader) quantizationOf(n *nodeProto) quantization {
	at := map[string]int{"QuantizeLinear": 1, "DequantizeLinear": 1, quantizedSoftmax: 3}[n.operator]
	if at == 0 || at >= len(n.inputs) {
		return quantization{}
	}
	scale, zeroPoint, shift := strings.Join(r.table(n.inputs[at]), ", "), "0", 0
	if len(n.inputs) > at+1 && n.inputs[at+1] != "" {
		zeroPoint = strings.Join(r.table(n.inputs[at+1]), ", ")
		if t := r.initializers[n.inputs[at+1]]; t != nil && t.dataType == dataInt8 {
			shift = 128
		}
	}
	unsigned := zeroPoint
	if z, err := strconv.Atoi(zeroPoint); err == nil {
		unsigned = strconv.Itoa(z + shift)
	}
	return quantization{fmt.Sprintf("the scale %.40s and zero point %.40s", scale, zeroPoint), scale + " " + unsigned}
}

// lookUp notes a table, which is nil if it is unknown. Only one is followed.
func (e *ending) lookUp(table []string) {
	switch {
	case table == nil || e.classes != nil && !areIndices(table):
		e.classes, e.unknown = nil, true
	case !areIndices(table) && !e.unknown:
		e.classes = table
	}
}

func areIndices(table []string) bool {
	for i, class := range table {
		if class != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// table returns a constant's elements, whatever type holds them.
func (r endReader) table(name string) (classes []string) {
	for range longestTail {
		t, n := r.initializers[name], r.producers[name]
		if n != nil && (n.operator == "Identity" || n.operator == "Cast") && len(n.inputs) == 1 {
			name = n.inputs[0]
			continue
		} else if n != nil && n.operator == "Constant" && len(n.attributes) == 1 {
			if t = n.attributes[0].tensor; t == nil {
				return listed(n, n.attributes[0].name)
			}
		}
		if t != nil {
			_ = catch(func() { classes = asTexts(r.read(t).numbers, t.texts) }) // one that cannot be read is unknown
		}
		break
	}
	return classes
}

// listed returns the elements of whichever of those attributes the node has.
func listed(n *nodeProto, attributes ...string) []string {
	if i := slices.IndexFunc(n.attributes, func(a attributeProto) bool { return slices.Contains(attributes, a.name) }); i >= 0 {
		return asTexts(n.attributes[i].numbers, n.attributes[i].texts)
	}
	return nil
}

func asTexts(numbers []float64, texts []string) []string {
	texts = slices.Clone(texts)
	for _, x := range numbers {
		texts = append(texts, fmt.Sprint(x))
	}
	return texts
}
