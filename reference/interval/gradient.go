package interval

import (
	"math"
	"slices"

	"example.com/ffcheck/spec"
)

// slopeAllowance is the error of a curve's slope, in roundoffs of its scale. It is absolute, since 1 - y y
// reaches 0 long before the slope of tanh does, and doubles the error that is allowed in y.
const slopeAllowance = 40

// Gradient returns the intervals of the gradients of the sum, over rows and outputs, of cotangent times output: by theta,
// and by each row. At a kink they hold the slopes of both sides. They are for float64 and float32, and a custom activation has none.
func (j *Judge) Gradient(x, cotangents [][]float64) (theta []Interval, inputs [][]Interval) {
	return j.gradient(x, cotangents, j.Forward)
}

// TightGradient is like Gradient, from the forward pass of [Judge.Tight].
func (j *Judge) TightGradient(x, cotangents [][]float64) (theta []Interval, inputs [][]Interval) {
	return j.gradient(x, cotangents, j.Tight)
}

func (j *Judge) gradient(x, cotangents [][]float64, forward func([]float64) []Interval) (theta []Interval, inputs [][]Interval) {
	places, count := j.placesInTheta()
	totals, adjoints, bounded := make([]total, count), make([]total, len(j.units)), true
	for row := range x {
		clear(adjoints)
		for i, v := range j.outputs {
			j.addTerm(&adjoints[v], j.input(cotangents[row][i]), one)
		}
		byInputs := slices.Repeat([]Interval{unbounded}, len(j.inputs))
		if forward(x[row])[0].Bounded() && j.backward(adjoints, totals, places) {
			for i, v := range j.inputs {
				byInputs[i] = j.complete(adjoints[v])
			}
		} else {
			bounded = false
		}
		inputs = append(inputs, byInputs)
	}
	theta = slices.Repeat([]Interval{unbounded}, count)
	for k := 0; bounded && k < count; k++ {
		theta[k] = j.complete(totals[k])
	}
	return theta, inputs
}

var one = Interval{1, 0}

// backward adds the last row's terms to theta's totals, and reports whether nothing may overflow.
func (j *Judge) backward(adjoints, theta []total, places [][]int32) bool {
	for v := len(j.units) - 1; v >= 0; v-- {
		u, adjoint := &j.units[v], j.complete(adjoints[v])
		if !adjoint.Bounded() {
			return false // even at an input: a dense evaluator multiplies its infinity by zero
		} else if u.activation == nil {
			continue
		}
		var product total
		j.addTerm(&product, adjoint, j.slope(u.activation, j.sums[v]))
		delta := j.complete(product)
		// An evaluator may multiply by the slope last, and by the sum or the value on its way.
		if !(delta.Bounded() && adjoint.size()*max(1, j.sums[v].size(), math.Abs(u.activation.alpha)) < j.big) {
			return false
		}
		for i, source := range u.sources {
			if !(adjoint.size()*max(math.Abs(u.weights[i]), j.values[source].size()) < j.big) {
				return false
			}
			j.addTerm(&adjoints[source], j.input(u.weights[i]), delta)
			j.addTerm(&theta[places[v][i]], delta, j.values[source])
		}
		j.addTerm(&theta[places[v][len(u.sources)]], delta, one)
	}
	return true
}

// placesInTheta returns, for each vertex, where its weights and then its bias are.
func (j *Judge) placesInTheta() (places [][]int32, count int) {
	places = make([][]int32, len(j.units))
	take := func(v int) { places[v], count = append(places[v], int32(count)), count+1 }
	if ls, ok := j.network.(spec.Layers); ok {
		first := len(j.inputs)
		for _, l := range ls {
			for k, row := range l.Weights {
				for range row {
					take(first + k)
				}
			}
			for range l.Biases {
				take(first)
				first++
			}
		}
		return places, count
	}
	g, position := j.network.Graph(), map[string]int{}
	for v, vertex := range g.Vertices {
		position[vertex.ID] = v
	}
	for _, e := range g.Edges {
		take(position[e.To])
	}
	for v, u := range j.units {
		if u.activation != nil {
			take(v)
		}
	}
	return places, count
}

// slope returns the interval of f's slope over sum.
func (j *Judge) slope(f *function, sum Interval) Interval {
	if f.custom != nil {
		return unbounded
	}
	at := func(x float64) float64 { return f.Slope(x, f.Value(x, f.alpha), f.alpha) }
	s, p := sum.Mid, sum.Radius
	slope := Interval{Mid: at(s)}
	if f.Exact() {
		least, most := slope.Mid, slope.Mid
		for _, kink := range f.Kinks {
			if math.Abs(s-kink) <= p {
				below, above := at(math.Nextafter(kink, math.Inf(-1))), at(math.Nextafter(kink, math.Inf(1)))
				least, most = min(least, below, above), max(most, below, above)
			}
		}
		if slope = j.input((least + most) / 2); least < most {
			slope.Radius += (most-least)/2 + 2*j.roundoff*max(-least, most)
		}
	} else {
		c := f.Curve(f.alpha)
		scale := max(1, c.LeastScale)
		if c.ByArgument {
			scale = max(1, sum.size())
		}
		slope.Radius = min(c.Curvature*p+float64(f.KinksWithin(s, p))*c.Jump, 2*c.Slope) + slopeAllowance*(j.roundoff+ownRoundoff)*scale
	}
	// A slope is often computed from the value, as 1 - y y is.
	slope.Radius += 4 * f.declaredError
	return slope
}

// A total is a sum of products, on its way.
type total struct {
	Interval         // the radius is what the terms inherit
	absolute float64 // the terms' total size
	terms    int32
	grid     int32 // every term is a multiple of 2^grid
}

func (f *format) addTerm(t *total, a, b Interval) {
	if a == (Interval{}) || b == (Interval{}) {
		return
	}
	product, grid := float64(a.Mid*b.Mid), int32(lowestBit(a.Mid)+lowestBit(b.Mid))
	if t.terms++; t.terms == 1 || grid < t.grid {
		t.grid = grid
	}
	t.Mid, t.absolute = t.Mid+product, t.absolute+math.Abs(product)
	if a.Radius > 0 || b.Radius > 0 { // the underflow keeps the total from looking exact
		t.Radius += math.Abs(a.Mid)*b.Radius + a.Radius*b.size() + f.underflow
	}
}

// complete allows for the rounding in a total, by the rule of a vertex's sum.
func (f *format) complete(t total) Interval {
	if t.terms == 0 || t.Radius == 0 && f.onGrid(int(t.grid), t.absolute) {
		return t.Interval
	}
	n, absolute := int(t.terms), t.absolute+t.Radius
	if !(absolute < f.big && float64(n+2)*f.roundoff < 0.5) {
		return unbounded
	}
	additions := (gamma(n+2, f.roundoff) + gamma(n+2, ownRoundoff)) * (absolute + t.size()) / 2
	return Interval{t.Mid, (t.Radius + additions + 2*(f.roundoff+ownRoundoff)*absolute + 4*float64(n+1)*f.underflow) * inflate}
}
