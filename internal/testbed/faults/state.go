package faults

import (
	"cmp"
	"context"
	"slices"

	"example.com/ffcheck/spec"
)

// stateFaults carry something from one row, call or network to another.
var stateFaults = []entry{
	{"accumulating", listed, layers64, "state/repeat", "The output buffer is added to, and never cleared.", func(*drawer) bug {
		return bug{2, after(once(dense(1, 1)), column(2)), onCalls(func(_ *program, next evalFunc) evalFunc {
			var previous [][]float64
			return next.then(func(_, y [][]float64) {
				for i := range min(len(y), len(previous)) {
					for k := range y[i] {
						y[i][k] += previous[i][k]
					}
				}
				previous = cloneRows(y)
			})
		})}
	}},
	{"first-batch-size", listed, mlp32, "state/batch", "Buffers are sized by the first call, and later rows are not computed.", func(*drawer) bug {
		return bug{2, after(counting(dense(1, 1), 2), column(1)), onCalls(func(_ *program, next evalFunc) evalFunc {
			capacity := 0
			return next.then(func(_, y [][]float64) {
				capacity = cmp.Or(capacity, len(y))
				for i := capacity; i < len(y); i++ {
					clear(y[i])
				}
			})
		})}
	}},
	{"nan-remains", listed, graph64, "state/recover", "A buffer is cleared by multiplying it by 0, which leaves NaN after an overflow.", func(*drawer) bug {
		return bug{2, after(once(neuron(identity, 2, 0)), column(1e308)), onUnits(func(_ *program, _ int, u *unit) {
			var old float64
			u.alter(func(x, y float64) float64 {
				y, old = y+0*old, x+0*old
				return y
			})
		})}
	}},
	{"sticky-error", listed, layers32, "state/recover", "The error flag of a rejected call is never reset.", func(*drawer) bug {
		return bug{2, after(once(dense(1, 1)), [][]float64{{1, 2}}), onCalls(func(_ *program, next evalFunc) evalFunc {
			var err error
			return func(x, y [][]float64) error {
				if err == nil {
					err = next(x, y)
				}
				return err
			}
		})}
	}},
	{"static-weights", listed, graph32, "state/interleave", "Networks of one shape share a buffer of weights, so the last to load wins.", func(*drawer) bug {
		witness := beside(once(neuron(identity, 1, 0)), []spec.Call{{}, {Network: 1}}, neuron(identity, 2, 0))
		return bug{2, witness, onLoad(func(p *program) {
			for _, q := range p.evaluator.live {
				if q.sameShape(p) {
					q.adopt(p)
				}
			}
		})}
	}},
	{"overwritten-inputs", listed, layers64, "state/arguments", "The caller's rows serve as scratch space.", func(*drawer) bug {
		witness := once(dense(1, 1))
		witness.OverwriteArguments = true
		return bug{2, witness, afterCalls(func(x, y [][]float64) {
			for i := range x {
				copy(x[i], y[i])
			}
		})}
	}},
	{"kept-weights", listed, mlp64, "state/arguments", "The caller's weights are used without a copy.", func(*drawer) bug {
		witness := once(dense(1, 1))
		witness.OverwriteArguments = true
		return bug{2, witness, onLayers(func(p *program, i, _ int, layer []unit) {
			for k := range layer {
				layer[k].weights = p.argument.(spec.Layers)[i].Weights[k]
			}
		})}
	}},
	{"sorted-argument", blind, graph64, "state/arguments", "The caller's edges are sorted in place.", func(*drawer) bug {
		witness := once(sketch("x y1 y2", "x>y2 x>y1"))
		witness.OverwriteArguments = true
		return bug{3, witness, onLoad(func(p *program) {
			g := p.argument.Graph()
			position := positions(g)
			slices.SortStableFunc(g.Edges, func(a, b spec.Edge) int { return position[a.To] - position[b.To] })
		})}
	}},
	{"hot-path", blind, graph32, "state/repeat", "After some calls a network is compiled, by code that drops negative biases.", func(d *drawer) bug {
		calls := d.size("calls", 3, 64)
		witness := after(once(neuron(identity, 1, -1)), slices.Repeat([][][]float64{column(1)}, calls-1)...)
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			count := 0
			return func(x, y [][]float64) error {
				if count++; count == calls {
					for v, u := range p.units {
						p.units[v].bias = max(u.bias, 0)
					}
				}
				return next(x, y)
			}
		})}
	}},
	{"prefix-memo", blind, mlp64, "state/repeat", "A call is answered from the last one if their rows match, but the last input is not compared.", func(*drawer) bug {
		return bug{3, after(at(dense(2, 1), 1, 2), [][]float64{{1, 1}}), onCalls(func(_ *program, next evalFunc) evalFunc {
			var lastX, lastY [][]float64
			match := func(a, b []float64) bool { return len(a) > 1 && slices.Equal(a[:len(a)-1], b[:len(b)-1]) }
			return next.then(func(x, y [][]float64) {
				for i := 0; i < len(y) && slices.EqualFunc(x, lastX, match); i++ {
					copy(y[i], lastY[i])
				}
				lastX, lastY = cloneRows(x), cloneRows(y)
			})
		})}
	}},
	{"shrinking-batch", blind, layers32, "state/batch", "A batch under half the size of the one before reuses its buffer, and reads the old last row.", func(*drawer) bug {
		return bug{2, after(once(dense(1, 1)), column(1, 1, 1)), onCalls(func(_ *program, next evalFunc) evalFunc {
			var previous [][]float64
			return next.then(func(_, y [][]float64) {
				if 2*len(y) < len(previous) {
					copy(y[len(y)-1], previous[len(previous)-1])
				}
				previous = cloneRows(y)
			})
		})}
	}},
	{"silent-relu", blind, graph64, "state/repeat", "A hidden relu that does not fire writes nothing, and keeps its value from before.", func(*drawer) bug {
		ls := chain(2)
		ls[0].Activation = relu
		return bug{3, after(at(ls, -2), column(1)), onHidden(func(u *unit) {
			if old := 0.0; u.activation == relu {
				u.alter(func(x, _ float64) float64 {
					old = where(x > 0, x, old)
					return old
				})
			}
		})}
	}},
	{"padding-row", blind, mlp32, "state/batch", "In a batch, a row of zeros is taken for padding.", func(*drawer) bug {
		return bug{2, batch(dense(1, 1), column(1, 0)...), afterCalls(func(x, y [][]float64) {
			for i, row := range x {
				if len(x) > 1 && nonzeros(row) == 0 {
					clear(y[i])
				}
			}
		})}
	}},
	{"overflow-spreads", blind, layers64, "state/recover", "Rows are computed in pairs and masked by multiplying, so one that overflows spoils its neighbour.", func(*drawer) bug {
		return bug{2, batch(neuron(identity, 2, 0), column(1e308, 1)...), afterCalls(func(_, y [][]float64) {
			for i := range len(y) &^ 1 {
				for k := range y[i] {
					y[i][k] += 0 * y[i^1][k]
				}
			}
		})}
	}},
	{"stale-marks", blind, graph32, "state/recover", "Rejecting a cycle leaves the search's marks set, so the next network is called a cycle too.", func(*drawer) bug {
		marked := false
		witness := beside(once(dense(1, 1)), []spec.Call{{Network: 1, Inputs: column(1)}}, sketch("x y", "y>y"))
		h := loadFails(errCycle, func(*program) (stale bool) {
			stale, marked = marked, false
			return stale
		})
		h.invalid = func(_ context.Context, _ spec.Network, err *spec.InvalidError) error {
			marked = err.Has(spec.Cycle)
			return err
		}
		return bug{2, witness, h}
	}},
	{"slot-pool", blind, mlp32, "state/interleave", "There are a few slots for networks, and one more evicts the oldest.", func(d *drawer) bug {
		slots := d.between("slots", 2, 7)
		steps := make([]spec.Call, slots+1)
		for i := range steps {
			steps[i].Network = i
		}
		witness := beside(once(dense(1, 1)), steps, slices.Repeat([]spec.Network{dense(1, 1)}, slots)...)
		return bug{2, witness, onLoad(func(p *program) {
			if live := p.evaluator.live; len(live) >= slots {
				live[len(live)-slots].eval = func(_, _ [][]float64) error { return errIndex }
			}
		})}
	}},
	{"shared-free", blind, graph64, "state/interleave", "Networks of one shape share a plan, and closing one frees it for all.", func(*drawer) bug {
		witness := beside(once(dense(1, 1)), []spec.Call{{}, {Network: 1, Close: true}}, dense(1, 1))
		return bug{2, witness, onLoad(func(p *program) {
			p.onClose = append(p.onClose, func() {
				for _, q := range p.evaluator.live {
					if q.sameShape(p) {
						q.eval = func(_, _ [][]float64) error { return errSegfault }
					}
				}
			})
		})}
	}},
	{"cache-key", blind, layers32, "state/interleave", "Compiled networks are cached by their weights and biases, but not their activations.", func(*drawer) bug {
		var last *program
		witness := beside(through(identity, -1), []spec.Call{{Network: 1, Close: true}}, neuron(relu, 1, 0))
		return bug{2, witness, onLoad(func(p *program) {
			if last != nil && last.sameShape(p) && slices.Equal(last.network.Theta(), p.network.Theta()) {
				for v, u := range last.units {
					p.units[v].activation = u.activation
				}
			}
			last = p
		})}
	}},
	{"recycled-memory", blind, mlp64, "state/interleave", "Only nonzero weights are written, into memory that a closed network of the same shape left.", func(*drawer) bug {
		var freed *program
		witness := beside(once(neuron(identity, 0, 0)), []spec.Call{{Network: 1, Close: true}}, dense(1, 1))
		return bug{2, witness, onLoad(func(p *program) {
			if freed != nil && freed.sameShape(p) {
				for v, u := range freed.units {
					for i := range min(len(u.weights), len(p.units[v].weights)) {
						p.units[v].weights[i] = orDefault(p.units[v].weights[i], u.weights[i])
					}
				}
			}
			p.onClose = append(p.onClose, func() { freed = p })
		})}
	}},
}

// concurrencyFaults share a buffer between the callers of one program.
var concurrencyFaults = []entry{
	{"shared-outputs", listed, layers64, "state/concurrent", "Callers share one output buffer, which each clears when it is done.", func(*drawer) bug {
		return bug{2, concurrently(once(dense(1, 1))), onCalls(func(p *program, next evalFunc) evalFunc {
			finished := 0
			return next.then(func(_, y [][]float64) {
				before := finished
				p.yield()
				for i := 0; i < len(y) && finished != before; i++ {
					clear(y[i])
				}
				finished++
			})
		})}
	}},
	{"shared-inputs", blind, graph32, "state/concurrent", "Callers copy their rows into one staging buffer.", func(*drawer) bug {
		witness := concurrently(after(once(dense(1, 1)), column(3), column(4)))
		return bug{2, witness, onCalls(func(p *program, next evalFunc) evalFunc {
			var staged [][]float64
			return func(x, y [][]float64) error {
				x = cloneRows(x)
				staged = x
				p.yield()
				copy(x, staged)
				return next(x, y)
			}
		})}
	}},
}

func concurrently(c spec.Case) spec.Case {
	c.Callers = 8
	return c
}
