package build

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Narrow floats and fixed point are short of bits. Their intervals are wide, so exact cases carry the load, and need recipes of their own.

func (b *Builder) isShort() bool {
	return b.format.Kind == arithmetic.Narrow || b.format.Kind == arithmetic.Fixed
}

func (b *Builder) drawForShortFormat() {
	const spareBits = 7 // above the unit, for a sum
	if b.format.Kind == arithmetic.Fixed {
		b.unit = math.Ldexp(1, b.format.MinExponent+b.Int(0, min(b.format.Bits-spareBits, -b.format.MinExponent)))
	}
	b.onlyExact = b.isShort() && b.Chance(0.4) && b.UseExact()
}

// Representable rounds what a recipe has written without regard to a short format, such as a weight of 1 in q1.15.
// It also keeps multipliers within their range.
func (b *Builder) Representable(c spec.Case) spec.Case {
	for _, other := range edit.Networks(c) {
		if q, ok := other.Network.(*spec.Quantized); ok {
			holdMultipliers(q)
		}
	}
	if !b.isShort() || b.holds(c) { // most cases need no copy
		return c
	}
	return edit.Nets(c, edit.Every, func(n *edit.Net) { n.Round(b.Info.Precision) })
}

func (b *Builder) holds(c spec.Case) bool {
	all := true
	note := func(x *float64) { all = all && b.format.Round(*x) == *x }
	for _, other := range edit.Networks(c) {
		n := &edit.Net{Network: other.Network}
		n.Numbers(edit.AnyRole, note)
		n.Activations(func(a *spec.Activation) { note(&a.Alpha); all = all && spec.Float32.Round(a.Alpha) == a.Alpha })
	}
	for _, call := range edit.Calls(c) {
		(&edit.Net{Rows: call.Inputs}).Numbers(edit.Input, note)
	}
	return all
}

func (b *Builder) hasWideAccumulator() bool { return b.Info.Accumulator == arithmetic.Float32.Name }

// room returns the most that the sizes of an exact sum's terms may add up to, and the largest such sum that can be stored.
func (b *Builder) room() (terms, stored float64) {
	if stored = math.Ldexp(1, b.format.Bits); b.format.Kind == arithmetic.Fixed {
		stored = b.format.Largest()
	} else if slices.ContainsFunc(b.palette, func(a spec.Activation) bool { return a.Alpha != math.Trunc(a.Alpha) }) {
		stored /= 4 // for the quarters
	}
	if b.hasWideAccumulator() {
		return math.Ldexp(stored, arithmetic.Float32.Bits-2-b.format.Bits), stored
	}
	return stored, stored
}

// fillShort keeps every row exact, if the activations are. A wide frame may get more rows than were asked for.
func (b *Builder) fillShort(f *Frame, batch int) [][]float64 {
	terms, _ := b.room()
	rows := b.windows(batch, len(f.inputs), int(terms/b.unit/8))
	if b.hasWideAccumulator() && len(rows) == 1 && b.Chance(0.7) {
		return b.fillCancelling(f)
	}
	return b.fillShortAt(f, rows, b.weighWithin)
}

// fillCancelling has one row of odd inputs.
func (b *Builder) fillCancelling(f *Frame) [][]float64 {
	row := make([]float64, len(f.inputs))
	for i := range row {
		row[i] = b.Sign() * float64(1+2*b.Int(0, 3))
	}
	return b.fillShortAt(f, [][]float64{row}, b.weighCancelling)
}

// fillShortAt has weigh choose each unit's weights for those rows, and steers the first row with the bias.
func (b *Builder) fillShortAt(f *Frame, rows [][]float64, weigh func(u *unit, values [][]float64, sums []float64, terms, largest float64)) [][]float64 {
	f.allocate()
	terms, stored := b.room()
	values, isOutput := edit.NewRows(len(f.units), len(rows), 0), make([]bool, len(f.units))
	for i, v := range f.inputs {
		for r, row := range rows {
			values[v][r] = row[i]
		}
	}
	for _, v := range f.outputs {
		isOutput[v] = true
	}
	for v := range f.units {
		u, sums, largest := &f.units[v], values[v], stored/8
		if u.isInput() {
			continue
		} else if isOutput[v] {
			largest = stored / 2
		}
		weigh(u, values, sums, terms/2-4*b.unit, largest)
		u.bias = b.round(b.targetUnit(u.activation)*b.target(u.activation, len(u.sources) > 0 && v > 0 && len(f.units[v-1].sources) > 1) - sums[0])
		for r, sum := range sums {
			values[v][r] = b.round(steeringValue(u.activation, sum+u.bias))
		}
	}
	return rows
}

// endInCurve gives the outputs a smooth activation, if one is allowed there. Its sums stay exact, so it can be judged at any size.
func (b *Builder) endInCurve(f *Frame) {
	if len(curves(b.Info)) == 0 || b.Form == spec.FormMLP || b.Info.OneActivation {
		return
	}
	curve := b.Usual(choice.Pick(b.Source, curves(b.Info)...))
	for _, v := range f.outputs {
		f.units[v].activation = curve
	}
}

// targetUnit takes a curve to where it bends. Within a few steps of 0, tanh looks like the identity.
func (b *Builder) targetUnit(a spec.Activation) float64 {
	if b.format.Kind != arithmetic.Fixed || canBeExact(a) {
		return b.unit
	}
	return b.everyday()
}

// quarterRange is that of a fixed-point format, as a power of two.
func (b *Builder) quarterRange() float64 { return math.Ceil(b.format.Largest()) / 4 }

// windows returns rows that each have at most so many inputs other than 0. Together they cover a wide layer, from its last input on.
// That takes many rows, so only the widths at a threshold are covered whole. The others are there for their tails.
func (b *Builder) windows(batch, d, most int) [][]float64 {
	const wide, mostRows, numbersForTail = 32, 130, 1 << 12
	if most = max(most, 2); 3*d <= most {
		return b.wholeRows(batch, d)
	} else if d > wide {
		count := min((d+most-1)/most, mostRows)
		if !pastPowerOfTwo(d) && d != b.Info.Limits.Width {
			count = min(count, numbersForTail/d)
		}
		batch = max(batch, b.Batch(count))
	}
	rows, order := edit.NewRows(batch, d, 0), b.lastFirst(d)
	for r, row := range rows {
		for i := range min(most, d) {
			row[order[(r*most+i)%d]] = b.Sign() * b.unit
		}
	}
	return rows
}

// lastFirst is a permutation that starts at the end, where a kernel's tail is.
func (b *Builder) lastFirst(n int) []int {
	order := b.Perm(n)
	if last := slices.Index(order, n-1); last > 0 {
		order[0], order[last] = order[last], order[0]
	}
	return order
}

// weighWithin gives each source a small weight, or 0 if none keeps every row's terms and sum within their limits. It adds to sums.
func (b *Builder) weighWithin(u *unit, values [][]float64, sums []float64, terms, largest float64) {
	sizes, step := make([]float64, len(sums)), b.format.ULP(0)
	choices := []float64{1, 2, 3}
	if b.format.Kind == arithmetic.Fixed {
		choices = []float64{1, 2, 3, 0.5, 0.25, 0.75}
	}
	for _, i := range b.lastFirst(len(u.sources)) {
		z, sign := values[u.sources[i]], b.Sign()
		fits := func(w float64) bool {
			for r, value := range z {
				product := float64(w * value)
				if product != 0 && (sizes[r]+math.Abs(product) > terms || math.Abs(sums[r]+product) > largest ||
					w != math.Trunc(w) && product/step != math.Trunc(product/step)) {
					return false
				}
			}
			return b.format.Round(w) == w
		}
		drawn := sign * choice.Pick(b.Source, choices...)
		tries := []float64{drawn, -drawn, sign, -sign, 0}
		if k := slices.IndexFunc(tries, fits); k >= 0 {
			u.weights[i] = tries[k]
		}
		for r, value := range z {
			product := float64(u.weights[i] * value)
			sums[r], sizes[r] = sums[r]+product, sizes[r]+math.Abs(product)
		}
	}
}

// weighCancelling is for one row and a wide accumulator. Its large odd weights cancel, so a product or a partial sum
// that is kept in the narrow format loses bits, which the small result shows.
func (b *Builder) weighCancelling(u *unit, values [][]float64, sums []float64, terms, _ float64) {
	const largestValue, cancellers = 8, 8
	n, most := len(u.sources), math.Ldexp(1, b.format.Bits)-1
	large := int(min(most, terms/float64(largestValue*n+1)))
	if n < 2*cancellers {
		large /= largestValue
	}
	for k, i := range b.Perm(n) {
		z, w := values[u.sources[i]][0], b.Sign()*float64(b.Int(large/2, large)|1)
		if k >= n-min(cancellers, (n+1)/2) && z != 0 {
			w = min(max(b.nonzero(2)-math.Round(sums[0]/z), -most), most)
		} else if w*z*sums[0] > 0 {
			w = -w
		}
		u.weights[i], sums[0] = w, sums[0]+float64(w*z)
	}
}
