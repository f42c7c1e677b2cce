// Package onnx converts networks to and from ONNX.
//
// [Export] spells a network in the way that a [spec.Encoding] chooses, since engines have
// different bugs in different spellings.
// [Import] reads what training libraries write, for any model that fits the definition.
package onnx
