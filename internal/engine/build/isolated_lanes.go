package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A kernel may spoil only numbers that are tiny, huge or long, and a long sum would blur those.

// A lane has the numbers for a neuron with one source and an output to itself.
type lane struct{ operand, weight, bias float64 }

// laneCount is that of [Builder.lanes], in any format.
const laneCount = 37

func lanesFrom(first int) isolatingFill {
	return func(b *Builder, f *Frame, layer, batch int) [][]float64 {
		return repeated(b.fillLanes(f, layer, first), batch)
	}
}

// fillLanes lays lanes through the frame, from the first on, as many as its narrowest layer holds. Every other number is 0.
// It returns the row.
func (b *Builder) fillLanes(f *Frame, layer, first int) []float64 {
	lanes, z := b.lanes(), make([]float64, len(f.units))
	var places [][]int
	for _, width := range f.widths {
		places = append(places, b.lastFirst(width))
	}
	for k := range slices.Min(f.widths) {
		l := lanes[(first+k)%laneCount]
		if z[places[0][k]] = b.everyday(); layer == 0 {
			z[places[0][k]] = l.operand
		}
		for i := range len(f.widths) - 1 {
			source, v := f.firstOf(i)+places[i][k], f.firstOf(i+1)+places[i+1][k]
			u, x := &f.units[v], z[source]
			var weight float64
			switch {
			case i == layer:
				weight, u.bias = b.fitted(l, x, b.doubt(f.units[source].activation, x))
			case i == layer-1 && b.backward && x != 0: // the gradient needs a way to the inputs
				weight = b.round(b.sumFor(u.activation, l.operand) / x)
			case i == layer-1:
				u.bias = b.sumFor(u.activation, l.operand)
			default:
				weight, u.bias = b.carrying(f.units[source].activation, u.activation, x)
			}
			u.weights[places[i][k]] = weight
			z[v] = b.round(steeringValue(u.activation, b.round(float64(weight*x)+u.bias)))
		}
	}
	return z[:len(f.inputs)]
}

// largestJudged leaves a margin to where the judge allows for an overflow.
func (b *Builder) largestJudged() float64 {
	if b.format.Kind == arithmetic.Fixed {
		return 0.8 * b.format.Largest()
	}
	return 0.1 * b.format.Largest()
}

func (b *Builder) largestSum() float64 {
	return b.withinSum(min(0.9*cmp.Or(b.Info.Limits.Sum, math.Inf(1)), b.largestJudged()))
}

// lanes gives each number of a neuron every digit and either sign, and then sizes far from 1. How far a size can be and still
// show depends on the activations, so there are three.
func (b *Builder) lanes() (lanes []lane) {
	one, resolution, least := b.everyday(), b.format.Bits, math.Ldexp(2, b.format.MinExponent)
	long := func(size float64) float64 { return b.round(size * b.Real(1, 2)) }
	lanes = append(lanes, lane{one, long(-one), 3 * one})
	for _, sign := range []float64{1, -1} {
		lanes = append(lanes, lane{sign * one, long(sign * one), 0}, lane{long(sign * one), sign * one, 0})
		for _, sum := range []float64{1, 2.2, 4.2, 7.5} { // out into a curve's tail
			lanes = append(lanes, lane{one, 0, b.round(sign * sum * one * b.Real(1, 1.2))})
		}
	}
	if b.format.Kind == arithmetic.Fixed {
		resolution = -b.format.MinExponent
	}
	for i, power := range []int{7, max(resolution-11, 10), max(resolution, 30)} {
		tiny, huge := long(max(math.Ldexp(1, -power-1), least)), long(min(math.Ldexp(1, power), b.largestJudged()/2))
		// The bias that cancels this weight only knows the operand to 16 bits.
		x, cancelled := long(one/2), float64(1-i%2*2)*min(huge, long(math.Ldexp(1, min(max(resolution/2, 7), 12))))
		lanes = append(lanes, lane{huge, tiny, 0}, lane{tiny, huge, 0}, lane{one, tiny, 0}, lane{tiny, one, 0}, lane{huge, one, 0},
			lane{one, 0, tiny}, lane{one, 0, huge}, lane{x, cancelled, b.round(one/2 - float64(cancelled*x))})
	}
	return lanes
}

// sumFor returns a sum at which the activation's value comes near the wanted one, in proportion.
func (b *Builder) sumFor(a spec.Activation, wanted float64) float64 {
	miss := func(sum float64) float64 {
		value := arithmetic.TF32.Round(a.Apply(sum)) // its last bits depend on the processor
		if value == 0 {
			return math.Inf(1)
		}
		return math.Abs(value-wanted) / (math.Abs(value) + math.Abs(wanted))
	}
	most := b.largestSum()
	var sums []float64
	for _, sum := range []float64{math.Abs(wanted), wanted, 0.5, 3, -8} {
		sums = append(sums, b.round(min(max(sum, -most), most)))
	}
	return slices.MinFunc(sums, func(x, y float64) int { return cmp.Compare(miss(x), miss(y)) })
}

// fitted returns a lane's weight and bias for the operand that the layer before could give it, give or take a doubt.
func (b *Builder) fitted(l lane, x, doubt float64) (weight, bias float64) {
	if weight, bias = l.weight, l.bias; weight != 0 && bias != 0 { // it cancels the product
		bias = b.round(bias + float64(weight*(l.operand-x)))
	} else if x*l.operand < 0 {
		weight = -weight
	}
	if sum, most := math.Abs(float64(weight*x)+bias)+float64(math.Abs(weight)*doubt), b.largestSum(); sum > most {
		return b.round(weight * most / sum), b.round(bias * most / sum)
	}
	return weight, bias
}
