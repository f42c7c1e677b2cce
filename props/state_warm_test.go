package props_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// steady reports whether the last call follows so many of one other batch.
func steady(batches []int, calls int) bool {
	before := batches[max(len(batches)-1-calls, 0) : len(batches)-1]
	return len(before) == calls && slices.Min(before) == slices.Max(before) && before[0] != batches[len(batches)-1]
}

func TestAProgramIsCalledInOtherWaysOnceItIsWarm(t *testing.T) {
	t.Parallel()
	last := func(batches []int) int { return batches[len(batches)-1] }
	for name, c := range map[string]struct {
		property string
		wrong    func(m spec.Model, batches []int) bool
	}{
		"specialised to a shorter batch": {"state/repeat", func(_ spec.Model, b []int) bool { return steady(b, 1000) && last(b) > 4 }},
		"specialised to a longer batch":  {"state/repeat", func(_ spec.Model, b []int) bool { return steady(b, 1000) && last(b) == 1 }},
		"trimmed":                        {"state/repeat", func(_ spec.Model, b []int) bool { return steady(b, 100) && b[0] > 8 && last(b) == b[0] }},
		"compiled in panels": {"state/repeat", func(m spec.Model, b []int) bool {
			_, outputs := m.Network.Dims()
			return len(b) > 1000 && outputs > 16 && last(b) > 8
		}},
		"compiled with a wrong mish": {"state/repeat", func(m spec.Model, b []int) bool {
			return len(b) > 100 && last(b) > 8 && slices.ContainsFunc(m.Network.Graph().Vertices, func(v spec.Vertex) bool { return v.Activation.Name == "mish" })
		}},
		"compiled without its head": {"value/head/softmax", func(m spec.Model, b []int) bool { return len(b) > 1000 && m.Head != "" }},
	} {
		var batches []int
		e := hooked{load: func(spec.Model) error { batches = nil; return nil }}
		e.eval = func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if batches = append(batches, len(x)); c.wrong(m, batches) {
				y[0][0] = math.NaN()
			}
			return nil
		}
		if !finds(t, props.Config{Run: []string{c.property}, Jobs: 1}, e.open) {
			t.Errorf("%s: not found", name)
		}
	}
}
