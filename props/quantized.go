package props

import (
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/spec"
)

// forQuantized gives some properties the cases that a quantised network has for them. The others' builders make such networks as they are.
func forQuantized(list []*property) []*property {
	builders := map[string]builder{
		"value/layers": quantizedLayers, "order/neurons": sometimesTogether(channelOrders), "compose/layers": splitQuantized,
	}
	for _, p := range list {
		if own, ok := builders[p.name]; ok {
			p.build = own
		} else if name := p.activation; name != "" {
			p.cases, p.activation = 4*p.cases, "" // each has scales of its own, and no curve to measure
			p.build = func(b *build.Builder, i int) (spec.Case, error) {
				if i%48 == 31 {
					return single(b, b.QuantizedBlock(spec.Named(name), i/48))
				} else if i%48 == 15 {
					return single(b, b.HiddenQuantizedBlock(spec.Named(name)))
				}
				return inBatches(b, b.QuantizedSweep(spec.Named(name)))
			}
		}
		if p.name == "value/exact" || p.name == "value/layers" || p.about == spec.Identity {
			p.near = append(p.near, quantizedFeatures()...)
		}
		if p.about == string(spec.NonFinite) || p.about == string(spec.UnknownActivation) {
			p.notApplicable = "a quantised network has only integers, and three activations"
		}
	}
	return list
}

func quantizedFeatures() (names []string) {
	for _, need := range feature.All() {
		if feature.Of(need).IsQuantized {
			names = append(names, need.Feature)
		}
	}
	return names
}

func quantizedLayers(b *build.Builder, i int) (spec.Case, error) {
	if i%pairEvery == 2 {
		return single(b, b.Saturating())
	} else if i%24 == 15 {
		return single(b, b.Structured(i/24))
	} else if i%96 == 45 {
		return single(b, b.HeavyWeights(i/96))
	}
	return randomLayers(b, i)
}

func mixedQuantized(b *build.Builder, leastDepth int) (*spec.Quantized, [][]float64, error) {
	sample := b.Mixed(func() *build.Frame { return b.Layers(leastDepth) })
	if sample.Network.Depth() < leastDepth {
		return nil, nil, build.ErrUnsuitable
	}
	return sample.Network.(*spec.Quantized), sample.Rows, nil
}

func channelOrders(b *build.Builder, _ int) (spec.Case, error) {
	q, rows, err := mixedQuantized(b, 2)
	if err != nil {
		return spec.Case{}, err
	}
	var s callList
	s.once(q, b.Form, rows)
	s.once(b.PermutedChannels(q), b.Form, rows)
	return s.done()
}

func splitQuantized(b *build.Builder, _ int) (spec.Case, error) {
	front, back := leastParts(b.Info, false)
	q, rows, err := mixedQuantized(b, front+back)
	if err != nil {
		return spec.Case{}, err
	}
	return inParts(b, rows, front, back, len(q.Layers), func(start, end int) spec.Network {
		return &spec.Quantized{Type: q.Type, Input: q.InputOf(start), Layers: q.Layers[start:end]}
	})
}
