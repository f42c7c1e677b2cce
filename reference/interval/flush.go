package interval

import (
	"math"

	"example.com/ffcheck/internal/arithmetic"
)

func init() {
	arithmetic.FlushBelow = func(judge any, size float64) {
		j := judge.(*Judge)
		if j.flushBelow(size); j.kind == arithmetic.Narrow && !j.accumulator.wider {
			j.accumulator.flushBelow(size)
		}
	}
}

// flushBelow lets a float lose whatever is smaller.
func (f *format) flushBelow(size float64) {
	if f.kind != arithmetic.Fixed && size > f.tiny {
		f.tiny, f.minExp, f.underflow = size, math.Ilogb(size)+1, max(f.underflow, size/2)
	}
}
