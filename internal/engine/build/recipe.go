package build

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Fill gives a frame numbers in the profile's styles, and returns a batch of inputs for it.
// Most networks have their biases steered to keep the first row alive: a fault behind a dead relu or a flat sigmoid is not seen.
func (b *Builder) Fill(f *Frame, batch int) [][]float64 {
	if Quantizes(b.Info) {
		return b.fillQuantized(f, batch, 0.2)
	}
	if b.onlyExact {
		return b.fillShort(f, batch)
	}
	f.allocate()
	rows := b.Rows(batch, len(f.inputs))
	steer := b.Chance(0.5) && !b.biases.extreme() && b.biases.zeros < 0.5
	if b.Chance(0.1) {
		b.biases.zeros = 1
		steer = false
	}
	normalise, z := b.Chance(0.5) && b.weights.repeats < 1, f.start(rows[0])
	for v := range f.units {
		u := &f.units[v]
		if u.isInput() {
			continue
		}
		scale := 1.0
		if normalise && len(u.sources) > 3 || len(u.sources) > 32 {
			scale = 2 / math.Sqrt(float64(len(u.sources)))
		}
		for i := range u.weights {
			u.weights[i] = b.round(scale * b.number(&b.weights))
		}
		if u.bias = b.number(&b.biases); !steer {
			continue
		}
		sum := u.sum(z)
		if math.Abs(sum) < 16 {
			u.bias = b.round(b.Real(-1, 2) - sum)
		}
		z[v] = steeringValue(u.activation, sum+u.bias)
	}
	if b.rescaling > 0 {
		b.rescale(f, rows)
	}
	return rows
}

// steeringValue is an activation's value, near enough to steer the next biases by. A curve's last bits depend
// on the processor, and a case must not.
func steeringValue(a spec.Activation, sum float64) float64 {
	const grid = 0x1p-16
	value := a.Apply(sum)
	if canBeExact(a) {
		return value
	}
	return math.Round(value/grid) * grid
}

// start returns room for every unit's value, with the inputs' filled in.
func (f *Frame) start(row []float64) []float64 {
	z := make([]float64, len(f.units))
	for i, v := range f.inputs {
		z[v] = row[i]
	}
	return z
}

func (u *unit) sum(z []float64) (sum float64) {
	for i, source := range u.sources {
		sum += float64(u.weights[i] * z[source])
	}
	return sum
}

func (b *Builder) nonzero(largest int) float64 { return b.Sign() * float64(b.Int(1, largest)) }

// zeroShare draws how many numbers of a role are 0. Mostly none are, since a 0 hides a fault in its place.
func (b *Builder) zeroShare() float64 { return choice.Pick(b.Source, 0, 0, 0, 0, 0, 0.03, 0.2, 0.8) }

func (b *Builder) wholeOrZero(largest int, zeros float64) float64 {
	if zeros > 0 && b.Chance(zeros) {
		return 0
	}
	return b.nonzero(largest)
}

func (b *Builder) wholeRows(count, d int) [][]float64 {
	rows, zeros := edit.NewRows(count, d, 0), b.zeroShare()
	for _, row := range rows {
		for i := range row {
			row[i] = b.unit * b.wholeOrZero(3, zeros*min(float64(count*d-1), 1))
		}
	}
	return rows
}

// largestExactWeight returns the largest weight that keeps a sum of that many small whole terms exact.
func (b *Builder) largestExactWeight(terms int) int {
	room := float64(uint64(1) << (b.format.Bits - 1))
	if limit := b.Info.Limits.Sum; limit > 0 && b.attempt > 0 {
		room = min(room, limit)
	}
	return int(min(max(room/float64(16*(terms+1)), 1), math.MaxInt32))
}

// Steer fills a frame with whole weights, and biases that bring every vertex to a small whole sum at the first row.
// With exact activations that row is exact at any size. The other rows are only likely to be, and only in shallow networks.
// Weights from a smooth activation are scaled down instead, which keeps the intervals narrow.
func (b *Builder) Steer(f *Frame, batch int) [][]float64 {
	if b.isShort() {
		return b.fillShort(f, batch)
	} else if b.backward {
		return b.signs(f, batch)
	}
	f.allocate()
	rows := b.wholeRows(batch, len(f.inputs))
	largest := choice.Pick(b.Source, 3, 4095, math.MaxInt32)
	if batch > 1 {
		largest = choice.Pick(b.Source, 1, 2, 3)
	}
	long := b.longValues(f)
	for i, v := range f.inputs {
		rows[0][i] = cmp.Or(long[v], rows[0][i])
	}
	z, rounds, zeros := f.start(rows[0]), make([]bool, len(f.units)), b.zeroShare()
	for v := range f.units {
		u := &f.units[v]
		if u.isInput() {
			continue
		}
		for _, source := range u.sources {
			rounds[v] = rounds[v] || rounds[source]
		}
		limit, root := min(largest, b.largestExactWeight(len(u.sources))), math.Sqrt(float64(len(u.sources)))
		damping := math.Sqrt(root) / float64(len(u.sources))
		for i := range u.weights {
			switch {
			case rounds[v]:
				u.weights[i] = b.round(b.Sign() * b.Real(0.5, 1) * damping)
			case long[u.sources[i]] != 0:
				u.weights[i] = b.Sign()
			case len(u.weights) > 3:
				u.weights[i] = b.wholeOrZero(limit, zeros)
			default:
				u.weights[i] = b.nonzero(limit)
			}
		}
		hasSibling := v > 0 && len(u.sources) > 0 && len(f.units[v-1].sources) > 0 && u.sources[0] == f.units[v-1].sources[0]
		target := cmp.Or(long[v], b.target(u.activation, hasSibling))
		u.bias = b.round(target - u.sum(z))
		z[v] = steeringValue(u.activation, target)
		rounds[v] = rounds[v] || !canBeExact(u.activation) || z[v] != math.Trunc(z[v]) || b.Info.ActivationError[u.activation.Name] > 0
	}
	if b.Chance(0.3) { // powers of two cost no bits, and the numbers are then not all whole
		b.rescaling = max(b.rescaling, 4)
		b.rescale(f, rows)
	}
	return rows
}

// longValues sometimes gives a few vertices of a large exact frame a value of many bits.
// Intervals there are too wide to show that values lose digits, and small whole numbers have none to lose.
func (b *Builder) longValues(f *Frame) (long []float64) {
	long = make([]float64, len(f.units))
	rounds := func(u unit) bool { return !u.isInput() && !canBeExact(u.activation) }
	if len(f.units) <= 256 || slices.ContainsFunc(f.units, rounds) || !b.Chance(0.4) {
		return long
	}
	largest := b.largestExactWeight(1)
	for range 8 {
		if v := b.Int(0, len(f.units)-1); f.units[v].isInput() || math.IsInf(activation.Named(f.units[v].activation.Name).Most, 1) {
			long[v] = float64(b.Int(largest/2, largest) | 1)
		}
	}
	return long
}

// target draws a sum at which the activation's value is small, and depends on what feeds it.
// The value may be a flat 0 only if mayBeFlat, which is for a vertex whose siblings can still pass a wrong value on.
func (b *Builder) target(a spec.Activation, mayBeFlat bool) float64 {
	switch of := activation.Named(a.Name); {
	case !of.Exact():
		return choice.Pick(b.Source, 1.0, 1, -1, 2)
	case saturatesEarly(a.Name):
		return float64(b.Int(int(of.Least), int(of.Most)))
	case of.Kinks != nil && a.Alpha == 0 && !mayBeFlat || !b.Chance(0.25):
		return float64(b.Int(1, 3))
	case a.Alpha != math.Trunc(a.Alpha): // the value stays whole if alpha is a multiple of a quarter
		return -4
	}
	return -float64(b.Int(1, 3))
}

// Twins fills dense layers so that every row is exact. Neurons come in shuffled pairs of equal value, whose
// large weights cancel, over a sparse core of ones. An edge that is lost or misplaced upsets the cancelling.
func (b *Builder) Twins(f *Frame, batch int) [][]float64 {
	if b.isShort() {
		return b.fillShort(f, batch)
	} else if b.backward {
		return b.signs(f, batch)
	}
	f.allocate()
	rows, pairs := b.wholeRows(batch, len(f.inputs)), b.Perm(f.widths[0])
	paired := b.Int(len(pairs)/4, len(pairs)/2) // the rest of the inputs stay free, so that rows differ
	for _, row := range rows {
		for i := range paired {
			row[pairs[2*i+1]] = row[pairs[2*i]]
		}
	}
	layer := f.units[f.widths[0]:]
	for depth, width := range f.widths[1:] {
		largest := min(choice.Pick(b.Source, 3, 255), max(b.largestExactWeight(len(pairs))/(16*(depth+1)), 1))
		order := b.Perm(width)
		for i, j := range order {
			u := &layer[j]
			for k := range paired {
				w := b.nonzero(largest)
				u.weights[pairs[2*k]], u.weights[pairs[2*k+1]] = w, -w
			}
			if i%2 == 0 || depth == len(f.widths)-2 {
				b.addCore(u, pairs[2*paired:], depth == 0)
			} else {
				u.copyCore(&layer[order[i-1]], pairs, paired)
			}
		}
		layer, pairs, paired = layer[width:], order, width/2
	}
	return rows
}

// addCore gives a neuron a value of its own: a bias, one source, and those that have no twin.
func (b *Builder) addCore(u *unit, single []int, first bool) {
	for _, source := range single {
		u.weights[source] = b.Sign()
	}
	if u.bias = float64(b.Int(-1, 2)); first {
		u.bias += 3
	}
	if len(single) < len(u.weights) {
		u.weights[b.Int(0, len(u.weights)-1)]++
	}
}

// copyCore gives u the value of its twin, through other weights.
func (u *unit) copyCore(twin *unit, pairs []int, paired int) {
	u.bias = twin.bias
	for k := range paired {
		u.weights[pairs[2*k]] += twin.weights[pairs[2*k]] + twin.weights[pairs[2*k+1]]
	}
	for _, source := range pairs[2*paired:] {
		u.weights[source] = twin.weights[source]
	}
}

// Grid fills a small frame with quarters and whole numbers, zeros included, which are exact while it is shallow.
func (b *Builder) Grid(f *Frame, batch int) [][]float64 {
	for _, s := range []*style{&b.weights, &b.biases, &b.inputs} {
		s.kind, s.scale, s.previous = choice.Pick(b.Source, quarters, whole, whole), 1, 0
	}
	f.allocate()
	for v := range f.units {
		if u := &f.units[v]; !u.isInput() {
			for i := range u.weights {
				u.weights[i] = b.number(&b.weights)
			}
			u.bias = b.number(&b.biases)
		}
	}
	return b.Rows(batch, len(f.inputs))
}

// Exact fills a frame by one of the exact recipes. The caller chose exact activations, and checks the result.
func (b *Builder) Exact(f *Frame, batch int) [][]float64 {
	if Quantizes(b.Info) {
		return b.fillQuantized(f, batch, 0.5)
	}
	switch recipe := b.Int(0, 2); {
	case recipe == 0 && f.widths != nil:
		return b.Twins(f, batch)
	case recipe == 1 && b.format.Kind != arithmetic.Fixed:
		return b.Grid(f, batch)
	}
	return b.Steer(f, 1)
}

// A Sample is a network with a batch of inputs.
type Sample struct {
	Network spec.Network
	Rows    [][]float64
}

// Mixed draws a frame and fills it: about half the time by an exact recipe, where an equality is at its sharpest.
func (b *Builder) Mixed(frame func() *Frame) Sample {
	fill := b.Fill
	if b.Chance(0.4) && b.UseExact() {
		fill = b.Exact
	}
	f := frame()
	rows := fill(f, b.SmallBatch())
	return Sample{b.SometimesShuffled(f.Network(b.Form)), rows}
}

// SometimesShuffled lists a graph's edges in another order, now and then.
func (b *Builder) SometimesShuffled(n spec.Network) spec.Network {
	if g, ok := n.(*spec.Graph); ok && b.Chance(0.2) {
		return b.ShuffledEdges(g)
	}
	return n
}

// Any draws a small graph or small layers, as the form allows.
func (b *Builder) Any() *Frame {
	if b.Form == spec.FormGraph && b.Chance(0.8) || b.Form == spec.FormONNX && !Quantizes(b.Info) && b.Chance(0.5) {
		return b.Graph()
	}
	return b.Layers(1)
}
