package build

import (
	"testing"

	"example.com/ffcheck/spec"
)

func TestTheFirstLargeCasesAreTheMostVaried(t *testing.T) {
	schedule := Schedule(spec.Info{Forms: []spec.Form{spec.FormGraph, spec.FormLayers}})
	first, largest, reached := map[*dimension]bool{}, map[*dimension]int{}, map[*dimension]int{}
	for i, s := range schedule {
		if largest[s.dimension] = max(largest[s.dimension], s.n); i < 5*len(dimensions) {
			reached[s.dimension] = largest[s.dimension]
		}
		if i < len(dimensions) {
			first[s.dimension] = true
		}
	}
	for i, d := range dimensions {
		if len(d.sizes(spec.Limits{})) > 0 && !first[d] || 4*reached[d] < largest[d] {
			t.Errorf("dimension %d: among the first %v, and reaches %d of %d", i, first[d], reached[d], largest[d])
		}
	}
}

func TestONNXGetsOnlyThresholdsOfNodes(t *testing.T) {
	sizes := thresholds([]int{3, 65, 66, 128, 129, 1000, 1025, 2000}, 65)
	if len(sizes) != 5 || sizes[2] != 129 || sizes[4] != 2000 {
		t.Errorf("got %v", sizes)
	}
}

func TestGradientsStillReachTheGreatestDepth(t *testing.T) {
	for limit, want := range map[int]int{0: deepest, 700: 700} {
		info, got := spec.Info{Forms: []spec.Form{spec.FormLayers}, Limits: spec.Limits{Depth: limit}}, 0
		for _, s := range GradientSchedule(info) {
			if s.shape == deepLayers {
				got = max(got, s.n)
			}
		}
		if got != want {
			t.Errorf("under a limit of %d, the deepest case has %d layers", limit, got)
		}
	}
}
