package correct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"example.com/ffcheck/spec"
)

// protocolLive is the most networks that are ever live at once.
const protocolLive = 8

type instance struct {
	*Evaluator
	live atomic.Int32
}

func (in *instance) Info() spec.Info { return in.Evaluator.Info }

func (e *Evaluator) refuse(cause error) error {
	err := fmt.Errorf("%w: outside the declaration: %v", spec.ErrFailed, cause)
	e.refusal.CompareAndSwap(nil, &err)
	return err
}

func (in *instance) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	info := in.Info()
	if live := int(in.live.Load()); live >= cmp.Or(info.Limits.Live, protocolLive) {
		return nil, in.refuse(fmt.Errorf("a load with %d networks live", live))
	}
	if err := checkModel(info, m); err != nil {
		return nil, in.refuse(err)
	}
	n := m.Network
	p := &program{instance: in, batch: m.Batch, head: m.Head, invalid: n.Validate()}
	if g, ok := n.(*spec.Graph); ok && in.style.resort && onlyOrder(p.invalid) {
		n, p.invalid = sorted(g), nil
	}
	switch q, quantized := n.(*spec.Quantized); {
	case p.invalid != nil && !in.style.lazy:
		return nil, p.invalid
	case p.invalid != nil:
	case quantized:
		p.network = integerNetwork{q.Clone().(*spec.Quantized), in.style}
	case info.Precision == spec.Float32 && !in.style.keepWide:
		p.network = compile[float32](n, in.style, info)
	default:
		p.network = compile[float64](n, in.style, info)
	}
	p.d, p.r = n.Dims()
	in.live.Add(1)
	return p, nil
}

func onlyOrder(err error) bool {
	invalid, ok := errors.AsType[*spec.InvalidError](err)
	return ok && invalid.Problems[0].Reason == spec.Order && invalid.Problems[len(invalid.Problems)-1].Reason == spec.Order
}

type program struct {
	*instance
	network interface {
		// run returns the largest size of any sum, which is not finite after an overflow.
		run(x, y [][]float64) (largestSum float64)
	}
	head        spec.Head
	invalid     error
	d, r, batch int
	closed      atomic.Bool
}

func (p *program) Eval(_ context.Context, x, y [][]float64) error {
	if err := p.checkCall(x, y); err != nil {
		return p.refuse(err)
	}
	if p.invalid != nil {
		return p.invalid
	}
	for i, row := range x {
		if len(row) != p.d {
			return fmt.Errorf("row %d has length %d, want %d", i+1, len(row), p.d)
		}
	}
	info, largestSum := p.Info(), p.network.run(x, y)
	if p.style.short != nil {
		applyHead[float32](p.head, style{order: p.style.order}, y)
	} else if info.Precision == spec.Float32 && !p.style.keepWide {
		applyHead[float32](p.head, p.style, y)
	} else {
		applyHead[float64](p.head, p.style, y)
	}
	info.Precision.RoundRows(y)
	switch {
	case info.Limits.Sum > 0 && !(largestSum <= info.Limits.Sum):
		return p.refuse(fmt.Errorf("a sum of size %v", largestSum))
	case p.style.wary && !(largestSum <= math.MaxFloat64):
		return errors.New("overflow")
	}
	return nil
}

func (p *program) checkCall(x, y [][]float64) error {
	info := p.Info()
	switch {
	case p.closed.Load():
		return errors.New("a call after Close")
	case len(x) == 0 || above(len(x), info.Limits.Batch) || p.batch > 0 && len(x) != p.batch:
		return fmt.Errorf("a batch of %d rows", len(x))
	case len(y) != len(x):
		return fmt.Errorf("room for %d rows of outputs, in a batch of %d", len(y), len(x))
	}
	for i, row := range x {
		if p.invalid == nil && len(y[i]) != p.r {
			return fmt.Errorf("room for %d outputs, not %d", len(y[i]), p.r)
		}
		for _, input := range row {
			if math.IsNaN(input) || math.IsInf(input, 0) || !representable(info, input) {
				return fmt.Errorf("the input %v", input)
			}
		}
	}
	return nil
}

func (p *program) Close() error {
	if p.closed.Swap(true) {
		return p.refuse(errors.New("a second Close"))
	}
	p.live.Add(-1)
	return nil
}
