package shrink

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

func (s *shrinker) widths() []int {
	ls, _ := edit.LayersOf(s.network())
	return ls.Widths()
}

func (s *shrinker) unit() int { return max(s.info().Limits.WidthMultiple, 1) }

func (s *shrinker) layers() {
	depth := func() int { return len(s.widths()) - 1 }
	for _, fold := range []bool{true, false} {
		s.reduce(depth, 1, func(lo, hi int) bool {
			return s.reshape(edit.OnLayers(func(n *edit.Net, _ spec.Layers) { n.DropLayers(lo, hi, fold) }))
		})
	}
	s.reduce(func() int { return depth() + 1 }, 1, func(lo, hi int) bool {
		return s.reshape(edit.OnLayers(func(n *edit.Net, ls spec.Layers) {
			for boundary := lo; boundary < min(hi, len(ls)+1); boundary++ {
				n.Resize(boundary, s.unit())
			}
		}))
	})
	for boundary := depth(); boundary >= 0 && !s.stop(); boundary-- {
		if widths := s.widths(); boundary < len(widths) && widths[boundary] > s.unit() {
			s.neurons(boundary)
		}
	}
	for boundary := 0; s.thorough && boundary < min(depth(), 8); boundary++ {
		s.rebalance(boundary)
	}
}

// rebalance makes a layer squarer, for a fault that needs a number of weights.
func (s *shrinker) rebalance(boundary int) {
	widths := s.widths()
	if boundary+1 >= len(widths) {
		return
	}
	short, long := boundary, boundary+1
	if widths[short] > widths[long] {
		short, long = long, short
	}
	area := widths[short] * widths[long]
	if area == 0 { // an invalid network's empty layer
		return
	}
	side := int(math.Sqrt(float64(area)))
	for width := side + 2; width > max(widths[short], side-8); width-- {
		for extra := -1; extra <= 1; extra++ {
			if s.reshape(edit.OnLayers(func(n *edit.Net, ls spec.Layers) {
				if boundary < len(ls) {
					n.Resize(short, width)
					n.Resize(long, (area+width-1)/width+extra)
				}
			})) {
				return
			}
		}
	}
}

func (s *shrinker) neurons(boundary int) {
	width := func() int {
		if widths := s.widths(); boundary < len(widths) {
			return widths[boundary]
		}
		return 0
	}
	for _, fold := range []bool{true, false} {
		remove := func(lo, hi int) bool {
			return s.reshape(edit.OnLayers(func(n *edit.Net, _ spec.Layers) { n.DropNeurons(boundary, lo, hi, fold) }))
		}
		s.reduce(width, s.unit(), remove)
		s.truncate(width, remove)
	}
	for i := width() - 1; s.thorough && i > 0 && i < min(width(), 16); i-- { // merge a neuron into the one before it
		s.reshape(edit.OnLayers(func(n *edit.Net, ls spec.Layers) {
			for j := 0; boundary < len(ls) && j < len(ls[boundary].Weights) && i < len(ls[boundary].Weights[j]); j++ {
				ls[boundary].Weights[j][i-1] += ls[boundary].Weights[j][i]
			}
			n.DropNeurons(boundary, i, i+1, false)
		}))
	}
	// A fault may need sizes to be equal, or one to stay above another.
	for _, withRows := range []bool{false, true} {
		for _, equalOnly := range []bool{true, false} {
			for length := 1 << 12 * s.unit(); length >= s.unit(); length /= 2 {
				for width() > length && s.shortenTogether(width(), length, equalOnly, withRows) {
				}
			}
		}
	}
}

// shortenTogether shortens the widths, and perhaps the batches, by one length: those of that size, or all that are long enough.
func (s *shrinker) shortenTogether(size, length int, equalOnly, withRows bool) bool {
	chosen := func(n int) bool { return n == size || !equalOnly && n > length }
	if s.stop() || withRows && !chosen(len(s.current().Inputs)) {
		return false
	}
	c := edit.EachCall(s.current(), func(_ int, call *spec.Call) {
		if withRows && chosen(len(call.Inputs)) {
			call.Inputs = slices.Clone(call.Inputs[length:])
		}
	})
	c = s.edited(c, edit.OnLayers(func(n *edit.Net, ls spec.Layers) {
		for boundary, width := range ls.Widths() {
			if chosen(width) {
				n.DropNeurons(boundary, width-length, width, false)
			}
		}
	}))
	return s.try(c) || s.refill(c)
}
