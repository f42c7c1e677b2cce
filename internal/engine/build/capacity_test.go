package build

import (
	"slices"
	"testing"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

func largestOf(t *testing.T, limits spec.Limits, schedule func(spec.Info) []Size, measure func(spec.Layers, [][]float64) int) (most int) {
	t.Helper()
	info := spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float32, Activations: []string{spec.ReLU}, Limits: limits}
	sizes := schedule(info)
	for i, size := range sizes {
		if size.dimension != byProduct && size.n != limits.Parameters {
			continue
		}
		_ = Until(choice.Seeded(1, "large", i), info, info.Forms, func(b *Builder) error {
			s := b.Large(sizes, i)
			err := info.Admits(b.Form, s.Network)
			if err == nil {
				most = max(most, measure(s.Network.(spec.Layers), s.Rows))
			}
			return err
		})
	}
	return most
}

func TestALimitOnOneSizeLeavesTheOthersLarge(t *testing.T) {
	layer := func(ls spec.Layers, _ [][]float64) int {
		return slices.Max([]int{len(ls[0].Weights) * len(ls[0].Weights[0]), len(ls[1].Weights) * len(ls[1].Weights[0])})
	}
	hiddenValues := func(ls spec.Layers, rows [][]float64) int { return min(len(ls)-1, 1) * len(rows) * len(ls[0].Biases) }
	first := func(ls spec.Layers, _ [][]float64) int { return len(ls[0].Weights) * len(ls[0].Weights[0]) }
	work := func(ls spec.Layers, rows [][]float64) int { return len(rows) * first(ls, rows) }
	for _, limits := range []spec.Limits{{Batch: 32}, {Batch: 16}, {Width: 64}, {Width: 512, Batch: 32}, {Parameters: 8192}} {
		if got := largestOf(t, limits, Schedule, work); got <= 1<<22 {
			t.Errorf("%+v: got %d multiplications", limits, got)
		}
	}
	for name, got := range map[string]int{
		"weights under a least depth": largestOf(t, spec.Limits{MinDepth: 2}, Schedule, layer),
		"values under a batch":        largestOf(t, spec.Limits{Batch: 128}, Schedule, hiddenValues),
		"values for gradients":        largestOf(t, spec.Limits{}, GradientSchedule, hiddenValues),
	} {
		if got <= 1<<18 {
			t.Errorf("%s: got %d", name, got)
		}
	}
}

func TestTheDeclaredParametersAreReached(t *testing.T) {
	for _, limits := range []spec.Limits{{Parameters: 100000, Width: 256, Depth: 8}, {Parameters: 4096}, {Parameters: 60, Depth: 1}, {Parameters: 1000, MinDepth: 3, Width: 32}} {
		if got := largestOf(t, limits, Schedule, func(ls spec.Layers, _ [][]float64) int { return len(ls.Theta()) }); got != limits.Parameters {
			t.Errorf("%+v: got %d", limits, got)
		}
	}
}
