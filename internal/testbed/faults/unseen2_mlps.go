package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// Bugs of embedded runtimes, code generators and their caches.
var unseen2MLPs = []entry{
	{"table-lacks-last-knot", blind, mlp32, "value/layers",
		"An activation's table has as many entries as cells, so the last cell interpolates towards the 0 behind it.",
		func(d *drawer) bug {
			name, end := pick(d, "activation", spec.Sigmoid, spec.Tanh), pick(d, "end", 4.0, 8.0)
			cell := 2 * end / pick(d, "cells", 64.0, 256.0, 1024.0)
			ls := activating(spec.Named(name), chain(2))
			return bug{3, at(ls, end-cell/2-1), onActivation(name, func(x, y float64) float64 {
				if x > end-cell && x < end {
					return y * (end - x) / cell
				}
				return y
			})}
		}},
	{"fused-kernel-one-output-tile", blind, mlp32, "value/layers",
		"Hidden layers that all have a favoured width run in one fused kernel, which writes only 16 outputs.",
		func(d *drawer) bug {
			const tile = 16
			width := pick(d, "width", 32, 64, 128)
			return bug{1 + width + tile + 1, once(dense(1, width, tile+1)), onLoad(func(p *program) {
				hidden := p.layers[:len(p.layers)-1]
				if len(hidden) == 0 || slices.ContainsFunc(hidden, func(l []unit) bool { return len(l) != width }) {
					return
				}
				for _, v := range p.outputs[min(tile, len(p.outputs)):] {
					p.units[v].skip()
				}
			})}
		}},
	{"head-known-by-width", blind, mlp64, "value/layers",
		"The output layer is recognised by its width, so a hidden layer of that width gets no activation either.",
		func(*drawer) bug {
			return bug{3, at(activating(relu, chain(2)), -3), onLayers(func(p *program, _, _ int, layer []unit) {
				if len(layer) == len(p.outputs) {
					for j := range layer {
						layer[j].activation = identity
					}
				}
			})}
		}},
	{"layer-start-in-16-bits", blind, mlp32, "value/layers",
		"Where each layer starts in the one array of weights is kept in 16 bits.",
		func(*drawer) bug {
			// Layers form a bipartite graph, so 65,536 weights need 512 vertices, and one more must follow.
			ls := dense(256, 256, 1)
			ls[1].Weights[0] = slices.Repeat([]float64{2}, 256)
			return bug{513, once(ls), onLoad(func(p *program) {
				var all []float64
				for _, layer := range p.layers {
					start := int(uint16(len(all)))
					for _, u := range layer {
						all = append(all, u.weights...)
					}
					for j, u := range layer {
						copy(u.weights, all[start+j*len(u.weights):])
					}
				}
			})}
		}},
	{"workspace-doubles-once", blind, mlp64, "state/repeat",
		"The first call sizes the workspace. A larger batch doubles it once, whether or not that is enough.",
		func(d *drawer) bug {
			least := pick(d, "rows", 8, 16, 32, 64)
			return bug{2, after(counting(chain(1), 2*least+1), column(1)), onCalls(func(_ *program, next evalFunc) evalFunc {
				room := 0
				return next.then(func(x, y [][]float64) {
					if room == 0 {
						room = max(len(x), least)
					} else if len(x) > room {
						room *= 2
					}
					blankFrom(y, room)
				})
			})}
		}},
	{"evicted-plan-still-indexed", blind, mlp32, "state/repeat",
		"A ring holds a plan for each batch size. Eviction leaves the index alone, so an old size runs another's plan.",
		func(d *drawer) bug {
			slots := pick(d, "plans", 4, 8, 16)
			c := counting(chain(1), slots+1)
			c = after(c, c.Inputs)
			for rows := range slots {
				c = after(c, column(ones(rows+1)...))
			}
			return bug{2, c, onCalls(func(_ *program, next evalFunc) evalFunc {
				plans, index := make([]int, slots), map[int]int{}
				return next.then(func(x, y [][]float64) {
					slot, ok := index[len(x)]
					if !ok {
						slot = len(index) % slots
						plans[slot], index[len(x)] = len(x), slot
					}
					blankFrom(y, plans[slot])
				})
			})}
		}},
	{"close-trims-shared-scratch", blind, mlp64, "state/interleave",
		"Closing a network trims the scratch buffer that all share to the newest one left, not to the widest.",
		func(*drawer) bug {
			steps := []spec.Call{{Inputs: column(1)}, {Network: 1, Inputs: column(1)}, {Network: 2, Inputs: column(1), Close: true}}
			need := func(p *program) (width int) {
				for _, layer := range p.layers {
					width = max(width, len(layer))
				}
				return width
			}
			room := 0
			return bug{3, beside(once(dense(1, 2)), steps, chain(1), neuron(identity, 2, 0)), onCalls(func(p *program, next evalFunc) evalFunc {
				room = max(room, need(p))
				p.onClose = append(p.onClose, func() {
					if live := p.evaluator.live; len(live) > 0 {
						room = need(live[len(live)-1])
					}
				})
				return func(x, y [][]float64) error {
					if need(p) > room {
						return errIndex
					}
					return next(x, y)
				}
			})}
		}},
	{"shared-weights-uncounted", blind, mlp32, "state/interleave",
		"Networks with the same parameters share them without a reference count, so closing one frees the other's.",
		func(*drawer) bug {
			steps := []spec.Call{{Inputs: column(1)}, {Network: 1, Inputs: column(1), Close: true}}
			return bug{2, beside(once(chain(1)), steps, chain(1)), onLoad(func(p *program) {
				p.onClose = append(p.onClose, func() {
					for _, q := range p.evaluator.live {
						if p.sameShape(q) && slices.Equal(p.network.Theta(), q.network.Theta()) {
							q.eval = func(_, _ [][]float64) error { return errSegfault }
						}
					}
				})
			})}
		}},
	{"compiled-kernel-bakes-alpha", blind, mlp64, "state/interleave",
		"Compiled kernels are cached by widths and the activation's name, but alpha is compiled into them.",
		func(*drawer) bug {
			c := at(activating(leaky(0.5), chain(2)), -3)
			c = beside(c, []spec.Call{{Network: 1, Inputs: column(1)}}, activating(leaky(0.25), chain(2)))
			kernels := map[string]spec.Activation{}
			return bug{3, c, onLoad(func(p *program) {
				a := p.layers[0][0].activation
				if !a.HasAlpha() {
					return
				}
				key := fmt.Sprint(p.network.(spec.Layers).Widths(), a.Name)
				kernels[key] = cmp.Or(kernels[key], a)
				for _, layer := range p.layers[:len(p.layers)-1] {
					for j := range layer {
						layer[j].activation = kernels[key]
					}
				}
			})}
		}},
	{"length-checked-after-padding", blind, mlp32, "reject/input",
		"A row is padded to whole vectors before its length is checked, so one that is nearly right passes.",
		func(d *drawer) bug {
			lanes := pick(d, "lanes", 4, 8, 16)
			return bug{2, at(chain(1), 2, 3), onCalls(func(p *program, next evalFunc) evalFunc {
				return func(x, y [][]float64) error {
					x, want := slices.Clone(x), len(p.inputs)
					for i, row := range x {
						if paddedTo(len(row), lanes) == paddedTo(want, lanes) {
							x[i] = make([]float64, want)
							copy(x[i], row)
						}
					}
					return next(x, y)
				}
			})}
		}},
	{"checkpoint-keys-as-text", blind, mlp64, "value/layers",
		"Parameters are read back in the order of their keys as text, so layer 10 comes before layer 2.",
		func(*drawer) bug {
			ls := chain(11)
			ls[10].Weights[0][0] = 2
			return bug{12, once(ls), hooks{load: func(p *program) error {
				stored, order := p.network.(spec.Layers), edit.Span(0, len(p.layers))
				slices.SortFunc(order, func(a, b int) int { return cmp.Compare(strconv.Itoa(a), strconv.Itoa(b)) })
				for i, layer := range p.layers {
					l := stored[order[i]]
					if len(l.Weights) != len(layer) || len(l.Weights[0]) != len(layer[0].sources) {
						return errIndex
					}
					for j := range layer {
						layer[j].weights, layer[j].bias = l.Weights[j], l.Biases[j]
					}
				}
				return nil
			}}}
		}},
	{"literals-in-fixed-notation", blind, mlp64, "value/layers",
		"The code generator prints weights with %f where it meant %g, so small ones lose their digits.",
		func(d *drawer) bug {
			places := pick(d, "places", 17, 20)
			return bug{2, at(neuron(identity, 0x1p-80, 0), 0x1p80), onWeights(func(w float64) float64 {
				printed, _ := strconv.ParseFloat(strconv.FormatFloat(w, 'f', places, 64), 64)
				return printed
			})}
		}},
}
