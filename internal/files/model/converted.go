package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/files/disk"
	"example.com/ffcheck/spec"
)

// UseConverted makes the ONNX file at path, which a converter made of the model, its File.
// A file in a narrower arithmetic is another network, so it takes the model's place, and that becomes the Original.
func (m *Model) UseConverted(path string) error {
	converted, err := disk.Read(path, func(file io.Reader) (*onnx.Converted, error) {
		d, r := m.Network.Dims()
		return onnx.ReadConverted(file, os.DirFS(filepath.Dir(path)), d, r)
	})
	if err != nil {
		return err
	}
	notices, err := m.compare(converted)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, quantized := m.Network.(*spec.Quantized)
	switch narrow := converted.Narrow; {
	case narrow == nil:
		m.File = converted.File
	case quantized:
		m.shiftTo(narrow)
		if err := narrow.Network.Validate(); err != nil {
			return fmt.Errorf("%s: the network is invalid:\n%w", path, err)
		} else if err := m.wantSameEnds(narrow); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		m.File, m.Tails = narrow.File, narrow.Tails
	case narrow.Precision == m.Precision || m.Precision != "" && holds(narrow.Precision, m.Precision):
		m.File, m.Tails, m.OwnTails = narrow.File, narrow.Tails, true
	default:
		if err := narrow.Network.Validate(); err != nil {
			return fmt.Errorf("%s: the network is invalid:\n%w", path, err)
		}
		own := fromONNX(narrow)
		own.KeepTails()
		notices, own.Notices, own.Original = append(notices, own.Notices...), m.Notices, m.Network
		if d, _ := m.Network.Dims(); own.realInputs == nil { // the rows are the original's
			own.realInputs = slices.Repeat([]onnx.Scaling{{Scale: 1}}, d)
		}
		*m = *own
	}
	for _, notice := range notices {
		m.Notices = append(m.Notices, path+": "+notice)
	}
	return nil
}

// compare refuses a conversion that differs from the model in a way that judging its logits would not show.
func (m *Model) compare(c *onnx.Converted) (notices []string, err error) {
	if m.imported != nil {
		notices, err = c.Compare(m.imported)
	}
	if c.Narrow != nil {
		err = cmp.Or(m.wantSameTails(c.Narrow), err, m.wantSameBatches(fromONNX(c.Narrow)))
	}
	return append(notices, c.Notices...), err
}

// wantSameTails refuses a narrow conversion whose probabilities or labels are others. It may add them beside the logits.
func (m *Model) wantSameTails(narrow *onnx.Imported) error {
	for _, tail := range narrow.Tails {
		if indexOfTail(m.Tails, tail) < 0 && (tail.WithLogits == nil || len(m.Tails) > 0) {
			return fmt.Errorf("its final %s gives what the network does not", tail.Operator)
		}
	}
	return nil
}

// wantSameBatches refuses a narrow conversion that has lost its source's batches. It would be judged one row at a time.
func (m *Model) wantSameBatches(narrow *Model) error {
	if narrow.holdsBatch() && !m.holdsBatch() {
		return errors.New("its batch is open, but unlike the network it mixes the rows of one, or fixes their number inside")
	}
	return nil
}

// holdsBatch reports whether the file leaves its batch open, and is only sent one row.
func (m *Model) holdsBatch() bool {
	if m.File == nil {
		return false
	}
	file, err := m.File(spec.Info{Precision: m.Precision, Tensors: true})
	return err == nil && slices.Contains(file.HeldAxes, 0)
}

// shiftTo follows an optimiser that moves a model between int8 and uint8, which changes no value if its ends are real numbers.
func (m *Model) shiftTo(narrow *onnx.Imported) {
	q, _ := m.Network.Clone().(*spec.Quantized)
	shift := map[[2]spec.Precision]int{{spec.Int8, spec.Uint8}: 128, {spec.Uint8, spec.Int8}: -128}[[2]spec.Precision{q.Type, narrow.Precision}]
	if shift == 0 || m.realInputs == nil || narrow.RealInputs == nil {
		return
	}
	q.Input.ZeroPoint += shift
	for i := range q.Layers {
		q.Layers[i].Output.ZeroPoint += shift
	}
	q.Type, m.Network = narrow.Precision, q
	m.Notices = append(m.Notices, fmt.Sprintf("the conversion is in %s, so each of the network's values was shifted by %d", q.Type, shift))
}

// wantSameEnds refuses a conversion of a quantised network whose integers stand for other numbers. Only integers are judged, so that would not show.
func (m *Model) wantSameEnds(narrow *onnx.Imported) error {
	source, _ := m.Network.(*spec.Quantized)
	converted, ok := narrow.Network.(*spec.Quantized)
	if !ok || converted.Type != source.Type {
		return fmt.Errorf("it computes in %s, but the network is quantised to %s", narrow.Precision, source.Type)
	}
	// A scale may have been folded into another, in float32.
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(math.Abs(a), math.Abs(b)) }
	same := func(a, b spec.Quantization) bool {
		return a.ZeroPoint == b.ZeroPoint && near(float64(a.Scale), float64(b.Scale))
	}
	if want, got := source.Layers[len(source.Layers)-1].Output, converted.Layers[len(converted.Layers)-1].Output; !same(want, got) {
		return fmt.Errorf("its outputs have the scale %v and the zero point %d, but the network's have %v and %d", got.Scale, got.ZeroPoint, want.Scale, want.ZeroPoint)
	}
	if m.realInputs == nil || len(m.realInputs) != len(narrow.RealInputs) {
		if !same(source.Input, converted.Input) {
			return errors.New("its inputs have another scale or zero point than the network's")
		}
		return nil
	}
	for i, want := range m.realInputs {
		got, wantStep, gotStep := narrow.RealInputs[i], float64(source.Input.Scale), float64(converted.Input.Scale)
		wantZero, gotZero := want.Shift/wantStep+float64(source.Input.ZeroPoint), got.Shift/gotStep+float64(converted.Input.ZeroPoint)
		if !near(want.Scale/wantStep, got.Scale/gotStep) || !near(wantZero, gotZero) && math.Abs(wantZero-gotZero) > 0.01 {
			return fmt.Errorf("it scales or shifts input %d otherwise than the network, before it is quantised", i+1)
		}
	}
	return nil
}

// holds reports whether a conversion to one precision has no reason to change a number of another.
func holds(wide, narrow spec.Precision) bool {
	return wide == spec.Float64 || wide == spec.Float32 && narrow != spec.Float64
}

func indexOfTail(tails []onnx.Tail, like onnx.Tail) int {
	return slices.IndexFunc(tails, func(t onnx.Tail) bool {
		if t.Part != nil && like.Part != nil {
			return t.Part.From == like.Part.From && indexOfTail([]onnx.Tail{t.Part.Tail}, like.Part.Tail) == 0
		} else if t.Operator == like.Operator && (isUnfollowed(t) || isUnfollowed(like)) {
			return true // as after a quantised softmax; it is left off, with a notice
		} else if t.Labels != nil || like.Labels != nil {
			return slices.Equal(t.Labels, like.Labels)
		}
		return t.Head == like.Head && (t.Head != "" || t.Operator == like.Operator)
	})
}

func isUnfollowed(t onnx.Tail) bool {
	if t.Head != "" || t.Labels != nil {
		return false
	}
	_, err := t.File(spec.Info{})
	return errors.Is(err, errors.ErrUnsupported)
}
