package fuzz

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A climber makes variations of the inputs that were hardest to come by. Go's fuzzer shares its effort evenly among all
// its inputs, and most of its mutations shift or spoil several bytes, so alone it seldom passes a chain of comparisons.
type climber struct {
	random *rand.Rand
	seen   map[int]bool
	steps  []*step
	inputs int
}

// A step is an input that was the first to take some branch. The later it came, the more variations it gets.
type step struct {
	input             []byte
	after, variations int
}

const (
	// variedBytes holds every choice that has a fixed place.
	variedBytes = 32
	// Changing one byte in so many is quickest at passing one comparison while keeping five.
	varyOneIn = 6
)

func newClimber(seed uint64) *climber {
	return &climber{random: rand.New(rand.NewPCG(seed, 0)), seen: map[int]bool{}, steps: []*step{{after: 1}}}
}

// note records the branches that an input took.
func (c *climber) note(input []byte, taken []int) {
	before := len(c.seen)
	for _, branch := range taken {
		c.seen[branch] = true
	}
	if c.inputs++; len(c.seen) > before {
		c.steps = append(c.steps, &step{input: slices.Clone(input), after: c.inputs})
	}
}

// next returns an input to try.
func (c *climber) next() []byte {
	from := slices.MinFunc(c.steps, func(a, b *step) int { return cmp.Compare(a.variations*b.after, b.variations*a.after) })
	from.variations++
	input := make([]byte, max(len(from.input), variedBytes))
	copy(input, from.input)
	for i := range variedBytes {
		if c.random.IntN(varyOneIn) == 0 {
			input[i] = byte(c.random.Uint32())
		}
	}
	return input
}
