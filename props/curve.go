package props

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"example.com/ffcheck/reports/result"
)

// A curve keeps the worst point of each bucket: a half unit up to 20, a doubling up to 1024, and ever more doublings beyond.
type curve map[int]result.Point

func bucketOf(x float64) int {
	size := math.Abs(x)
	bucket := 1 + int(2*min(size, 20))
	if size >= 20 {
		octave := math.Log2(size)
		bucket += int(min(octave, 10) + 2*math.Log2(max(octave/10, 1)))
	}
	return int(math.Copysign(float64(bucket), x))
}

func (c *curve) add(p result.Point) {
	if *c == nil {
		*c = curve{}
	}
	bucket := bucketOf(p.X)
	// Workers add points in any order, so every tie must be broken.
	if old, seen := (*c)[bucket]; !seen || cmp.Or(cmp.Compare(badness(old), badness(p)), cmp.Compare(p.X, old.X), cmp.Compare(p.Allowed, old.Allowed)) < 0 {
		(*c)[bucket] = p
	}
}

func badness(p result.Point) float64 { return p.Error / max(p.Allowed, 0x1p-500) }

func (c curve) points() []result.Point {
	return slices.SortedFunc(maps.Values(c), func(a, b result.Point) int { return cmp.Compare(a.X, b.X) })
}
