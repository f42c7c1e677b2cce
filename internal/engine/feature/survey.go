package feature

import (
	"errors"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A Survey lists the features of one plan.
type Survey struct {
	plan  *trial.Plan
	has   [count]bool
	sizes []size
}

type size struct {
	feature id
	value   int
}

// Of surveys a plan.
func Of(p *trial.Plan) *Survey {
	s := new(Survey)
	s.take(p)
	return s
}

func (s *Survey) take(p *trial.Plan) {
	s.plan, s.has, s.sizes = p, [count]bool{}, s.sizes[:0]
	s.surveyCalls()
	for _, n := range p.Networks {
		if n.Kind&trial.Malformed != 0 {
			for i, reason := range malformedReasons {
				s.mark(firstMalformed+id(i), n.Kind&trial.KindOf(reason) != 0)
			}
			continue
		}
		if ls, ok := n.Network.(spec.Layers); ok {
			s.surveyLayers(ls, n.Form)
		} else {
			s.surveyGraph(n)
		}
		if n.Form == spec.FormONNX {
			e := p.Case.Encoding
			for i, on := range edit.Flags(&e) {
				s.mark(firstEncoding+id(i), *on)
			}
			s.mark(opset, e.Opset != 0)
			s.mark(dynamicBatch, !e.FixedBatch)
			s.mark(gemm, !e.MatMul)
		}
	}
}

func (s *Survey) mark(f id, present bool) { s.has[f] = s.has[f] || present }

// measure records a size. It only counts as a feature above the least that any case has.
func (s *Survey) measure(f id, value int) {
	if last := len(s.sizes) - 1; value > 0 && (last < 0 || s.sizes[last] != size{f, value}) {
		s.sizes = append(s.sizes, size{f, value})
		s.mark(f, value >= least(f))
	}
}

func least(f id) int {
	switch f {
	case cycle:
		return 1
	case vertices:
		return 3
	}
	return 2
}

func (s *Survey) surveyCalls() {
	p := s.plan
	s.mark(callers, p.Case.Callers > 1)
	s.mark(keptArguments, p.Case.OverwriteArguments)
	s.mark(overflow, p.Kinds&trial.Overflow != 0)
	s.mark(wrongOrder, p.Kinds&trial.WrongOrder != 0)
	type program struct {
		calls, rows int
		loaded      bool
		lastRow     []float64
	}
	programs, loadCount, liveCount := make([]program, len(p.Networks)), 0, 0
	for i, call := range p.Calls {
		s.mark(rejection, i < len(p.Calls)-1 && call.Kind&trial.Invalid != 0)
		network, pr := p.Networks[call.Network].Network, &programs[call.Network]
		if !pr.loaded {
			loadCount, liveCount, pr.loaded = loadCount+1, liveCount+1, true
			s.measure(live, liveCount)
		}
		if rows := len(call.Inputs); rows > 0 {
			s.mark(batchChange, pr.rows > 0 && pr.rows != rows)
			pr.calls, pr.rows = pr.calls+1, rows
			s.measure(calls, pr.calls)
			s.measure(batch, rows)
		}
		d, _ := network.Dims()
		for _, row := range call.Inputs {
			s.mark(shortRow, len(row) < d)
			s.mark(longRow, len(row) > d)
			s.mark(wrongLength, len(row) != d)
			s.mark(repeatedRow, len(row) > 0 && slices.Equal(row, pr.lastRow))
			s.surveyNumbers(row, zeroInput, negativeInput)
			pr.lastRow = row
		}
		if ls, ok := network.(spec.Layers); ok && len(call.Inputs) > 1 {
			s.mark(batchIsWidth, slices.Contains(ls.Widths(), len(call.Inputs)))
		}
		if call.Close {
			*pr, liveCount = program{}, liveCount-1
		}
	}
	s.measure(loads, loadCount)
}

func (s *Survey) surveyNumbers(numbers []float64, zero, negative id) {
	for _, x := range numbers {
		s.mark(zero, x == 0)
		s.mark(negative, x < 0)
		s.mark(large, isLarge(x))
		s.mark(tiny, isTiny(x))
		s.mark(digits, isLong(x))
	}
}

func (s *Survey) surveyWeights(row []float64) {
	s.surveyNumbers(row, zeroWeight, negativeWeight)
	for i, w := range row {
		s.mark(weight, w != 1)
		s.mark(unitWeight, w == 1)
		s.mark(repeatedWeight, i > 0 && w == row[i-1])
	}
}

func (s *Survey) surveyBiases(biases ...float64) {
	s.surveyNumbers(biases, zeroBias, negativeBias)
	s.mark(bias, slices.ContainsFunc(biases, func(b float64) bool { return b != 0 }))
}

// surveyActivation takes the one before it in the same network, if any.
func (s *Survey) surveyActivation(a, before spec.Activation) {
	if a == before {
		return
	}
	if i := slices.Index(activationNames, a.Name); i >= 0 && a.Custom == nil {
		s.mark(firstActivation+id(i), true)
	}
	s.mark(mixed, before.Name != "")
	s.mark(nonlinear, a.Name != spec.Identity)
	s.mark(smooth, isSmooth(a))
	s.mark(leakyAlpha, a.Name == spec.LeakyReLU && unusualAlpha(a))
	s.mark(eluAlpha, a.Name == spec.ELU && unusualAlpha(a))
}

func (s *Survey) surveyLayers(ls spec.Layers, form spec.Form) {
	s.mark(layersForm, true)
	s.measure(depth, len(ls))
	var before spec.Activation
	total := 0
	for i, l := range ls {
		rows, columns := len(l.Weights), len(l.Weights[0])
		s.measure(fanIn, columns)
		s.measure(width, rows)
		s.mark(square, rows == columns && rows > 1)
		for _, row := range l.Weights {
			s.surveyWeights(row)
		}
		s.surveyBiases(l.Biases...)
		if total += rows * columns; form != spec.FormMLP || i < len(ls)-1 {
			s.surveyActivation(l.Activation, before)
			before = l.Activation
		}
	}
	s.measure(weights, total)
}

func (s *Survey) surveyGraph(n trial.Network) {
	g := n.Network.Graph()
	x := edit.NewIndex(g)
	s.mark(graphForm, true)
	s.measure(inputs, len(g.Inputs))
	s.measure(outputs, len(g.Outputs))
	s.measure(vertices, len(g.Vertices))
	s.measure(weights, len(g.Edges))
	s.mark(inputLabels, !slices.IsSorted(x.Inputs))
	s.mark(outputLabels, !slices.IsSorted(x.Outputs))
	s.mark(edgeOrder, !x.EdgesSorted)
	edgeWeights := make([]float64, len(g.Edges))
	for i, e := range g.Edges {
		edgeWeights[i] = e.Weight
	}
	s.surveyWeights(edgeWeights)
	if n.Kind&trial.Cycle != 0 {
		s.measure(cycle, len(cyclePath(g)))
	}
	s.surveyVertices(g, x)
}

func (s *Survey) surveyVertices(g *spec.Graph, x *edit.Index) {
	levels, isLive, isFed := x.Levels(), x.Live(), x.Fed()
	s.mark(names, x.OddNames(g) > 0)
	s.measure(depth, slices.Max(levels))
	var before spec.Activation
	sinkSeen := false
	for v, vertex := range g.Vertices {
		s.measure(fanOut, len(x.Heads[v]))
		sink := x.IsOutput[v] && len(x.Heads[v]) == 0
		s.mark(earlyOutput, sinkSeen && !sink)
		if sinkSeen = sinkSeen || sink; x.IsInput[v] {
			s.mark(unusedInput, len(x.Heads[v]) == 0)
			s.mark(lateInput, before.Name != "")
			continue
		}
		s.measure(fanIn, len(x.Sources[v]))
		s.mark(sourceless, len(x.Sources[v]) == 0)
		s.mark(unreached, len(x.Sources[v]) > 0 && !isFed[v])
		s.mark(outputFeeds, x.IsOutput[v] && !sink)
		s.mark(dead, !isLive[v])
		if len(x.Sources[v]) > 0 {
			s.measure(span, v-slices.Min(x.Sources[v]))
			s.mark(skipEdge, slices.ContainsFunc(x.Sources[v], func(u int) bool { return u < v && levels[v]-levels[u] > 1 }))
		}
		s.surveyBiases(vertex.Bias)
		s.surveyActivation(vertex.Activation, before)
		before = vertex.Activation
	}
}

// cyclePath returns the vertices of one of g's cycles.
func cyclePath(g *spec.Graph) []string {
	if invalid, ok := errors.AsType[*spec.InvalidError](g.Validate()); ok && invalid.Has(spec.Cycle) {
		return invalid.Problems[0].Vertices[1:]
	}
	return nil
}
