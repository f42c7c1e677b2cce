package faults

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// The largest sizes that a default run promises to reach.
const (
	maxWidth = 4096
	maxDepth = 2000
	maxBatch = 1024
)

// A drawer draws a fault's parameters, and records them.
type drawer struct {
	random *rand.Rand
	drawn  []string
}

func newDrawer(name string, seed uint64) *drawer {
	h := fnv.New64a()
	h.Write([]byte(name))
	return &drawer{random: rand.New(rand.NewPCG(seed, h.Sum64()))}
}

func record[T any](d *drawer, name string, value T) T {
	d.drawn = append(d.drawn, fmt.Sprint(name, " ", value))
	return value
}

func pick[T any](d *drawer, name string, options ...T) T {
	return record(d, name, options[d.random.IntN(len(options))])
}

// between returns a whole number from least to most.
func (d *drawer) between(name string, least, most int) int {
	return record(d, name, least+d.random.IntN(most-least+1))
}

// size returns a threshold, with every octave equally likely. Half lie at a power of two or next to one.
func (d *drawer) size(name string, least, most int) int {
	low, high := math.Log2(float64(least)), math.Log2(float64(most))
	exponent := low + float64(d.random.Float64()*(high-low))
	n := int(math.Round(math.Exp2(exponent)))
	if d.random.IntN(2) == 0 {
		n = 1<<int(math.Round(exponent)) + d.random.IntN(3) - 1
	}
	return record(d, name, min(max(n, least), most))
}

// tile returns one of the usual tile sizes, and a remainder other than 0.
func (d *drawer) tile() (tile, residue int) {
	tile = pick(d, "tile", 4, 6, 8, 12, 16, 32, 64)
	return tile, d.between("residue", 1, tile-1)
}
