// Package process plugs in an evaluator written in any language: a harness, which runs as a child process
// and exchanges one JSON object per line on its standard input and output. The protocol is in docs/protocol.md.
package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

// A Command says how to start a harness. Its Open method is a [spec.Factory].
type Command struct {
	// Args are the program and its arguments. No shell reads them.
	Args []string
	// Env holds further environment variables, each as KEY=value.
	Env []string
	// Trace, if set, receives every request and reply as a line, after the harness's process id and > or <.
	// Writes to it are never concurrent, and their errors are ignored.
	Trace io.Writer
}

// Open starts the harness and waits for its reply to hello, until ctx ends. The harness outlives ctx.
//
// Each call on the evaluator waits until its own context ends. A crash, a hang or a malformed reply
// ends the harness, and every later call fails at once with the same error.
//
// The evaluator has three more methods:
//
//	Close() error          // ends the harness and all that it started; it must be called
//	Log() string           // the last lines of the harness's own output
//	IgnoredKeys() []string // the keys in its hello that mean nothing to this release
//
// Close returns an error, each time, if the harness then exited by itself with a status other than 0.
//
// Its programs are [spec.Timer]s and [spec.Differentiator]s. Their Close waits 10 s for the reply; CloseContext(ctx) error waits until ctx ends.
func (c Command) Open(ctx context.Context) (spec.Evaluator, error) {
	conn, err := dial(c)
	if err != nil {
		return nil, fmt.Errorf("cannot start the harness: %w", err)
	}
	e := &evaluator{conn: conn}
	err = conn.call(ctx, newRequest("hello").value("protocol", protocolVersion), func(r reply) (err error) {
		e.info, e.ignored, err = r.hello()
		return err
	})
	if err != nil {
		conn.close()
		if log := e.Log(); log != "" {
			err = fmt.Errorf("%w\nits last output:\n%s", err, log)
		}
		return nil, fmt.Errorf("cannot use the harness (%s): %w", escape.Command(c.Args), err)
	}
	if e.info.Name == "" {
		e.info.Name = filepath.Base(c.Args[len(c.Args)-1])
	}
	return e, nil
}

type evaluator struct {
	conn    *conn
	info    spec.Info
	ignored []string
	loads   atomic.Uint32
}

func (e *evaluator) Info() spec.Info { return e.info }

func (e *evaluator) IgnoredKeys() []string { return slices.Clone(e.ignored) }

func (e *evaluator) Log() string { return e.conn.child.Said() }

func (e *evaluator) Close() error { return e.conn.close() }

// PeakMemory returns the most bytes that the running harness has had resident, or 0 if that is unknown.
func (e *evaluator) PeakMemory() int64 { return e.conn.child.PeakMemory() }

// Kill ends the harness at once. Close then does not report how it exited.
func (e *evaluator) Kill() {
	e.conn.killed.Store(true)
	e.conn.child.Abort()
}

func (e *evaluator) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if m.Network == nil || m.Network == (*spec.Graph)(nil) || m.Network == (*spec.Quantized)(nil) {
		return nil, unsendable(errors.New("the model has no network"))
	}
	p := &program{evaluator: e, id: int((e.loads.Add(1)-1)%math.MaxInt32) + 1}
	req := newRequest("load").value("id", p.id).value("form", m.Form)
	if m.Form == spec.FormONNX {
		file, err := onnx.Export(m, e.info)
		if err != nil {
			return nil, unsendable(err)
		}
		req.onnx(file)
	} else {
		req.network(m.Network)
	}
	if m.Head != "" && m.Form != spec.FormONNX {
		req.value("head", m.Head)
	}
	if m.Network != nil {
		p.inputs, p.outputs = m.Network.Dims()
		p.shaped = hasValues(m.Network)
	}
	err := e.conn.call(ctx, req, func(r reply) (err error) {
		p.loadTime, p.loadTimed, err = r.nanoseconds()
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// hasValues reports whether n is valid, or would be in another order.
func hasValues(n spec.Network) bool {
	invalid, ok := errors.AsType[*spec.InvalidError](n.Validate())
	return !ok || !slices.ContainsFunc(invalid.Problems, func(p spec.Problem) bool { return p.Reason != spec.Order })
}

// unsendable keeps an error of our own from being taken for the library's rejection.
func unsendable(err error) error {
	if errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return fmt.Errorf("%w: %w", errors.ErrUnsupported, err)
}

// closeTimeout bounds the one request that comes without a context.
const closeTimeout = 10 * time.Second

type program struct {
	evaluator       *evaluator
	id              int
	inputs, outputs int
	shaped          bool // the definition says how many outputs there are
	loadTime        time.Duration
	loadTimed       bool
	vjpTime         atomic.Pointer[time.Duration]
	closed          atomic.Bool
}

func (p *program) Eval(ctx context.Context, x, y [][]float64) error {
	if len(x) == 0 { // the protocol has no empty batch
		return nil
	}
	req := newRequest("eval").value("id", p.id).rows("inputs", x, p.evaluator.info.Precision)
	return p.call(ctx, req, len(x)*p.outputs, func(r reply) error {
		outputs, err := r.outputs(p.evaluator.info.Precision, req.numbersAsked)
		if err != nil {
			return err
		}
		for i := range min(len(y), len(outputs)) {
			copy(y[i], outputs[i])
		}
		return p.checkShape(x, outputs)
	})
}

func (p *program) VJP(ctx context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if len(p.evaluator.info.Gradients) == 0 {
		return fmt.Errorf("%w: the harness does not declare gradients", errors.ErrUnsupported)
	}
	req := newRequest("vjp").value("id", p.id).rows("inputs", x, p.evaluator.info.Precision).rows("cotangents", cotangents, p.evaluator.info.Precision)
	return p.call(ctx, req, len(theta)+len(inputs)*p.inputs, func(r reply) error {
		elapsed, given, err := r.nanoseconds()
		if p.vjpTime.Store(nil); given {
			p.vjpTime.Store(&elapsed)
		}
		return cmp.Or(r.gradients(p.evaluator.info.Precision, req.numbersAsked, theta, inputs), err)
	})
}

// VJPTime returns how long the library took for the last vjp, if it said.
func (p *program) VJPTime() (time.Duration, bool) {
	if elapsed := p.vjpTime.Load(); elapsed != nil {
		return *elapsed, true
	}
	return 0, false
}

func (p *program) Time(ctx context.Context, batches [][][]float64, repeat int) (elapsed time.Duration, outputs [][][]float64, err error) {
	if !p.evaluator.info.Timing {
		return 0, nil, fmt.Errorf("%w: the harness does not declare timing", errors.ErrUnsupported)
	}
	rows := 0
	for _, x := range batches {
		rows += len(x)
	}
	req := newRequest("time").value("id", p.id).batches("batches", batches, p.evaluator.info.Precision).value("repeat", repeat)
	err = p.call(ctx, req, rows*p.outputs, func(r reply) (err error) {
		if elapsed, outputs, err = r.timing(p.evaluator.info.Precision, req.numbersAsked); err != nil {
			return err
		}
		if len(outputs) != len(batches) {
			return fmt.Errorf(`"outputs" has %d batches, want %d`, len(outputs), len(batches))
		}
		for i, x := range batches {
			if err := p.checkShape(x, outputs[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return elapsed, outputs, err
}

func (p *program) LoadTime() (time.Duration, bool) { return p.loadTime, p.loadTimed }

func (p *program) call(ctx context.Context, req *request, numbers int, read func(reply) error) error {
	if p.closed.Load() {
		return fmt.Errorf("%w: the network is closed", spec.ErrFailed)
	}
	req.numbersAsked = numbers
	return p.evaluator.conn.call(ctx, req, read)
}

// checkShape accepts any shape for a call that should have been rejected: that it was answered is the verdict.
func (p *program) checkShape(x, outputs [][]float64) error {
	if !p.shaped || slices.ContainsFunc(x, func(row []float64) bool { return len(row) != p.inputs }) {
		return nil
	}
	if len(outputs) != len(x) {
		return fmt.Errorf(`"outputs" has the wrong shape: %s, want %d`, describe.Count(len(outputs), "row"), len(x))
	}
	for i, row := range outputs {
		if len(row) != p.outputs {
			return fmt.Errorf(`"outputs" has the wrong shape: %s in row %d, want %d`, describe.Count(len(row), "number"), i+1, p.outputs)
		}
	}
	return nil
}

func (p *program) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return p.CloseContext(ctx)
}

func (p *program) CloseContext(ctx context.Context) error {
	if p.closed.Swap(true) {
		return nil
	}
	return p.evaluator.conn.call(ctx, newRequest("close").value("id", p.id), func(reply) error { return nil })
}
