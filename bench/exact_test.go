package bench

import (
	"strings"
	"testing"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestEveryShortFormatIsJudgedOnEveryLayeredWorkload(t *testing.T) {
	for _, info := range []spec.Info{
		{Precision: "float16", Accumulator: "float32"}, {Precision: "float16"}, {Precision: "bfloat16", Accumulator: "float32", Rounding: "zero"},
		{Precision: "q6.10", Rounding: "down"}, {Precision: "q16.16"}, {Precision: spec.Int8}, {Precision: "uint8", Rounding: "down"},
	} {
		info.Forms, info.Activations = []spec.Form{spec.FormONNX}, []string{spec.Identity, spec.ReLU}
		prepared, s := newPreparer(Config{}), &session{Contender: result.Contender{Info: info}}
		for _, w := range Workloads() {
			if w.Batch != 1 || w.Sweep != "" || strings.HasPrefix(w.Name, "sparse") {
				continue
			}
			if j := prepared.job(t.Context(), w, s); !j.active() {
				t.Errorf("%s, %s: %s", info.Precision, w.Name, j.Reason)
			} else if twin := strings.Contains(j.Adapted, "zero weights"); twin && j.feed.want[0][0].Radius > 0 {
				t.Errorf("%s, %s: the twin is not exact", info.Precision, w.Name)
			}
		}
	}
}
