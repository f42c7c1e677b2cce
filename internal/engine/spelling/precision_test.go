package spelling_test

import (
	"testing"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

func TestDrawKeepsToThePrecision(t *testing.T) {
	for _, p := range []spec.Precision{spec.Float32, spec.TF32, spec.Float16, spec.BFloat16, "q8.8", spec.Int8, spec.Uint8} {
		var rescaled, further, qLinear, matMulInteger int
		count := func(n *int, yes bool) {
			if yes {
				*n++
			}
		}
		for i := range 500 {
			e := spelling.Draw(choice.Seeded(0, "", i), spec.Info{Precision: p}, spelling.Room{Nodes: true, Rescaling: true})
			count(&rescaled, spelling.Rescales(e))
			count(&further, e != spelling.Basic(e))
			count(&qLinear, spelling.QLinearMatMul.In(e))
			count(&matMulInteger, spelling.MatMulInteger.In(e))
		}
		integer := p == spec.Int8 || p == spec.Uint8
		if rescaled > 0 != (p == spec.Float32) || further == 0 != (p == "q8.8") ||
			integer && min(qLinear, matMulInteger) < 100 || !integer && qLinear+matMulInteger > 0 {
			t.Errorf("%s: %d rescale, %d go further, %d have QLinearMatMul and %d MatMulInteger", p, rescaled, further, qLinear, matMulInteger)
		}
	}
}
