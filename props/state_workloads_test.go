package props_test

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// keepsHiddenValues has the calls for which some kernel keeps hidden values in a workspace.
var keepsHiddenValues = map[string]func(ls spec.Layers, batch int) bool{
	"a single row":          func(ls spec.Layers, batch int) bool { return batch == 1 && narrowestHidden(ls) >= 128 && len(ls) > 2 },
	"a single row, wide":    func(ls spec.Layers, batch int) bool { return batch == 1 && narrowestHidden(ls) >= 1024 },
	"whole tiles":           func(ls spec.Layers, batch int) bool { return batch >= 64 && narrowestHidden(ls) >= 128 },
	"two hidden layers":     func(ls spec.Layers, batch int) bool { return batch >= 32 && narrowestHidden(ls) >= 64 && len(ls) > 2 },
	"a batch of many parts": func(ls spec.Layers, batch int) bool { return batch > 1024 && narrowestHidden(ls) >= 16 },
	"a deep network":        func(ls spec.Layers, batch int) bool { return batch >= 8 && narrowestHidden(ls) >= 8 && len(ls) > 16 },
}

func narrowestHidden(ls spec.Layers) int {
	if len(ls) == 1 {
		return 0
	}
	return len(slices.MinFunc(ls[:len(ls)-1], func(a, b spec.Layer) int { return len(a.Biases) - len(b.Biases) }).Biases)
}

// A workspaceCall is one that a kernel's workspace serves.
type workspaceCall struct {
	network *spec.Layer
	x       [][]float64
}

func TestAWorkspaceForHiddenValuesIsUsedAgain(t *testing.T) {
	t.Parallel()
	for property, spoils := range map[string]func(last, next workspaceCall) bool{
		"state/repeat":     func(last, next workspaceCall) bool { return last.network == next.network },
		"state/interleave": func(last, next workspaceCall) bool { return last.network != nil && last.network != next.network },
		"state/recover": func(last, next workspaceCall) bool {
			return last.network == next.network && !every(last.x[0], func(x float64) bool { return math.Abs(x) < 1e300 })
		},
	} {
		for name, keeps := range keepsHiddenValues {
			var last workspaceCall
			stale := hooked{info: &layersOnly}
			stale.eval = func(_ context.Context, m spec.Model, x, y [][]float64) error {
				if ls := m.Network.(spec.Layers); keeps(ls, len(x)) {
					next := workspaceCall{&ls[0], x}
					if spoils(last, next) {
						y[0][0] = math.NaN()
					}
					last = next
				}
				return nil
			}
			if !finds(t, props.Config{Run: []string{property}, Jobs: 1}, stale.open) {
				t.Errorf("%s: not found by %s", name, property)
			}
		}
	}
}

func TestAWorkspaceForHiddenValuesHasToGrow(t *testing.T) {
	t.Parallel()
	for _, least := range []struct{ batch, width int }{{2, 128}, {32, 128}, {128, 64}, {512, 16}} {
		room := 0
		neverGrows := hooked{info: &layersOnly, load: func(spec.Model) error { room = 0; return nil }}
		neverGrows.eval = func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if len(x) >= least.batch && narrowestHidden(m.Network.(spec.Layers)) >= least.width {
				if room = cmp.Or(room, len(x)); len(x) > room {
					y[room][0] = math.NaN()
				}
			}
			return nil
		}
		if !finds(t, props.Config{Run: []string{"state/batch"}, Jobs: 1}, neverGrows.open) {
			t.Errorf("from %+v: not found", least)
		}
	}
}

func TestCallersShareAWorkspaceForHiddenValues(t *testing.T) {
	for name, keeps := range keepsHiddenValues {
		var workspace atomic.Pointer[[]float64]
		racy := hooked{info: &layersOnly}
		racy.eval = func(_ context.Context, m spec.Model, x, y [][]float64) error {
			if keeps(m.Network.(spec.Layers), len(x)) {
				workspace.Store(new(slices.Clone(x[0])))
				if runtime.Gosched(); !slices.Equal(*workspace.Load(), x[0]) {
					y[0][0] = math.NaN()
				}
			}
			return nil
		}
		if !finds(t, props.Config{Run: []string{"state/concurrent"}, Jobs: 1}, racy.open) {
			t.Errorf("%s: not found", name)
		}
	}
}
