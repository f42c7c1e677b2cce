package onnx

import (
	"regexp"
	"strings"

	"example.com/ffcheck/spec"
)

// mostElementwiseEdges is where [spec.Encoding.Elementwise] gives way. It takes two nodes
// an edge, and sound engines need minutes to load a hundred thousand nodes.
const mostElementwiseEdges = 2048

// plainID matches the vertex names that are safe to show in a model.
var plainID = regexp.MustCompile(`^\w{1,32}$`)

// A graphExporter gives each vertex a value of shape [batch, 1].
type graphExporter struct {
	*exporter
	elementwise bool
	sliced      bool // the inputs are cut by Slice
	inputs      []string
	uncut       map[string]int    // the column of each input's value that is not defined yet
	values      map[string]string // by vertex
	joined      map[string]string // by the values that were joined
}

func (e *exporter) graph(g *spec.Graph) {
	ge := graphExporter{exporter: e, inputs: g.Inputs, values: map[string]string{}, joined: map[string]string{}}
	products := e.has("Concat") && (e.has("Gemm") || e.has("MatMul"))
	ge.elementwise = !products || e.Elementwise && e.has("Mul") && e.has("Add") && len(g.Edges) <= mostElementwiseEdges
	ge.sliced = ge.elementwise && e.Elementwise && e.has("Slice")
	if len(g.Outputs) == 1 {
		ge.values[g.Outputs[0]] = exportedOutput
	}
	ge.nameInputs()
	incoming := make(map[string][]spec.Edge, len(g.Vertices))
	for _, edge := range g.Edges {
		incoming[edge.To] = append(incoming[edge.To], edge)
	}
	unlisted := make(map[string]bool, len(g.Inputs)) // an input that is listed again is defined again
	for _, id := range g.Inputs {
		unlisted[id] = true
	}
	for _, v := range g.Vertices {
		if unlisted[v.ID] {
			delete(unlisted, v.ID)
			continue
		}
		edges := incoming[v.ID]
		if len(edges) == 0 { // an input is finite, so zero times it is a zero for each row
			edges = []spec.Edge{{From: g.Inputs[0]}}
		}
		ge.vertex(v, edges)
	}
	if len(g.Outputs) > 1 {
		e.define(exportedOutput, func() string { return ge.joinOutputs(g.Outputs) })
	}
}

func (e *graphExporter) vertex(v spec.Vertex, edges []spec.Edge) {
	sources, weights := make([]string, len(edges)), make([]float64, len(edges))
	for i, edge := range edges {
		sources[i], weights[i] = e.value(edge.From), edge.Weight
	}
	if e.elementwise {
		e.cutColumns(sources)
		e.define(e.value(v.ID), func() string { return e.activate(v.Activation, e.sumElementwise(sources, weights, v.Bias)) })
		return
	}
	e.define(e.value(v.ID), func() string {
		return e.activate(v.Activation, e.affine(e.join(sources), [][]float64{weights}, []float64{v.Bias}))
	})
}

// value returns the name of a vertex's value, which may not be defined yet.
func (e *graphExporter) value(id string) string {
	name, ok := e.values[id]
	if !ok {
		if name = "z_" + id; !plainID.MatchString(id) {
			name = e.fresh("z")
		}
		e.values[id] = name
	}
	return name
}

func (e *graphExporter) valuesOf(ids []string) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = e.value(id)
	}
	return names
}

// nameInputs does not hand x whole to a vertex that reads every input in order. An engine's bug in
// cutting or joining columns would then seem to need each of the many ways to differ from that.
func (e *graphExporter) nameInputs() {
	if len(e.inputs) == 1 && !e.sliced {
		e.values[e.inputs[0]] = exportedInput
		return
	}
	columns := e.valuesOf(e.inputs)
	e.uncut = make(map[string]int, len(columns))
	for i, column := range columns {
		e.uncut[column] = i
	}
}

// cutColumns defines those of the values that are inputs, and have not been needed before.
func (e *graphExporter) cutColumns(values []string) {
	for _, value := range values {
		i, ok := e.uncut[value]
		switch {
		case ok && !e.sliced && e.has("Split"):
			split := exportedNode{"Split", []string{exportedInput}, e.valuesOf(e.inputs), []protoMessage{intAttribute("axis", 1)}}
			if e.Opset >= 18 {
				split.attributes = append(split.attributes, intAttribute("num_outputs", len(e.inputs)))
			}
			e.nodes, e.uncut = append(e.nodes, split), nil
		case ok:
			e.define(value, func() string { return e.column(i) })
			delete(e.uncut, value)
		}
	}
}

func (e *graphExporter) column(i int) string {
	if e.sliced || !e.has("Gemm") && !e.has("MatMul") {
		index := func(i int) string { return e.store("i", indexTensor(i)) }
		return e.apply("Slice", exportedInput, index(i), index(i+1), index(1))
	}
	weights := make([]float64, len(e.inputs))
	weights[i] = 1
	return e.affine(exportedInput, [][]float64{weights}, []float64{0})
}

// sumElementwise leaves out a weight of 1 and a bias of 0, as a residual connection does.
// So an activation may read a value that other nodes still need.
func (e *graphExporter) sumElementwise(sources []string, weights []float64, bias float64) (sum string) {
	for i, term := range sources {
		if weights[i] != 1 {
			term = e.apply("Mul", term, e.perNeuron("w", weights[i]))
		}
		sum = e.accumulate(sum, term)
	}
	if bias != 0 {
		sum = e.apply("Add", sum, e.perNeuron("b", bias))
	}
	return sum
}

func (e *graphExporter) accumulate(sum, term string) string {
	if sum == "" {
		return term
	}
	return e.apply("Add", sum, term)
}

// join puts columns side by side, once for all the vertices that have those sources.
func (e *graphExporter) join(columns []string) string {
	key := strings.Join(columns, " ")
	if e.joined[key] == "" {
		e.cutColumns(columns)
		if e.joined[key] = columns[0]; len(columns) > 1 {
			e.joined[key] = e.applyWith(intAttribute("axis", 1), "Concat", columns...)
		}
	}
	return e.joined[key]
}

func (e *graphExporter) joinOutputs(ids []string) (sum string) {
	if e.has("Concat") {
		return e.applyWith(intAttribute("axis", 1), "Concat", e.valuesOf(ids)...)
	}
	for i, id := range ids {
		weights := make([][]float64, len(ids))
		zero := []float64{0}
		for j := range weights {
			weights[j] = zero
		}
		weights[i] = []float64{1}
		sum = e.accumulate(sum, e.affine(e.value(id), weights, make([]float64, len(ids))))
	}
	return sum
}
