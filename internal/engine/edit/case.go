// Package edit rewrites cases and their networks, for the shrinker and for taking features out.
// A function that takes a case leaves it as it is, though the result may share its memory.
// A result may be invalid, or outside a declaration: callers check.
package edit

import (
	"slices"

	"example.com/ffcheck/spec"
)

// Networks returns the networks of c, numbered as its calls number them.
func Networks(c spec.Case) []spec.OtherNetwork {
	return append([]spec.OtherNetwork{{Network: c.Network, Form: c.Form, Head: c.Head}}, c.Others...)
}

// Calls returns the steps of c, and then its final call.
func Calls(c spec.Case) []spec.Call {
	return append(slices.Clip(c.Steps), spec.Call{Inputs: c.Inputs})
}

// Assemble returns c with other networks and calls. The last call becomes the final one, and unused networks go.
func Assemble(c spec.Case, networks []spec.OtherNetwork, calls []spec.Call) spec.Case {
	final := calls[len(calls)-1]
	last := networks[final.Network]
	c.Network, c.Form, c.Head, c.Inputs = last.Network, last.Form, last.Head, final.Inputs
	if len(c.Inputs) == 0 {
		d, _ := c.Network.Dims()
		c.Inputs = [][]float64{make([]float64, d)}
	}
	c.Others, c.Steps = nil, nil
	numbers := map[int]int{final.Network: 0}
	for _, call := range calls[:len(calls)-1] {
		if _, seen := numbers[call.Network]; !seen {
			c.Others = append(c.Others, networks[call.Network])
			numbers[call.Network] = len(c.Others)
		}
		call.Network = numbers[call.Network]
		c.Steps = append(c.Steps, call)
	}
	return c
}

// WithCalls returns c with other calls to the same networks.
func WithCalls(c spec.Case, calls []spec.Call) spec.Case { return Assemble(c, Networks(c), calls) }

// EachCall returns c after change has seen every call. It may replace a call's inputs, but not write to them.
func EachCall(c spec.Case, change func(i int, call *spec.Call)) spec.Case {
	calls := Calls(c)
	for i := range calls {
		change(i, &calls[i])
	}
	return WithCalls(c, calls)
}

// Join returns one case that makes the calls of them all, closing each one's networks before the next starts.
func Join(cases ...spec.Case) spec.Case {
	var networks []spec.OtherNetwork
	var all []spec.Call
	for _, c := range cases {
		calls, closed := Calls(c), map[int]bool{}
		for i, call := range slices.Backward(calls) {
			calls[i].Close = call.Close || !closed[call.Network]
			calls[i].Network += len(networks)
			closed[call.Network] = true
		}
		networks, all = append(networks, Networks(c)...), append(all, calls...)
	}
	return Assemble(cases[len(cases)-1], networks, all)
}

// A Net is a private copy of a network, with the rows of all its calls. Its methods change it in place.
type Net struct {
	spec.Network
	Form spec.Form
	Rows [][]float64
	// held has, after [Net.HoldValues], each neuron's value before it is rounded.
	held [][]float64
}

// Every selects all the networks of a case.
func Every(int) bool { return true }

// Nets returns c after change has seen each selected network. It must keep the number of rows.
func Nets(c spec.Case, selected func(network int) bool, change func(*Net)) spec.Case {
	networks, calls := Networks(c), Calls(c)
	nets := make([]*Net, len(networks))
	for k, other := range networks {
		if selected(k) {
			nets[k] = &Net{Network: other.Network.Clone(), Form: other.Form}
		}
	}
	for _, call := range calls {
		if n := nets[call.Network]; n != nil {
			n.Rows = append(n.Rows, CloneRows(call.Inputs)...)
		}
	}
	for k, n := range nets {
		if n != nil {
			change(n)
			n.restoreValues()
			networks[k].Network, networks[k].Form = n.Network, n.Form
		}
	}
	for i, call := range calls {
		if n, rows := nets[call.Network], len(call.Inputs); n != nil {
			calls[i].Inputs, n.Rows = n.Rows[:rows:rows], n.Rows[rows:]
		}
	}
	return Assemble(c, networks, calls)
}

// WithHeads returns c with each network's head, or lack of one, changed.
func WithHeads(c spec.Case, to func(spec.Head) spec.Head) spec.Case {
	networks := Networks(c)
	for k := range networks {
		networks[k].Head = to(networks[k].Head)
	}
	return Assemble(c, networks, Calls(c))
}

// WithoutHead returns c with those heads taken off its networks.
func WithoutHead(c spec.Case, heads ...spec.Head) spec.Case {
	return WithHeads(c, func(head spec.Head) spec.Head {
		if slices.Contains(heads, head) {
			return ""
		}
		return head
	})
}

// OnGraph makes change leave layers alone.
func OnGraph(change func(*Net, *spec.Graph)) func(*Net) {
	return func(n *Net) {
		if g, ok := n.Network.(*spec.Graph); ok {
			change(n, g)
		}
	}
}

// FixedBatch returns the size of all the calls to a network, if the encoding fixes it and they agree.
func FixedBatch(c spec.Case, network int) (size int) {
	rows := 0
	for _, call := range Calls(c) {
		if !call.Chained {
			rows = len(call.Inputs)
		}
		if call.Network != network || rows == 0 {
			continue
		}
		if !c.Encoding.FixedBatch || size != 0 && size != rows {
			return 0
		}
		size = rows
	}
	return size
}

// FileBatch returns the only number of rows that a user's file of n takes, or 0 if it takes any or there is no file.
func FileBatch(file *spec.ONNXFile, n spec.Network) int {
	if file == nil {
		return 0
	}
	inputs, numbers := file.Inputs, 0
	if len(inputs) == 0 {
		inputs = []spec.ONNXTensor{{Shape: file.Shape}}
	}
	for _, input := range inputs {
		inTensor := 1
		for _, size := range input.Shape {
			inTensor *= size
		}
		numbers += inTensor
	}
	d, _ := n.Dims()
	return max(numbers/d, 0) // a dynamic batch is -1
}

// NewRows returns rows that hold x throughout, in one block of memory.
func NewRows(count, width int, x float64) [][]float64 {
	block, rows := slices.Repeat([]float64{x}, count*width), make([][]float64, count)
	for i := range rows {
		rows[i] = block[i*width : (i+1)*width : (i+1)*width]
	}
	return rows
}

// CloneRows copies rows into one block of memory.
func CloneRows(rows [][]float64) [][]float64 {
	block, clone := slices.Concat(rows...), make([][]float64, len(rows))
	for i, row := range rows {
		clone[i], block = block[:len(row):len(row)], block[len(row):]
	}
	return clone
}

// Cut returns a copy of items without those from lo up to hi, as far as there are any.
func Cut[T any](items []T, lo, hi int) []T {
	return slices.Concat(items[:min(lo, len(items))], items[min(hi, len(items)):])
}

// Span returns count numbers in a row.
func Span(first, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

// Cycled returns the first n of items, starting again as often as it takes.
func Cycled[T any](items []T, n int) []T {
	if len(items) == 0 {
		return nil
	}
	cycled := make([]T, n)
	for i := range cycled {
		cycled[i] = items[i%len(items)]
	}
	return cycled
}

// Permuted returns the items at those places.
func Permuted[T any](items []T, places []int) []T {
	permuted := make([]T, len(places))
	for i, place := range places {
		permuted[i] = items[place]
	}
	return permuted
}

// Cotangents returns those of a call with so many rows and outputs.
func Cotangents(pattern [][]float64, rows, outputs int) [][]float64 {
	cotangents := Cycled(pattern, rows)
	for i, row := range cotangents {
		cotangents[i] = Cycled(row, outputs)
	}
	return cotangents
}
