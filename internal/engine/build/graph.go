package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
)

// oddities are the valid things of clause 1.6 that one graph may have.
type oddities struct {
	sourceless, outputFeeds, earlyOutput, lateInput, unusedInput, dead, labels bool
}

type role int

const (
	input role = iota
	hidden
	output
)

// A wiring is a random graph on its way to a frame.
type wiring struct {
	*Builder
	*Frame
	oddities
	roles  []role
	levels []int
	used   []bool
}

// Graph draws a small graph, with any of the oddities.
func (b *Builder) Graph() *Frame {
	if b.Info.Limits.WidthMultiple > 1 { // no sparser graph is likely to have such fan-ins
		return b.Layers(1)
	}
	w := wiring{Builder: b, Frame: &Frame{}}
	share := choice.Pick(b.Source, 0.05, 0.25, 0.25, 0.6)
	for _, on := range []*bool{&w.sourceless, &w.outputFeeds, &w.earlyOutput, &w.lateInput, &w.unusedInput, &w.dead, &w.labels} {
		*on = b.Chance(share)
	}
	w.drawRoles()
	density, reach := choice.Pick(b.Source, 0, 0.15, 0.35, 0.6, 1), choice.Pick(b.Source, 2, 4, math.MaxInt, math.MaxInt)
	for _, r := range w.roles {
		w.addVertex(r, density, reach)
	}
	w.connectUnused()
	if w.labels {
		choice.Shuffle(b.Source, w.Frame.inputs)
		choice.Shuffle(b.Source, w.outputs)
	}
	return w.Frame
}

func (w *wiring) drawRoles() {
	limits, scale := w.Info.Limits, choice.Pick(w.Source, 1, 2, 2, 3, 3, 4, 8)
	counts := [...]int{
		input:  w.Size(1, w.cappedSize(1+scale, limits.Width)),
		hidden: max(w.Size(0, w.cappedSize(3*scale, 0)-1), limits.MinDepth-1),
		output: w.Size(1, w.cappedSize(1+(scale+1)/2, limits.Width)),
	}
	if limits.Depth == 1 && !w.dead {
		counts[hidden] = 0
	}
	for r, count := range counts {
		w.roles = append(w.roles, slices.Repeat([]role{role(r)}, count)...)
	}
	// An input stays first and an output last, unless a vertex there may do without edges.
	lo, hi := 1, len(w.roles)-1
	if w.sourceless {
		lo = 0
	}
	if w.dead {
		hi++
	}
	if !w.lateInput {
		lo = counts[input]
	}
	if !w.earlyOutput {
		hi = len(w.roles) - counts[output]
	}
	choice.Shuffle(w.Source, w.roles[lo:max(lo, hi)])
}

// addVertex joins a new vertex to some of the latest that may feed it.
func (w *wiring) addVertex(r role, density float64, reach int) {
	v := len(w.units)
	w.levels, w.used = append(w.levels, 0), append(w.used, false)
	if r == input {
		w.addInputs(1)
		return
	}
	w.add(w.activation())
	if r == output {
		w.outputs = append(w.outputs, v)
	}
	var candidates []int
	for u := v - 1; u >= 0 && len(candidates) < reach; u-- {
		if w.mayFeed(u, v) {
			candidates = append(candidates, u)
		}
	}
	if len(candidates) == 0 || w.sourceless && w.Chance(0.35) {
		return
	}
	first := choice.Pick(w.Source, candidates...)
	if deepest := slices.Max(w.levels); deepest < w.Info.Limits.MinDepth {
		first = slices.MaxFunc(candidates, func(a, b int) int { return w.levels[a] - w.levels[b] })
	}
	w.join(first, v)
	for _, u := range candidates {
		if u != first && w.hasRoom(v) && w.Chance(density) {
			w.join(u, v)
		}
	}
}

func (w *wiring) mayFeed(u, v int) bool {
	deepest := cmp.Or(w.Info.Limits.Depth, math.MaxInt)
	if w.roles[v] == hidden && !w.dead {
		deepest-- // it has an output yet to reach
	}
	return w.levels[u] < deepest && (w.roles[u] != output || w.outputFeeds)
}

func (w *wiring) hasRoom(v int) bool {
	return len(w.units[v].sources) < cmp.Or(w.Info.Limits.Width, math.MaxInt)
}

func (w *wiring) join(u, v int) {
	at, _ := slices.BinarySearch(w.units[v].sources, u)
	w.units[v].sources = slices.Insert(w.units[v].sources, at, u)
	w.levels[v], w.used[u] = max(w.levels[v], w.levels[u]+1), true
}

// connectUnused gives a head to what feeds nothing, so that a fault there can reach an output.
func (w *wiring) connectUnused() {
	for u, r := range slices.Backward(w.roles) {
		if w.used[u] || r == output || r == input && w.unusedInput || r == hidden && w.dead {
			continue
		}
		var heads []int
		for v := u + 1; v < len(w.units); v++ {
			deepens := w.levels[v] <= w.levels[u] && w.Info.Limits.Depth > 0 && w.used[v]
			if w.roles[v] != input && w.hasRoom(v) && !deepens && w.mayFeed(u, v) && (len(w.units[v].sources) > 0 || !w.sourceless) {
				heads = append(heads, v)
			}
		}
		if len(heads) > 0 {
			w.join(u, choice.Pick(w.Source, heads...))
		}
	}
}

// Packed sets several small graphs side by side, each with a profile of its own, so that one load tries them all.
func (b *Builder) Packed(count, batch int) Sample {
	packed, rows := &Frame{}, make([][]float64, batch)
	for range b.cappedSize(count, 0) {
		f, offset := b.Graph(), len(packed.units)
		for i, row := range b.Fill(f, batch) {
			rows[i] = append(rows[i], row...)
		}
		moved := func(vertices []int) (to []int) {
			for _, v := range vertices {
				to = append(to, v+offset)
			}
			return to
		}
		for _, u := range f.units {
			u.sources = moved(u.sources)
			packed.units = append(packed.units, u)
		}
		packed.inputs, packed.outputs = append(packed.inputs, moved(f.inputs)...), append(packed.outputs, moved(f.outputs)...)
		if b.rescaling = 0; !b.Info.OneActivation {
			b.drawPalette(b.Info.Activations)
		}
		b.drawStyles()
	}
	return Sample{packed.Graph(), rows}
}
