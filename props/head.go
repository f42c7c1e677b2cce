package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

func headProperties(info spec.Info) (list []*property) {
	for _, head := range []spec.Head{spec.Softmax, spec.LogSoftmax} {
		list = append(list, (&property{
			name: "value/head/" + string(head), cases: everydayHeads + build.IsolatedHeads + len(info.Activations), forms: info.Forms, about: string(head), near: []string{feature.AnyHeadName}, optIn: true,
			notApplicable: when(!slices.Contains(info.Heads, head), "the head is not declared"),
			build:         func(b *build.Builder, i int) (spec.Case, error) { return headCase(b, head, i) },
		}).followedBy(warmHead(head)).followedBy(headsAtOtherRanks(info, head)))
	}
	return list
}

// everydayHeads counts the cases that come before those of isolated layers, and of each activation.
const everydayHeads = 416

// runawayTurn is an early one that has no other use.
const runawayTurn = 18

func headCase(b *build.Builder, head spec.Head, i int) (spec.Case, error) {
	if turn, ok := turnAfter(everydayHeads, build.IsolatedHeads+len(b.Info.Activations), i); ok && turn >= build.IsolatedHeads {
		c, err := inBatches(b, b.ActivatedLogits(turn-build.IsolatedHeads))
		c.Head = head
		return c, err
	} else if ok {
		c, err := single(b, b.IsolatedLogits(turn))
		c.Head = head
		return c, err
	} else if i%4 == 1 {
		return headInUse(b, head, i/4)
	} else if i%16 == 8 {
		c, err := inBatches(b, b.Winners(i/16))
		c.Head = head
		return c, err
	} else if i == runawayTurn {
		c, err := single(b, b.Runaway())
		c.Head = head
		return c, err
	} else if i%32 == 12 { // the default axis has changed, which only shows above rank 2
		b.Spell([]*spelling.Spelling{spelling.MatMul, spelling.Rank3, spelling.OmittedDefaults}, nil)
	}
	sample := classifier(b, i)
	var s callList
	bare := i%8 == 6 // the same network without the head, which an evaluator may take for it
	if bare && b.Chance(0.5) {
		s.once(sample.Network, b.Form, sample.Rows)
	}
	s.once(sample.Network, b.Form, sample.Rows)
	if s.networks[len(s.networks)-1].Head = head; bare {
		s.once(sample.Network, b.Form, sample.Rows)
	}
	return s.done()
}

// headsAtOtherRanks is for an engine of ONNX, which may have a kernel for each rank. A vector holds one row, so each call has one.
func headsAtOtherRanks(info spec.Info, head spec.Head) (int, builder) {
	ranks, samples := build.OtherRanks(info), build.StrainedLogits()
	return len(ranks) * len(samples), func(b *build.Builder, turn int) (spec.Case, error) {
		with := ranks[turn%len(ranks)]
		b.Form = spec.FormONNX
		b.Spell(with, nil)
		sample := samples[turn/len(ranks)](b)
		groups := [][][]float64{sample.Rows}
		if slices.Contains(with, spelling.Rank1) {
			groups = slices.Collect(slices.Chunk(sample.Rows, 1))
		}
		c, err := eachInBatches(b, sample.Network, groups...)
		c.Head = head
		return c, err
	}
}

// headInUse does for a head what the properties of state and size do for a network: several calls, whose batches change and
// grow large, with another network or an overflow between them.
func headInUse(b *build.Builder, head spec.Head, i int) (spec.Case, error) {
	var sample build.Sample
	if i%9 == 4 {
		sample = b.LargeLogits(i / 9)
	} else {
		sample = b.Logits([]int{4, 40, 9, 70, 4, 130, 20, 9, b.Size(257, 1025)}[i%9])
	}
	var s callList
	network := s.add(sample.Network, b.Form)
	s.networks[network].Head = head
	for _, rows := range []int{b.Int(1, len(sample.Rows)), len(sample.Rows), b.Int(1, len(sample.Rows))} {
		switch {
		case len(s.calls) != 1:
		case i%4 == 1:
			other := s.add(sample.Network, b.Form)
			s.networks[other].Head = choice.Pick(b.Source, append(slices.Clone(b.Info.Heads), "")...)
			s.call(other, slices.Clone(sample.Rows[:1]))
		case i%4 == 2 && b.Info.Limits.Sum == 0:
			s.call(network, [][]float64{b.OverflowingRow(len(sample.Rows[0]))})
		}
		choice.Shuffle(b.Source, sample.Rows)
		s.call(network, slices.Clone(sample.Rows[:rows]))
	}
	c, err := s.done()
	if i%4 == 3 && takesCallers(b.Info) {
		c.Callers = callers
	}
	c.OverwriteArguments = i%4 == 0 && !b.Info.Remote
	return c, err
}

// classifier is now and then an everyday network, since an engine may fuse the head with what comes before it.
func classifier(b *build.Builder, i int) build.Sample {
	if i%128 == 66 {
		return b.Distribution()
	} else if i%4 < 3 {
		return b.Logits(0)
	}
	f := b.Any()
	rows := b.Fill(f, b.SmallBatch())
	return build.Sample{Network: f.Network(b.Form), Rows: rows}
}
