package props

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func gradientProperties(info spec.Info) (list []*property) {
	info.Forms = build.GradientForms(info)
	for _, name := range activation.Names() {
		forms := formsWith(info, name)
		list = append(list, &property{
			name: "gradient/activation/" + name, cases: sweepCases/2 + afterSweep, forms: forms, about: name, near: nearActivation(name),
			notApplicable: when(len(forms) == 0, "the activation is not declared"),
			build:         func(b *build.Builder, i int) (spec.Case, error) { return slopeSweep(b, name, i) },
		})
	}
	schedule := build.GradientSchedule(info)
	list = append(list,
		&property{name: "gradient/graph", cases: 800, forms: build.GraphForms(info), general: true, build: differentiated(namedGraph, false), placed: placedGraph.differentiated()},
		&property{name: "gradient/layers", cases: 800, forms: build.LayerForms(info), general: true, build: layerGradients, placed: placedLayers.differentiated()},
		&property{
			name: "gradient/exact", cases: 400, forms: info.Forms, build: differentiated(exactCase, true), accepts: exactGradients,
			notApplicable: when(len(build.ExactActivations(info)) == 0 && !slices.Contains(info.Forms, spec.FormMLP), "no piecewise-linear activation is declared"),
		},
		&property{name: "gradient/large", cases: len(schedule), forms: info.Forms, schedule: &schedule, build: differentiated(largeCase(&schedule), true)},
		&property{name: "gradient/fan-out", cases: 300, forms: build.GraphForms(info), near: []string{"fan-out", "skip-edge", "skip-length", "output-feeds"}, build: differentiated(sharedValues, true)},
		&property{
			name: "gradient/batch", cases: 150, forms: info.Forms, about: "batch", build: differentiated(largeBatch, true),
			notApplicable: when(info.Limits.Batch == 1, "the batch is limited to 1"),
		},
		(&property{
			name: "gradient/state", cases: 200, forms: info.Forms, about: "calls", build: differentiated(earlierGradients, true),
			near: []string{"eval-first", "skip-evals", "alternates", "callers", "overflow", "batch-change", "live", "loads", "earlier-row", "one-table"},
		}).followedBy(ofGradients(build.Paddings(info), afterOverflowInPadding)).
			followedBy(ofGradients(onWorkloads(usesForGradients(info)...))).followedBy(ofGradients(inTables(info))).
			followedBy(ofGradients(afterEach(shortWarmUps))),
	)
	for _, p := range list {
		p.gradient, p.optIn, p.notApplicable = true, true, cmp.Or(when(len(info.Gradients) == 0, "gradients are not declared"), p.notApplicable)
	}
	return list
}

// differentiated makes the calls of a property's cases ask for gradients too.
func differentiated(values builder, exact bool) builder {
	return func(b *build.Builder, i int) (spec.Case, error) {
		b.ForGradients()
		c, err := values(b, i)
		if err == nil {
			c.Cotangents, c.EvalFirst = b.Cotangents(c, exact), b.Chance(0.2)
			c.SkipEvals = len(c.Steps) > 0 && b.Chance(0.4)
			c.Alternates = len(c.Steps) > 0 && b.Chance(0.3)
			if len(c.Steps) > 0 && b.Chance(0.2) {
				b.Mask(c.Cotangents)
			}
		}
		return c, err
	}
}

func (p *placing) differentiated() *placing {
	return &placing{p.places, func(b *build.Builder, places build.Places) (spec.Case, error) {
		return differentiated(func(b *build.Builder, _ int) (spec.Case, error) { return p.build(b, places) }, false)(b, 0)
	}}
}

// namedGraph gives half the graphs awkward names, since only the layout of theta may look an edge up by its ends.
// Some are in a wrong order: an evaluator that sorts them must still lay theta out as it was sent.
func namedGraph(b *build.Builder, i int) (spec.Case, error) {
	if sample, ok := misordered(b, i%20 == 12); ok {
		return single(b, sample)
	}
	c, err := randomGraph(b, i)
	if g, ok := c.Network.(*spec.Graph); ok && i%2 == 1 {
		c.Network = b.Renamed(g)
	}
	return c, err
}

// layerGradients now and then has structured weights, or a large layer whose cotangents are a classifier's, long, tiny or huge, for which a kernel may take a short cut.
func layerGradients(b *build.Builder, i int) (spec.Case, error) {
	const every = 96
	if i%12 == 9 {
		return differentiated(func(b *build.Builder, i int) (spec.Case, error) { return single(b, b.Structured(i/12)) }, true)(b, i)
	} else if i%(4*every) == every/2-1 {
		b.ForGradients()
		c, err := single(b, []func() build.Sample{b.Block, b.Blocks}[i/(4*every)%2]())
		c.Cotangents = b.LongCotangents(c)
		return c, err
	} else if i%6 == 4 { // in place of half the sweeps of batches, which are dear: two properties are about batches
		return differentiated(plainLayers, false)(b, i)
	} else if i%every != every-1 {
		return differentiated(randomLayers, false)(b, i)
	}
	b.ForGradients()
	c, err := single(b, b.Block())
	if turn := i / every % 8; turn < 6 {
		c.Cotangents = b.SparseCotangents(c, turn)
	} else {
		c.Cotangents = b.ScaledCotangents(c, []int{-50, 40}[turn-6])
	}
	return c, err
}

// slopeSweep has every other case of a sweep. A gradient by theta is summed over the batch, so without one by the inputs it takes short batches.
func slopeSweep(b *build.Builder, name string, i int) (spec.Case, error) {
	const shortBatch = 8
	b.ForGradients()
	i = kinksSecond(i, 6)
	part := 2*i + i/4%2
	if i >= sweepCases/2 {
		part = i + sweepCases/2
	}
	c, err := sweepPart(b, name, part)
	if c.Cotangents = [][]float64{{choice.Pick(b.Source, 1.0, 1, -2)}}; err != nil || slices.Contains(b.Info.Gradients, spec.ByInputs) {
		return c, err
	}
	var calls []spec.Call
	for _, call := range edit.Calls(c) {
		calls = append(calls, inChunks(call.Inputs, shortBatch)...)
	}
	return edit.WithCalls(c, calls), nil
}

// exactGradients accepts a case in which most gradients are points. Those behind a kink are not.
func exactGradients(p *trial.Plan) bool {
	lead := 0
	for _, want := range p.Final().Gradient.Want {
		if lead++; want.Radius > 0 {
			lead -= 4
		}
	}
	return lead > 0
}

func sharedValues(b *build.Builder, _ int) (spec.Case, error) { return single(b, b.Mixed(b.Shared)) }

// largeBatch has every batch size up to 130 in turn, and then larger ones.
func largeBatch(b *build.Builder, i int) (spec.Case, error) {
	b.UseExact()
	f := b.Any()
	batch := 2 + i%150
	if past, ok := map[int]int{140: 1025, 150: 4097}[batch]; ok {
		batch = past
	} else if batch > 130 {
		batch = b.Size(batch, 520)
	}
	rows := b.Steer(f, b.Batch(batch))
	return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
}

// earlierGradients has each call follow others: to its network, with other batches, to other networks, and at once.
// It leaves out the longest cases of state/, since a vjp is dear.
func earlierGradients(b *build.Builder, i int) (spec.Case, error) {
	switch {
	case i%200 == 150:
		return load(b, i).repeated(1030) // past a counter of one byte, or a tape of 1,024 entries
	case i%10 == 9 && takesCallers(b.Info):
		return concurrentCalls(b, i/10)
	case i%10 == 5 && !b.Info.Remote:
		return reusedArguments(b, i/10)
	case i%5 == 3:
		return afterBadCall(b, i)
	case i%20 == 12:
		sample, twin := b.Twin(8, i/20)
		return twins(b, sample, twin, i/20/build.TwinKinds%2 == 0)
	case i%3 == 2:
		return fewNetworks(b, i)
	case i%3 == 0 || b.Info.Limits.Batch == 1:
		return fewCalls(b, i)
	case i%30 == 7:
		return load(b, i).everySizeTwice()
	case i%30 == 10:
		return load(b, i).longBatches(i / 30)
	}
	return load(b, i).shortBatches()
}

func ofGradients(turns int, values builder) (int, builder) {
	return turns, differentiated(values, true)
}

func usesForGradients(info spec.Info) []use {
	uses := []use{(*loaded).growing, (*loaded).besideAnother, (*loaded).afterOverflow}
	if takesCallers(info) {
		uses = append(uses, (*loaded).atOnce)
	}
	return uses
}
