package triage

import (
	"math"
	"strconv"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// slight is the size under which an error looks like one of rounding.
const slight = 0x1p-10

// size returns the size of the bug's errors. A lost term can be small by chance, so without a sweep
// only an error that stays slight under other numbers has a size.
func (d *diagnosis) size(own *trial.Failure) float64 {
	if leftByVJP(d.Symptom, d.needs) {
		return trial.AnySize // what a vjp leaves behind adds up
	} else if d.Swept > 0 && d.Swept < trial.AnySize/trial.Order {
		return legible(d.Swept)
	} else if d.Swept > 0 {
		return trial.AnySize
	}
	const variants, enough = 8, 3
	size, failing := own.Size(), 0
	for variant := 0; variant < variants && size < slight && !d.OutOfTime(); variant++ {
		p := d.Plan.Edited(edit.Nets(edit.Varied(d.Plan.Case, edit.AnyRole, variant), edit.Every, func(n *edit.Net) {
			n.Numbers(edit.AnyRole, func(x *float64) { *x *= 1 + float64(variant%2)/math.Pi }) // half of them get many digits
		}))
		if p == nil {
			continue
		} else if f := d.Run(p).Failure; f != nil && d.Unexplained(f) {
			size, failing = max(size, f.Size()), failing+1
		} else if f != nil && f.Size() < slight { // another finding accounts for it, and this bug adds nothing gross
			failing++
		}
	}
	if size >= slight || failing < enough || d.OutOfTime() {
		return trial.AnySize
	}
	return legible(size)
}

// flakySize is the size of a bug whose case cannot be varied.
func flakySize(f *trial.Failure) float64 {
	if f.Size() >= slight {
		return trial.AnySize
	}
	return legible(f.Size())
}

func legible(size float64) float64 {
	size, _ = strconv.ParseFloat(strconv.FormatFloat(size, 'g', 2, 64), 64)
	return size
}

// measure notes a failure that the finding accounts for, if that shows how many steps its bug is off. A later layer would magnify them.
func (f *Finding) measure(failure *trial.Failure) {
	if q, ok := failure.Plan.Case.Network.(*spec.Quantized); ok && q.Depth() == 1 {
		f.measured, f.worst = f.measured+1, max(f.worst, failure.Size())
	}
}

// reportedSize is a step or two for a quantised bug that never was more. Other numbers would not reach a clamp or a tie, so only the run's cases can tell.
func (f *Finding) reportedSize() float64 {
	const enough = 8
	if !f.Known() && f.measured >= enough && f.worst <= 2*trial.OneStep {
		return legible(f.worst)
	}
	return f.size
}
