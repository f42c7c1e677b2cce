package draw

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/text/describe"
)

// Sizes in pixels, for a monospaced font of 12.
const (
	charWidth  = 7.3
	lineHeight = 15
	padding    = 8
	boxGap     = 16
	rowGap     = 66
	loopWidth  = 22
)

// maxLabelled is the most hops between two rows that still leave room for labels.
const maxLabelled = 8

// A hop is the part of an arrow between one row and the next.
type hop struct {
	upper, lower *box
	x0, x1       float64 // where it meets them
}

func textWidth(lines ...string) (width float64) {
	for _, line := range lines {
		width = max(width, charWidth*float64(describe.Width(line)))
	}
	return width
}

// A layout gives a scene's boxes and arrows their places, about x = 0 and from y = 0 down.
type layout struct {
	*scene
	hops          []*hop
	bottoms       []float64 // of each row
	width, height float64
}

func newLayout(s *scene) *layout {
	l := &layout{scene: s}
	l.route()
	for _, row := range l.rows {
		top, height := l.height, 0.0
		if len(l.bottoms) > 0 {
			top += rowGap
		}
		for _, b := range row {
			if b.lines != nil {
				b.w, b.h = textWidth(b.lines...)+2*padding, float64(len(b.lines))*lineHeight+padding
			}
			height = max(height, b.h)
		}
		for _, b := range row {
			b.y = top + height/2
		}
		l.height, l.bottoms = top+height, append(l.bottoms, top+height)
		l.place(row)
	}
	l.attach()
	return l
}

// route leads each arrow down a lane in every row that it passes. Arrows from one box share their lanes.
func (l *layout) route() {
	type lane struct {
		from *box
		row  int
	}
	lanes, hops := map[lane]*box{}, map[[2]*box]*hop{}
	for _, a := range l.arrows {
		upper, last := a.from, a.to
		if upper.row > last.row {
			upper, last = last, upper
		}
		for upper.row < last.row {
			lower, key := last, lane{a.from, upper.row + 1}
			if key.row < last.row {
				if lanes[key] == nil {
					lanes[key] = &box{row: key.row, vertex: -1}
					l.rows[key.row] = append(l.rows[key.row], lanes[key])
				}
				lower = lanes[key]
			}
			h := hops[[2]*box{upper, lower}]
			if h == nil || lower.lines != nil { // two boxes may have an arrow each way
				h = &hop{upper: upper, lower: lower}
				hops[[2]*box{upper, lower}], l.hops = h, append(l.hops, h)
			}
			a.hops, upper = append(a.hops, h), lower
		}
	}
}

// place centres a row. Its boxes keep their order, and each lane goes as near as it can to below its source.
func (l *layout) place(row []*box) {
	lanes := slices.DeleteFunc(slices.Clone(row), func(b *box) bool { return b.lines != nil })
	l.spread(row[:len(row)-len(lanes)])
	for _, h := range l.hops {
		if slices.Contains(lanes, h.lower) {
			h.lower.x = h.upper.x
		}
	}
	slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(a.x, b.x) })
	l.spread(row)
}

func (l *layout) spread(row []*box) {
	x := 0.0
	for _, b := range row {
		b.x = x + b.w/2
		x += b.w + boxGap
		for _, a := range l.arrows {
			if a.from == b && a.to == b {
				x += loopWidth + textWidth(a.label())
			}
		}
	}
	x -= boxGap
	for _, b := range row {
		b.x -= x / 2
	}
	l.width = max(l.width, x)
}

// attach spreads the hops along the top and bottom of each box, in the order that spares them from crossing.
func (l *layout) attach() {
	leaving, arriving := map[*box][]*hop{}, map[*box][]*hop{}
	slices.SortStableFunc(l.hops, func(a, b *hop) int {
		return cmp.Or(cmp.Compare(a.upper.x, b.upper.x), cmp.Compare(a.lower.x, b.lower.x))
	})
	for _, h := range l.hops {
		leaving[h.upper], arriving[h.lower] = append(leaving[h.upper], h), append(arriving[h.lower], h)
	}
	port := func(b *box, hops []*hop, h *hop) float64 {
		return b.x + 0.8*b.w*((float64(slices.Index(hops, h))+0.5)/float64(len(hops))-0.5)
	}
	for _, h := range l.hops {
		h.x0, h.x1 = port(h.upper, leaving[h.upper], h), port(h.lower, arriving[h.lower], h)
	}
}

// at returns the point a fraction t along a hop's curve.
func (l *layout) at(h *hop, t float64) (x, y float64) {
	top, u := l.bottoms[h.upper.row], 1-t
	return h.x0 + (h.x1-h.x0)*t*t*(3-2*t), top + rowGap*(1.5*u*t+t*t*t)
}

type label struct {
	text string
	x, y float64
}

// labels puts each arrow's label on the hop that is its own. A crowd of arrows gets none.
func (l *layout) labels() (placed []label) {
	between := map[int][]*hop{}
	for _, h := range l.hops {
		between[h.upper.row] = append(between[h.upper.row], h)
	}
	for _, a := range l.arrows {
		if len(a.hops) == 0 {
			placed = append(placed, label{a.label(), a.from.x + a.from.w/2 + loopWidth + textWidth(a.label())/2, a.from.y})
			continue
		}
		own := a.hops[len(a.hops)-1]
		if a.from.row > a.to.row {
			own = a.hops[0]
		}
		if neighbours := between[own.upper.row]; len(neighbours) <= maxLabelled {
			placed = l.addLabel(placed, a.label(), own, neighbours)
		}
	}
	return placed
}

// addLabel chooses the spot on a hop that is farthest from its neighbours, among those that are clear of other labels.
func (l *layout) addLabel(placed []label, text string, own *hop, neighbours []*hop) []label {
	best, bestRoom := label{}, -1.0
	for _, t := range []float64{0.5, 0.33, 0.67, 0.22, 0.78} {
		x, y := l.at(own, t)
		room := textWidth(text)/2 + 6 // more would be no better
		for _, h := range neighbours {
			if other, _ := l.at(h, t); h != own {
				room = min(room, math.Abs(other-x))
			}
		}
		overlaps := func(other label) bool {
			return math.Abs(other.y-y) < 14 && math.Abs(other.x-x) < (textWidth(other.text)+textWidth(text))/2+8
		}
		if room > bestRoom && !slices.ContainsFunc(placed, overlaps) {
			best, bestRoom = label{text, x, y}, room
		}
	}
	if bestRoom < 0 {
		return placed
	}
	return append(placed, best)
}
