// Package feature knows the things that a case can have, and how to take each out.
// A finding needs those without which its case passes.
package feature

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A Weight says how much a need tells about a bug.
type Weight int

// The weights.
const (
	// Incidental is what may only make a bug visible, such as a bias that is not 0.
	Incidental Weight = iota
	// Common is what most networks have.
	Common
	// Telling is what sets a bug apart.
	Telling
)

type id int

// The features, the most specific first. Where two cannot be told apart, the earlier is the need.
const (
	cycle id = iota
	wrongOrder
	shortRow
	longRow
	wrongLength
	firstMalformed // one for each of the other 12 reasons
)

const (
	callers = firstMalformed + 12 + iota
	keptArguments
	overflow
	rejection
	batchChange
	live
	loads
	calls
	leakyAlpha
	eluAlpha
	sourceless
	outputFeeds
	firstActivation
)

const (
	smooth = firstActivation + 12 + iota
	dead
	unreached
	unusedInput
	lateInput
	earlyOutput
	inputLabels
	outputLabels
	edgeOrder
	names
	batchIsWidth
	square
	batch
	fanIn
	width
	fanOut
	depth
	skipEdge
	inputs
	outputs
	span
	vertices
	weights
	largeSum
	large
	tiny
	digits
	firstEncoding
)

const (
	opset = firstEncoding + 8 + iota
	dynamicBatch
	gemm
	firstOther // one for each activation but the identity
)

const (
	nonlinear = firstOther + 11 + iota
	mixed
	graphForm
	layersForm
	zeroWeight
	unitWeight
	zeroInput
	zeroBias
	negativeWeight
	negativeInput
	negativeBias
	repeatedWeight
	repeatedRow
	bias
	weight
	count
)

type feature struct {
	name string
	// text says it in plain words. A size's has %s for its values.
	text   string
	clause string
	weight Weight
	// remove takes the feature out. A size has resize instead, which gives every such size n the size to(n).
	remove func(p *trial.Plan, need result.Need) spec.Case
	resize func(p *trial.Plan, to func(n int) int) spec.Case
	// grows says that resize can also make a size larger.
	grows bool
}

func onGraphs(change func(*edit.Net, *spec.Graph)) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, _ result.Need) spec.Case { return edit.Graphs(p.Case, change) }
}

func onCase(change func(*spec.Case)) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, _ result.Need) spec.Case {
		c := p.Case
		change(&c)
		return c
	}
}

var table = func() (t [count]feature) {
	t = [count]feature{
		cycle:         {"cycle", "a cycle of length %s", "", Telling, dropBackEdges, resizeCycle, true},
		wrongOrder:    {name: "wrong-order", text: "a wrong order", weight: Telling, remove: onGraphs(sortVertices)},
		shortRow:      {name: "short-row", text: "a row that is too short", weight: Telling, remove: fitRows(-1)},
		longRow:       {name: "long-row", text: "a row that is too long", weight: Telling, remove: fitRows(1)},
		wrongLength:   {name: WrongLength, text: "a row of the wrong length", weight: Telling, remove: fitRows(-1, 1)},
		callers:       {"callers", "several callers at once", "7.2", Telling, onCase(func(c *spec.Case) { c.Callers = 0 }), nil, false},
		keptArguments: {"reused-arguments", "a caller that looks at its arguments again, or reuses them", "7.8", Telling, onCase(func(c *spec.Case) { c.OverwriteArguments = false }), nil, false},
		overflow:      {"overflow", "a row that may overflow", "7.3", Telling, calmRows, nil, false},
		rejection:     {"earlier-rejection", "an earlier call that was invalid", "7.2", Telling, mendSteps, nil, false},
		batchChange:   {"batch-change", "an earlier call with another batch size", "7.2", Telling, evenBatches, nil, false},
		live:          {"live", "%s networks loaded at once", "7.2", Telling, nil, resizeLive, false},
		loads:         {"loads", "%s loads", "7.2", Telling, nil, resizeLoads, false},
		calls:         {"calls", "%s calls to one loaded network", "7.2", Telling, nil, resizeCalls, false},
		leakyAlpha:    {"leaky_relu-alpha", "leaky_relu with an alpha other than 0.01", "4.3", Telling, usualAlpha(spec.LeakyReLU), nil, false},
		eluAlpha:      {"elu-alpha", "elu with an alpha other than 1", "4.8", Telling, usualAlpha(spec.ELU), nil, false},
		sourceless:    {"sourceless-vertex", "a sourceless vertex", "1.4", Telling, onGraphs(feedSourceless), nil, false},
		outputFeeds:   {"output-feeds", "an output that feeds another vertex", "1.6", Telling, onGraphs(copyOutputs), nil, false},
		mixed:         {"mixed-activations", "two different activations", "", Common, unmix, nil, false},
		smooth:        {"smooth", "a smooth activation", "", Telling, straighten, nil, false},
		nonlinear:     {"nonlinear", "an activation other than the identity", "", Common, linearise, nil, false},
		dead:          {"dead-vertex", "a hidden vertex that reaches no output", "1.6", Telling, onGraphs(exposeDead), nil, false},
		unreached:     {"unreached-vertex", "a vertex with sources that no input reaches", "", Common, onGraphs(feedUnreached), nil, false},
		unusedInput:   {"unused-input", "an input that feeds nothing", "1.6", Telling, onGraphs(useInputs), nil, false},
		lateInput:     {"late-input", "an input that is not first in the order", "1.6", Telling, onGraphs(edit.InputsFirst), nil, false},
		earlyOutput:   {"early-output", "an output that is not last in the order", "1.6", Telling, onGraphs(edit.OutputsLast), nil, false},
		inputLabels:   {"input-labels", "inputs labelled against their order", "1.3", Telling, onGraphs(edit.TidyInputLabels), nil, false},
		outputLabels:  {"output-labels", "outputs labelled against their order", "1.3", Telling, onGraphs(edit.TidyOutputLabels), nil, false},
		edgeOrder:     {"edge-order", "edges listed out of order", "1.5", Telling, onGraphs(edit.TidyEdges), nil, false},
		names:         {"names", "names other than x1, h1 and y1", "1.3", Telling, onGraphs(edit.TidyNames), nil, false},
		batchIsWidth:  {name: "batch-equals-width", text: "a batch as large as a layer", weight: Telling, remove: growBatches},
		square:        {name: "square-layer", text: "a square layer", weight: Telling, remove: unsquare},
		batch:         {"batch", "a batch of %s", "", Telling, nil, resizeBatch, true},
		fanIn:         {"fan-in", "a fan-in of %s", "", Common, nil, resizeFanIn, true},
		width:         {"width", "a layer whose width is %s", "", Common, nil, resizeWidth, true},
		fanOut:        {"fan-out", "a fan-out of %s", "", Common, nil, resizeFanOut, false},
		depth:         {"depth", "a depth of %s", "", Common, nil, resizeDepth, false},
		skipEdge:      {"skip-edge", "an edge that skips a level", "1.6", Common, onGraphs(dropSkips), nil, false},
		inputs:        {"inputs", "%s inputs", "", Common, nil, resizeInputs, true},
		outputs:       {"outputs", "%s outputs", "", Common, nil, resizeOutputs, true},
		span:          {"span", "an edge that spans %s places of the order", "1.6", Common, nil, resizeSpan, false},
		vertices:      {"vertices", "%s vertices", "", Common, nil, resizeVertices, false},
		weights:       {"weights", "%s weights", "", Common, nil, resizeWeights, false},
		largeSum:      {name: LargeSum, text: "a large sum", weight: Telling, remove: calmSums},
		large:         {name: Large, text: "a large number", weight: Telling, remove: moderateSizes(isLarge)},
		tiny:          {name: Tiny, text: "a tiny number", weight: Telling, remove: moderateSizes(isTiny)},
		digits:        {name: "digits", text: "a number with many digits", weight: Telling, remove: onNumbers(edit.AnyRole, isLong, shorten)},
		opset:         {name: "opset", text: "an opset other than the newest", weight: Telling, remove: onCase(func(c *spec.Case) { c.Encoding.Opset = 0 })},
		dynamicBatch:  {name: "dynamic-batch", text: "a dynamic batch size", weight: Common, remove: onCase(func(c *spec.Case) { c.Encoding.FixedBatch = true })},
		gemm:          {name: "gemm", text: "Gemm, not MatMul", weight: Common, remove: onCase(func(c *spec.Case) { c.Encoding.MatMul = true })},
		graphForm:     {name: "graph", text: "a graph, not layers", weight: Common, remove: asLayers},
		layersForm:    {name: "layers", text: "layers, not a graph", weight: Common, remove: asGraphs},

		zeroWeight:     {name: "zero-weight", text: "a weight of 0", weight: Telling, remove: onNumbers(edit.Weight, isZero, one)},
		unitWeight:     {name: "unit-weight", text: "a weight of 1", remove: onNumbers(edit.Weight, isOne, another)},
		zeroInput:      {name: "zero-input", text: "an input of 0", remove: onNumbers(edit.Input, isZero, one)},
		zeroBias:       {name: "zero-bias", text: "a bias of 0", remove: onNumbers(edit.Bias, isZero, one)},
		negativeWeight: {name: "negative-weight", text: "a negative weight", remove: onNumbers(edit.Weight, isNegative, negate)},
		negativeInput:  {name: "negative-input", text: "a negative input", remove: onNumbers(edit.Input, isNegative, negate)},
		negativeBias:   {name: "negative-bias", text: "a negative bias", remove: onNumbers(edit.Bias, isNegative, negate)},
		repeatedWeight: {name: "repeated-weight", text: "two equal weights side by side", remove: distinctWeights},
		repeatedRow:    {name: "repeated-row", text: "two equal rows one after the other", remove: distinctRows},
		bias:           {name: "bias", text: "a bias other than 0", remove: onNumbers(edit.Bias, isAny, zero)},
		weight:         {name: "weight", text: "a weight other than 1", remove: onNumbers(edit.Weight, isAny, one)},
	}
	for i, reason := range malformedReasons {
		t[firstMalformed+id(i)] = feature{name: string(reason), text: trial.KindOf(reason).String(), weight: Telling, remove: dropInvalid}
	}
	for i, name := range activationNames {
		t[firstActivation+id(i)] = feature{name, name, activationClause(i), Telling, replaceActivation(name), nil, false}
	}
	for i, name := range activationNames[1:] {
		t[firstOther+id(i)] = otherThan(name)
	}
	t[firstActivation].weight = Incidental // nearly every smallest case has the identity
	for i, e := range encodings {
		t[firstEncoding+id(i)] = feature{name: e[0], text: e[1], weight: Common, remove: onCase(func(c *spec.Case) { *edit.Flags(&c.Encoding)[i] = false })}
	}
	return t
}()

var (
	malformedReasons = spec.Reasons()[2:]
	activationNames  = spec.ActivationNames()
	// encodings follow [edit.Flags].
	encodings = [][2]string{
		{"matmul", "MatMul and Add, not Gemm"}, {"trans-b", "Gemm with transB"}, {"row-bias", "a bias of rank 2"},
		{"scalar-bias", "a bias of rank 0"}, {"fixed-batch", "a fixed batch size"}, {"constants", "weights in Constant nodes"},
		{"spelt-out", "an activation spelt out"}, {"elementwise", "sums by Mul and Add"},
	}
)

func lookup(name string) (id, bool) {
	i := slices.IndexFunc(table[:], func(f feature) bool { return f.name == name })
	return id(i), i >= 0
}
