package build

import (
	"math"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// An engine may fuse the head with the last layer, or choose its code by the network. These classifiers have the shapes of real ones.

var classifiers = []isolation{
	{block: smallerBlock}, {block: block{1, 1100, 10}}, {block: block{1, 3, 1100}},
	{block: smallerBlock, before: 1}, {block: block{1, 1100, 10}, before: 1}, {block: block{1, 3, 1100}, before: 1},
	{block: block{35, 4, 4}, before: 12}, {block: block{2, 4, 4}, before: 11}, {block: tallBlock}, {block: tallBlock, before: 1},
}

// logitKinds draw a logit with every digit. One is the size of an everyday number, and far is past where exp overflows, if that is allowed.
// Only a few classes lead, since a short format cannot tell equal shares of many.
var logitKinds = []func(s *choice.Source, one, far float64, leads bool) float64{
	func(s *choice.Source, one, _ float64, _ bool) float64 { return one * s.Real(-2, 2) },
	func(s *choice.Source, _, _ float64, _ bool) float64 { return s.Sign() * s.Scale(-16, -10) },
	func(s *choice.Source, _, far float64, _ bool) float64 { return far * s.Real(-1, 1) },
	func(s *choice.Source, one, _ float64, leads bool) float64 {
		return one * (keptIf(leads, 7.5) - s.Real(3.5, 4.5))
	},
	func(s *choice.Source, one, far float64, leads bool) float64 {
		return far*(keptIf(leads, 2)-1) - math.Copysign(one*s.Real(0, 2), keptIf(leads, 2)-1)
	},
	func(s *choice.Source, one, far float64, leads bool) float64 {
		return -far + keptIf(leads, far/4+one*s.Real(0, 2))
	},
}

// IsolatedHeads counts the turns of [Builder.IsolatedLogits].
var IsolatedHeads = len(classifiers) * (len(logitKinds) + 1)

// IsolatedLogits has each classifier with each kind of logit, and with sums in which every term counts.
func (b *Builder) IsolatedLogits(turn int) Sample {
	layer, kind := classifiers[turn%len(classifiers)].within(b.Info.Limits), turn/len(classifiers)
	if kind >= len(logitKinds) {
		return b.isolated(layer, (*Builder).weave)
	}
	return b.isolated(layer, func(b *Builder, f *Frame, layer, batch int) [][]float64 {
		one, far := b.everyday(), min(float64(max(b.format.MaxExponent, 128)), b.largestSum())
		rows, leader := b.weave(f, layer, batch), b.Int(0, len(f.outputs)-1)
		for class, v := range f.outputs {
			leads := class == 0 || class == leader || class == len(f.outputs)-1
			clear(f.units[v].weights)
			f.units[v].bias = b.round(min(max(logitKinds[kind](b.Source, one, far, leads), -far), far))
		}
		return rows
	})
}

// ActivatedLogits ends in each declared activation in turn, since an engine may choose the head's shift by the range that it
// expects of that. Each row shifts all the sums, some so far that even a leaky_relu leaves exp nothing.
func (b *Builder) ActivatedLogits(turn int) Sample {
	f := b.bareClassifier(1, 3)
	for v := len(f.inputs); v < len(f.units); v++ {
		if u := &f.units[v]; b.Form != spec.FormMLP && (v >= f.outputs[0] || b.Info.OneActivation) {
			u.activation = b.Usual(b.Info.Activations[turn%len(b.Info.Activations)])
		}
	}
	for class, v := range f.outputs {
		f.units[v].weights[0], f.units[v].bias = 1, b.round(-b.everyday()*float64(class%3)/4)
	}
	rows := b.atFirstInput(len(f.inputs), []float64{-0x1p17, 0x1p10, -0x1p14, -0x1p10, 0x1p7, -0x1p7, 0.5, -0.5})
	return Sample{f.Network(b.Form), rows}
}
