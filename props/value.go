package props

import (
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func valueProperties(info spec.Info) (list []*property) {
	for i, name := range activation.Names() {
		forms := formsWith(info, name)
		list = append(list, &property{
			name: "value/activation/" + name, cases: sweepCases + afterSweep, forms: forms, about: name, near: nearActivation(name), activation: name, optIn: i >= activation.Original,
			notApplicable: when(len(forms) == 0, "the activation is not declared"),
			build:         func(b *build.Builder, i int) (spec.Case, error) { return sweep(b, name, i) },
		})
	}
	list = append(list, headProperties(info)...)
	schedule := build.Schedule(info)
	graph := &property{name: "value/graph", general: true, cases: 3000, forms: build.GraphForms(info), build: randomGraph, placed: placedGraph}
	layers := &property{name: "value/layers", general: true, cases: everydayLayers + build.NegatedPairs(info), forms: build.LayerForms(info), build: layersCase, placed: placedLayers}
	return append(list,
		graph.followedBy(inTurn(build.GraphMotifs(info), build.Grazes(info))),
		layers.followedBy(inTurn(build.LayerMotifs(info), build.Grazes(info))),
		&property{
			name: "value/exact", cases: 1000, forms: info.Forms, build: exactCase, accepts: (*trial.Plan).Exact, sharp: true,
			notApplicable: when(len(build.ExactActivations(info)) == 0 && !slices.Contains(info.Forms, spec.FormMLP), "no piecewise-linear activation is declared"),
		},
		&property{name: "value/large", cases: len(schedule), forms: info.Forms, sharp: true, schedule: &schedule, build: largeCase(&schedule)},
	)
}

func inTurn(lists ...[]func(*build.Builder) build.Sample) (int, builder) {
	samples := slices.Concat(lists...)
	return len(samples), func(b *build.Builder, turn int) (spec.Case, error) { return inBatches(b, samples[turn](b)) }
}

// formsWith returns the forms in which an activation can be sent. Every MLP has the identity.
func formsWith(info spec.Info, name string) []spec.Form {
	if slices.Contains(info.Activations, name) {
		return info.Forms
	}
	return slices.DeleteFunc(slices.Clone(info.Forms), func(f spec.Form) bool { return name != spec.Identity || f != spec.FormMLP })
}

func largeCase(schedule *[]build.Size) builder {
	return func(b *build.Builder, i int) (spec.Case, error) {
		c, err := single(b, b.Large(*schedule, i))
		if b.FirstCall > 0 {
			c.Steps, c.Inputs = []spec.Call{{Inputs: c.Inputs[:b.FirstCall]}}, c.Inputs[b.FirstCall:]
		}
		return c, err
	}
}

// Of every eight cases of a sweep, five are its dense parts. The edges, the thin shapes and the bands follow them.
const sweepCases, afterSweep = build.SweepParts / 5 * 8, 1 + build.ThinShapes + 1

func sweep(b *build.Builder, name string, i int) (spec.Case, error) {
	const fewRows = 3
	c, err := sweepPart(b, name, kinksSecond(i, 5))
	if inLanes(i) && len(c.Inputs) > fewRows { // too many for the kernel of one row, and too few for a tile
		c.Steps = append(c.Steps, spec.Call{Inputs: c.Inputs[:fewRows]})
	}
	return c, err
}

// One case of a sweep in so many is a wide layer.
const lanesEvery = 16

func inLanes(i int) bool { return i%lanesEvery == lanesEvery-1 }

// kinksSecond has the case with the kinks and the far tails change places with the second, since a slow evaluator may get only two.
func kinksSecond(i, kinks int) int {
	if i == 1 || i == kinks {
		return 1 + kinks - i
	}
	return i
}

func sweepPart(b *build.Builder, name string, i int) (spec.Case, error) {
	if inLanes(i) {
		return inBatches(b, b.Lanes(name, i/lanesEvery))
	} else if i == sweepCases {
		return inBatches(b, build.Neuron(b.Info, b.Form, b.Usual(name), b.EdgeArguments()))
	} else if i == sweepCases+afterSweep-1 {
		network, bands := b.Bands(name)
		return eachInBatches(b, network, bands...)
	} else if i > sweepCases && i < sweepCases+afterSweep {
		return inBatches(b, b.Thin(name, i-sweepCases-1))
	}
	a, arguments := b.WithAlpha(name), b.SpecialArguments(name)
	if i%8 < 5 {
		arguments = b.DenseArguments((i/8*5 + i%8) % build.SweepParts)
	} else if i%64 == 21 && b.Info.Limits.Batch == 0 { // a long batch may have a formula of its own
		arguments = edit.Cycled(arguments, 1025)
	}
	if i%8 < 6 && i < sweepCases {
		a = b.Usual(name)
	}
	return inBatches(b, build.Neuron(b.Info, b.Form, a, arguments))
}

// inBatches calls a network with all the rows, in as few calls as the declaration allows.
func inBatches(b *build.Builder, sample build.Sample) (spec.Case, error) {
	return eachInBatches(b, sample.Network, sample.Rows)
}

// eachInBatches does that for each group of rows in turn.
func eachInBatches(b *build.Builder, n spec.Network, groups ...[][]float64) (spec.Case, error) {
	if len(groups) == 0 || len(groups[0]) == 0 {
		return spec.Case{}, build.ErrUnsuitable
	}
	var s callList
	network := s.add(n, b.Form)
	for _, group := range groups {
		for rows := range slices.Chunk(group, b.Batch(len(group))) {
			s.call(network, rows)
		}
	}
	return s.done()
}

// One case in so many is a pair of activations, until each pair has had its turn.
const pairEvery = 6

// Among the first cases, which are all that a slow evaluator gets, some make more of each load.
const packedCases = 600

func randomGraph(b *build.Builder, i int) (spec.Case, error) {
	if i%(pairEvery/2) == 2 && i/pairEvery < build.Pairs(b.Info) && b.Info.Limits.WidthMultiple <= 1 && b.Info.Limits.Width != 1 {
		return single(b, b.Pair(i/pairEvery, i%pairEvery == 2))
	}
	if i%pairEvery == 3 {
		if s, ok := b.ForOptimisers(i / pairEvery); ok {
			return single(b, s)
		}
	}
	if i%3 == 1 && i < packedCases {
		s := b.Packed(8, b.SmallBatch())
		return single(b, build.Sample{Network: b.SometimesShuffled(s.Network), Rows: s.Rows})
	}
	frame := b.Graph
	if b.Chance(0.1) {
		frame = b.Sparse
	}
	f := frame()
	rows := b.Fill(f, b.SmallBatch())
	return single(b, build.Sample{Network: b.SometimesShuffled(f.Graph()), Rows: rows})
}

const everydayLayers = 3000

func layersCase(b *build.Builder, i int) (spec.Case, error) {
	if turn, ok := turnAfter(everydayLayers, build.NegatedPairs(b.Info), i); ok {
		return single(b, b.NegatedPair(turn))
	}
	return randomLayers(b, i)
}

func randomLayers(b *build.Builder, i int) (spec.Case, error) {
	if i%pairEvery == 2 && i/pairEvery < build.Pairs(b.Info) {
		return single(b, b.Pair(i/pairEvery, false))
	}
	if i%3 == 1 && i < packedCases {
		return batchSweep(b, b.Layers(1))
	}
	return plainLayers(b, i)
}

func plainLayers(b *build.Builder, _ int) (spec.Case, error) {
	f := b.Layers(1)
	batch := b.SmallBatch()
	if b.Chance(0.1) {
		batch = b.Batch(f.Widths()[b.Int(0, len(f.Widths())-1)])
	}
	rows := b.Fill(f, batch)
	return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
}

// batchSweep calls one network with batches of one row, a few, and many.
func batchSweep(b *build.Builder, f *build.Frame) (spec.Case, error) {
	var s callList
	rows := b.Fill(f, b.Batch(b.Int(9, 40)))
	network := s.add(f.Network(b.Form), b.Form)
	for _, batch := range []int{1, b.Int(2, 8), f.Widths()[b.Int(0, len(f.Widths())-1)], len(rows)} {
		s.call(network, rows[:min(batch, len(rows))])
	}
	return s.done()
}

func exactCase(b *build.Builder, _ int) (spec.Case, error) {
	var f *build.Frame
	switch {
	case b.UseExact():
		f = b.Any()
	case b.Form == spec.FormMLP:
		f = b.Shaped(b.Size(1, 12), b.Size(1, 12))
	default:
		return spec.Case{}, build.ErrUnsuitable
	}
	rows := b.Exact(f, b.SmallBatch())
	return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
}

func nearActivation(name string) []string {
	if name == spec.Identity {
		return []string{"large-sum", "large-value"}
	}
	return []string{name + "-alpha"}
}
