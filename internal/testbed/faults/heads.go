package faults

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

const headKind = "heads"

var bothHeads = []spec.Head{spec.Softmax, spec.LogSoftmax}

// A head is how a program ends. Without a fault, only its name is chosen.
type head struct {
	name spec.Head
	// shift is taken from the logits of row i.
	shift                  func(rows [][]float64, i int) float64
	logOfQuotient, columns bool
}

func rowMaximum(rows [][]float64, i int) float64 { return slices.Max(rows[i]) }

func (h head) apply(precision spec.Precision, y [][]float64) {
	if h.columns {
		h.columns = false
		for k := range y[0] {
			var down []float64
			for _, row := range y {
				down = append(down, row[k])
			}
			h.apply(precision, [][]float64{down})
			for i, row := range y {
				row[k] = down[i]
			}
		}
		return
	}
	powers, shifted := make([][]float64, len(y)), make([][]float64, len(y))
	for i, row := range y {
		shift := h.shift(y, i)
		for _, s := range row {
			shifted[i], powers[i] = append(shifted[i], s-shift), append(powers[i], precision.Round(math.Exp(s-shift)))
		}
	}
	for i, row := range y {
		sum := 0.0
		for _, power := range powers[i] {
			sum += power
		}
		for k := range row {
			if row[k] = precision.Round(powers[i][k] / precision.Round(sum)); h.name == spec.LogSoftmax {
				if row[k] = math.Log(row[k]); !h.logOfQuotient {
					row[k] = shifted[i][k] - math.Log(precision.Round(sum))
				}
			}
		}
	}
	precision.RoundRows(y)
}

func headBug(minimum int, name spec.Head, witness spec.Case, change func(*head)) func(*drawer) bug {
	witness.Head = name
	return func(*drawer) bug { return bug{minimum, witness, onLoad(func(p *program) { change(&p.head) })} }
}

var headFaults = []entry{
	{"head-no-maximum", listed, layers32, "value/head/softmax", "exp is taken of the logits as they are, and overflows",
		headBug(2, spec.Softmax, at(dense(1, 1), 200), func(h *head) { h.shift = func([][]float64, int) float64 { return 0 } })},
	{"head-batch-maximum", listed, graph64, "value/head/softmax", "the maximum is that of the whole batch, so a row far below it underflows",
		headBug(2, spec.Softmax, batch(dense(1, 1), column(900, 0)...), func(h *head) {
			h.shift = func(rows [][]float64, _ int) float64 { return slices.Max(slices.Concat(rows...)) }
		})},
	{"head-log-of-softmax", listed, mlp32, "value/head/log_softmax", "log_softmax is the logarithm of a probability, which underflows",
		headBug(3, spec.LogSoftmax, at(layer([]float64{0, 0}, []float64{1}, []float64{0}), 200), func(h *head) { h.logOfQuotient = true })},
	{"head-wrong-axis", listed, layers64, "value/head/softmax", "the head runs down the batch, and not along each row",
		headBug(2, spec.Softmax, counting(dense(1, 1), 2), func(h *head) { h.columns = true })},
	{"head-ignored", listed, mlp64, "value/head/log_softmax", "the head is declared, but the logits are returned",
		headBug(2, spec.LogSoftmax, once(dense(1, 1)), func(h *head) { h.name = "" })},
	{"head-sticks", listed, layers64, "value/head/softmax", "a load without a head keeps that of the load before it", func(*drawer) bug {
		var last spec.Head
		witness := beside(once(dense(1, 1)), []spec.Call{{Network: 1}}, dense(1, 1))
		witness.Others[0].Head = spec.Softmax
		return bug{2, witness, onLoad(func(p *program) { p.head.name, last = cmp.Or(p.head.name, last), p.head.name })}
	}},
}
