package props

import (
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/spec"
)

// A placing makes a property's cases for a fuzzer, from so many bytes that each hold one choice.
type placing struct {
	places int
	build  func(*build.Builder, build.Places) (spec.Case, error)
}

var (
	placedLayers = &placing{3 + 2*build.PlacedDepth, func(b *build.Builder, p build.Places) (spec.Case, error) {
		f := b.PlacedLayers(p.From(1), build.PlacedDepth)
		rows := b.Fill(f, b.Batch(p.Batch(0)))
		return single(b, build.Sample{Network: f.Network(b.Form), Rows: rows})
	}}
	placedGraph = &placing{4 + 2*build.PlacedNeurons, func(b *build.Builder, p build.Places) (spec.Case, error) {
		f := b.PlacedGraph(p.From(1))
		rows := b.Fill(f, b.Batch(p.Batch(0)))
		return single(b, build.Sample{Network: f.Graph(), Rows: rows})
	}}
)

// placedCalls reads two layers, a number of calls, and each call's batch size. With several networks, which are
// alike in shape, a call has a second place for its network, and for whether that is closed afterwards.
func placedCalls(networks int) *placing {
	const depth, mostCalls = 2, 8
	first, each := 3+2*depth, min(networks, 2)
	return &placing{first + each*mostCalls, func(b *build.Builder, p build.Places) (spec.Case, error) {
		var s callList
		f := b.PlacedLayers(p, depth)
		d := len(b.Fill(f, 1)[0])
		for s.add(f.Network(b.Form), b.Form); len(s.networks) < networks; {
			s.add(b.Sibling(s.networks[0].Network), b.Form)
		}
		for i := range 2 + p.At(first-1)%(mostCalls-1) {
			call := spec.Call{Inputs: b.Rows(b.Batch(p.Batch(first+each*i)), d)}
			if choice := p.At(first + each*i + 1); networks > 1 {
				call.Network, call.Close = (choice+i)%networks, choice/networks%2 == 1
			}
			s.calls = append(s.calls, call)
		}
		return s.done()
	}}
}
