package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// After many like calls an engine may compile a network, specialise it to their batch, or trim its buffers.

// A warmUp is so many calls with so many rows.
type warmUp struct{ calls, batch int }

var (
	shortWarmUps = []warmUp{{130, 1}, {130, 2}}
	warmUps      = append(slices.Clip(shortWarmUps), warmUp{1030, 1}, warmUp{1030, 2})
)

// warmed puts a warm-up between two calls with all the rows. A single row comes before the second.
func (l *loaded) warmed(w warmUp) (spec.Case, error) {
	all := l.Sample.Rows
	l.call(0, all)
	for i := range w.calls {
		l.call(0, edit.Cycled(all[i%len(all):], min(w.batch, len(all))))
	}
	l.call(0, all[:1])
	l.call(0, all)
	return l.done()
}

func afterEach(warmUps []warmUp) (int, builder) {
	return len(warmUps), func(b *build.Builder, turn int) (spec.Case, error) {
		return loadAlike(b, b.Cheap()).warmed(warmUps[turn])
	}
}

func warmActivations(info spec.Info) (int, builder) {
	return len(info.Activations), func(b *build.Builder, turn int) (spec.Case, error) {
		return loadAlike(b, b.CheapWith(info.Activations[turn])).warmed(shortWarmUps[0])
	}
}

func warmHead(head spec.Head) (int, builder) {
	return len(warmUps), func(b *build.Builder, turn int) (spec.Case, error) {
		l := loadAlike(b, func() build.Sample { return b.Logits(19) })
		l.networks[0].Head = head
		return l.warmed(warmUps[turn])
	}
}
