package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// ForGradients makes the recipes keep the backward pass exact too, or at least conclusive.
func (b *Builder) ForGradients() { b.backward = true }

// GradientSchedule is a part of the schedule, since a gradient is as large as its network: the most varied sizes,
// the remainders of small widths, the products that have hidden layers, and one stack. It adds the cases that only the way back needs.
func GradientSchedule(info spec.Info) []Size {
	const varied, smallWidth, smallDepth, deadDepth = 300, 130, 260, 260
	schedule := shuffledSizes(info)
	first := min(varied, len(schedule))
	schedule = append(schedule[:first], slices.DeleteFunc(schedule[first:], func(s Size) bool {
		return (!s.tiled || s.n > smallWidth) && (s.dimension != byProduct || !productAt(s.n).hasHiddenLayers())
	})...)
	schedule = slices.DeleteFunc(schedule, func(s Size) bool { return s.dimension == byStack })
	schedule = slices.Insert(schedule, len(dimensions), Size{byStack, cheapStack})
	// A tape can take quadratic time in the depth, and is not tiled. So of great depths, only the last and those at a threshold stay.
	depths := []int{0}
	for _, s := range schedule {
		if s.shape == deepLayers {
			depths = append(depths, s.n)
		}
	}
	depths = thresholds(depths, smallDepth)
	greatest := slices.Max(depths)
	schedule = slices.DeleteFunc(schedule, func(s Size) bool {
		return s.shape == deepLayers && (!slices.Contains(depths, s.n) || s.n == greatest && s.n > smallDepth)
	})
	schedule = append(schedule, unfadingSizes(info)...)
	if slices.Contains(info.Activations, spec.ReLU) {
		schedule = append(schedule, Size{&dimension{shape: anyLayers, build: (*Builder).halfDead}, min(cmp.Or(info.Limits.Depth, deadDepth), deadDepth)})
	}
	return slices.Concat(schedule, isolatedSizes(info, true), irregularBlocks(info), shortCuts(info), usualLosses(), mostMultiplications())
}

// mostMultiplications has the product past 2^22, where a backward pass may first be shared among threads.
func mostMultiplications() []Size {
	return []Size{{byProduct, slices.IndexFunc(products, func(p product) bool { return slices.Equal(p.count, multiplications) })}}
}

// halfDead has one relu in each layer that lets the gradient through, beside others that must stop it. In other deep cases, all let it through.
func (b *Builder) halfDead(depth int) Sample {
	b.Use(spec.Named(spec.ReLU))
	f := b.Shaped(slices.Repeat([]int{2}, depth+1)...)
	rows := edit.NewRows(1, f.widths[0], 1)
	z, v := f.start(rows[0]), f.widths[0]
	for _, width := range f.widths[1:] {
		weight, target := 1.0, 1.5
		for range width {
			u := &f.units[v]
			u.weights = slices.Repeat([]float64{weight}, len(u.sources))
			u.bias, z[v] = target-u.sum(z), u.activation.Apply(target)
			v, weight, target = v+1, 4, -1.5 // an MLP's last layer stops nothing, and no cotangent is 4 times another
		}
	}
	return Sample{f.Network(b.Form), rows}
}

// signs gives small weights, which the backward pass multiplies together, and biases with a finer bit than their terms, so that no sum is at a kink.
func (b *Builder) signs(f *Frame, batch int) [][]float64 {
	const finest, deep, wide = 4, 12, 8
	f.allocate()
	rows := b.wholeRows(batch, len(f.inputs))
	z, levels := f.start(rows[0]), make([]int, len(f.units))
	for v := range f.units {
		u := &f.units[v]
		if u.isInput() {
			continue
		}
		for _, source := range u.sources {
			levels[v] = max(levels[v], levels[source])
		}
		levels[v]++
		for i := range u.weights {
			if u.weights[i] = b.Sign(); levels[v] <= finest {
				u.weights[i] *= choice.Pick(b.Source, 1.0, 1, 2)
			}
		}
		if n := len(u.sources); len(f.widths) > deep && n >= wide && levels[v] > 1 && levels[v] < len(f.widths)-2 {
			clear(u.weights) // a rotation, since full layers would grow the gradient past every digit
			u.weights[(v+levels[v])%n] = b.Sign()
		}
		target := b.target(u.activation, len(u.sources) > 0 && v > 0 && len(f.units[v-1].sources) > 1)
		if saturatesEarly(u.activation.Name) {
			target = 0
		} else if levels[v] > finest { // a slope other than 1 would fade or grow with depth
			target = math.Abs(target)
		}
		target += math.Ldexp(b.Sign(), -min(levels[v], finest))
		u.bias = b.round(target - u.sum(z))
		z[v] = steeringValue(u.activation, target)
	}
	return rows
}

// Cotangents draws those of a case. In an exact one they are small whole numbers.
func (b *Builder) Cotangents(c spec.Case, exact bool) [][]float64 {
	if b.cotangents != nil {
		return b.cotangents
	}
	_, r := c.Network.Dims()
	// They repeat, and no tile has such a period.
	cotangents, s := edit.NewRows(min(len(c.Inputs), 13), min(r, 11), 0), choice.Pick(b.Source, style{scale: 1}, b.drawStyle())
	for _, row := range cotangents {
		for i := range row {
			if row[i] = b.nonzero(3); !exact {
				row[i] = b.number(&s)
			}
		}
	}
	if !exact && b.Chance(0.1) { // a loss near its minimum, or one that is scaled up
		b.scaleRows(cotangents, b.Int(-60, 30))
	} else if !exact && b.Chance(0.1) { // a row of a Jacobian, as people ask for it
		kept := b.Int(0, len(cotangents[0])-1)
		for _, row := range cotangents {
			clear(row)
			row[kept] = 1
		}
	} else if len(c.Inputs) > 64 && b.needsSpotlight() {
		return b.spotlitRows(cotangents, len(c.Inputs))
	}
	return cotangents
}

// Mask sets some cotangents to 0: those of padding rows, or of outputs that a loss does not read.
func (b *Builder) Mask(cotangents [][]float64) {
	wholeRows := b.Chance(0.5)
	for _, row := range cotangents {
		padding := b.Chance(0.4)
		for i := range row {
			if wholeRows && padding || !wholeRows && b.Chance(0.4) {
				row[i] = 0
			}
		}
	}
}

// ScaledCotangents are those of an exact case times 2 to that power.
func (b *Builder) ScaledCotangents(c spec.Case, power int) [][]float64 {
	cotangents := b.Cotangents(c, true)
	b.scaleRows(cotangents, power)
	return cotangents
}

func (b *Builder) scaleRows(rows [][]float64, power int) {
	for _, row := range rows {
		for i := range row {
			row[i] = b.round(math.Ldexp(row[i], power))
		}
	}
}

// SparseCotangents are those of a loss that reads one output in each row. In turn they are 1 or scaled, and are at one place,
// or at a place for each row, or at none in some rows.
func (b *Builder) SparseCotangents(c spec.Case, turn int) [][]float64 {
	_, r := c.Network.Dims()
	cotangents, place := edit.NewRows(len(c.Inputs), r, 0), b.Int(0, r-1)
	for _, row := range cotangents {
		if turn/2%3 > 0 {
			place = b.Int(0, r-1)
		}
		if turn/2%3 == 2 && b.Chance(0.3) {
			continue
		} else if row[place] = 1; turn%2 == 1 {
			row[place] = b.nonzero(3) / 4
		}
	}
	return cotangents
}

// LongCotangents are sparse, so that the intervals stay narrow, and use every digit.
func (b *Builder) LongCotangents(c spec.Case) [][]float64 {
	_, r := c.Network.Dims()
	cotangents := edit.NewRows(len(c.Inputs), r, 0)
	for _, row := range cotangents {
		row[b.Int(0, r-1)] = b.round(b.Sign() * b.Real(1, 2))
	}
	return cotangents
}

// Shared draws a graph in which values have several readers, near and far, whose gradients must add up.
func (b *Builder) Shared() *Frame {
	if b.Info.Limits.WidthMultiple > 1 || b.Form != spec.FormGraph {
		return b.Layers(2)
	}
	f := &Frame{}
	all := f.addInputs(b.Width(b.Int(1, 3)))
	for range b.Depth(b.Size(2, 9)) {
		sources := slices.DeleteFunc(slices.Clone(all[:len(all)-1]), func(int) bool { return b.Chance(0.4) })
		sources = append(sources, all[len(all)-1])
		v := f.add(b.activation(), sources[len(sources)-b.Width(len(sources)):]...)
		if all = append(all, v); b.Chance(0.25) {
			f.outputs = append(f.outputs, v)
		}
	}
	if last := all[len(all)-1]; !slices.Contains(f.outputs, last) {
		f.outputs = append(f.outputs, last)
	}
	return f
}
