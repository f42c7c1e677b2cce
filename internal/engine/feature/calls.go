package feature

import (
	"cmp"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// eachRow replaces the rows for which to returns one.
func eachRow(p *trial.Plan, to func(call trial.Call, row, d int) []float64) spec.Case {
	return edit.EachCall(p.Case, func(i int, call *spec.Call) {
		d, _ := p.Networks[call.Network].Network.Dims()
		call.Inputs = slices.Clone(call.Inputs)
		for row := range call.Inputs {
			if other := to(p.Calls[i], row, d); other != nil {
				call.Inputs[row] = other
			}
		}
	})
}

func ones(d int) []float64 { return slices.Repeat([]float64{1}, d) }

// fitRows mends the rows that are too short, for the sign -1, and too long, for 1.
func fitRows(signs ...int) func(*trial.Plan, result.Need) spec.Case {
	return func(p *trial.Plan, _ result.Need) spec.Case {
		return eachRow(p, func(call trial.Call, row, d int) []float64 {
			if slices.Contains(signs, cmp.Compare(len(call.Inputs[row]), d)) {
				return slices.Concat(call.Inputs[row], ones(d))[:d]
			}
			return nil
		})
	}
}

// OtherLength returns p's case with its short rows too long, and its long rows too short.
func OtherLength(p *trial.Plan) spec.Case {
	return eachRow(p, func(call trial.Call, row, d int) []float64 {
		if sign := cmp.Compare(len(call.Inputs[row]), d); sign != 0 {
			return ones(d - sign)
		}
		return nil
	})
}

func calmRows(p *trial.Plan, _ result.Need) spec.Case {
	return eachRow(p, func(call trial.Call, row, d int) []float64 {
		if call.Want != nil && !call.Want[row][0].Bounded() {
			return make([]float64, d)
		}
		return nil
	})
}

// mendSteps puts valid calls in place of invalid steps, so that there are as many calls and loads as before.
func mendSteps(p *trial.Plan, _ result.Need) spec.Case {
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

// dropInvalid drops the calls to malformed networks. If none is left, one neuron stands in.
func dropInvalid(p *trial.Plan, _ result.Need) spec.Case {
	calls := slices.DeleteFunc(edit.Calls(p.Case), func(call spec.Call) bool { return p.Networks[call.Network].Kind&trial.Malformed != 0 })
	if len(calls) > 0 {
		return edit.WithCalls(p.Case, calls)
	}
	info, a := p.Rules.Info, spec.Named(spec.Identity)
	if len(info.Activations) > 0 {
		a = edit.Usual(info.Activations[0], info)
	}
	neuron := build.Neuron(info, p.Case.Form, a, []float64{0})
	return spec.Case{Property: p.Case.Property, Network: neuron.Network, Inputs: neuron.Rows, Form: p.Case.Form}
}

func evenBatches(p *trial.Plan, _ result.Need) spec.Case {
	last := map[int]int{}
	for _, call := range p.Calls {
		if len(call.Inputs) > 0 {
			last[call.Network] = len(call.Inputs)
		}
	}
	return edit.EachCall(p.Case, func(_ int, call *spec.Call) { call.Inputs = edit.Cycled(call.Inputs, last[call.Network]) })
}

func growBatches(p *trial.Plan, _ result.Need) spec.Case {
	return edit.EachCall(p.Case, func(_ int, call *spec.Call) {
		ls, _ := p.Networks[call.Network].Network.(spec.Layers)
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

func resizeCalls(p *trial.Plan, to func(int) int) spec.Case {
	made := map[int]int{}
	return edit.EachCall(p.Case, func(_ int, call *spec.Call) {
		made[call.Network]++
		if next := made[call.Network] + 1; call.Close || to(next) < next {
			call.Close, made[call.Network] = true, 0
		}
	})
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
