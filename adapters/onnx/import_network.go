package onnx

import (
	"slices"
	"strconv"

	"example.com/ffcheck/spec"
)

// A draft is a vertex that one element of one node gave. The drafts of a sum's parts are merged at the end.
type draft struct {
	terms      []term
	bias       float64
	activation spec.Activation // the zero Activation for none
	role       role
	hasBias    bool
	mixes      bool // it is a matrix product, whose size need not be that of its operand
}

type term struct {
	source int32
	weight float64
}

type role uint8

const (
	roleInput   role = iota
	roleProduct      // a row of a matrix product
	roleJoin         // an addition or an activation: its weights are 1 or -1
	roleScale        // one term
	roleDerived      // one term, whose weight the file does not hold, so that engines round it differently
	roleUnused
)

// numbersPerVertex is what a draft costs, beside its terms.
const numbersPerVertex = 4

// newVariable drafts a vertex for each element, with at most fanIn terms.
func (im *importer) newVariable(dataType int, shape []int, fanIn int, element func(i int) draft) *value {
	if !isReal(dataType) {
		im.refuse("an operand has the type %s, which is not a float", typeName(dataType))
	}
	size := im.sizeOf(shape)
	if len(im.drafts)+size > maxVertices {
		im.refuse("the model has more than the limit of %d vertices", maxVertices)
	}
	if im.edges += size * fanIn; im.edges > maxEdges {
		im.refuse("the model has more than the limit of %d edges", maxEdges)
	}
	im.spend(size * (numbersPerVertex + fanIn))
	v := im.like(&value{dataType: dataType, variable: true}, shape)
	im.computesIn[dataType] = true
	for i := range v.vertices {
		v.vertices[i], im.drafts = int32(len(im.drafts)), append(im.drafts, element(i))
	}
	return v
}

// network turns the drafts that the outputs need into a network.
func (im *importer) network(outputs []int32) spec.Network {
	readers := make([]int32, len(im.drafts))
	for _, v := range outputs {
		readers[v] += 2 // so that it is never merged
	}
	for v, d := range slices.Backward(im.drafts) {
		if readers[v] == 0 && d.role != roleInput {
			im.drafts[v] = draft{role: roleUnused}
			continue
		}
		im.folds = im.folds || d.role == roleScale || d.role == roleDerived
		for _, t := range d.terms {
			readers[t.source]++
		}
	}
	for v := len(im.drafts) - 1; v >= 0; v-- {
		if d := &im.drafts[v]; d.role == roleJoin {
			im.merge(d, readers)
		}
	}
	if ls := im.asLayers(outputs); ls != nil {
		return ls
	}
	return im.asGraph(outputs)
}

// merge takes into d the sums that only d reads. The file's additions are then one order of d's summation.
func (im *importer) merge(d *draft, readers []int32) {
	type candidate struct {
		term
		mergeable bool
	}
	var pending []candidate
	push := func(from draft, sign float64) {
		for _, t := range slices.Backward(from.terms) {
			pending = append(pending, candidate{term{t.source, sign * t.weight}, from.role == roleJoin})
		}
	}
	push(*d, 1)
	// A node that gives a partial sum rounds it to a half, whatever the engine's accumulator is.
	hasProduct, inHalf := false, im.computesIn[dataFloat16] || im.computesIn[dataBFloat16]
	for d.terms = nil; len(pending) > 0; {
		c := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		part, alone := im.drafts[c.source], len(d.terms)+len(pending) == 0
		if !c.mergeable || readers[c.source] > 1 || part.role == roleInput || part.activation.Name != "" ||
			part.hasBias && d.hasBias || !alone && (im.mayFold(part) || inHalf) {
			d.terms = append(d.terms, c.term)
			continue
		}
		if part.hasBias {
			d.bias, d.hasBias = c.weight*part.bias, true
		}
		hasProduct = hasProduct || part.role == roleProduct
		push(part, c.weight)
		im.drafts[c.source] = draft{role: roleUnused}
	}
	im.folds = im.folds || d.hasBias && !hasProduct
}

// mayFold reports whether d must remain a vertex with one source, which is how the judge knows a scale and shift.
func (im *importer) mayFold(d draft) bool {
	if d.role == roleJoin && d.hasBias {
		source := im.drafts[d.terms[0].source]
		return source.role != roleProduct || source.hasBias
	}
	return d.role == roleDerived
}

func (d draft) activationOrIdentity() spec.Activation {
	if d.activation.Name == "" {
		return spec.Named(spec.Identity)
	}
	return d.activation
}

// asLayers returns nil unless the drafts are a chain of dense layers that ends in the outputs.
func (im *importer) asLayers(outputs []int32) (ls spec.Layers) {
	var previous, current []int32
	reads := func(d draft, layer []int32) bool {
		return slices.EqualFunc(d.terms, layer, func(t term, v int32) bool { return t.source == v })
	}
	for v, d := range im.drafts {
		switch {
		case d.role == roleUnused:
			continue
		case d.role == roleInput:
			current = append(current, int32(v))
			continue
		case reads(d, current):
			previous, current, ls = current, nil, append(ls, spec.Layer{Activation: d.activationOrIdentity()})
		case ls == nil || !reads(d, previous) || d.activationOrIdentity() != ls[len(ls)-1].Activation:
			return nil
		}
		weights, l := make([]float64, len(d.terms)), &ls[len(ls)-1]
		for i, t := range d.terms {
			weights[i] = t.weight
		}
		l.Weights, l.Biases, current = append(l.Weights, weights), append(l.Biases, d.bias), append(current, int32(v))
	}
	if !slices.Equal(current, outputs) {
		return nil
	}
	return ls
}

// asGraph names the inputs x1, x2, ..., the outputs y1, y2, ..., and other vertices h1, h2, ...
// Where the definition forbids using a vertex twice, it adds a copy.
func (im *importer) asGraph(outputs []int32) *spec.Graph {
	g, ids, edges := &spec.Graph{}, make([]string, len(im.drafts)), 0
	for _, d := range im.drafts {
		edges += len(d.terms)
	}
	g.Edges = make([]spec.Edge, 0, edges)
	for i, v := range outputs {
		if g.Outputs = append(g.Outputs, "y"+strconv.Itoa(i+1)); ids[v] == "" && im.drafts[v].role != roleInput {
			ids[v] = g.Outputs[i]
		}
	}
	hidden := 0
	nextHidden := func() string {
		hidden++
		return "h" + strconv.Itoa(hidden)
	}
	addCopy := func(id, of string) string {
		im.spend(numbersPerVertex)
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id, Activation: spec.Named(spec.Identity)})
		g.Edges = append(g.Edges, spec.Edge{From: of, To: id, Weight: 1})
		return id
	}
	lastReader := make([]int, len(im.drafts))
	for v, d := range im.drafts {
		switch {
		case d.role == roleUnused:
			continue
		case d.role == roleInput:
			ids[v] = "x" + strconv.Itoa(v+1)
			g.Inputs, g.Vertices = append(g.Inputs, ids[v]), append(g.Vertices, spec.Vertex{ID: ids[v]})
			continue
		case ids[v] == "":
			ids[v] = nextHidden()
		}
		for _, t := range d.terms {
			from := ids[t.source]
			if lastReader[t.source] == v {
				from = addCopy(nextHidden(), from)
			}
			g.Edges, lastReader[t.source] = append(g.Edges, spec.Edge{From: from, To: ids[v], Weight: t.weight}), v
		}
		g.Vertices = append(g.Vertices, spec.Vertex{ID: ids[v], Bias: d.bias, Activation: d.activationOrIdentity()})
	}
	for i, v := range outputs {
		if ids[v] != g.Outputs[i] {
			addCopy(g.Outputs[i], ids[v])
		}
	}
	return g
}
