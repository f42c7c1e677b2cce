package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// canOverflow reports whether a row may be sent that overflows. No row alone overflows an int32.
func canOverflow(info spec.Info) bool { return info.Limits.Sum == 0 && !build.Quantizes(info) }

// afterBadCall puts an overflow or a rejection before a plain call.
func afterBadCall(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if b.Chance(0.5) {
		l.call(0, l.Sample.Rows)
	}
	d, _ := l.Network.Dims()
	overflows := canOverflow(b.Info)
	switch kind := b.Int(0, 5); {
	case kind == 5 && overflows: // networks may share their buffers, and a wider one reaches the padding
		f := b.Shaped(b.Int(1, 12), b.Int(4, 16), b.Int(4, 16), b.Int(1, 12))
		rows := b.Fill(f, 1)
		rows[0] = b.OverflowingRow(len(rows[0]))
		l.calls = append(l.calls, spec.Call{Network: l.add(f.Network(b.Form), b.Form), Inputs: rows, Close: b.Chance(0.5)})
	case kind < 3 && overflows:
		rows := l.fresh(choice.Pick(b.Source, 1, len(l.Sample.Rows), 3))
		rows[b.Int(0, len(rows)-1)] = b.OverflowingRow(d)
		if b.Chance(0.25) { // large batches have kernels of their own
			l.Sample.Rows = l.fresh(b.Int(8, 70))
			rows = slices.Concat(rows, l.Sample.Rows[min(len(rows), len(l.Sample.Rows)):])
		}
		l.call(0, rows)
	case kind == 3 || build.Quantizes(b.Info) && b.Form == spec.FormONNX:
		l.call(0, b.WrongLength(l.Sample.Rows))
	default:
		reason := choice.Pick(b.Source, spec.Cycle, spec.Cycle, spec.Order, spec.UnknownVertex)
		if b.Form == spec.FormLayers || b.Form == spec.FormMLP {
			reason = choice.Pick(b.Source, spec.Shape, spec.UnknownActivation)
		} else if b.Form == spec.FormQuantized {
			reason = spec.Shape
		}
		invalid, err := b.Invalid(reason)
		if err != nil {
			return spec.Case{}, err
		}
		l.once(invalid.Network, b.Form, invalid.Rows)
	}
	l.call(0, l.Sample.Rows)
	return l.done()
}

// afterOverflowInPadding leaves an overflow wherever a kernel may read past a layer or a batch.
func afterOverflowInPadding(b *build.Builder, turn int) (spec.Case, error) {
	var s callList
	n, batches := b.Padded(turn)
	network := s.add(n, b.Form)
	for _, rows := range batches {
		s.call(network, edit.CloneRows(rows))
	}
	return s.done()
}
