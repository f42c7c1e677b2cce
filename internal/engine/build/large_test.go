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
	sizes := thresholds([]int{3, 65, 66, 128, 129, 1000, 1025, 2000})
	if len(sizes) != 5 || sizes[2] != 129 || sizes[4] != 2000 {
		t.Errorf("got %v", sizes)
	}
}
