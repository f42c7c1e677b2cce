package describe

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/internal/placement"
	"example.com/ffcheck/spec"
)

// A Part is a labelled piece of a description.
type Part struct {
	Label string
	Lines []string
}

// Case spells all that c does: its networks, the earlier calls, and the last call's input.
// The given row and output survive any elision.
func Case(c spec.Case, row, output int) []Part {
	parts := []Part{{"Network", append([]string{heading(c.Network, c.Form)}, Network(c.Network, output)...)}}
	parts = appendHead(parts, c.Head)
	if c.Encoding != (spec.Encoding{}) {
		encoding, _ := json.Marshal(c.Encoding) // plain fields cannot fail
		spelt := strings.NewReplacer(`{`, "", `}`, "", `"`, "", ":true", "", ":", " ", ",", ", ")
		parts = append(parts, Part{"Encoding", []string{spelt.Replace(string(encoding))}})
	}
	for i, other := range c.Others {
		if i == 3 {
			parts = append(parts, Part{"", []string{"and " + Count(len(c.Others)-i, "more network")}})
			break
		}
		parts = append(parts, Part{fmt.Sprint("Other ", i+1), append([]string{heading(other.Network, other.Form)}, Network(other.Network, -1)...)})
		parts = appendHead(parts, other.Head)
	}
	if len(c.Steps) > 0 {
		parts = append(parts, Part{"Before", Elide(len(c.Steps), 4, func(i int) string { return fmt.Sprintf("%d. %s", i+1, call(c.Steps[i])) }, more)})
	}
	if c.OverwriteArguments {
		rows := "lie apart in memory"
		if layout, ok := placement.Named(c.Layout); ok {
			rows = "are cut from one table, where they " + layout.Text
		}
		parts = append(parts, Part{"Calls", []string{"each call's rows " + rows + ", and its arguments are overwritten once it returns, and refilled if the next call has other rows, or the next load a network, that fit"}})
	}
	if c.Callers > 1 {
		parts = append(parts, Part{"Callers", []string{fmt.Sprintf("%d at once", c.Callers)}})
	}
	if parts = append(parts, Part{"Input", Rows(c.Inputs, row)}); len(c.Cotangents) > 0 {
		lines := Rows(c.Cotangents, -1)
		parts = append(parts, Part{"VJP", append([]string{whenDifferentiated(c) + ", with these cotangents, repeated as needed:"}, lines...)})
		if c.Alternates {
			parts = append(parts, Part{"Then", []string{"the last call's evaluation and gradients again, each after the other at the rows before"}})
		}
	}
	return parts
}

func whenDifferentiated(c spec.Case) string {
	switch {
	case c.EvalFirst && c.SkipEvals:
		return "after each evaluation"
	case c.EvalFirst:
		return "between two evaluations of each call"
	case c.SkipEvals:
		return "in place of each evaluation, and before the last"
	}
	return "before each evaluation"
}

func appendHead(parts []Part, head spec.Head) []Part {
	if head == "" {
		return parts
	}
	return append(parts, Part{"Head", []string{string(head) + ", over each row of outputs"}})
}

// Properties names a few, and gives the number and the families of many.
func Properties(names []string) string {
	if len(names) <= 4 {
		return strings.Join(names, ", ")
	}
	var families []string
	for _, name := range names {
		if family, _, _ := strings.Cut(name, "/"); !slices.Contains(families, family) {
			families = append(families, family)
		}
	}
	return fmt.Sprintf("%d properties in %s", len(names), strings.Join(families, ", "))
}

func heading(n spec.Network, form spec.Form) string {
	if form == spec.FormONNX || form == spec.FormMLP {
		return fmt.Sprintf("%s, in the %s form", Size(n), form)
	}
	if _, layered := n.(spec.Layers); layered && form == spec.FormGraph {
		return Size(n) + ", as a graph"
	}
	return Size(n)
}

func call(c spec.Call) string {
	network := "the network"
	if c.Network > 0 {
		network = fmt.Sprint("other ", c.Network)
	}
	text := "load " + network
	switch {
	case c.Chained:
		text = "call " + network + " with the last call's outputs"
	case len(c.Inputs) > 0:
		text = "call " + network + " with " + strings.Join(Rows(c.Inputs, -1), "; ")
	}
	if c.Close {
		text += ", then close it"
	}
	return text
}
