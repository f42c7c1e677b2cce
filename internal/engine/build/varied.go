package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// An evaluator may keep a table of the kinds of layer in a network, or size its buffers by some of them. These networks have many kinds.

func variedLayers(info spec.Info) []Size {
	sizes := each(deepLayers, [][]int{manyShapes(10), autoencoder, widestLast}, func(b *Builder, widths []int) Sample {
		exact := b.sometimesExact(1)
		return b.fillLarge(b.Shaped(widths...), 2, exact)
	})
	if info.OneActivation || Quantizes(info) || len(info.Activations) < 2 {
		return sizes
	}
	return append(sizes, each(deepLayers, []bool{false, true}, (*Builder).everyActivation)...)
}

var (
	autoencoder = []int{9, 140, 40, 8, 40, 140, 9}
	widestLast  = append(slices.Repeat([]int{4}, 67), 35, 4)
)

// manyShapes has a layer from each width up to the widest to each other, and back.
func manyShapes(widest int) (widths []int) {
	for narrow := 2; narrow < widest; narrow++ {
		for wide := narrow + 1; wide <= widest; wide++ {
			widths = append(widths, narrow, wide)
		}
	}
	return widths
}

// everyActivation is a chain with each that is declared. One without a slope comes first, since it hides what lies before it.
func (b *Builder) everyActivation(backwards bool) Sample {
	names := slices.Clone(b.Info.Activations)
	if backwards {
		slices.Reverse(names)
	}
	isFlat := func(name string) bool { return slopeAt(name, unfadingSum) == 0 }
	if i := slices.IndexFunc(names, isFlat); i >= 0 {
		names = append([]string{names[i]}, edit.Cut(names, i, i+1)...)
	}
	b.Use(b.Usual(names[0]))
	f := b.narrowLayers(len(names))
	for i := 0; i < len(f.widths)-1 && b.Form != spec.FormMLP; i++ {
		for j := range f.layer(i) {
			f.layer(i)[j].activation = b.Usual(names[i%len(names)])
		}
	}
	return b.fillUnfading(f, 1)
}
