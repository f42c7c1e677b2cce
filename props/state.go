package props

import (
	"cmp"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func stateProperties(info spec.Info) []*property {
	remote := when(info.Remote, "it needs an evaluator in process")
	list := []*property{
		(&property{name: "state/repeat", cases: 150, forms: info.Forms, about: "calls", build: repeatedCalls}).
			followedBy(onWorkloads((*loaded).again)).followedBy(afterEach(warmUps)).followedBy(warmActivations(info)),
		(&property{
			name: "state/batch", cases: 150, forms: info.Forms, about: "batch", near: []string{"batch-change"}, build: changingBatches, placed: placedCalls(1),
			notApplicable: when(info.Limits.Batch == 1, "the batch is limited to 1"),
		}).followedBy(onWorkloads((*loaded).growing)),
		(&property{
			name: "state/interleave", cases: everydayInterleavings + build.IsolatedSiblings(info), forms: info.Forms, about: "live", near: []string{"loads"},
			build: sideBySide, placed: placedCalls(4),
		}).followedBy(together(build.Rearrangements(info))).followedBy(onWorkloads((*loaded).besideAnother)),
		(&property{
			name: "state/recover", cases: 200, forms: info.Forms, near: []string{"earlier-rejection", "overflow"}, build: afterBadCall,
			accepts: func(p *trial.Plan) bool { return p.Kinds != trial.Valid && p.Final().Kind == trial.Valid },
		}).followedBy(build.Paddings(info), afterOverflowInPadding).followedBy(onWorkloads((*loaded).afterRejection, (*loaded).afterOverflow)),
		(&property{
			name: "state/arguments", cases: 150, forms: info.Forms, about: "reused-arguments", near: []string{"one-table"}, build: reusedArguments, notApplicable: remote,
		}).followedBy(onWorkloads((*loaded).overwritten)).followedBy(inTables(info)),
		(&property{
			name: "state/concurrent", cases: 40, forms: info.Forms, about: "callers", build: concurrentCalls,
			notApplicable: cmp.Or(remote, when(!info.Concurrent, "concurrent calls are not declared")),
		}).followedBy(onWorkloads((*loaded).atOnce)),
	}
	for _, p := range list {
		if p.accepts == nil {
			p.accepts = mostlyConclusive
		}
	}
	return list
}

// mostlyConclusive keeps an ill-conditioned network from wasting many calls.
func mostlyConclusive(p *trial.Plan) bool {
	balance := 0
	for _, call := range p.Calls {
		for _, row := range call.Want {
			if balance++; !call.Judge.Conclusive(row[0]) {
				balance -= 4
			}
		}
	}
	return balance > 0
}

// A loaded is a callList whose first network is called again and again.
type loaded struct {
	callList
	*build.Builder
	build.Sample
	// another, in a case of some size, draws a network of the same shape.
	another func() build.Sample
}

// load gives every tenth case some size, since a kernel's path for large layers keeps a state of its own.
func load(b *build.Builder, i int) *loaded {
	if i%10 == 6 {
		return loadAlike(b, b.Sizable(i/10))
	}
	l := &loaded{Builder: b, Sample: b.Mixed(b.Any)}
	l.add(l.Network, b.Form)
	return l
}

// loadAlike loads one of a maker's networks.
func loadAlike(b *build.Builder, maker func() build.Sample) *loaded {
	l := &loaded{Builder: b, Sample: maker(), another: maker}
	l.add(l.Network, b.Form)
	return l
}

// fresh draws new rows. A network of some size can only be judged at its own.
func (l *loaded) fresh(count int) [][]float64 {
	if own := l.Sample.Rows; l.another != nil {
		return edit.Permuted(own, l.Perm(len(own)))[:min(count, len(own))]
	}
	d, _ := l.Network.Dims()
	return l.Builder.Rows(l.Batch(count), d)
}

func reusedArguments(b *build.Builder, i int) (spec.Case, error) {
	if sample, ok := misordered(b, i%10 == 2); ok { // an evaluator that sorts it must sort a copy
		c, err := single(b, sample)
		c.OverwriteArguments = true
		return c, err
	}
	l := load(b, i)
	for range b.Size(1, 4) {
		l.call(0, choice.Pick(b.Source, l.Sample.Rows, l.fresh(b.SmallBatch()), l.fresh(len(l.Sample.Rows))))
	}
	if i%3 == 1 && l.another == nil { // a step of training, or a mutation
		l.calls[len(l.calls)-1].Close = b.Chance(0.5)
		l.call(l.add(b.Sibling(l.Network), b.Form), l.Sample.Rows)
	}
	c, err := l.done()
	c.OverwriteArguments = true
	return c, err
}

const callers = 4

func takesCallers(info spec.Info) bool { return info.Concurrent && !info.Remote }

func concurrentCalls(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, 2*i)
	batch, vary := choice.Pick(b.Source, 1, 4, 16, 32), b.Chance(0.3)
	if l.another != nil {
		batch, vary = len(l.Sample.Rows), false
	} else if i%10 == 2 { // a batch of several chunks may share their scratch space
		batch, vary = b.Int(257, 300), false
	}
	if i%5 == 4 { // a buffer may go back to its pool twice
		l.call(0, b.WrongLength(l.Sample.Rows))
	}
	for range 4 {
		if vary {
			batch = b.Int(1, 32)
		}
		l.call(0, l.fresh(batch))
	}
	c, err := l.done()
	c.Callers = callers
	return c, err
}
