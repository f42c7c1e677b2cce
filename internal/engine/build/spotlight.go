package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
)

// Where no case is exact and each value has a wide allowance, a long sum of those hides a lost term. These recipes let few terms count.

// needsSpotlight draws whether a large case is to be one of them.
func (b *Builder) needsSpotlight() bool {
	return (len(b.Info.ActivationError) > 0 || b.isShort()) && len(ExactActivations(b.Info)) == 0 && b.Chance(0.6)
}

// blursTerms reports whether a wide hidden layer feeds another, or is so wide that even the outputs lose one of its terms.
// Elsewhere full weights show more.
func blursTerms(widths []int) bool {
	const wide, widerThanTiles = 16, 130
	if len(widths) < 3 {
		return false
	}
	hidden := widths[1 : len(widths)-1]
	return slices.Max(hidden) > widerThanTiles || len(hidden) > 1 && slices.Max(hidden) > wide
}

// spotlight has each neuron read its last source, where a kernel's tail is, and in a shallow network one other.
// The weights make up for the activation's slope, so that a wrong value reaches the outputs at its size.
func (b *Builder) spotlight(f *Frame, batch int) [][]float64 {
	const shallow, inputShare = 7, 0.25
	f.allocate()
	rows := b.wholeRows(batch, len(f.inputs))
	z := f.start(rows[0])
	for v := range f.units {
		u := &f.units[v]
		if u.isInput() {
			continue
		}
		target := choice.Pick(b.Source, 0.5, 0.75)
		slope := 4 * math.Abs(steeringValue(u.activation, target+0.125)-steeringValue(u.activation, target-0.125))
		weigh := func(i int, share float64) {
			if f.units[u.sources[i]].isInput() { // the other rows would take a curve to where it is flat
				share *= inputShare
			}
			u.weights[i] = b.round(b.Sign() * share / min(max(slope, 0.25), 1))
		}
		last := len(u.sources) - 1
		if weigh(last, 1); last > 0 && len(f.widths) <= shallow {
			weigh(b.Int(0, last-1), 0.5)
		}
		u.bias = b.round(target - u.sum(z))
		z[v] = steeringValue(u.activation, u.sum(z)+u.bias)
	}
	return rows
}

// spotlitRows returns cotangents for so many rows, of which the last outweighs all the others in a sum over the batch.
func (b *Builder) spotlitRows(cotangents [][]float64, batch int) [][]float64 {
	cotangents = edit.CloneRows(edit.Cycled(cotangents, batch))
	b.scaleRows(cotangents[:batch-1], -math.Ilogb(float64(batch)))
	return cotangents
}
