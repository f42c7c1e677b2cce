package gonum

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/blas"
)

func (p *program[T]) VJP(_ context.Context, x, cotangents [][]float64, theta []float64, inputs [][]float64) error {
	if p.custom || p.head != "" {
		return fmt.Errorf("%w: a custom activation or a head has no slope", errors.ErrUnsupported)
	} else if err := errors.Join(p.checkRows(x, cotangents), p.checkRoom(x, theta, inputs)); err != nil {
		return err
	}
	w, rows := p.take(), tileHeight(len(x), p.tape)
	defer p.release(w)
	scratch := w.reserve(p.parameters + rows*p.tape)
	totals, tape := scratch[:p.parameters], scratch[p.parameters:]
	clear(totals)
	for len(x) > 0 {
		n := min(rows, len(x))
		p.differentiate(x[:n], cotangents[:n], inputs[:n], totals, tape[:n*p.tape])
		x, cotangents, inputs = x[n:], cotangents[n:], inputs[n:]
	}
	convert(theta, totals)
	return nil
}

func (p *program[T]) checkRoom(x [][]float64, theta []float64, inputs [][]float64) error {
	if len(theta) != p.parameters || !slices.EqualFunc(x, inputs, func(a, b []float64) bool { return len(a) == len(b) }) {
		return fmt.Errorf("the gradients need room for %d parameters, and for %d rows of %d inputs", p.parameters, len(x), p.inputs)
	}
	return nil
}

// differentiate keeps, on the tape, the inputs and then each layer's sums and values. Two blocks of adjoints follow.
func (d *dense[T]) differentiate(x, cotangents, inputs [][]float64, totals, tape []T) {
	rows, at := len(x), 0
	for i, row := range x {
		convert(tape[i*len(row):], row)
	}
	for i := range d.layers {
		l := &d.layers[i]
		z, sums := tape[at:], tape[at+rows*l.in:][:rows*l.out]
		d.sums(l, rows, z, sums)
		at += rows * (l.in + l.out)
		activate(&l.activation, append(tape[at:at], sums...))
	}
	free := tape[at+rows*len(cotangents[0]):]
	adjoints, earlier := free[:len(free)/2], free[len(free)/2:]
	for i, row := range cotangents {
		convert(adjoints[i*len(row):], row)
	}
	for i := len(d.layers) - 1; i >= 0; i-- {
		l := &d.layers[i]
		at -= rows * (l.in + l.out)
		chain(&l.activation, tape[at+rows*l.in:][:rows*l.out], adjoints)
		own := totals[len(totals)-(l.in+1)*l.out:]
		d.gemm(blas.Trans, blas.NoTrans, l.out, l.in, rows, 1, adjoints, l.out, tape[at:], l.in, 1, own, l.in)
		for row := range rows {
			d.axpy(l.out, 1, adjoints[row*l.out:], 1, own[l.in*l.out:], 1)
		}
		d.gemm(blas.NoTrans, blas.NoTrans, rows, l.in, l.out, 1, adjoints, l.out, l.weights, l.in, 0, earlier, l.in)
		adjoints, earlier, totals = earlier, adjoints, totals[:len(totals)-len(own)]
	}
	for i, row := range inputs {
		convert(row, adjoints[i*len(row):][:len(row)])
	}
}

// differentiate keeps three matrices on the tape: values, sums and adjoints.
func (s *sparse[T]) differentiate(x, cotangents, inputs [][]float64, totals, tape []T) {
	rows, size := len(x), len(tape)/3
	values, sums, adjoints := tape[:size], tape[size:2*size], tape[2*size:]
	s.forward(x, values, sums)
	clear(adjoints)
	scatter(adjoints, s.outputs, cotangents)
	edges, biases := s.edges, totals[len(s.edges):]
	for k := len(s.units) - 1; k >= 0; k-- {
		u := &s.units[k]
		deltas := adjoints[int(u.vertex)*rows:][:rows]
		chain(&u.activation, sums[int(u.vertex)*rows:][:rows], deltas)
		for _, delta := range deltas {
			biases[k] += delta
		}
		first := len(edges) - len(u.terms)
		for j, t := range u.terms {
			var total T
			for i, delta := range deltas {
				total += delta * values[int(t.source)*rows+i]
				adjoints[int(t.source)*rows+i] += t.weight * delta
			}
			totals[edges[first+j]] += total
		}
		edges = edges[:first]
	}
	gather(inputs, adjoints, s.inputs)
}
