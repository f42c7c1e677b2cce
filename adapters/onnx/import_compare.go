package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/spec"
)

// Compare refuses a conversion whose inputs or outputs stand for other things than its source's: tensors in another
// order or of other sizes or types, probabilities in place of logits, or other classes. Judging its rows would not show that.
// The notices name outputs that it lacks, and shapes that it has changed.
func (c *Converted) Compare(source *Imported) (notices []string, err error) {
	own, wanted := c.ends(), source.ends()
	err = cmp.Or(sameOrder("input", own.inputs, wanted.inputs), sameOrder("output", own.outputs, wanted.outputs),
		sameSizes("input", own.inputs, wanted.inputs), sameSizes("output", own.values(), wanted.values()))
	if slices.ContainsFunc(source.Tails, func(t Tail) bool { return t.Part != nil && t.WithLogits == nil }) { // its probabilities have a place in the row
		err = cmp.Or(err, sameSizes("output", own.outputs, wanted.outputs))
	}
	sameArithmetic := c.Narrow != nil && (c.Narrow.Precision == source.Precision || c.Narrow.isQuantized() && source.isQuantized())
	compare := func(role string, e, like ending) {
		// Only a change of arithmetic is a reason to feed or return another type.
		if sameArithmetic && e.operator != "ArgMax" && e.dataType != like.dataType {
			err = cmp.Or(err, fmt.Errorf("its %s %.80q has the type %s, but the network's has %s", role, e.name, typeName(e.dataType), typeName(like.dataType)))
		}
		if e.hasShape && like.hasShape && !slices.EqualFunc(e.dims, like.dims, func(a, b int) bool { return a == b || b <= 0 && (a <= 0 || role == "output") }) {
			notices = append(notices, fmt.Sprintf("its %s %.80q has the shape %s, and the network's %s", role, e.name, e.shapeText(), like.shapeText()))
		}
	}
	for i, input := range own.inputs {
		if len(own.inputs) == len(wanted.inputs) {
			compare("input", input, wanted.inputs[i])
		}
	}
	for i, output := range own.outputs {
		k := indexOfEnd(wanted.outputs, output.name)
		if k < 0 && len(own.outputs) == len(wanted.outputs) {
			k = i
		}
		if k >= 0 {
			err = cmp.Or(err, c.sameKind(output, wanted.outputs[k], own, wanted), sameQuantization(output, wanted.outputs[k]))
			compare("output", output, wanted.outputs[k])
		}
	}
	switch {
	case c.Narrow == nil && own.hasHead() && wanted.hasHead() && len(own.values()) != len(wanted.values()):
		err = cmp.Or(err, errors.New("only one of the two files has the logits as an output: give it to both, or to neither"))
	case own.tailFixesBatch && !wanted.tailFixesBatch && (c.Narrow != nil || len(own.outputs) > 1): // a wide file's only output is run
		err = cmp.Or(err, errors.New("its batch is open, but unlike the network it fixes the number of rows in a Reshape at its end"))
	}
	for _, lost := range wanted.outputs {
		switch {
		case c.Narrow == nil && (len(own.outputs) >= len(wanted.outputs) || indexOfEnd(own.outputs, lost.name) >= 0 || own.has(lost.operator, 0)):
			continue
		case c.Narrow != nil && own.has(lost.operator, lost.from):
			continue
		case c.Narrow != nil && !wanted.has("", lost.from):
			err = cmp.Or(err, fmt.Errorf("it lacks the network's final %s, at its output %.80q", lost.operator, lost.name))
		}
		notices = append(notices, fmt.Sprintf("it lacks the network's output %.80q", lost.name))
	}
	if err != nil {
		return nil, err
	}
	return notices, nil
}

func (m *Imported) isQuantized() bool { return m.Precision == spec.Int8 || m.Precision == spec.Uint8 }

// sameKind lets a file that is not imported compute an output in any way, as long as that is then judged for what it is.
func (c *Converted) sameKind(output, like ending, own, wanted ends) error {
	imported := c.Narrow != nil
	takenForLogits := output.name == like.name && isReal(output.dataType) && (wanted.hasValues() || like.operator == "ArgMax")
	switch {
	case output.operator != like.operator && output.operator == "":
		if imported || takenForLogits {
			return fmt.Errorf("it lacks the network's final %s, at its output %.80q", like.operator, output.name)
		}
	case output.operator != like.operator:
		if imported || own.hasValues() {
			return fmt.Errorf("its output %.80q ends in %s, and the network's %.80q does not", output.name, output.operator, like.name)
		}
	case output.isHead() && !slices.Equal(output.spoilers, like.spoilers) && (imported || len(own.outputs) > 1): // a wide file's only output is judged
		return fmt.Errorf("only one of its output %.80q and the network's %.80q goes through %s", output.name, like.name, slices.Concat(output.spoilers, like.spoilers)[0])
	case imported && (output.from != like.from || conflict(output.span.size, like.span.size) || conflict(output.span.stride, like.span.stride)):
		return fmt.Errorf("its output %.80q is made of other values than the network's %.80q", output.name, like.name)
	case !output.unknown && !like.unknown && !slices.Equal(output.classes, like.classes) && (!output.isHead() || output.zipped && like.zipped):
		return fmt.Errorf("its output %.80q has other classes than the network's %.80q", output.name, like.name)
	}
	return nil
}

// sameQuantization holds quantised probabilities, which are not judged, to one scale and zero point: the source's, if it has any.
func sameQuantization(output, like ending) error {
	same := func(a, b quantization) bool {
		return a.unsigned == b.unsigned
	}
	switch own := output.quantizations; {
	case len(own) == 0 || slices.EqualFunc(own, like.quantizations, same):
	case len(own) > 1:
		return fmt.Errorf("its output %.80q is made with %s, but read with %s", output.name, own[1].text, own[0].text)
	case len(like.quantizations) > 0:
		return fmt.Errorf("its output %.80q has %s, but the network's has %s", output.name, own[0].text, like.quantizations[0].text)
	}
	return nil
}

// sameOrder compares the order of the names that both have.
func sameOrder(role string, own, wanted []ending) error {
	shared := func(list, other []ending) []ending {
		return slices.DeleteFunc(slices.Clone(list), func(e ending) bool { return indexOfEnd(other, e.name) < 0 })
	}
	own, wanted = shared(own, wanted), shared(wanted, own)
	for i := range min(len(own), len(wanted)) {
		if own[i].name != wanted[i].name {
			return fmt.Errorf("it has the %s %.80q where the network has %.80q, and they are matched by their order", role, own[i].name, wanted[i].name)
		}
	}
	return nil
}

// sameSizes compares the tensors that are joined to a row. Each must have its share of that, whatever the batch.
func sameSizes(role string, own, wanted []ending) error {
	if len(own) != len(wanted) || len(own) == 1 {
		return nil
	}
	for i, e := range own {
		if a, b := e.size()*wanted[0].size(), wanted[i].size()*own[0].size(); a != b && a*b != 0 {
			return fmt.Errorf("its %ss %.80q and %.80q do not have the sizes of the network's", role, own[0].name, e.name)
		}
	}
	return nil
}

func (e ending) shapeText() string {
	var sizes []string
	for _, n := range e.dims[:min(len(e.dims), maxRank)] {
		if sizes = append(sizes, strconv.Itoa(n)); n <= 0 {
			sizes[len(sizes)-1] = "?"
		}
	}
	return "[" + strings.Join(sizes, ", ") + "]"
}

// size is 0 if more than the batch is open.
func (e ending) size() float64 {
	if !e.hasShape {
		return 0
	}
	size := 1.0
	for axis, n := range e.dims {
		if n > 0 || axis > 0 {
			size *= float64(max(n, 0))
		}
	}
	return size
}

// values returns the outputs that are the network's own.
func (e ends) values() []ending {
	return slices.DeleteFunc(slices.Clone(e.outputs), func(output ending) bool { return output.operator != "" })
}

func (e ends) has(operator string, from int) bool {
	return slices.ContainsFunc(e.outputs, func(output ending) bool { return output.operator == operator && output.from == from })
}

func (e ends) hasValues() bool { return len(e.values()) > 0 }

func (e ends) hasHead() bool { return slices.ContainsFunc(e.outputs, ending.isHead) }

func (e ending) isHead() bool { return e.operator != "" && e.operator != "ArgMax" }

func indexOfEnd(endings []ending, name string) int {
	return slices.IndexFunc(endings, func(e ending) bool { return e.name == name })
}
