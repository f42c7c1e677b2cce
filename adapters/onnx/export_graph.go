package onnx

import (
	"regexp"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// mostElementwiseEdges is where [spec.Encoding.Elementwise] gives way. It takes two nodes
// an edge, and sound engines need minutes to load a hundred thousand nodes.
const mostElementwiseEdges = 2048

// plainID matches the vertex names that are safe to show in a model.
var plainID = regexp.MustCompile(`^\w{1,32}$`)

// A graphExporter gives each vertex a value whose width is 1.
type graphExporter struct {
	*exporter
	products    bool   // a sum can be Concat and a product
	elementwise bool   // the encoding asks for Mul and Add, and can have them
	sliced      bool   // the inputs are cut by Slice
	row         string // the inputs side by side, unless each is a tensor
	inputs      []string
	uncut       map[string]int    // the column of each input's value that is not defined yet
	values      map[string]string // by vertex
	joined      map[string]string // by the values that were joined
}

func (e *exporter) graph(g *spec.Graph) {
	ge := graphExporter{exporter: e, inputs: g.Inputs, values: map[string]string{}, joined: map[string]string{}}
	ge.products = e.has("Concat") && (e.has("Gemm") || e.has("MatMul"))
	ge.elementwise = e.Elementwise && e.hasAll("Mul", "Add") && len(g.Edges) <= mostElementwiseEdges
	ge.sliced = (ge.elementwise || !ge.products) && e.Elementwise && e.has("Slice")
	outputNames := ge.separateOutputs(len(g.Outputs))
	for i, name := range outputNames {
		if !e.isVector(1) {
			ge.values[g.Outputs[i]] = name
		}
	}
	ge.nameInputs(g)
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
		e.Node++
	}
	for i, name := range outputNames {
		if e.isVector(1) {
			e.addOutput(name, 1, func() string { return ge.value(g.Outputs[i]) })
		} else {
			e.declareOutput(name, 1)
		}
	}
	if outputNames == nil {
		e.wholeOutput(len(g.Outputs), func() string { return ge.joinOutputs(g.Outputs) })
	}
}

// separateOutputs returns the name of each output vertex's own tensor, or nil if they are to be joined.
func (e *graphExporter) separateOutputs(r int) (names []string) {
	switch {
	case e.head != "":
	case r == 1:
		return []string{exportedOutput}
	case r <= mostOutputs && e.asks(spelling.SeveralOutputs):
		for i := range r {
			names = append(names, e.nth(exportedOutput, i))
		}
	}
	return names
}

func (e *graphExporter) vertex(v spec.Vertex, edges []spec.Edge) {
	sources, weights := make([]string, len(edges)), make([]float64, len(edges))
	for i, edge := range edges {
		sources[i], weights[i] = e.value(edge.From), edge.Weight
	}
	if !e.products || e.elementwise && e.Takes(spelling.Elementwise) {
		e.cutColumns(sources)
		e.define(e.value(v.ID), func() string {
			return e.activate(v.Activation, e.detour(e.sumElementwise(sources, weights, v.Bias), 1, afterSum), 1)
		})
		return
	}
	if skip := slices.Index(weights, 1); skip >= 0 && len(weights) > 1 && e.Takes(spelling.Residual) && e.has("Add") {
		e.residual(v, sources[skip], edit.Cut(sources, skip, skip+1), edit.Cut(weights, skip, skip+1))
		return
	}
	name, joined := e.value(v.ID), e.join(sources)
	e.define(name, func() string { return e.neurons(joined, [][]float64{weights}, []float64{v.Bias}, v.Activation) })
}

// residual adds one source to the sum of the others.
func (e *graphExporter) residual(v spec.Vertex, skipped string, sources []string, weights []float64) {
	e.cutColumns([]string{skipped})
	sum := e.join(sources)
	if !slices.Equal(weights, []float64{1}) || v.Bias != 0 {
		sum = e.rescaledAffine(sum, weightedSum{[][]float64{weights}, []float64{v.Bias}, 1})
	}
	e.define(e.value(v.ID), func() string { return e.activate(v.Activation, e.apply("Add", sum, skipped), 1) })
}

// value returns the name of a vertex's value, which may not be defined yet.
func (e *graphExporter) value(id string) string {
	name, ok := e.values[id]
	if !ok {
		if name = e.scoped("z_" + id); !plainID.MatchString(id) {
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
func (e *graphExporter) nameInputs(g *spec.Graph) {
	if d := len(e.inputs); d > 1 && d <= mostInputs && e.asks(spelling.SeveralInputs) && needsEveryInput(g) {
		for i, id := range e.inputs {
			e.values[id] = e.addInput(e.nth(exportedInput, i), 1)
		}
		return
	}
	if e.row = e.wholeInput(len(e.inputs)); len(e.inputs) == 1 && !e.sliced {
		e.values[e.inputs[0]] = e.row
		return
	}
	columns := e.valuesOf(e.inputs)
	e.uncut = make(map[string]int, len(columns))
	for i, column := range columns {
		e.uncut[column] = i
	}
}

// needsEveryInput reports whether each input reaches an output. An engine may drop a tensor that does not.
func needsEveryInput(g *spec.Graph) bool {
	x := edit.NewIndex(g)
	live := x.Live()
	return !slices.ContainsFunc(x.Inputs, func(v int) bool { return !live[v] })
}

// cutColumns defines those of the values that are inputs, and have not been needed before.
func (e *graphExporter) cutColumns(values []string) {
	for _, value := range values {
		i, ok := e.uncut[value]
		switch {
		case ok && !e.sliced && e.has("Split"):
			split := exportedNode{operator: "Split", inputs: []string{e.row}, outputs: e.valuesOf(e.inputs), attributes: []protoMessage{intAttribute("axis", e.lastAxis())}}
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
		return e.slice(e.row, i, i+1, 1)
	}
	weights := make([]float64, len(e.inputs))
	weights[i] = 1
	return e.affine(e.row, weightedSum{[][]float64{weights}, []float64{0}, 1})
}

// sumElementwise leaves out a weight of 1 and a bias of 0, as a residual connection does.
// So an activation may read a value that other nodes still need.
func (e *graphExporter) sumElementwise(sources []string, weights []float64, bias float64) (sum string) {
	for i, source := range sources {
		if i > 0 && e.Takes(spelling.Sub) && e.has("Sub") {
			sum = e.apply("Sub", sum, e.weighted(source, -weights[i]))
		} else {
			sum = e.accumulate(sum, e.weighted(source, weights[i]))
		}
	}
	if bias != 0 {
		sum = e.addBiases(sum, []float64{bias})
	}
	return sum
}

func (e *graphExporter) weighted(x string, weight float64) string {
	switch {
	case weight == 1:
		return x
	case e.divides() && weight != 0 && e.storable([]float64{weight, 1 / weight}):
		return e.apply("Div", x, e.perNeuron("w", 1/weight))
	}
	return e.apply("Mul", x, e.perNeuron("w", weight))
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
			e.joined[key] = e.concat(columns...)
		}
	}
	return e.joined[key]
}

func (e *graphExporter) joinOutputs(ids []string) (sum string) {
	if len(ids) == 1 {
		return e.value(ids[0])
	} else if e.has("Concat") {
		return e.concat(e.valuesOf(ids)...)
	}
	for i, id := range ids {
		weights := make([][]float64, len(ids))
		zero := []float64{0}
		for j := range weights {
			weights[j] = zero
		}
		weights[i] = []float64{1}
		sum = e.accumulate(sum, e.affine(e.value(id), weightedSum{weights, make([]float64, len(ids)), 1}))
	}
	return sum
}
