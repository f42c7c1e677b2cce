package main

import (
	"cmp"
	"fmt"
	"math"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/spec"
)

// A slip is one kind of damage to one kind of number, in the layers of one position and size.
type slip struct {
	stage
	*damage
	position
	*size
}

func (s slip) String() string {
	return fmt.Sprintf("%s: %s, in the %s layer, %s", s.stage, s.damage.name, s.position, s.size.name)
}

// A stage names a list of numbers in a layer's work on one row. Those of weights and operands are one neuron's.
type stage string

const (
	weights  stage = "weights"
	operands stage = "operands"
	biases   stage = "biases"
	sums     stage = "sums"

	slopes        stage = "slopes"
	deltas        stage = "deltas"
	weightsBack   stage = "weights on the way back"
	savedOperands stage = "saved operands"

	multipliers stage = "multipliers"
	steps       stage = "steps before the clamp"
	zeroPoints  stage = "zero points"

	logits        stage = "logits"
	differences   stage = "differences from the maximum"
	exponentials  stage = "exponentials in the total"
	probabilities stage = "results of the head"
)

// stagesOf returns those that a declaration is there for.
func stagesOf(info spec.Info) []stage {
	switch {
	case len(info.Gradients) > 0:
		return []stage{slopes, deltas, weightsBack, savedOperands}
	case len(info.Heads) > 0:
		return []stage{logits, differences, exponentials, probabilities}
	case build.Quantizes(info):
		return []stage{weights, operands, biases, sums, multipliers, steps, zeroPoints}
	}
	return []stage{weights, operands, biases, sums}
}

// An extent says which numbers of a stage count as small and as large, and how to take half their bits.
type extent struct {
	small, large float64
	coarse       func(float64) float64
}

func (s stage) extent(f *arithmetic.Format) extent {
	leading := func(bits int) func(float64) float64 {
		return func(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ (1<<(53-bits) - 1)) }
	}
	switch {
	case f.Kind == arithmetic.Fixed:
		step := math.Ldexp(1, f.MinExponent/2)
		return extent{max(0x1p-10, 8*f.ULP(0)), min(64, f.Largest()/4), func(x float64) float64 { return math.Trunc(x/step) * step }}
	case f.Kind != arithmetic.Integer:
		return extent{0x1p-10, 64, leading(f.Bits / 2)}
	case s == biases || s == sums:
		return extent{16, math.MaxInt16, leading(11)}
	case s == multipliers:
		return extent{0x1p-12, 1, leading(11)}
	}
	return extent{2, 100, leading(4)}
}

type damage struct {
	name  string
	apply func(numbers []float64, e extent)
}

var damages = []*damage{
	{"first lost", func(x []float64, _ extent) { x[0] = 0 }},
	{"middle lost", func(x []float64, _ extent) { x[len(x)/2] = 0 }},
	{"last lost", func(x []float64, _ extent) { x[len(x)-1] = 0 }},
	{"last repeats the one before", func(x []float64, _ extent) { x[len(x)-1] = x[max(len(x)-2, 0)] }},
	{"negative ones lost", each(func(x float64, _ extent) float64 { return max(x, 0) })},
	{"cut to half their bits", each(func(x float64, e extent) float64 { return e.coarse(x) })},
	{"large ones clipped", each(func(x float64, e extent) float64 { return min(max(x, -e.large), e.large) })},
	{"small ones lost", each(func(x float64, e extent) float64 {
		if math.Abs(x) < e.small {
			return 0
		}
		return x
	})},
}

func each(change func(float64, extent) float64) func([]float64, extent) {
	return func(numbers []float64, e extent) {
		for i, x := range numbers {
			numbers[i] = change(x, e)
		}
	}
}

type position string

const (
	only   position = "only"
	first  position = "first"
	middle position = "middle"
	last   position = "last"
)

func positionOf(layer, layers int) position {
	switch {
	case layers == 1:
		return only
	case layer == 0:
		return first
	case layer == layers-1:
		return last
	}
	return middle
}

// A shape is what a kernel may choose its code by. The level of a first layer is 1.
type shape struct{ rows, fanIn, width, level, depth int }

func (s shape) reaches(least shape) bool {
	return s.rows >= least.rows && s.fanIn >= least.fanIn && s.width >= least.width && s.level >= least.level && s.depth >= least.depth
}

// A size is the least shape of a layer that slips. With lastRow, only the last of a batch does.
type size struct {
	name string
	shape
	lastRow bool
}

// sizes lowers each threshold to what is declared.
func sizes(l spec.Limits) []*size {
	within := func(n, limit int) int { return min(n, cmp.Or(limit, n)) }
	wide, wider, long := within(33, l.Width), within(513, l.Width), within(17, l.Batch)
	all := []*size{
		{name: "of any size"},
		{name: "of many inputs", shape: shape{fanIn: wide}},
		{name: "of many neurons", shape: shape{width: wide}},
		{name: "large in all three", shape: shape{rows: long, fanIn: wide, width: wide}},
		{name: "in the last of many rows", shape: shape{rows: long}, lastRow: true},
		{name: "large, in the last of very many rows", shape: shape{rows: within(257, l.Batch), fanIn: wide, width: wide}, lastRow: true},
		{name: "far in", shape: shape{level: within(10, l.Depth) - 1}},
		{name: "of a deep network", shape: shape{depth: within(10, l.Depth)}},
	}
	if wider > wide {
		all = append(all, &size{name: "of very many inputs", shape: shape{fanIn: wider}}, &size{name: "of very many neurons", shape: shape{width: wider}})
	}
	return all
}

func slipsFor(info spec.Info) (all []slip) {
	for _, size := range sizes(info.Limits) {
		for _, position := range []position{only, first, middle, last} {
			for _, stage := range stagesOf(info) {
				for _, damage := range damages {
					all = append(all, slip{stage, damage, position, size})
				}
			}
		}
	}
	return all
}
