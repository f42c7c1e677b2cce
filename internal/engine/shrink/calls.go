package shrink

import (
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// calls shortens the sequence of calls.
func (s *shrinker) calls() {
	change := func(change func(c *spec.Case)) bool {
		c := s.current()
		change(&c)
		return s.try(c)
	}
	if !change(func(c *spec.Case) { c.Callers = 0 }) {
		change(func(c *spec.Case) { c.Callers = min(c.Callers, 2) })
	}
	if !change(func(c *spec.Case) { c.OverwriteArguments, c.Layout = false, "" }) {
		change(func(c *spec.Case) { c.Layout = "" })
	}
	steps := func() int { return len(s.current().Steps) }
	s.reduce(steps, 1, func(lo, hi int) bool {
		return s.try(edit.WithCalls(s.current(), edit.Cut(edit.Calls(s.current()), lo, hi)))
	})
	// A process that died could not say in which call.
	for last := 0; trial.Fatal(s.best.Symptom) && last < min(steps(), 16); last++ {
		s.try(edit.WithCalls(s.current(), edit.Calls(s.current())[:last+1]))
	}
	for _, simplify := range []func(*spec.Call){
		func(call *spec.Call) { call.Network, call.Inputs, call.Chained = 0, s.current().Inputs, false },
		func(call *spec.Call) { call.Inputs, call.Chained = nil, false },
		func(call *spec.Call) { call.Close = false },
	} {
		s.reduce(steps, 1, func(lo, hi int) bool {
			return s.try(edit.EachCall(s.current(), func(i int, call *spec.Call) {
				if lo <= i && i < hi {
					simplify(call)
				}
			}))
		})
	}
	// What spoils the next call may spoil the next row too, and is one bug either way.
	if steps() == 1 && len(s.current().Others) == 0 && s.best.Plan.Kinds&trial.Invalid == 0 {
		change(func(c *spec.Case) { c.Inputs, c.Steps = slices.Concat(c.Steps[0].Inputs, c.Inputs), nil })
	}
}

// rows shrinks the batches: all in step, and then each.
func (s *shrinker) rows() {
	row := s.best.Row
	s.try(edit.EachCall(s.current(), func(_ int, call *spec.Call) {
		if row < len(call.Inputs) {
			call.Inputs = call.Inputs[row : row+1]
		}
	}))
	s.batches(func(int) bool { return true }, len(s.current().Steps))
	for i := 0; i <= len(s.current().Steps) && len(s.current().Steps) > 0 && i < 16; i++ {
		s.batches(func(call int) bool { return call == i }, i)
	}
	for _, mendShort := range []bool{true, false} { // a row of the wrong length is wrong by one
		s.edit(func(n *edit.Net) {
			d, _ := n.Dims()
			for i, row := range n.Rows {
				if len(row) > d+1 || len(row) < d && mendShort {
					n.Rows[i] = slices.Concat(row, make([]float64, d))[:min(max(len(row), d-1), d+1)]
				}
			}
		})
	}
}

func (s *shrinker) batches(chosen func(call int) bool, lead int) {
	size := func() int {
		calls := s.best.Plan.Calls
		return len(calls[min(lead, len(calls)-1)].Inputs)
	}
	remove := func(lo, hi int) bool {
		c := edit.EachCall(s.current(), func(i int, call *spec.Call) {
			if fewer := edit.Cut(call.Inputs, lo, hi); chosen(i) && len(fewer) > 0 {
				call.Inputs = fewer
			}
		})
		return s.try(c) || s.thorough && s.refill(c)
	}
	s.reduce(size, 1, remove)
	s.truncate(size, remove)
}

// presentation takes out choices that do not change the function.
func (s *shrinker) presentation() {
	s.spellings()
	s.edit(func(n *edit.Net) {
		if n.Form == spec.FormMLP {
			n.Form = spec.FormLayers
		}
	})
	tidies := []func(*edit.Net, *spec.Graph){edit.InputsFirst, edit.OutputsLast, edit.TidyInputLabels, edit.TidyOutputLabels, edit.TidyEdges, edit.TidyNames}
	s.edit(edit.OnGraph(func(n *edit.Net, g *spec.Graph) {
		for _, tidy := range tidies {
			tidy(n, g)
		}
	}))
	for _, tidy := range tidies {
		s.edit(edit.OnGraph(tidy))
	}
}
