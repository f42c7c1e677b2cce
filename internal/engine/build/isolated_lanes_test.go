package build

import (
	"testing"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

func TestEveryLaneIsCounted(t *testing.T) {
	for _, precision := range []spec.Precision{spec.Float64, spec.Float16, "q1.15"} {
		info, count := spec.Info{Precision: precision, Forms: []spec.Form{spec.FormLayers}}, 0
		err := Until(choice.Seeded(0, "", 0), info, info.Forms, func(b *Builder) error {
			count = len(b.lanes())
			return nil
		})
		if err != nil || count != laneCount {
			t.Errorf("%s has %d lanes, not %d; %v", precision, count, laneCount, err)
		}
	}
}
