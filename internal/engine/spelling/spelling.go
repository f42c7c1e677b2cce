// Package spelling defines each choice in how a network is written as ONNX as one value.
// Building, shrinking and features read these values, and package onnx writes what they choose.
package spelling

import (
	"fmt"
	"slices"
	"strings"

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
	// Simplify takes it out of e, and Apply, which only a choice of yes or no has, puts it in.
	Simplify, Apply func(e *spec.Encoding)

	traits trait
}

// In reports whether e has the spelling.
func (s *Spelling) In(e spec.Encoding) bool {
	if s.traits&listed != 0 {
		return lists(e.More, s.Name)
	}
	return s.simplifies(e)
}

func (s *Spelling) simplifies(e spec.Encoding) bool {
	simpler := e
	s.Simplify(&simpler)
	return simpler != e
}

// Rescales reports whether e has a spelling that rescales, or may put an elementwise Mul beside a product.
func Rescales(e spec.Encoding) bool {
	return e.Elementwise && e.Mix != 0 || slices.ContainsFunc(All, func(s *Spelling) bool { return s.Rescales && s.In(e) })
}

// Check refuses an encoding that names a spelling which does not exist.
func Check(e spec.Encoding) error {
	for name := range strings.FieldsSeq(e.More) {
		if !slices.ContainsFunc(more, func(s *Spelling) bool { return s.Name == name }) {
			return fmt.Errorf("the encoding has the unknown spelling %.40q under \"more\": docs/onnx.md lists those of this version", name)
		}
	}
	return nil
}

// Basic returns e with only what an invalid call may have too: the spellings that have a field, at every node.
func Basic(e spec.Encoding) spec.Encoding {
	e.More, e.Mix = "", 0
	return e
}

// All lists the spellings. Mix comes last, since it is easiest to do without once the others are few.
var All = slices.Concat(basic, more, []*Spelling{Mix})

// MostMix is the largest seed that a case file holds.
const MostMix = 1000

// The spellings that have a field of their own.
var (
	MatMul      = flag("matmul", "MatMul and Add, not Gemm", func(e *spec.Encoding) *bool { return &e.MatMul }).withAbsence("gemm", "Gemm, not MatMul")
	TransB      = flag("trans-b", "Gemm with transB", func(e *spec.Encoding) *bool { return &e.TransB })
	RowBias     = flag("row-bias", "a bias of rank 2", func(e *spec.Encoding) *bool { return &e.RowBias })
	ScalarBias  = flag("scalar-bias", "a bias of rank 0", func(e *spec.Encoding) *bool { return &e.ScalarBias })
	FixedBatch  = flag("fixed-batch", "a fixed batch size", func(e *spec.Encoding) *bool { return &e.FixedBatch }).withAbsence("dynamic-batch", "a dynamic batch size")
	Constants   = flag("constants", "weights in Constant nodes", func(e *spec.Encoding) *bool { return &e.Constants })
	SpeltOut    = flag("spelt-out", "an activation spelt out", func(e *spec.Encoding) *bool { return &e.SpeltOut })
	Elementwise = flag("elementwise", "sums by Mul and Add", func(e *spec.Encoding) *bool { return &e.Elementwise })
	Opset       = &Spelling{
		Name: "opset", Text: "an opset other than the newest", Rare: true,
		Simplify: func(e *spec.Encoding) { e.Opset = 0 },
		Draw: func(e *spec.Encoding, s *choice.Source, info spec.Info, _ float64) {
			if opsets := Opsets(info); len(opsets) > 1 && s.Chance(0.5) {
				e.Opset = choice.Pick(s, opsets...)
			}
		},
	}
	Mix = &Spelling{
		Name: "mix", Text: "spellings that differ from node to node",
		Simplify: func(e *spec.Encoding) { e.Mix = 0 },
		Draw: func(e *spec.Encoding, s *choice.Source, _ spec.Info, share float64) {
			if s.Chance(share) {
				e.Mix = s.Int(1, MostMix)
			}
		},
	}

	basic = []*Spelling{MatMul, TransB, RowBias, ScalarBias, FixedBatch, Constants, SpeltOut, Elementwise, Opset}
)

// Opsets returns those that an evaluator is sent.
func Opsets(info spec.Info) []int {
	if len(info.Opsets) == 0 {
		return []int{13, 14, 15, 16, 17, 18, 19, 20, 21}
	}
	return info.Opsets
}

func flag(name, text string, field func(*spec.Encoding) *bool) *Spelling {
	return &Spelling{
		Name: name, Text: text,
		Draw:     func(e *spec.Encoding, s *choice.Source, _ spec.Info, share float64) { *field(e) = s.Chance(share) },
		Simplify: func(e *spec.Encoding) { *field(e) = false },
		Apply:    func(e *spec.Encoding) { *field(e) = true },
	}
}

func (s *Spelling) withAbsence(name, text string) *Spelling {
	s.AbsenceName, s.AbsenceText = name, text
	return s
}
