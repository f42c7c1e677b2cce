package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"example.com/ffcheck/spec"
)

// A modelProto holds the parts of a file that the importer uses.
type modelProto struct {
	data            []byte
	besideGraph     []byte         // the model's other fields, as they were written
	besideValues    []byte         // the graph's, such as its name
	opsets          map[string]int // by domain
	nodes           []*nodeProto
	initializers    []*tensorProto
	inputs, outputs []valueInfoProto
	inner           []valueInfoProto // its value_info, by which an engine may plan
	trimmed         bool             // its inputs and outputs are no longer those of data
}

type nodeProto struct {
	index           int
	name, operator  string // an operator outside the default domain has that domain in front
	domain          string
	inputs, outputs []string
	attributes      []attributeProto
	whole           []byte
}

type attributeProto struct {
	name    string
	numbers []float64 // one or many, real or whole
	text    string
	texts   []string
	tensor  *tensorProto
	branch  *modelProto
}

type tensorProto struct {
	name       string
	dataType   int
	dims       []float64
	numbers    []float64
	texts      []string
	raw        []byte
	isExternal bool
	external   map[string]string
	sparse     *sparseProto
	whole      []byte
}

type valueInfoProto struct {
	name     string
	dataType int
	hasShape bool
	dims     []int // 0 or less where not fixed
	whole    []byte
}

// String names the node as a viewer of the file would.
func (n *nodeProto) String() string {
	operator := strings.Trim(fmt.Sprintf("%.80q", n.operator), `"`)
	switch {
	case n.name != "":
		return fmt.Sprintf("node %.80q (%s)", n.name, operator)
	case len(n.outputs) > 0:
		return fmt.Sprintf("node %d (%s, giving %.80q)", n.index, operator, n.outputs[0])
	}
	return fmt.Sprintf("node %d (%s)", n.index, operator)
}

func decodeModel(data []byte) *modelProto {
	if len(data) == 0 {
		panic(refusal{errors.New("the file is empty")})
	}
	if first, _, _ := protowire.ConsumeTag(data); first != modelIRVersion && isText(data[:min(len(data), 32)]) {
		panic(refusal{fmt.Errorf("the file is not ONNX, but text that starts %.32q", data)})
	}
	d, m := &decoder{size: len(data)}, &modelProto{data: data, opsets: map[string]int{}}
	d.message(field{kind: protowire.BytesType, data: data}, place{"model", single}, func(f field) {
		switch f.number {
		case modelGraph:
			d.graph(f, m)
			return
		case modelOpsetImport:
			d.opset(f, m)
		}
		m.besideGraph = append(m.besideGraph, f.whole...)
	})
	missing := func(what string) {
		panic(refusal{fmt.Errorf("the file ends at byte %d without %s: it is cut off, or not an ONNX model", len(data), what)})
	}
	if len(m.outputs) == 0 {
		missing("a graph that has outputs")
	}
	for _, n := range m.nodes {
		switch {
		case len(m.opsets) == 0: // they come last in most files
			missing(fmt.Sprintf("an opset_import for %v", n))
		case m.opsets[n.domain] <= 0:
			panic(refusal{fmt.Errorf("%v: the model's opset_import has no version for the domain %.80q", n, cmp.Or(n.domain, "ai.onnx"))})
		}
	}
	return m
}

func isText(b []byte) bool {
	return !slices.ContainsFunc(b, func(c byte) bool { return c < ' ' && c != '\n' && c != '\r' && c != '\t' })
}

func (d *decoder) domain(f field) string {
	if domain := d.text(f); domain != "ai.onnx" {
		return domain
	}
	return ""
}

func (d *decoder) opset(f field, m *modelProto) {
	domain, version := "", 0
	d.message(f, place{"opset_import", len(m.opsets)}, func(f field) {
		switch f.number {
		case opsetDomain:
			domain = d.domain(f)
		case opsetVersion:
			version = d.integer(f)
		}
	})
	m.opsets[domain] = version
}

func (d *decoder) graph(f field, m *modelProto) {
	sparse := 0
	d.message(f, place{"graph", single}, func(f field) {
		switch f.number {
		case graphNode:
			m.nodes = append(m.nodes, d.node(f, len(m.nodes)))
		case graphInitializer:
			m.initializers = append(m.initializers, d.tensor(f, place{"initializer", len(m.initializers) - sparse}))
		case graphSparse:
			m.initializers = append(m.initializers, d.sparseTensor(f, place{"sparse_initializer", sparse}))
			sparse++
		case graphInput:
			m.inputs = append(m.inputs, d.valueInfo(f, place{"input", len(m.inputs)}))
		case graphOutput:
			m.outputs = append(m.outputs, d.valueInfo(f, place{"output", len(m.outputs)}))
		case graphValueInfo:
			m.inner = append(m.inner, d.valueInfo(f, place{"value_info", len(m.inner)}))
		default:
			m.besideValues = append(m.besideValues, f.whole...)
		}
	})
}

func (d *decoder) node(f field, index int) *nodeProto {
	n := &nodeProto{index: index, whole: f.whole}
	d.message(f, place{"node", index}, func(f field) {
		switch f.number {
		case nodeInput:
			n.inputs = append(n.inputs, d.text(f))
		case nodeOutput:
			n.outputs = append(n.outputs, d.text(f))
		case nodeName:
			n.name = d.text(f)
		case nodeOpType:
			n.operator = d.text(f)
		case nodeDomain:
			n.domain = d.domain(f)
		case nodeAttribute:
			n.attributes = append(n.attributes, d.attribute(f, len(n.attributes)))
		}
	})
	for _, a := range n.attributes {
		if a.branch != nil { // so that what it reads is evaluated first, and kept in a rewritten file
			n.inputs = append(n.inputs, a.branch.outerNames()...)
		}
	}
	if n.domain != "" {
		n.operator = n.domain + "." + n.operator
	}
	return n
}

func (d *decoder) attribute(f field, index int) (a attributeProto) {
	kind := 0
	d.message(f, place{"attribute", index}, func(f field) {
		switch f.number {
		case attributeName:
			a.name = d.text(f)
		case attributeType:
			kind = d.integer(f)
		case attributeFloat, attributeFloats:
			a.numbers = d.numbers(a.numbers, f, protowire.Fixed32Type)
		case attributeInt, attributeInts:
			a.numbers = d.numbers(a.numbers, f, protowire.VarintType)
		case attributeString:
			a.text = d.text(f)
		case attributeStrings:
			a.texts = append(a.texts, d.text(f))
		case attributeTensor:
			a.tensor = d.tensor(f, place{"t", single})
		case attributeGraph:
			a.branch = d.branch(f)
		case attributeSparse:
			a.tensor = d.sparseTensor(f, place{"sparse_tensor", single})
		}
	})
	if a.numbers == nil && (kind == kindFloat || kind == kindInt) { // proto3 writers leave out a zero
		a.numbers = []float64{0}
	}
	return a
}

func (d *decoder) tensor(f field, at place) *tensorProto {
	t := &tensorProto{whole: f.whole}
	d.message(f, at, func(f field) {
		switch f.number {
		case tensorName:
			t.name = d.text(f)
		case tensorDataType:
			t.dataType = d.integer(f)
		case tensorDims:
			t.dims = d.numbers(t.dims, f, protowire.VarintType)
		case tensorFloatData:
			t.numbers = d.numbers(t.numbers, f, protowire.Fixed32Type)
		case tensorDoubleData:
			t.numbers = d.numbers(t.numbers, f, protowire.Fixed64Type)
		case tensorInt32Data, tensorInt64Data:
			t.numbers = d.numbers(t.numbers, f, protowire.VarintType)
		case tensorStringData:
			t.texts = append(t.texts, d.text(f))
		case tensorRawData:
			t.raw = d.expect(f, protowire.BytesType).data
		case tensorDataLocation:
			t.isExternal = d.integer(f) != 0
		case tensorExternalData:
			d.externalEntry(f, t)
		}
	})
	return t
}

func (d *decoder) externalEntry(f field, t *tensorProto) {
	var key, value string
	d.message(f, place{"external_data", len(t.external)}, func(f field) {
		switch f.number {
		case entryKey:
			key = d.text(f)
		case entryValue:
			value = d.text(f)
		}
	})
	if t.external == nil {
		t.external = map[string]string{}
	}
	t.external[key] = value
}

func (d *decoder) valueInfo(f field, at place) valueInfoProto {
	v := valueInfoProto{whole: f.whole}
	d.message(f, at, func(f field) {
		switch f.number {
		case valueInfoName:
			v.name = d.text(f)
		case valueInfoType:
			d.only(f, place{"type", single}, typeTensor, func(f field) { d.tensorType(f, &v) })
		}
	})
	return v
}

func (d *decoder) tensorType(f field, v *valueInfoProto) {
	d.message(f, place{"tensor_type", single}, func(f field) {
		switch f.number {
		case typeTensorElemType:
			v.dataType = d.integer(f)
		case typeTensorShape:
			v.hasShape = true
			d.only(f, place{"shape", single}, shapeDim, func(f field) {
				size := 0
				d.only(f, place{"dim", len(v.dims)}, dimensionValue, func(f field) { size = d.integer(f) })
				v.dims = append(v.dims, size)
			})
		}
	})
}

// only visits the fields of m that have one number.
func (d *decoder) only(m field, at place, number protowire.Number, visit func(field)) {
	d.message(m, at, func(f field) {
		if f.number == number {
			visit(f)
		}
	})
}

func (m *modelProto) outputNames() (names []string) {
	for _, output := range m.outputs {
		names = append(names, output.name)
	}
	return names
}

// nodesFor returns the nodes that the named values depend on, each after its sources. Some exporters do not sort them.
func (m *modelProto) nodesFor(names []string) (sorted []*nodeProto) {
	producer := map[string]*nodeProto{}
	for _, n := range m.nodes {
		for _, name := range n.outputs {
			if other := producer[name]; other != nil && name != "" {
				panic(refusal{fmt.Errorf("%v and %v both give %.80q", other, n, name)})
			}
			producer[name] = n
		}
	}
	delete(producer, "")
	type visit struct {
		node    *nodeProto
		pending []string
	}
	started, done := make([]bool, len(m.nodes)), make([]bool, len(m.nodes))
	for stack := []visit{{nil, names}}; len(stack) > 1 || len(stack[0].pending) > 0; {
		top := &stack[len(stack)-1]
		if len(top.pending) == 0 {
			sorted, done[top.node.index], stack = append(sorted, top.node), true, stack[:len(stack)-1]
			continue
		}
		name := top.pending[0]
		top.pending = top.pending[1:]
		switch n := producer[name]; {
		case n == nil || done[n.index]:
		case started[n.index]:
			detail := fmt.Sprintf("%.80q, from %v, depends on itself", name, n)
			panic(refusal{&spec.InvalidError{Problems: []spec.Problem{{Reason: spec.Cycle, Vertices: []string{name, name}, Detail: detail}}}})
		default:
			started[n.index], stack = true, append(stack, visit{n, n.inputs})
		}
	}
	return sorted
}
