// Package choice is the source of every decision that builds a case.
package choice

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/bits"
	"math/rand/v2"
)

// A Source is a well-mixed stream of choices, which fuzz bytes can nudge and rapid can steer.
type Source struct {
	stream rand.PCG
	nudges []byte
	size   func(lo, hi int) int
}

// Seeded returns the source of one case of a property.
func Seeded(seed uint64, property string, index int) *Source {
	name := fnv.New64a()
	name.Write([]byte(property))
	s := &Source{}
	s.stream.Seed(Mix(Mix(seed)+name.Sum64()), Mix(uint64(index)))
	return s
}

// SeedBytes is how many bytes [FromBytes] takes as its seed.
const SeedBytes = 4

// FromBytes returns a source in which each byte after the seed moves one choice, and a zero leaves it.
// So a small mutation is a small change, and no input is too short.
func FromBytes(data []byte) *Source {
	var seed [SeedBytes]byte
	used := copy(seed[:], data)
	s := Seeded(uint64(binary.LittleEndian.Uint32(seed[:])), "", 0)
	s.nudges = data[used:]
	return s
}

// Steered returns a source that leaves its sizes to size, so that rapid can shrink them.
func Steered(seed uint64, size func(lo, hi int) int) *Source {
	s := Seeded(seed, "", 0)
	s.size = size
	return s
}

// Mix is one step of Steele, Lea and Flood's SplitMix64.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (s *Source) next() uint64 {
	x := s.stream.Uint64()
	if len(s.nudges) > 0 {
		x += uint64(s.nudges[0]) << 56
		s.nudges = s.nudges[1:]
	}
	return x
}

// Int returns a number from lo to hi, both included. If hi is less than lo, it returns lo.
func (s *Source) Int(lo, hi int) int {
	scaled, _ := bits.Mul64(s.next(), uint64(max(hi-lo, 0))+1)
	return lo + int(scaled)
}

// Size is like Int, for a choice where less is simpler.
func (s *Source) Size(lo, hi int) int {
	if s.size != nil {
		return s.size(lo, max(lo, hi))
	}
	return s.Int(lo, hi)
}

// Real returns a number from lo up to hi.
func (s *Source) Real(lo, hi float64) float64 {
	return lo + float64((hi-lo)*(float64(s.next()>>11)/(1<<53)))
}

// Scale returns a number from 2^lo up to 2^hi, with every octave as likely.
func (s *Source) Scale(lo, hi int) float64 { return math.Ldexp(s.Real(1, 2), s.Int(lo, hi-1)) }

// Sign returns 1 or -1.
func (s *Source) Sign() float64 { return float64(2*s.Int(0, 1) - 1) }

// Chance returns true with probability p.
func (s *Source) Chance(p float64) bool { return s.Real(0, 1) < p }

// Perm returns a permutation of 0 to n-1.
func (s *Source) Perm(n int) []int {
	p := make([]int, n)
	for i := range p {
		p[i] = i
	}
	Shuffle(s, p)
	return p
}

// Pick returns one of the options.
func Pick[T any](s *Source, options ...T) T { return options[s.Int(0, len(options)-1)] }

// Shuffle permutes items in place.
func Shuffle[T any](s *Source, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.Int(0, i)
		items[i], items[j] = items[j], items[i]
	}
}
