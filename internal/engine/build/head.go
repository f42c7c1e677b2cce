package build

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Logits draws a classifier whose outputs strain a head. Its first input shifts them all, and the others spread them.
// The numbers are short, so that the logits are exact and all the error is the head's.
// It has so many rows, or else a few.
func (b *Builder) Logits(batch int) Sample {
	classes := b.Size(1, choice.Pick(b.Source, 1, 3, 3, 10, 10, 40, 70))
	if batch == 0 && b.Chance(0.06) {
		classes = b.Size(71, 1100)
	} else if mostLogits := 12000; batch > 0 {
		classes = min(classes, mostLogits/batch)
	}
	return b.logits(batch, b.Int(2, 4), classes)
}

// LargeLogits is like Logits, in each shape in turn that may have a kernel of its own.
func (b *Builder) LargeLogits(turn int) Sample {
	shapes := []block{b.blocked(), {2, 1025, 10}, {33, 260, 10}, {3, 33, 1001}, {9, 3, 1100}, {1, 130, 130}, {2, 3, widest}, {67, 3, 1001}}
	shape := shapes[turn%len(shapes)]
	return b.logits(shape.batch, shape.inputs, shape.outputs)
}

// Winners is a classifier in which each row has another class so far ahead that exp overflows unless it is the maximum taken off.
// The rows go through every class, or the last ones and some others. There may be more than the declared batch.
func (b *Builder) Winners(turn int) Sample {
	const mostLogits = 12000
	sizes := []int{17, 5, 35, 9, 70, 3, 131, 16, 259, 32, 1100, 64, 10, 100, 2, 4, 8, 24, 47, 128, 7, 13, 20, 33, 520, widest}
	classes := sizes[turn%len(sizes)]
	d, lead := bits.Len(uint(classes)), float64(max(b.format.MaxExponent, 128))/2
	if limit := b.Info.Limits.Sum; limit > 0 && limit < lead*float64(d) && b.format.Kind != arithmetic.Fixed {
		return b.winnersWithin(b.withinSum(limit*63/64), classes)
	}
	f := b.bareClassifier(d, classes)
	d, classes = len(f.inputs), len(f.outputs)
	// A class has its number in binary as its weights, and so has the row that it wins.
	spell := func(numbers []float64, class int, size float64) {
		for i := range numbers {
			numbers[i] = size * float64(2*(class>>i&1)-1)
		}
	}
	for class, v := range f.outputs {
		spell(f.units[v].weights, class, min(1, b.logitRoom()))
	}
	winners := b.lastClassesFirst(classes)
	rows := edit.NewRows(min(classes, lastClasses+mostLogits/classes), d, 0)
	lead = min(lead, b.logitRoom()/float64(d))
	for r, row := range rows {
		spell(row, winners[r], b.round(b.withinSum(lead)))
	}
	if hidden, ok := squashing(f); ok {
		for _, v := range f.outputs {
			u := &f.units[v]
			for i := range u.weights {
				u.weights[i] = b.round(2 * u.weights[i] * b.withinSum(lead))
				u.bias = b.round(u.bias - u.weights[i]*steeringValue(hidden, 0))
			}
		}
	} else if hidden.Name != spec.Identity { // it loses the inputs' sign
		b.centre(f, rows, slices.Max(slices.Concat(rows...)))
	}
	return Sample{f.Network(b.Form), rows}
}

// Distribution is a classifier whose logits are already probabilities, which a head must not take for its own result.
func (b *Builder) Distribution() Sample {
	classes := choice.Pick(b.Source, 2, 3, 10)
	f := b.bareClassifier(1, classes)
	share := 1.0
	for i, v := range f.outputs {
		if i < len(f.outputs)-1 {
			share /= 2
		}
		f.units[v].bias = share
	}
	return Sample{f.Network(b.Form), edit.NewRows(1, len(f.inputs), 0)}
}

// Runaway is a classifier whose first class leads so far that a sum in the declared precision loses each other term, though together they count.
// The logits lie either side of 0, since a head's interval grows with the largest.
func (b *Builder) Runaway() Sample {
	f, lead := b.bareClassifier(1, widest), float64(b.format.Bits)*math.Ln2
	half := b.round(b.withinSum(min(math.Ceil(8*lead)/16, b.logitRoom())))
	for _, v := range f.outputs {
		f.units[v].bias = -half
	}
	f.units[f.outputs[0]].bias = half
	return Sample{f.Network(b.Form), edit.NewRows(1, len(f.inputs), 0)}
}

// StrainedLogits returns classifiers for each way in which a head's kernel goes wrong: by its maximum, its tail, its rows and its sum.
func StrainedLogits() []func(*Builder) Sample {
	return []func(*Builder) Sample{
		func(b *Builder) Sample { return b.Winners(0) },
		func(b *Builder) Sample { return b.logits(19, 3, 67) },
		func(b *Builder) Sample { return b.logits(9, 3, 1100) },
		(*Builder).Runaway,
	}
}

// centre keeps a classifier's logits as they are, with inputs of 0 and 1 in place of minus and plus size.
func (b *Builder) centre(f *Frame, rows [][]float64, size float64) {
	for _, row := range rows {
		for i := range row {
			row[i] = b.withinSum(max(0, math.Copysign(1, row[i])))
		}
	}
	off, on := throughHidden(f, 0), throughHidden(f, b.withinSum(1))
	for _, v := range f.outputs {
		u := &f.units[v]
		for i := range u.weights {
			u.weights[i] = b.round(2 * u.weights[i] * size / cmp.Or(on-off, 1))
			u.bias = b.round(u.bias - float64(u.weights[i]*(on+off)/2))
		}
	}
}

// throughHidden returns what the hidden layers of a bare classifier make of an input.
func throughHidden(f *Frame, x float64) float64 {
	for _, u := range f.units[len(f.inputs):f.outputs[0]] {
		if u.weights[0] != 0 { // one in each layer
			x = steeringValue(u.activation, x)
		}
	}
	return x
}

// lastClasses are as many as the tail of any kernel has.
const lastClasses = 34

func (b *Builder) lastClassesFirst(classes int) []int {
	order := b.Perm(classes)
	slices.SortStableFunc(order, func(x, y int) int { return max(y, classes-lastClasses) - max(x, classes-lastClasses) })
	return order
}

// winnersWithin is for a declared limit on sums. A winner has an input to itself, so that it leads by the whole range.
// One more row has no winner, and in another they all win.
func (b *Builder) winnersWithin(limit float64, classes int) Sample {
	f := b.bareClassifier(min(classes, lastClasses+2), classes)
	d, winners := len(f.inputs), b.lastClassesFirst(len(f.outputs))
	rows := edit.NewRows(d+2, d, 0)
	for i := range d {
		rows[i][i], rows[d][i] = b.withinSum(1), b.withinSum(1)
	}
	off, on := throughHidden(f, 0), throughHidden(f, b.withinSum(1))
	for i, class := range winners {
		u, least := &f.units[f.outputs[class]], -limit*(1-float64(class%4)/256)
		u.bias = b.round(least)
		if i < len(u.weights) && on != off {
			u.weights[i] = b.round(-2 * least / (on - off))
			u.bias = b.round(least - float64(u.weights[i]*off))
		}
	}
	return Sample{f.Network(b.Form), rows}
}

// squashing returns the activation before a classifier's last layer, and whether it is bounded. Large logits must then come from that layer's own numbers.
func squashing(f *Frame) (spec.Activation, bool) {
	u := f.units[f.units[f.outputs[0]].sources[0]]
	if u.isInput() {
		return identity, false
	}
	return u.activation, !math.IsInf(activation.Named(u.activation.Name).Most, 1)
}

// bareClassifier has no weights yet in its last layer. Any layer before it, which the declaration asks for, passes its inputs on.
func (b *Builder) bareClassifier(inputs, classes int) *Frame {
	if slices.Contains(b.Info.Activations, spec.Identity) {
		b.Use(identity)
	}
	f := b.Shaped(append(slices.Repeat([]int{inputs}, b.Depth(1)), classes)...)
	f.allocate()
	for v := range f.outputs[0] {
		if u := &f.units[v]; !u.isInput() {
			u.weights[(v-u.sources[len(u.sources)-1]-1)%len(u.sources)] = 1
		}
	}
	return f
}

func (b *Builder) logits(batch, inputs, classes int) Sample {
	const spreading = 3
	f, room := b.bareClassifier(inputs, classes), b.logitRoom()
	for _, v := range f.outputs {
		u := &f.units[v]
		for i := range u.weights {
			u.weights[i] = float64(b.Int(-8, 8)) / 4 * min(1, room)
		}
		u.weights[0], u.bias = 1, float64(b.Int(-8, 8))/8*min(1, room)
	}
	rows := edit.NewRows(b.Batch(cmp.Or(batch, choice.Pick(b.Source, b.SmallBatch(), b.Int(2, 5), min(len(f.outputs), 17)))), len(f.inputs), 0)
	shift, spread, alike := b.logitShift(), b.logitSpread(), b.Chance(0.5)
	for _, row := range rows {
		for i := range min(spreading+1, len(row)) {
			if inputs > spreading+1 {
				i = b.Int(0, len(row)-1)
			}
			row[i] = b.withinSum(min(spread, room/4) * float64(b.Int(-8, 8)) / 8)
		}
		if row[0] = b.withinSum(min(max(shift, -room), room)); !alike {
			shift, spread = b.logitShift(), b.logitSpread()
		}
	}
	if hidden, ok := squashing(f); ok || hidden.Name != spec.Identity && rows[0][0] < 0 {
		for _, v := range f.outputs {
			f.units[v].bias = b.round(f.units[v].bias + rows[0][0])
		}
	}
	switch {
	case len(f.units[f.outputs[0]].sources) < 2:
	case len(f.outputs) > 32:
		b.addPlainRows(f, rows, min(4, room/2))
	case b.format.Kind == arithmetic.Fixed && b.Chance(0.2): // a difference of logits then leaves the range
		b.addPlainRows(f, rows, 2.75*room)
	}
	return Sample{f.Network(b.Form), rows}
}

// addPlainRows gives some rows logits near 0, or near minus lead, with one at plus lead. If that is small, their intervals stay narrow in a short format.
func (b *Builder) addPlainRows(f *Frame, rows [][]float64, lead float64) {
	last := len(f.outputs) - 1
	for _, v := range f.outputs {
		f.units[v].weights[1] = -1
	}
	f.units[f.outputs[choice.Pick(b.Source, last, last, 0, b.Int(0, last))]].weights[1] *= -1
	for r, turn := 0, b.Int(0, 2); r < len(rows); r, turn = r+1, (turn+1)%3 {
		if turn < 2 {
			clear(rows[r])
			rows[r][1] = b.withinSum(lead * float64(turn))
		}
	}
}

// logitRoom is what the shift, the spread and the bias may each take of the range, since a row that leaves it is not judged.
func (b *Builder) logitRoom() float64 {
	if b.format.Kind != arithmetic.Fixed {
		return math.Inf(1)
	}
	return b.quarterRange()
}

// logitShift draws what all of a row's logits have in common: often past where exp overflows, in either precision.
func (b *Builder) logitShift() float64 {
	if b.Chance(0.06) { // past a number that stands for minus infinity, but not so far that a rounded difference overflows exp
		return -math.Ldexp(1, min(choice.Pick(b.Source, 14, 17, 30, 30), b.format.Bits+6, b.format.MaxExponent-1))
	}
	overflow := int(float64(b.format.MaxExponent) * math.Ln2)
	return b.Sign() * float64(choice.Pick(b.Source, 0, 0, b.Int(1, overflow), overflow-b.Int(0, 2), overflow+b.Int(-8, 40), b.Int(100, 1000), b.Int(1000, 4000)))
}

func (b *Builder) logitSpread() float64 {
	return choice.Pick(b.Source, 1.0, 1, 0, 0.125, 4, 16, 64, 512)
}

// withinSum makes x smaller after attempts that passed a declared limit on sums.
func (b *Builder) withinSum(x float64) float64 {
	if b.Info.Limits.Sum > 0 {
		return math.Ldexp(x, -b.attempt)
	}
	return x
}
