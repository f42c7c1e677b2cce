package spec

import "slices"

// A Case is a sequence of calls that needs no seed to replay. Its Steps run first; then Network
// is evaluated on Inputs. Every call is judged. The plainest case has only those two fields.
type Case struct {
	// Property names the property that the case came from.
	Property string
	Network  Network
	Inputs   [][]float64
	// Head, if set, is applied to each row of Network's outputs.
	Head Head
	// Cotangents, if set, make every valid call ask for its gradients before it is evaluated.
	// Their rows, and the numbers in each, are repeated as often as the call has rows and outputs.
	Cotangents [][]float64
	// EvalFirst evaluates such a call before its gradients too, and SkipEvals leaves out the evaluation after them, except in the last call.
	EvalFirst, SkipEvals bool
	// Alternates repeats the last call's evaluation and gradients, each after the other is asked for at the rows of the call before.
	Alternates bool
	// Form is how Network travels. If it is empty, or the evaluator lacks it, another is chosen.
	Form Form
	// Encoding spells every network that travels as ONNX.
	Encoding Encoding
	// Others are the further networks that Steps use.
	Others []OtherNetwork
	Steps  []Call
	// OverwriteArguments checks that no call changes its arguments, and then overwrites them, to show any that were kept.
	// Other rows of the same shape are passed in the same memory.
	OverwriteArguments bool
	// Layout, with OverwriteArguments, puts the rows of each argument in one table: as a "block", with the "last-apart" or the
	// "middle-apart", or "backwards". If it is empty, a gap follows each row.
	Layout string
	// Callers, if above 1, is the number of goroutines that then repeat the calls to Network at once.
	Callers int
	// Flaky says that the case does not fail every time, so that a replay repeats it.
	Flaky bool
}

// An OtherNetwork is a further network in a case.
type OtherNetwork struct {
	Network Network
	Form    Form
	Head    Head
}

// A Call is one step of a case. It loads its network, unless that is loaded already,
// evaluates it if there are inputs, and closes it if asked to.
type Call struct {
	// Network is 0 for the case's Network, and i for Others[i-1].
	Network int
	Inputs  [][]float64
	// Chained takes the outputs of the call before as the inputs.
	Chained bool
	Close   bool
}

// Clone returns a deep copy.
func (c Case) Clone() Case {
	c.Network, c.Inputs = clone(c.Network), cloneRows(c.Inputs)
	c.Cotangents = cloneRows(c.Cotangents)
	c.Others, c.Steps = slices.Clone(c.Others), slices.Clone(c.Steps)
	for i, other := range c.Others {
		c.Others[i].Network = clone(other.Network)
	}
	for i, step := range c.Steps {
		c.Steps[i].Inputs = cloneRows(step.Inputs)
	}
	return c
}

func clone(n Network) Network {
	if isNil(n) {
		return n
	}
	return n.Clone()
}
