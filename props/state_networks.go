package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// twins loads two networks that are nearly or wholly the same, one after the other or both at once.
func twins(b *build.Builder, sample build.Sample, twin spec.Network, closeSecond bool) (spec.Case, error) {
	var s callList
	first := s.add(sample.Network, b.Form)
	s.calls = append(s.calls, spec.Call{Network: first, Inputs: sample.Rows, Close: !closeSecond && b.Chance(0.6)})
	s.calls = append(s.calls, spec.Call{Network: s.add(twin, b.Form), Inputs: sample.Rows, Close: closeSecond})
	s.call(first, sample.Rows)
	return s.done()
}

// together loads each pair at once, and closes the first before it calls the second again.
func together(pairs []func(*build.Builder) (build.Sample, spec.Network)) (int, builder) {
	return len(pairs), func(b *build.Builder, turn int) (spec.Case, error) {
		var s callList
		sample, twin := pairs[turn](b)
		first, second := s.add(sample.Network, b.Form), s.add(twin, b.Form)
		s.call(first, sample.Rows)
		s.call(second, sample.Rows)
		s.calls = append(s.calls, spec.Call{Network: first, Inputs: sample.Rows, Close: true})
		s.call(second, sample.Rows)
		return s.done()
	}
}

// longLife keeps one network loaded while many come and go, past a ring of slots or a counter that wraps.
func longLife(b *build.Builder, others int) (spec.Case, error) {
	l := load(b, 0)
	l.call(0, l.Sample.Rows)
	for i := range others {
		f := b.Shaped(b.Int(1, 3), b.Int(1, 3))
		rows := b.Fill(f, 1)
		if l.once(f.Network(b.Form), b.Form, rows); i == others/2 && b.Chance(0.5) {
			l.call(0, l.Sample.Rows)
		}
	}
	l.call(0, l.Sample.Rows)
	return l.done()
}

// everydayInterleavings counts the cases that come before those of isolated layers.
const everydayInterleavings = 225

func sideBySide(b *build.Builder, i int) (spec.Case, error) {
	var sample build.Sample
	var twin spec.Network
	closeSecond := false
	switch turn, isolated := turnAfter(everydayInterleavings, build.IsolatedSiblings(b.Info), i); {
	case isolated:
		sample, twin = b.IsolatedSibling(turn)
	case i%5 == 3:
		turn, widths := i/5, []int{70, 4, 20, 8}
		sample, twin = b.Twin(widths[turn%len(widths)], turn)
		closeSecond = turn/(len(widths)*build.TwinKinds)%2 == 0
	case i%10 == 4:
		sample, twin = b.Exchanged(i / 10)
	case i%40 == 27 && (b.Form == spec.FormLayers || b.Form == spec.FormMLP):
		sample, twin = b.Reshaped()
	case i%40 == 7 && len(build.WithFreeAlpha(b.Info)) > 0:
		sample, twin = b.NearAlphas(i / 40)
	case i%60 == 59:
		return longLife(b, []int{20, 70, 530}[i/60%3])
	default:
		return fewNetworks(b, i)
	}
	return twins(b, sample, twin, closeSecond)
}

// fewNetworks calls several loaded networks in turn.
func fewNetworks(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if g, ok := l.Network.(*spec.Graph); ok && i%10 == 1 { // a schedule may be cached without the outputs that it was pruned for
		l.call(l.add(build.WithEarlyOutputs(g), b.Form), l.Sample.Rows)
		l.call(0, l.Sample.Rows)
		return l.done()
	}
	rows := [][][]float64{l.Sample.Rows}
	most := choice.Pick(b.Source, 2, 2, 3, 4, trial.MostLive)
	if live := b.Info.Limits.Live; live > 1 {
		most = min(most, live)
	}
	for count, siblings := b.Int((most+3)/2, most), b.Chance(0.7); len(l.networks) < min(count, most); {
		var other build.Sample
		switch {
		case l.another != nil:
			other, count = l.another(), 2
		case siblings:
			other = build.Sample{Network: b.Sibling(l.Network), Rows: l.Sample.Rows}
		default:
			other = b.Mixed(b.Any)
		}
		l.add(other.Network, b.Form)
		rows = append(rows, other.Rows)
	}
	for k := range l.networks {
		l.call(k, choice.Pick(b.Source, nil, rows[k]))
	}
	closing := b.Chance(0.4)
	for _, k := range slices.Concat(b.Perm(len(rows)), b.Perm(len(rows))) {
		l.calls = append(l.calls, spec.Call{Network: k, Inputs: rows[k], Close: closing && b.Chance(0.3)})
	}
	return l.done()
}

// oneAtATime closes each network before another is called. An evaluator with one slot must still tell them apart.
func oneAtATime(c spec.Case) spec.Case {
	calls := edit.Calls(c)
	for i := range c.Steps {
		c.Steps[i].Close = c.Steps[i].Close || calls[i].Network != calls[i+1].Network
	}
	return c
}
