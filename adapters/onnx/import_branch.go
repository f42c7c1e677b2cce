package onnx

import (
	"fmt"
	"slices"
)

// maxNesting limits the recursion into graphs within graphs. Each is three messages deep: a node, an attribute and itself.
const maxNesting = 32

func (d *decoder) branch(f field) *modelProto {
	if len(d.path) > 3*maxNesting+1 {
		d.path = d.path[:3]
		d.refuse(fmt.Sprintf("graphs are nested deeper than the limit of %d", maxNesting))
	}
	branch := &modelProto{}
	d.graph(f, branch)
	return branch
}

// outerNames returns the names that a branch reads from the graphs around it.
func (m *modelProto) outerNames() []string {
	read, own := m.outputNames(), map[string]bool{}
	for _, t := range m.initializers {
		own[t.name] = true
	}
	for _, input := range m.inputs { // of a Scan's or a Loop's body
		own[input.name] = true
	}
	for _, n := range m.nodes {
		read = append(read, n.inputs...)
		for _, name := range n.outputs {
			own[name] = true
		}
	}
	return slices.DeleteFunc(read, func(name string) bool { return own[name] })
}

// operatorsOf lists the operators of the nodes and of their branches.
func operatorsOf(nodes []*nodeProto) (operators []string) {
	for _, n := range nodes {
		operators = append(operators, n.operator)
		for _, a := range n.attributes {
			if a.branch != nil {
				operators = append(operators, operatorsOf(a.branch.nodes)...)
			}
		}
	}
	return operators
}

// takeBranch evaluates an If whose condition is a constant, as in ONNX's expansion of Selu.
func (im *importer) takeBranch() (results []*value) {
	node, condition, name := im.node, im.constantOperand(0).numbers, "then_branch"
	if len(condition) != 1 {
		im.refuse("the condition must be one number")
	} else if condition[0] == 0 {
		name = "else_branch"
	}
	branch := im.attribute(name).branch
	if branch == nil {
		im.refuse("%s is missing", name)
	}
	var own []string
	for _, t := range branch.initializers {
		im.define(t.name, im.readInline(t))
		own = append(own, t.name)
	}
	for _, n := range branch.nodesFor(branch.outputNames()) {
		im.evaluate(n)
		own = append(own, n.outputs...)
	}
	im.node, im.place = node, node
	for _, name := range branch.outputNames() {
		results = append(results, im.lookUp(name))
	}
	for _, name := range own {
		delete(im.values, name)
	}
	return results
}
