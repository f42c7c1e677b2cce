package bench

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// minPool rows are enough for each to differ from both its neighbours in a ring.
const minPool = 3

// inputSteps is how many steps of an input lie between 0 and 1.
const inputSteps = 128

// inputPool returns the distinct rows that a network's batches are made of. Each is judged
// once, so that checking an output costs one comparison however many calls there are.
// The numbers are multiples of 1/128, which are short in JSON.
func inputPool(n spec.Network) [][]float64 {
	d, _ := n.Dims()
	random, pool := seeded(d), make([][]float64, min(64, max(8, 4_000_000/(countEdges(n)+1))))
	for i := range pool {
		for range d {
			pool[i] = append(pool[i], math.Floor(random.signed()*inputSteps)/inputSteps)
		}
	}
	return pool
}

// inputsIn returns the pool in an evaluator's precision. For a quantised network, it spans the type.
func inputsIn(p spec.Precision, n spec.Network) [][]float64 {
	format, pool := arithmetic.Of(p), inputPool(n)
	least, _ := format.Ends()
	edit.InOwnUnits(n, pool, format.Largest())
	for _, x := range pool {
		for k := range x {
			if format.Kind == arithmetic.Integer {
				x[k] = least + (x[k]+1)*inputSteps
			}
			x[k] = format.Round(x[k])
		}
	}
	return pool
}

// pickRows returns, for each of the batches that calls take in turn, its rows' places in the pool.
// They are random, so no mix-up of rows is hidden by a period, and at each place a batch
// differs from the one before it, so an answer to an earlier call is wrong in every row.
func pickRows(pool, batch int) [][]int {
	random, picks := seeded(pool, batch), make([][]int, minPool+min(10, 64/batch))
	for i := range picks {
		for row := range batch {
			pick := random.below(pool)
			for i > 0 && (pick == picks[i-1][row] || i == len(picks)-1 && pick == picks[0][row]) {
				pick = random.below(pool)
			}
			picks[i] = append(picks[i], pick)
		}
	}
	return picks
}

// gather returns a batch. Its rows share the pool's memory unless they are to be copies.
func gather(pool [][]float64, picks []int, copies bool) [][]float64 {
	batch := make([][]float64, len(picks))
	for i, pick := range picks {
		batch[i] = pool[pick]
	}
	if copies {
		return split(slices.Concat(batch...), len(pool[0]))
	}
	return batch
}

// split cuts block into parts of one size.
func split[T any](block []T, size int) [][]T { return slices.Collect(slices.Chunk(block, size)) }

// splitMix is Steele, Lea and Flood's SplitMix64.
type splitMix uint64

func seeded(values ...int) *splitMix {
	var s splitMix
	for _, v := range values {
		s = splitMix(s.next() + uint64(v))
	}
	return &s
}

func (s *splitMix) next() uint64 {
	defer func() { *s += 0x9e3779b97f4a7c15 }()
	return choice.Mix(uint64(*s))
}

func (s *splitMix) below(n int) int { return int(s.next() % uint64(n)) }

// signed returns a number from -1 up to 1.
func (s *splitMix) signed() float64 { return float64(float64(int64(s.next())>>11) * 0x1p-52) }
