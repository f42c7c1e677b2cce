package props_test

import (
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/props"
)

// BenchmarkCase is the cost of making, running and judging one small case. Profile it to tune the engine.
func BenchmarkCase(b *testing.B) {
	for _, name := range []string{"value/layers", "value/graph"} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			r, err := props.Config{Run: []string{name}, Cases: b.N, MaxWidth: 8, MaxDepth: 4}.Check(b.Context(), gonum.Open32)
			if err != nil || r.ExitStatus() == 1 {
				b.Fatal(r, err)
			}
		})
	}
}
