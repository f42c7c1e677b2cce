package build

import (
	"cmp"
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// everyday is a power of two that the format holds a few times over.
func (b *Builder) everyday() float64 {
	if b.format.Kind == arithmetic.Fixed {
		return min(1, b.quarterRange())
	}
	return 1
}

// weave has every place of a layer, and of those next to it and after it, count in some short sum. So a term that is lost
// anywhere shows beside a curve's allowance. The layers further ahead have no weights, and so add no doubt.
func (b *Builder) weave(f *Frame, layer, batch int) [][]float64 {
	one, z := b.everyday(), make([]float64, len(f.units))
	for v := range f.inputs {
		z[v] = one * []float64{1, -0.5, 0.5}[v%3]
	}
	for i, width := range f.widths[1:] {
		first := f.firstOf(i + 1)
		weight, _ := b.carrying(identity, f.units[first].activation, one/2)
		for j := range width {
			v, u := first+j, &f.units[first+j]
			for k := j % len(u.weights); k < len(u.weights) && (i >= layer-1 || b.backward); k += width {
				u.weights[k] = b.round(weight * one * float64(1-(k/width+j)%2*2))
			}
			target := []float64{0.75, 1.5, -0.75}[(i+j)%3] // neighbours differ
			if i > layer && u.activation != identity {
				target = unfadingSum
			}
			u.bias = b.round(float64(target*one) - u.sum(z))
			z[v] = b.round(steeringValue(u.activation, u.sum(z)+u.bias))
		}
	}
	rows := repeated(z[:len(f.inputs)], batch)
	for _, row := range rows[1:] {
		for k := range row {
			row[k] = b.round(row[k] * (1 - b.withinSum(float64(b.Int(0, 3))/8)))
		}
	}
	return rows
}

// carrying returns the weight and bias with which activation a passes on any change in x, a value of the activation from.
func (b *Builder) carrying(from, a spec.Activation, x float64) (weight, bias float64) {
	weight = math.Ldexp(b.everyday(), -1-math.Ilogb(cmp.Or(x, 0.5)))
	if b.doubt(from, x) > 0 || !canBeExact(a) { // a curve's allowance does not shrink with its value
		weight = min(weight, 1)
	}
	if canBeExact(a) {
		return b.round(math.Copysign(weight, x)), 0
	}
	weight = b.round(weight * 16 / math.Round(16*slopeAt(a.Name, unfadingSum)))
	return weight, b.round(float64(unfadingSum*b.everyday()) - float64(weight*x))
}

// doubt is about what the judge allows for the value x of an activation, or of an input, which has none.
func (b *Builder) doubt(a spec.Activation, x float64) float64 {
	if a.Name == "" || canBeExact(a) && b.hasNoDeclaredError(a.Name) {
		return 0
	}
	return b.Info.ActivationError[a.Name] + float64(16*b.format.ULP(max(math.Abs(x), 1)))
}

// longBatches go past several blocks of rows, in layers that are worth a blocked kernel. Without exact cases, one more has 2^18 hidden values.
func longBatches(info spec.Info) (sizes []Size) {
	shapes := [][]int{{520, 67, 67, 67, 67}}
	if len(ExactActivations(info)) == 0 {
		shapes = append(shapes, []int{largestBatch, 3, 260, 9})
	}
	for _, shape := range shapes {
		sizes = append(sizes, Size{&dimension{shape: anyLayers, build: func(b *Builder, _ int) Sample { return b.longBatch(shape[0], shape[1:]) }}, 1})
	}
	if Quantizes(info) { // an error of a few steps can fade in dense layers
		for _, around := range [][2]int{{0, 1}, {1, 1}, {1, 0}} {
			layer := isolation{block: block{520, 67, 67}, before: around[0], after: around[1]}.within(info.Limits)
			sizes = append(sizes, Size{&dimension{shape: anyLayers, build: func(b *Builder, _ int) Sample { return b.isolated(layer, integersFainterBy(0)) }}, 1})
		}
	}
	return sizes
}

func (b *Builder) longBatch(batch int, widths []int) Sample {
	b.Use(b.clearest())
	f := b.Shaped(widths...)
	if Quantizes(b.Info) {
		return b.fillLarge(f, batch, true)
	} else if b.Form == spec.FormGraph { // an edge costs far more than a weight
		batch = batch/2 + 1
	}
	return b.isolate(f, 0, batch, (*Builder).weave)
}
