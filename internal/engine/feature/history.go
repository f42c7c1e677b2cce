package feature

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

var (
	callers = &Feature{
		name: "callers", text: "several callers at once", Clause: "7.2", specificity: Distinctive,
		test: func(s *Survey) bool { return s.plan.Case.Callers > 1 }, remove: onCase(func(c *spec.Case) { c.Callers = 0 }),
		// A race would make every other feature look needed.
		soleCause: func(x *Probe) (Need, bool) { return Need{Feature: "callers"}, x.Plan.Case.Callers > 1 },
	}
	reusedArguments = &Feature{
		name: "reused-arguments", text: "a caller that looks at its arguments again, or reuses them", Clause: "7.8", specificity: Distinctive,
		test: func(s *Survey) bool { return s.plan.Case.OverwriteArguments }, remove: onCase(func(c *spec.Case) { c.OverwriteArguments, c.Layout = false, "" }),
	}
	oneTable = &Feature{
		name: "one-table", text: "rows that are cut from one table", specificity: Distinctive,
		test: func(s *Survey) bool { return s.plan.Case.Layout != "" }, remove: onCase(func(c *spec.Case) { c.Layout = "" }),
	}
	overflow         = &Feature{name: "overflow", text: "a row that may overflow", Clause: "7.3", specificity: Distinctive, test: hasKind(trial.Overflow), remove: zeroOverflowingRows}
	earlierRejection = &Feature{
		name: "earlier-rejection", text: "an earlier call that was invalid", Clause: "7.2", specificity: Distinctive, remove: makeStepsValid,
		test: func(s *Survey) bool {
			return anyOf(s.calls[:len(s.calls)-1], func(c *callFacts) bool { return c.Kind&trial.Invalid != 0 })
		},
	}
	batchChange = &Feature{
		name: "batch-change", text: "an earlier call with another batch size", Clause: "7.2", specificity: Distinctive, remove: evenBatches,
		test: anyCall(func(c *callFacts) bool {
			return len(c.earlier) > 0 && len(c.Inputs) > 0 && len(c.earlier) != len(c.Inputs)
		}),
	}
	batchIsWidth = &Feature{
		name: "batch-equals-width", text: "a batch as large as a layer", specificity: Distinctive, shaped: true, remove: growBatches,
		test: anyCall(func(c *callFacts) bool {
			ls, ok := edit.LayersOf(c.network)
			return ok && len(c.Inputs) > 1 && slices.Contains(ls.Widths(), len(c.Inputs))
		}),
	}
	live = sized(Feature{name: "live", text: "%s networks loaded at once", Clause: "7.2", specificity: Distinctive, SparesLaterCases: true},
		size{least: 2, resize: resizeLive, measure: perCall(func(c *callFacts) int { return c.live })})
	loads = sized(Feature{name: "loads", text: "%s loads", Clause: "7.2", specificity: Distinctive},
		size{least: 2, resize: resizeLoads, measure: func(s *Survey, visit func(int)) { visit(s.calls[len(s.calls)-1].loads) }})
	calls = sized(Feature{name: "calls", text: "%s calls to one loaded network", Clause: "7.2", specificity: Distinctive},
		size{least: 2, resize: resizeCalls, measure: perCall(func(c *callFacts) int { return c.sinceLoad })})
	batch = sized(Feature{name: batchName, text: "a batch of %s", Clause: "7.2", specificity: Distinctive},
		size{least: 2, resize: resizeBatch, grows: true, measure: perCall(func(c *callFacts) int { return len(c.Inputs) })})
	earlierRow = &Feature{
		name: "earlier-row", text: "an earlier row, in the same call or one before", Clause: "7.2", specificity: Distinctive, SpansCalls: true, remove: reloadForEachRow,
		test: anyCall(func(c *callFacts) bool { return len(c.Inputs) > 1 || len(c.Inputs) > 0 && len(c.earlier) > 0 }),
	}
)

const batchName = "batch"

func onCase(change func(*spec.Case)) func(*trial.Plan, Need) spec.Case {
	return func(p *trial.Plan, _ Need) spec.Case {
		c := p.Case
		change(&c)
		return c
	}
}

func zeroOverflowingRows(p *trial.Plan, _ Need) spec.Case {
	c := eachRow(p, func(call trial.Call, row, d int) []float64 {
		if call.Want != nil && !call.Want[row][0].Bounded() {
			return make([]float64, d)
		}
		return nil
	})
	c.Cotangents = slices.Clone(c.Cotangents)
	for i, row := range c.Cotangents {
		if slices.ContainsFunc(row, func(x float64) bool { return math.Abs(x) > math.Sqrt(p.Rules.Format().Largest()) }) {
			c.Cotangents[i] = ones(len(row))
		}
	}
	return c
}

// makeStepsValid puts valid calls in place of invalid steps, so that there are as many calls and loads as before.
func makeStepsValid(p *trial.Plan, _ Need) spec.Case {
	networks, calls := edit.Networks(p.Case), edit.Calls(p.Case)
	for i, call := range p.Calls[:len(p.Calls)-1] {
		if p.Networks[call.Network].Kind != trial.Valid {
			networks[call.Network] = networks[0]
		}
		if d, _ := networks[call.Network].Network.Dims(); call.Kind&trial.Invalid != 0 {
			calls[i].Inputs = slices.Repeat([][]float64{ones(d)}, len(call.Inputs))
		}
	}
	return edit.Assemble(p.Case, networks, calls)
}

func evenBatches(p *trial.Plan, _ Need) spec.Case {
	last := map[int]int{}
	for _, call := range p.Calls {
		if len(call.Inputs) > 0 {
			last[call.Network] = len(call.Inputs)
		}
	}
	return edit.EachCall(p.Case, func(_ int, call *spec.Call) { call.Inputs = edit.Cycled(call.Inputs, last[call.Network]) })
}

func growBatches(p *trial.Plan, _ Need) spec.Case {
	return edit.EachCall(p.Case, func(_ int, call *spec.Call) {
		ls, _ := edit.LayersOf(p.Networks[call.Network].Network)
		rows := len(call.Inputs)
		for rows > 1 && slices.Contains(ls.Widths(), rows) {
			rows++
		}
		call.Inputs = edit.Cycled(call.Inputs, rows)
	})
}

// resizeBatch splits a call that must shrink, so that its other rows are still judged, as far as that stays cheap.
func resizeBatch(p *trial.Plan, to func(int) int) spec.Case {
	var calls []spec.Call
	for _, call := range edit.Calls(p.Case) {
		if len(call.Inputs) == 0 {
			calls = append(calls, call)
			continue
		}
		size, most := to(len(call.Inputs)), 8
		if _, edges := edit.Size(p.Networks[call.Network].Network); edges <= 2 {
			most = build.SweepPoints
		}
		parts := slices.Collect(slices.Chunk(call.Inputs, size))
		for _, rows := range parts[:min(len(parts), most)] {
			calls = append(calls, spec.Call{Network: call.Network, Inputs: edit.Cycled(rows, size)})
		}
		calls[len(calls)-1].Close = call.Close
	}
	return edit.WithCalls(p.Case, calls)
}

func reloadForEachRow(p *trial.Plan, _ Need) spec.Case {
	return reloaded(resizeBatch(p, func(int) int { return 1 }), func(int) bool { return true })
}

func resizeCalls(p *trial.Plan, to func(int) int) spec.Case {
	return reloaded(p.Case, func(made int) bool { return to(made+1) < made+1 })
}

// reloaded gives a network a new program once its own has made so many calls that it is due.
// It stays loaded beside the others, or a bug between them would seem to be cured.
func reloaded(c spec.Case, due func(made int) bool) spec.Case {
	var calls []spec.Call
	old, made := edit.Calls(c), map[int]int{}
	next, later := make([]int, len(old)), map[int]int{} // the place of a network's next call, or 0
	for i, call := range slices.Backward(old) {
		next[i], later[call.Network] = later[call.Network], i
	}
	for i, call := range old {
		made[call.Network] += min(len(call.Inputs), 1)
		asksTwice := c.Cotangents != nil && next[i] == len(old)-1 // even after a step that only loads
		reloads := !call.Close && next[i] > 0 && (made[call.Network] > 0 || asksTwice) && due(max(made[call.Network], 1))
		if call.Close = call.Close || reloads; call.Close {
			made[call.Network] = 0
		}
		if calls = append(calls, call); reloads && next[i] > i+1 && !asksTwice && !old[i+1].Chained {
			calls = append(calls, spec.Call{Network: call.Network})
		}
	}
	return edit.WithCalls(c, calls)
}

func resizeLive(p *trial.Plan, _ func(int) int) spec.Case {
	calls := edit.Calls(p.Case)
	for i := range len(calls) - 1 {
		calls[i].Close = calls[i].Close || calls[i].Network != calls[i+1].Network
	}
	return edit.WithCalls(p.Case, calls)
}

// resizeLoads keeps the last calls.
func resizeLoads(p *trial.Plan, to func(int) int) spec.Case {
	var kept []spec.Call
	count, loaded := 0, map[int]bool{}
	for _, call := range slices.Backward(edit.Calls(p.Case)) {
		if !loaded[call.Network] || call.Close {
			if to(count+1) <= count {
				continue
			}
			count, loaded[call.Network] = count+1, true
		}
		kept = append(kept, call)
	}
	slices.Reverse(kept)
	for i := range kept {
		kept[i].Chained = false
	}
	return edit.WithCalls(p.Case, kept)
}
