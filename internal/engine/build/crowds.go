package build

import (
	"slices"

	"example.com/ffcheck/spec"
)

// An evaluator may keep a list or a mask of a graph's oddities. A small graph has a few of each, and these have crowds.

// A crowd adds about n vertices of one oddity to an empty frame, and returns the depth and the outputs.
type crowd func(b *Builder, f *Frame, n int) (depth int, outputs []int)

var crowds = []crowd{
	unusedInputs(29), unusedInputs(2),
	func(b *Builder, f *Frame, n int) (int, []int) { // outputs without sources
		x, outputs := f.addInputs(1), b.constants(f, n-1)
		return 1, append(outputs, f.add(b.activation(), x...))
	},
	func(b *Builder, f *Frame, n int) (_ int, outputs []int) { // a bias vertex, which feeds them all
		x, bias := f.addInputs(1)[0], f.add(b.activation())
		for range n {
			outputs = append(outputs, f.add(b.activation(), x, bias))
		}
		return 2, outputs
	},
	func(b *Builder, f *Frame, n int) (_ int, outputs []int) { // a constant for each output
		x := f.addInputs(1)[0]
		for _, constant := range b.constants(f, n) {
			outputs = append(outputs, f.add(b.activation(), x, constant))
		}
		return 2, outputs
	},
	func(b *Builder, f *Frame, n int) (int, []int) { // dead vertices, with the outputs among them
		all := b.spread(f, n, f.addInputs(1))
		return 1, slices.Compact([]int{all[n/2], all[n-1]})
	},
	func(b *Builder, f *Frame, n int) (int, []int) { // outputs that feed others
		first := b.spread(f, max(n/2, 1), f.addInputs(1))
		return 2, slices.Concat(first, b.spread(f, len(first), first))
	},
}

// unusedInputs reads the last input, and one in so many before it.
func unusedInputs(every int) crowd {
	return func(b *Builder, f *Frame, n int) (int, []int) {
		used := slices.DeleteFunc(f.addInputs(n), func(v int) bool { return (n-1-v)%every > 0 })
		return 1, []int{f.add(b.activation(), used...)}
	}
}

func (b *Builder) constants(f *Frame, n int) (vertices []int) {
	for range n {
		vertices = append(vertices, f.add(b.activation()))
	}
	return vertices
}

var crowdSizes = []int{70, 300}

func crowdedGraphs(info spec.Info) []Size {
	if !largeGraph.suits(info) {
		return nil
	}
	return eachPair(largeGraph, crowds, crowdSizes, func(b *Builder, add crowd, n int) Sample {
		b.Use(b.clearest())
		f := &Frame{}
		depth, outputs := add(b, f, b.Width(n))
		return b.finish(f, depth, outputs...)
	})
}
