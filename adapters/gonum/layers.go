package gonum

import (
	"gonum.org/v1/gonum/blas"

	"example.com/ffcheck/spec"
)

// tileColumns keeps a product of tileRows rows under four blocks of 64 by 64. From there on,
// gonum starts goroutines of its own, and allocates for each.
const tileColumns = 192

// dense evaluates layers as one matrix product each.
type dense[T float] struct {
	*routines[T]
	layers []layer[T]
}

type layer[T float] struct {
	in, out    int
	weights    []T // one row for each neuron
	biases     []T
	activation activation
}

func compileLayers[T float](r *routines[T], ls spec.Layers) (kernel[T], plan) {
	var p plan
	for _, l := range ls {
		in, out := len(l.Weights[0]), len(l.Weights)
		p.work += (in + 1) * out
		p.scratch = max(p.scratch, 2*in, 2*out)
		p.custom = p.custom || l.Activation.Custom != nil
	}
	d, theta := &dense[T]{r, make([]layer[T], len(ls))}, make([]T, p.work)
	for i, l := range ls {
		in, out := len(l.Weights[0]), len(l.Weights)
		for j, row := range l.Weights {
			convert(theta[j*in:], row)
		}
		convert(theta[in*out:], l.Biases)
		d.layers[i] = layer[T]{in, out, theta[:in*out], theta[in*out:][:out], compileActivation(l.Activation)}
		theta = theta[(in+1)*out:]
	}
	return d, p
}

func (d *dense[T]) run(x, y [][]float64, scratch []T) {
	from, to := scratch[:len(scratch)/2], scratch[len(scratch)/2:]
	for i, row := range x {
		convert(from[i*len(row):], row)
	}
	for i := range d.layers {
		l := &d.layers[i]
		d.sums(l, len(x), from, to)
		activate(&l.activation, to[:len(x)*l.out])
		from, to = to, from
	}
	for i, row := range y {
		convert(row, from[i*len(row):][:len(row)])
	}
}

// sums sets each row of s to W z + b, for that row of z.
func (d *dense[T]) sums(l *layer[T], rows int, z, s []T) {
	for i := range rows {
		copy(s[i*l.out:], l.biases)
	}
	if rows == 1 {
		d.gemv(blas.NoTrans, l.out, l.in, 1, l.weights, l.in, z[:l.in], 1, 1, s[:l.out], 1)
		return
	}
	for j := 0; j < l.out; j += tileColumns {
		n := min(tileColumns, l.out-j)
		d.gemm(blas.NoTrans, blas.Trans, rows, n, l.in, 1, z, l.in, l.weights[j*l.in:], l.in, 1, s[j:], l.out)
	}
}
