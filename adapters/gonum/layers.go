package gonum

import (
	"gonum.org/v1/gonum/blas"

	"example.com/ffcheck/spec"
)

// panelNeurons is how many rows of weights are multiplied at a time. With tileRows, it keeps a product under
// four blocks of 64 by 64: from there on, gonum starts goroutines of its own, and allocates for each.
const panelNeurons = 64

// dense evaluates layers as matrix products.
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
		p.parameters, p.tape = p.parameters+(in+1)*out, p.tape+in+out
		p.scratch = max(p.scratch, 2*in, 2*out)
		p.custom = p.custom || l.Activation.Custom != nil
	}
	p.tape += len(ls[len(ls)-1].Weights) + p.scratch
	d, theta := &dense[T]{r, make([]layer[T], len(ls))}, make([]T, p.parameters)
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
	// gonum's Gemm is one dot product for each sum, but its float64 Gemv makes four sums at
	// once, which is nearly twice as fast. The rows of a tile still share a panel while it is in cache.
	_, wide := any(z).([]float64)
	byRow := rows == 1 || wide && min(l.in, l.out) >= 4
	for j := 0; j < l.out; j += panelNeurons {
		n, panel := min(panelNeurons, l.out-j), l.weights[j*l.in:]
		if !byRow {
			d.gemm(blas.NoTrans, blas.Trans, rows, n, l.in, 1, z, l.in, panel, l.in, 1, s[j:], l.out)
			continue
		}
		for i := range rows {
			d.gemv(blas.NoTrans, n, l.in, 1, panel, l.in, z[i*l.in:][:l.in], 1, 1, s[i*l.out+j:][:n], 1)
		}
	}
}
