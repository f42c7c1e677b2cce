package build

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

const (
	// mostWithNodes counts the layers, or a graph's vertices, of a case that may have spellings which add nodes.
	mostWithNodes = 32
	// mostRescaled counts the vertices of a case whose intervals may be widened.
	mostRescaled = 64
)

// Encoding draws a spelling of c for ONNX, if the evaluator takes that form.
func (b *Builder) Encoding(c spec.Case, mayRescale bool) spec.Encoding {
	if !slices.Contains(b.Info.Forms, spec.FormONNX) {
		return spec.Encoding{}
	}
	parts, largest := 0, 0
	for _, n := range edit.Networks(c) {
		vertices, _ := edit.Size(n.Network)
		largest = max(largest, vertices)
		if ls, ok := edit.LayersOf(n.Network); ok {
			parts += len(ls)
		} else {
			parts += vertices
		}
	}
	e := spelling.Draw(b.Source, b.Info, spelling.Room{Nodes: parts <= mostWithNodes, Rescaling: mayRescale && largest <= mostRescaled})
	for _, respell := range b.respellings {
		respell(&e)
	}
	return spelling.Fit(e, b.Info)
}

// Spell makes the case's encoding have some spellings, as far as they are declared, and lack others.
func (b *Builder) Spell(with, without []*spelling.Spelling) {
	b.respellings = append(b.respellings, func(e *spec.Encoding) {
		*e = spelling.Basic(*e)
		for _, s := range without {
			s.Simplify(e)
		}
		for _, s := range with {
			if s.Declared(b.Info) {
				s.Apply(e)
			}
		}
	})
}
