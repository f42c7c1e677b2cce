package shrink

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

// A cost orders cases by how hard they are to read. Earlier parts outweigh all later ones.
type cost [parts]float64

const (
	largestNetwork = iota
	allVertices
	calls
	rows
	oddities
	edges
	activations
	presentation
	zeroPoints
	scales
	numbers
	parts
)

func (c cost) less(other cost) bool { return slices.Compare(c[:], other[:]) < 0 }

func (c cost) lessInShape(other cost) bool {
	return slices.Compare(c[:zeroPoints], other[:zeroPoints]) < 0
}

// Smaller reports whether a is the easier to read.
func Smaller(a, b *trial.Plan) bool { return costOf(a).less(costOf(b)) }

func costOf(p *trial.Plan) (c cost) {
	format := p.Rules.Format()
	addNumber := func(x *float64) { c[numbers] += numberCost(*x, format) }
	c[calls] = float64(p.Case.Callers) + count(p.Case.OverwriteArguments) + count(p.Case.Layout != "")/4
	c[calls] += count(len(p.Case.Cotangents) > 0)/4 + count(p.Case.EvalFirst)/8 + count(p.Case.SkipEvals)/8 + count(p.Case.Alternates)/4
	for _, x := range slices.Concat(p.Case.Cotangents...) {
		c[numbers] += 1 + numberCost(x, format) + 2*count(x == 0)
	}
	for _, call := range p.Calls {
		c[calls] += 2 + count(call.Close)/2
		c[rows] += float64(len(call.Inputs))
		d, _ := p.Networks[call.Network].Network.Dims()
		for _, row := range call.Inputs {
			c[edges] += math.Abs(float64(len(row) - d))
		}
		(&edit.Net{Rows: call.Inputs}).Numbers(edit.Input, addNumber)
	}
	for _, network := range p.Networks {
		vertices, edgeCount := edit.Size(network.Network)
		c[largestNetwork] = max(c[largestNetwork], float64(vertices))
		c[allVertices] += float64(vertices)
		c[edges] += float64(edgeCount)
		c[oddities] += count(network.Head != "")
		c[presentation] += count(network.Form == spec.FormMLP)
		n := &edit.Net{Network: network.Network, Form: network.Form}
		n.Numbers(edit.Weight, func(w *float64) { c[numbers] += numberCost(*w, format) + 2*count(*w == 0) })
		n.Numbers(edit.Bias, addNumber)
		n.Activations(func(a *spec.Activation) {
			if builtIn := activation.Named(a.Name); builtIn != nil {
				c[activations] += float64(builtIn.Index)
			}
			if edit.UnusualAlpha(*a) {
				c[numbers] += 10 + numberCost(a.Alpha, arithmetic.Float32)
			}
		})
		if g, ok := network.Network.(*spec.Graph); ok {
			c.addGraph(g)
		} else if q, ok := network.Network.(*spec.Quantized); ok {
			c.addScales(q)
		}
	}
	for _, s := range spelling.All {
		c[presentation] += count(s.In(p.Case.Encoding)) * (1 + count(s.Rare)/2)
	}
	return c
}

func (c *cost) addGraph(g *spec.Graph) {
	x := edit.NewIndex(g)
	c[presentation] += float64(x.OddNames(g))
	live, neuronSeen, outputSeen := x.Live(), false, false
	c[oddities] += float64(len(g.Outputs)) / 4
	for v := range g.Vertices {
		c[oddities] += count(!live[v]) + count(!x.IsInput[v] && len(x.Sources[v]) == 0)
		c[presentation] += count(x.IsInput[v] && neuronSeen) + count(!x.IsOutput[v] && outputSeen)
		neuronSeen, outputSeen = neuronSeen || !x.IsInput[v], outputSeen || x.IsOutput[v]
	}
	// These outweigh the names, which are put right afterwards.
	weight := float64(2 * len(g.Vertices))
	c[presentation] += count(!x.EdgesSorted)
	c[presentation] += weight * count(!slices.IsSorted(x.Inputs))
	c[presentation] += weight * count(!slices.IsSorted(x.Outputs))
}

func count(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// numberCost prefers few digits, then a size near 1, then no sign.
func numberCost(x float64, format *arithmetic.Format) float64 {
	size := math.Abs(x)
	switch {
	case size == 0:
		return count(math.Signbit(x)) / 2
	case !(size <= math.MaxFloat64):
		return 100
	case size < 10 && size == math.Trunc(size):
		return 1 + (size-1)/8 + count(x < 0)/2
	}
	digits := strings.IndexByte(strconv.FormatFloat(size, 'e', -1, format.BitSize), 'e')
	return float64(2+digits) + math.Log1p(math.Abs(math.Log10(size))) + count(x < 0)/2
}
