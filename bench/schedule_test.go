package bench

import (
	"testing"
	"time"
)

func TestVisitsFollowTheirCost(t *testing.T) {
	const rounds = 40
	for cost, want := range map[time.Duration]int{roundTime: 40, 2 * roundTime: 20, 300 * time.Millisecond: 10, time.Second: 4, time.Minute: 2} {
		var j job
		for round := range rounds {
			if j.isDue(round, rounds, roundTime) {
				j.visits, j.spent = j.visits+1, j.spent+cost
			}
		}
		if j.visits != want {
			t.Errorf("%v a visit: got %d visits, want %d", cost, j.visits, want)
		}
	}
}
