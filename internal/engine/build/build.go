// Package build makes networks and inputs from a source of choices, within what an evaluator declares.
//
// A builder first draws a profile: which activations, scales and sizes are on at all. A fault that
// needs a few things at once, or the absence of one, is rare in cases that always mix everything.
package build

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A Builder makes the parts of one case. What it makes may still be outside the declaration: see [Until].
type Builder struct {
	*choice.Source
	Info spec.Info
	// Form is the form in which the networks are sent.
	Form spec.Form
	// FirstCall, if a large case sets it, is how many of its rows go in a call before the others.
	FirstCall int

	format *arithmetic.Format
	// unit is what the inputs of an exact case are multiples of, and onlyExact says that every case is to be one.
	unit      float64
	onlyExact bool
	// carries asks for multipliers so near a power of two that 31 bits round up to it.
	carries bool
	// noBiases asks for a structured quantised network without any.
	noBiases bool
	// backward says that the case is for gradients.
	backward                bool
	attempt                 int
	palette                 []spec.Activation
	weights, biases, inputs style
	// rescaling, if set, is the most powers of two by which an input is rescaled.
	rescaling int
	// cotangents, if a recipe sets them, go with its network.
	cotangents [][]float64
	// respellings change the encoding that is drawn to one that the case is made for.
	respellings []func(*spec.Encoding)
}

// ErrUnsuitable is for an attempt whose result does not have what its property needs.
var ErrUnsuitable = errors.New("no such case was found within the declaration")

const attempts = 16

// Until calls build with fresh builders, which draw ever smaller networks, until it succeeds. It returns the last error if none does.
func Until(s *choice.Source, info spec.Info, forms []spec.Form, build func(*Builder) error) (err error) {
	for attempt := range attempts {
		b := &Builder{Source: s, Info: info, Form: choice.Pick(s, forms...), attempt: attempt, format: arithmetic.Of(info.Precision), unit: 1}
		b.drawPalette(info.Activations)
		b.drawStyles()
		b.drawForShortFormat()
		if err = build(b); err == nil {
			return nil
		}
	}
	return err
}

// GraphForms returns the declared forms that take any graph.
func GraphForms(info spec.Info) []spec.Form {
	if Quantizes(info) {
		return nil
	}
	return declared(info, spec.FormGraph, spec.FormONNX)
}

// LayerForms returns the declared forms that take layers as they are, or else the graph form.
func LayerForms(info spec.Info) []spec.Form {
	if forms := declared(info, spec.FormLayers, spec.FormMLP, spec.FormONNX, spec.FormQuantized); len(forms) > 0 {
		return forms
	}
	return declared(info, spec.FormGraph)
}

// GradientForms returns the declared forms that have a theta.
func GradientForms(info spec.Info) []spec.Form {
	return declared(info, spec.FormGraph, spec.FormLayers, spec.FormMLP)
}

func declared(info spec.Info, forms ...spec.Form) []spec.Form {
	return slices.DeleteFunc(forms, func(f spec.Form) bool { return !slices.Contains(info.Forms, f) })
}

// cappedSize bounds a size by a declared limit, and lowers it after attempts that did not fit.
func (b *Builder) cappedSize(size, limit int) int {
	if limit > 0 {
		size = min(size, limit)
	}
	if b.attempt >= attempts-2 {
		return 1
	}
	return max(size>>max(b.attempt-2, 0), min(size, 2))
}

// Width returns the nearest width to n that the declaration allows.
func (b *Builder) Width(n int) int {
	multiple := max(b.Info.Limits.WidthMultiple, 1)
	n = (b.cappedSize(n, b.Info.Limits.Width) + multiple - 1) / multiple * multiple
	if limit := b.Info.Limits.Width; limit > 0 && n > limit {
		return n - multiple
	}
	return n
}

// Depth returns the nearest depth to n that the declaration allows.
func (b *Builder) Depth(n int) int {
	return max(b.cappedSize(n, b.Info.Limits.Depth), b.Info.Limits.MinDepth)
}

// Batch returns the nearest batch size to n that the declaration allows.
func (b *Builder) Batch(n int) int { return min(n, cmp.Or(b.Info.Limits.Batch, math.MaxInt)) }

// SmallBatch draws the size of an everyday batch.
func (b *Builder) SmallBatch() int { return b.Batch(b.Size(1, choice.Pick(b.Source, 1, 3, 4, 4, 9))) }
