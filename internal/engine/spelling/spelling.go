// Package spelling defines each choice in how a network is written as ONNX as one value.
// Building, shrinking and features read these values, and package onnx writes what they choose.
package spelling

import (
	"slices"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A Spelling is a departure from the plainest way to write a network.
type Spelling struct {
	// Name and Text are those of its feature. If a bug may need its absence, that is a feature too.
	Name, Text               string
	AbsenceName, AbsenceText string
	// Rare says that few cases have it, so that a bug which needs it is set apart by that.
	Rare bool
	// Rescales says that it adds scales and shifts that cancel, or lets an engine fold them, so that its case needs a wider bound.
	Rescales bool
	// Draw decides whether e has it. Share is how often this case takes a departure.
	Draw func(e *spec.Encoding, s *choice.Source, info spec.Info, share float64)
	// Simplify takes it out of e, and Apply, which only an absence needs, puts it in.
	Simplify, Apply func(e *spec.Encoding)
}

// In reports whether e has the spelling.
func (s Spelling) In(e spec.Encoding) bool {
	simpler := e
	s.Simplify(&simpler)
	return simpler != e
}

// Rescales reports whether e has a spelling that rescales.
func Rescales(e spec.Encoding) bool {
	return slices.ContainsFunc(All, func(s Spelling) bool { return s.Rescales && s.In(e) })
}

// All lists the spellings.
var All = []Spelling{
	flag("matmul", "MatMul and Add, not Gemm", func(e *spec.Encoding) *bool { return &e.MatMul }).withAbsence("gemm", "Gemm, not MatMul"),
	flag("trans-b", "Gemm with transB", func(e *spec.Encoding) *bool { return &e.TransB }),
	flag("row-bias", "a bias of rank 2", func(e *spec.Encoding) *bool { return &e.RowBias }),
	flag("scalar-bias", "a bias of rank 0", func(e *spec.Encoding) *bool { return &e.ScalarBias }),
	flag("fixed-batch", "a fixed batch size", func(e *spec.Encoding) *bool { return &e.FixedBatch }).withAbsence("dynamic-batch", "a dynamic batch size"),
	flag("constants", "weights in Constant nodes", func(e *spec.Encoding) *bool { return &e.Constants }),
	flag("spelt-out", "an activation spelt out", func(e *spec.Encoding) *bool { return &e.SpeltOut }),
	flag("elementwise", "sums by Mul and Add", func(e *spec.Encoding) *bool { return &e.Elementwise }),
	{
		Name: "opset", Text: "an opset other than the newest", Rare: true,
		Simplify: func(e *spec.Encoding) { e.Opset = 0 },
		Draw: func(e *spec.Encoding, s *choice.Source, info spec.Info, _ float64) {
			if len(info.Opsets) > 1 && s.Chance(0.5) {
				e.Opset = choice.Pick(s, info.Opsets...)
			} else if len(info.Opsets) == 0 && s.Chance(0.5) {
				e.Opset = s.Int(13, 21)
			}
		},
	},
}

func flag(name, text string, field func(*spec.Encoding) *bool) Spelling {
	return Spelling{
		Name: name, Text: text,
		Draw:     func(e *spec.Encoding, s *choice.Source, _ spec.Info, share float64) { *field(e) = s.Chance(share) },
		Simplify: func(e *spec.Encoding) { *field(e) = false },
		Apply:    func(e *spec.Encoding) { *field(e) = true },
	}
}

func (s Spelling) withAbsence(name, text string) Spelling {
	s.AbsenceName, s.AbsenceText = name, text
	return s
}
