package gotest

import (
	"bytes"
	"context"
	"slices"
	"unsafe"
)

// In a binary that is built for fuzzing, the linker puts these at the ends of the coverage counters, where libFuzzer looks for them.
// In any other they are empty, and at one place.
var (
	//go:linkname firstCounter runtime.__start___sancov_cntrs
	firstCounter [0]byte
	//go:linkname pastCounters runtime.__stop___sancov_cntrs
	pastCounters [0]byte
)

// Coverage is the counters that Go's fuzzer reads after each input, one for each branch.
type Coverage struct{ counters, shown []byte }

// FuzzerCoverage returns those of this binary, or nil if it has none.
func FuzzerCoverage() *Coverage {
	const fewest = 4096 // ffcheck alone has more
	first := unsafe.Pointer(&firstCounter)
	if size := int(uintptr(unsafe.Pointer(&pastCounters)) - uintptr(first)); size >= fewest {
		return &Coverage{unsafe.Slice((*byte)(first), size), make([]byte, size)}
	}
	return nil
}

// Taken returns the branches that have run since the last reset.
func (c *Coverage) Taken() (branches []int) {
	var none [128]byte
	copy(c.shown, c.counters) // all at once, since this code moves counters too
	start := 0
	for chunk := range slices.Chunk(c.shown, len(none)) {
		if !bytes.Equal(chunk, none[:len(chunk)]) {
			for i, count := range chunk {
				if count != 0 {
					branches = append(branches, start+i)
				}
			}
		}
		start += len(chunk)
	}
	return branches
}

// Show makes it look as if only those branches had run, once each. The fuzzer would keep an input for every new length of a loop.
func (c *Coverage) Show(branches []int) {
	clear(c.shown)
	for _, branch := range branches {
		c.shown[branch] = 1
	}
	copy(c.counters, c.shown)
}

type coverageKey struct{}

// In returns a context in which [ResetCoverage] clears c.
func (c *Coverage) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, coverageKey{}, c)
}

// ResetCoverage makes a fuzzer forget the code that has run for this input so far.
func ResetCoverage(ctx context.Context) {
	if c, ok := ctx.Value(coverageKey{}).(*Coverage); ok {
		clear(c.counters)
	}
}
