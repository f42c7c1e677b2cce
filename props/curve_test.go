package props

import (
	"slices"
	"testing"

	"example.com/ffcheck/reports/result"
)

func TestACurveIsTheSameInAnyOrder(t *testing.T) {
	points := []result.Point{{X: 4, Allowed: 2}, {X: 4, Allowed: 1}, {X: 4.25, Allowed: 1}, {X: 9, Allowed: 1}, {X: 9.25, Error: 1, Allowed: 4}}
	for range 2 {
		var c curve
		for _, p := range points {
			c.add(p)
		}
		if got := c.points(); !slices.Equal(got, []result.Point{{X: 4, Allowed: 1}, {X: 9.25, Error: 1, Allowed: 4}}) {
			t.Errorf("got %v", got)
		}
		slices.Reverse(points)
	}
}
