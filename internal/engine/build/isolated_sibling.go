package build

import (
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// A cache may only keep layers that are worth packing, and its key may only hold some of the layers. These siblings differ in one layer.

var siblingSites = []isolation{
	{block: block{16, 70, 70}}, {block: block{16, 70, 70}},
	{block: block{16, 6, 6}, before: 1, after: 1}, {block: block{16, 6, 6}, before: 2},
	{block: block{16, 6, 6}, before: 4, after: 1}, {block: block{16, 6, 6}, before: 8, after: 1},
	{block: block{16, 6, 6}, before: 16, after: 1}, {block: block{16, 6, 6}, before: 17},
}

// IsolatedSiblings counts the turns in which [Builder.IsolatedSibling] makes each change at each site.
func IsolatedSiblings(info spec.Info) int {
	if Quantizes(info) { // twice, since a drawn zero point can make a change harmless
		return 2 * len(siblingSites) * len(quantizedChanges)
	}
	return len(siblingSites) * len(changes)
}

// IsolatedSibling returns a network, and one in which a single layer is changed.
func (b *Builder) IsolatedSibling(turn int) (Sample, spec.Network) {
	site, change := siblingSites[turn%len(siblingSites)].within(b.Info.Limits), turn/len(siblingSites)
	if Quantizes(b.Info) {
		return b.quantizedSiblingAt(site, change%len(quantizedChanges))
	}
	if b.Form == spec.FormMLP && site.before == 0 { // its last layer has no activation
		site.after = 1
	}
	f, index := b.isolatingFrame(site)
	alike := b.Form == spec.FormMLP || b.Info.OneActivation
	if sloped := preferred(b.Info.Activations, func(name string) bool { return spec.Named(name).HasAlpha() }); change == otherAlphas && len(sloped) > 0 {
		a := b.Usual(choice.Pick(b.Source, sloped...))
		for v := len(f.inputs); v < len(f.units) && (b.Form != spec.FormMLP || v < f.outputs[0]); v++ {
			f.units[v].activation = a
		}
	}
	f.allocate()
	rows, ls := b.weave(f, index, 1), f.Network(spec.FormLayers).(spec.Layers)
	sibling := ls.Clone().(spec.Layers)
	if part := sibling[index : index+1]; alike && (change == otherAlphas || change == otherActivation) {
		changes[change](b, &edit.Net{Network: sibling, Form: b.Form})
	} else {
		changes[change](b, &edit.Net{Network: part, Form: spec.FormLayers})
	}
	if b.Form == spec.FormGraph {
		return Sample{ls.Graph(), rows}, sibling.Graph()
	}
	return Sample{ls, rows}, sibling
}

func (b *Builder) quantizedSiblingAt(site isolation, change int) (Sample, spec.Network) {
	f, index := b.isolatingFrame(site)
	sample := b.quantizeAlone(f, index, site.batch, 1.3) // the activations only differ at their clamps
	sibling := f.quantized.Clone().(*spec.Quantized)
	part := &spec.Quantized{Type: sibling.Type, Input: sibling.Input, Layers: sibling.Layers[index : index+1]}
	if b.Info.OneActivation {
		part.Layers = sibling.Layers
	}
	quantizedChanges[change](b, part, &sibling.Layers[index])
	sibling.Input = part.Input
	return sample, sibling
}
