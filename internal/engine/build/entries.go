package build

import (
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Some dimensions have no sizes, but entries that each stand for a combination.

// numbered lists so many entries of a dimension.
func numbered(count int) func(spec.Limits) []int {
	return func(spec.Limits) []int { return edit.Span(0, count) }
}

// each has an entry for each x.
func each[X any](s shape, xs []X, build func(*Builder, X) Sample) (sizes []Size) {
	d := &dimension{shape: s, build: func(b *Builder, entry int) Sample { return build(b, xs[entry]) }}
	for entry := range xs {
		sizes = append(sizes, Size{d, entry})
	}
	return sizes
}

// eachPair has an entry for each x with each y. The first changes fastest.
func eachPair[X, Y any](s shape, xs []X, ys []Y, build func(*Builder, X, Y) Sample) []Size {
	return each(s, edit.Span(0, len(xs)*len(ys)), func(b *Builder, entry int) Sample {
		return build(b, xs[entry%len(xs)], ys[entry/len(xs)])
	})
}

// eachTriple is like [eachPair].
func eachTriple[X, Y, Z any](s shape, xs []X, ys []Y, zs []Z, build func(*Builder, X, Y, Z) Sample) []Size {
	return eachPair(s, xs, edit.Span(0, len(ys)*len(zs)), func(b *Builder, x X, rest int) Sample {
		return build(b, x, ys[rest%len(ys)], zs[rest/len(ys)])
	})
}
