package correct

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

type float interface{ float32 | float64 }

// A network is compiled to compute in F. Values are numbered: the inputs first, then one for each neuron.
type network[F float] struct {
	arithmetic[F]
	neurons []neuron[F]
	outputs []int
}

type neuron[F float] struct {
	sources    []int
	weights    []F
	bias       F
	activation spec.Activation
	leeway     float64 // the activation's declared error
}

func compile[F float](n spec.Network, s style, info spec.Info) *network[F] {
	c := &network[F]{arithmetic: newArithmetic[F](s)}
	if ls, ok := n.(spec.Layers); ok {
		c.addLayers(ls)
	} else {
		c.addGraph(n.Graph())
	}
	for i := range c.neurons {
		c.neurons[i].leeway = info.ActivationError[c.neurons[i].activation.Name]
	}
	return c
}

func span(first, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = first + i
	}
	return numbers
}

func (c *network[F]) addLayers(ls spec.Layers) {
	d, _ := ls.Dims()
	c.outputs = span(0, d)
	for _, l := range ls {
		next := span(d+len(c.neurons), len(l.Weights))
		for i, row := range l.Weights {
			weights := make([]F, len(row))
			for j, w := range row {
				weights[j] = F(w)
			}
			c.neurons = append(c.neurons, neuron[F]{sources: c.outputs, weights: weights, bias: F(l.Biases[i]), activation: l.Activation})
		}
		c.outputs = next
	}
}

// denseVertices is the largest graph worth a matrix.
const denseVertices = 200

func (c *network[F]) addGraph(g *spec.Graph) {
	d, number := len(g.Inputs), make(map[string]int, len(g.Vertices))
	dense := c.dense && len(g.Vertices) <= denseVertices
	for i, id := range g.Inputs {
		number[id] = i
	}
	for _, v := range g.Vertices {
		if _, isInput := number[v.ID]; isInput {
			continue
		}
		earlier := d + len(c.neurons)
		number[v.ID] = earlier
		n := neuron[F]{bias: F(v.Bias), activation: v.Activation}
		if dense {
			n.sources, n.weights = span(0, earlier), make([]F, earlier)
		}
		c.neurons = append(c.neurons, n)
	}
	for _, e := range g.Edges {
		if n := &c.neurons[number[e.To]-d]; dense {
			n.weights[number[e.From]] = F(e.Weight)
		} else {
			n.sources, n.weights = append(n.sources, number[e.From]), append(n.weights, F(e.Weight))
		}
	}
	for _, id := range g.Outputs {
		c.outputs = append(c.outputs, number[id])
	}
}

func (c *network[F]) value(n *neuron[F], terms []term[F]) (sum, value F) {
	if c.short != nil {
		return c.shortValue(n, terms)
	}
	sum = c.sum(terms)
	if value = c.activate(&n.activation, sum); n.leeway > 0 {
		value = coarsen(value, n.leeway)
	}
	return sum, value
}

func (c *network[F]) run(x, y [][]float64) (largestSum float64) {
	values := make([]F, 0, len(x[0])+len(c.neurons))
	var terms []term[F]
	for i, row := range x {
		values = values[:0]
		for _, input := range row {
			values = append(values, F(input))
		}
		for k := range c.neurons {
			n := &c.neurons[k]
			terms = append(slices.Grow(terms[:0], len(n.sources)+1), term[F]{n.bias, 1})
			for j, source := range n.sources {
				terms = append(terms, term[F]{n.weights[j], values[source]})
			}
			sum, value := c.value(n, terms)
			values, largestSum = append(values, value), max(largestSum, math.Abs(float64(sum)))
		}
		for j, v := range c.outputs {
			y[i][j] = float64(values[v])
		}
	}
	return largestSum
}
