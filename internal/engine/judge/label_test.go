package judge

import "testing"

func TestALabelIsAPointOnlyWhereTheScoresDecideIt(t *testing.T) {
	for radius, want := range map[float64]Interval{0.1: {Mid: 30}, 0.5: {Mid: 25, Radius: 5}, 9: {Mid: 20, Radius: 10}} {
		if got := Label([]float64{10, 30, 20}, []Interval{{Mid: -5, Radius: radius}, {Mid: 2, Radius: radius}, {Mid: 1, Radius: radius}}); len(got) != 3 || got[0] != want {
			t.Errorf("radius %v: got %v, want %v", radius, got, want)
		}
	}
}
