package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A graph engine may look for fully connected blocks, and run them as layers. In these graphs one vertex of each block is out of line.

// An irregularity changes vertex v of a dense frame, which lies in that layer, after the first.
type irregularity func(b *Builder, f *Frame, layer, v int)

var irregularities = []irregularity{
	func(b *Builder, f *Frame, _, v int) {
		own := f.units[v].activation.Name
		f.units[v].activation = b.Usual(choice.Pick(b.Source, preferred(b.Info.Activations, func(name string) bool { return name != own })...))
	},
	func(b *Builder, f *Frame, layer, v int) {
		a := b.Usual(choice.Pick(b.Source, preferred(b.Info.Activations, func(name string) bool { return spec.Named(name).HasAlpha() }, b.hasNoDeclaredError)...))
		for j := range f.layer(layer) {
			f.layer(layer)[j].activation = a
		}
		f.units[v].activation = b.otherAlpha(a)
	},
	func(_ *Builder, f *Frame, _, v int) { f.units[v].read(f.inputs[v%len(f.inputs)]) },
	func(_ *Builder, f *Frame, layer, _ int) {
		for j := range f.layer(layer) {
			f.layer(layer)[j].read(f.inputs...)
		}
	},
	func(_ *Builder, f *Frame, _, v int) { f.units[v].read(v - 1) },
	func(_ *Builder, f *Frame, _, v int) { f.units[v].skip(v % len(f.units[v].sources)) },
	func(_ *Builder, f *Frame, _, v int) {
		f.units[v].skip(v % len(f.units[v].sources))
		f.units[v].read(f.inputs[0])
	},
	func(b *Builder, f *Frame, _, v int) {
		f.units[v].sources = slices.Clone(f.units[v].sources)
		choice.Shuffle(b.Source, f.units[v].sources)
	},
	func(_ *Builder, f *Frame, _, v int) { f.toggleOutput(v) },
	func(_ *Builder, f *Frame, layer, v int) { // an output beside hidden vertices, which nothing reads
		if f.toggleOutput(v); layer+2 < len(f.widths) {
			for j := range f.layer(layer + 1) {
				f.layer(layer + 1)[j].skip(v - f.firstOf(layer+1))
			}
		}
	},
}

// read and skip copy the sources, which a layer's units share.
func (u *unit) read(sources ...int) {
	u.sources = append(slices.Clone(u.sources), slices.DeleteFunc(slices.Clone(sources), func(v int) bool { return slices.Contains(u.sources, v) })...)
}

func (u *unit) skip(place int) { u.sources = slices.Delete(slices.Clone(u.sources), place, place+1) }

func (f *Frame) toggleOutput(v int) {
	if i := slices.Index(f.outputs, v); i < 0 {
		f.outputs = append(slices.Clone(f.outputs), v)
	} else if len(f.outputs) > 1 {
		f.outputs = slices.Delete(slices.Clone(f.outputs), i, i+1)
	}
}

// irregularBlocks has each irregularity at the end of narrow blocks, and in the middle of wider ones.
func irregularBlocks(info spec.Info) []Size {
	if !slices.Contains(info.Forms, spec.FormGraph) || len(info.Activations) == 0 {
		return nil
	}
	return append(eachPair(layersAsGraph, irregularities, []bool{true, false}, (*Builder).irregular), each(layersAsGraph, []int{19, 67, 131, 259, 259}, (*Builder).brokenRuns)...)
}

// brokenRuns has vertices whose n sources look like a run of neighbours from both ends. In the middle two have changed places, or one is another.
func (b *Builder) brokenRuns(n int) Sample {
	b.Use(b.clearest())
	f := b.Shaped(n+1, 4)
	for j := range f.layer(0) {
		u := &f.layer(0)[j]
		all := slices.Clone(u.sources)
		if u.sources = all; len(all) < 5 || b.Info.Limits.WidthMultiple > 1 {
			continue
		}
		middle, last := len(all)/2, len(all)-1
		if u.sources = all[:last]; j%2 == 0 {
			all[middle], all[middle-1] = all[middle-1], all[middle]
		} else {
			all[middle] = all[last]
		}
	}
	return b.outOfLine(f, 3)
}

func (b *Builder) irregular(spoil irregularity, atEnd bool) Sample {
	const batch = 9
	width := 16
	if !atEnd {
		width = 35
	}
	b.Use(b.clearest())
	f := b.Shaped(width, width, width, width)
	for layer := min(1, len(f.widths)-2); layer < len(f.widths)-1; layer++ {
		v := f.firstOf(layer+2) - 1
		if !atEnd {
			v -= f.widths[layer+1] / 2
		}
		spoil(b, f, layer, v)
	}
	return b.outOfLine(f, batch)
}

// outOfLine fills a frame that was built as layers, and no longer is.
func (b *Builder) outOfLine(f *Frame, batch int) Sample {
	f.widths = nil
	rows := b.Steer(f, b.Batch(batch))
	return Sample{f.Graph(), rows}
}
