package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/spec"
)

func headProperties(info spec.Info) (list []*property) {
	for _, head := range []spec.Head{spec.Softmax, spec.LogSoftmax} {
		list = append(list, &property{
			name: "value/head/" + string(head), cases: 400, forms: info.Forms, about: string(head), optIn: true,
			notApplicable: when(!slices.Contains(info.Heads, head), "the head is not declared"),
			build:         func(b *build.Builder, i int) (spec.Case, error) { return headCase(b, head, i) },
		})
	}
	return list
}

func headCase(b *build.Builder, head spec.Head, i int) (spec.Case, error) {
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

// classifier is now and then an everyday network, since an engine may fuse the head with what comes before it.
func classifier(b *build.Builder, i int) build.Sample {
	if i%4 < 3 {
		return b.Logits()
	}
	f := b.Any()
	rows := b.Fill(f, b.SmallBatch())
	return build.Sample{Network: f.Network(b.Form), Rows: rows}
}
