package spelling

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// Room says which spellings a case can afford.
type Room struct {
	// Nodes allows those that add nodes to each layer or vertex, which an engine takes time to load.
	Nodes bool
	// Rescaling allows those that widen the intervals.
	Rescaling bool
}

const (
	// shareWithMore of the cases have any spelling beyond the basic ones, and shareRescaled of those may rescale.
	shareWithMore = 0.4
	shareRescaled = 0.4
	// integersWithMore is larger, since those spellings are other kernels altogether.
	integersWithMore = 0.6
)

// Draw returns an encoding. It has few spellings, so that a finding has few needs.
func Draw(s *choice.Source, info spec.Info, room Room) (e spec.Encoding) {
	share := choice.Pick(s, 0.15, 0.4, 0.5)
	for _, spelling := range basic {
		spelling.Draw(&e, s, info, share)
	}
	share = shareWithMore
	if MatMulInteger.Declared(info) {
		share = integersWithMore
	}
	if !s.Chance(share) {
		return Fit(e, info)
	}
	room.Rescaling = s.Chance(shareRescaled) && room.Rescaling
	fitting := slices.DeleteFunc(slices.Clone(more), func(m *Spelling) bool {
		return !m.Declared(info) || m.traits&addsNodes != 0 && !room.Nodes || m.Rescales && !room.Rescaling
	})
	if len(fitting) == 0 {
		return Fit(e, info)
	}
	for range choice.Pick(s, 1, 2, 2, 3, 3, 4) {
		choice.Pick(s, fitting...).Draw(&e, s, info, 1)
	}
	if room.Rescaling || !e.Elementwise {
		Mix.Draw(&e, s, info, 0.4)
	}
	return Fit(e, info)
}
