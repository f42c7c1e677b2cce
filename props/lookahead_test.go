package props_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Only a harness has its next case prepared early, so the same evaluator in process shows what it should be sent.
func TestAHarnessIsSentTheSameCasesInTheSameOrder(t *testing.T) {
	sent := func(c props.Config, remote bool) (networks []string) {
		e, _ := reference.Open(t.Context())
		info := e.Info()
		info.Remote = remote
		r := check(t, c, hooked{info: &info, eval: func(_ context.Context, m spec.Model, _, y [][]float64) error {
			text, err := json.Marshal(m.Network)
			if networks = append(networks, string(text)); len(y) > 1 {
				y[1][0]++
			}
			return err
		}}.open)
		if len(r.Findings) == 0 {
			t.Error("no failure interrupted the cases")
		}
		return networks
	}
	for _, shard := range []result.Shard{{}, {Index: 2, Count: 3}} {
		c := props.Config{Run: []string{"value/graph"}, Cases: 120, Shard: shard}
		if harness, inProcess := sent(c, true), sent(c, false); !slices.Equal(harness, inProcess) {
			t.Errorf("shard %v: the %d calls of a harness differ from the %d in process", shard, len(harness), len(inProcess))
		}
	}
}
