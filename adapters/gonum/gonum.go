// Package gonum is a batched evaluator of graphs and layers on gonum's BLAS, in float64 and float32, with gradients.
//
// It shares no evaluation code with the reference, so each checks the other. It rejects invalid
// networks, may be called from several goroutines at once, and evaluates without allocating once it is warm.
package gonum

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"gonum.org/v1/gonum/blas"
	implementation "gonum.org/v1/gonum/blas/gonum"

	"example.com/ffcheck/spec"
)

// Open is the [spec.Factory] of the float64 evaluator.
func Open(context.Context) (spec.Evaluator, error) {
	var lib implementation.Implementation
	return &evaluator[float64]{"gonum", spec.Float64, runtime.GOMAXPROCS(0), routines[float64]{lib.Dgemm, lib.Dgemv, lib.Daxpy}}, nil
}

// Open32 is the [spec.Factory] of the float32 evaluator.
func Open32(context.Context) (spec.Evaluator, error) {
	var lib implementation.Implementation
	return &evaluator[float32]{"gonum32", spec.Float32, runtime.GOMAXPROCS(0), routines[float32]{lib.Sgemm, lib.Sgemv, lib.Saxpy}}, nil
}

type float interface{ float32 | float64 }

// routines are the BLAS calls of one precision.
type routines[T float] struct {
	gemm func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	gemv func(tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int)
	axpy func(n int, alpha T, x []T, incX int, y []T, incY int)
}

type evaluator[T float] struct {
	name      string
	precision spec.Precision
	threads   int
	routines[T]
}

func (e *evaluator[T]) Info() spec.Info {
	return spec.Info{
		Name:        e.name,
		Version:     "v0.17.0",
		Forms:       []spec.Form{spec.FormGraph, spec.FormLayers},
		Precision:   e.precision,
		Activations: spec.AllActivationNames(),
		Heads:       []spec.Head{spec.Softmax, spec.LogSoftmax},
		Gradients:   []spec.Gradient{spec.ByTheta, spec.ByInputs},
		Threads:     e.threads,
		Concurrent:  true,
	}
}

func (e *evaluator[T]) Load(_ context.Context, m spec.Model) (spec.Program, error) {
	if m.Network == nil {
		return nil, errors.New("there is no network")
	} else if err := m.Network.Validate(); err != nil {
		return nil, err
	}
	if m.Head != "" && m.Head != spec.Softmax && m.Head != spec.LogSoftmax {
		return nil, fmt.Errorf("there is no head %q", m.Head)
	}
	p := &program[T]{threads: e.threads, head: m.Head}
	p.inputs, p.outputs = m.Network.Dims()
	if ls, ok := m.Network.(spec.Layers); ok {
		p.kernel, p.plan = compileLayers(&e.routines, ls)
	} else {
		p.kernel, p.plan = compileGraph(&e.routines, m.Network.Graph())
	}
	return p, nil
}

// convert copies src into dst, which is at least as long.
func convert[To, From float](dst []To, src []From) {
	if same, ok := any(src).([]To); ok {
		copy(dst, same)
		return
	}
	dst = dst[:len(src)]
	for i, v := range src {
		dst[i] = To(v)
	}
}
