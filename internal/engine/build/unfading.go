package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// In other deep cases a gradient may fade or cancel after some layers, and so may a wrong value if every activation saturates.
// A fault that lies further in then shows nothing.

// unfadingSum is where every activation but step has a slope, and no curve has its sum as its value.
const unfadingSum = 0.5

// Past deepestUndamped, curvature would widen the intervals of float32 without end, unless each layer loses a little.
const deepestUndamped = 600

// unfadingSizes has chains of curves as deep as their intervals allow, and one of the greatest depth, which is exact if it can be.
func unfadingSizes(info spec.Info) []Size {
	curved := func(b *Builder, depth int) Sample { return b.unfading(depth, false) }
	straight := func(b *Builder, depth int) Sample { return b.unfading(depth, true) }
	var sizes []Size
	for _, s := range []Size{
		{&dimension{shape: deepLayers, build: curved}, 70}, {&dimension{shape: deepLayers, build: curved}, 260},
		{&dimension{shape: layersAsGraph, build: straight}, 260}, {&dimension{shape: deepLayers, build: straight}, slices.Max(depths(info.Limits))},
	} {
		if s.n = min(s.n, cmp.Or(info.Limits.Depth, s.n)); s.suits(info) {
			sizes = append(sizes, s)
		}
	}
	return sizes
}

// unfading is a chain whose weights make up for each slope. They turn the sign, so that the roundings of the biases do not add up.
func (b *Builder) unfading(depth int, exact bool) Sample {
	names := preferred(b.Info.Activations,
		func(name string) bool { return slopeAt(name, unfadingSum) != 0 },
		b.hasNoDeclaredError,
		func(name string) bool { return activation.Named(name).Exact() == exact },
	)
	if b.drawPalette(names); !b.Info.OneActivation {
		for _, name := range names {
			b.palette = append(b.palette, b.Usual(name))
		}
	}
	gain := 1.0
	if !canBeExact(b.palette[0]) && depth > deepestUndamped && b.format.Bits <= 24 {
		gain -= 1.0 / 256
	}
	return b.fillUnfading(b.narrowLayers(depth), gain)
}

func (b *Builder) narrowLayers(depth int) *Frame {
	return b.Shaped(slices.Repeat([]int{1}, depth+1)...)
}

func (b *Builder) fillUnfading(f *Frame, gain float64) Sample {
	const grid = 0x1p-12
	f.allocate()
	rows := edit.NewRows(1, f.widths[0], 0.25)
	z := f.start(rows[0])
	for v := range f.units {
		if u := &f.units[v]; !u.isInput() {
			weight := 1.0 // with which a step passes on both its values
			if s := slopeAt(u.activation.Name, unfadingSum); s != 0 {
				weight = b.round(-math.Round(gain/s/grid) * grid)
			}
			u.weights[v%len(u.sources)] = weight
			u.bias, z[v] = b.round(unfadingSum-u.sum(z)), steeringValue(u.activation, unfadingSum)
		}
	}
	return Sample{f.Network(b.Form), rows}
}
