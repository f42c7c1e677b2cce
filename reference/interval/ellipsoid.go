package interval

import (
	"math"
	"slices"
)

const (
	// mostAxes keeps an ellipsoid's matrices to 32 MiB each.
	mostAxes = 2048
	// leastAxis is so far above underflow that what a product loses there is covered by the allowance for its rounding.
	leastAxis = 0x1p-300
)

// An ellipsoid holds the joint error e of the values that are still to be read: |a·e| <= sqrt(a'Qa) for every a.
// It moves through the network once, so unlike a sweep it costs no more at a deep vertex than at a shallow one.
// It moves by stages: runs of vertices that do not read each other, such as a layer.
type ellipsoid struct {
	units []unit
	nodes []node
	uses  []use
	cost  int64 // at most so many products for one row

	// Of the current row:
	axes       []axis    // those of Q
	next       []axis    // the vertices of the current stage
	q          []float64 // square, symmetric and positive definite
	transposed []float64
}

// A use says how a vertex is read.
type use struct {
	startsStage bool
	lastReader  int
	weight      float64 // the Euclidean norm of the weights that read it
	sweepCost   int64   // at most so many edges for a sweep from it
	axis        int     // from 1, or 0 if Q does not have it
}

// An axis is one vertex's error: its slope times a sum w of Q's axes, plus its own.
type axis struct {
	vertex     int
	slope, own float64
	terms      []term    // w
	image      []float64 // Qw
	size       float64   // bounds sqrt(w'Qw) even if nothing cancels
}

type term struct {
	axis   int
	weight float64
}

func newEllipsoid(units []unit, nodes []node) *ellipsoid {
	e := &ellipsoid{units: units, nodes: nodes, uses: make([]use, len(units))}
	start := 0
	for v, u := range units {
		for i, source := range u.sources {
			e.uses[source].lastReader = v
			e.uses[source].weight += u.weights[i] * u.weights[i]
			if int(source) >= start {
				e.uses[v].startsStage, start = true, v
			}
		}
	}
	for v := range e.uses {
		e.uses[v].weight = math.Sqrt(e.uses[v].weight)
	}
	e.estimateCosts()
	return e
}

// estimateCosts supposes that every vertex but an input has an error, and passes on what it inherits.
func (e *ellipsoid) estimateCosts() {
	var axes, added, retired, edges, earlierEdges int64
	retiring := make([]int64, len(e.units))
	for v, u := range e.units {
		if e.uses[v].startsStage {
			axes, added, retired, earlierEdges = axes+added-retired, 0, 0, edges
			e.cost += axes * axes
		}
		if len(u.sources) > 0 {
			added++
			retiring[max(e.uses[v].lastReader, v)]++
		}
		if axes > 0 {
			edges += int64(len(u.sources))
			e.cost += int64(len(u.sources)) * (axes + added)
		}
		if retired, e.uses[v].sweepCost = retired+retiring[v], earlierEdges; max(axes, added) > mostAxes {
			e.cost = math.MaxInt64
			return
		}
	}
}

// enter is called for each vertex in turn, once the nodes before it are final.
func (e *ellipsoid) enter(v int) {
	if v == 0 {
		e.setAxes(nil)
	} else if e.uses[v].startsStage {
		e.advance(v)
	}
	e.add(v)
}

// add appends an axis to the stage, in the memory of an earlier one.
func (e *ellipsoid) add(v int) *axis {
	e.next = slices.Grow(e.next, 1)[:len(e.next)+1]
	a := &e.next[len(e.next)-1]
	*a = axis{vertex: v, terms: a.terms[:0], image: a.image[:0]}
	return a
}

// inherited bounds the error that the sum of the vertex just entered inherits. A vertex that gets a slope needs this call.
func (e *ellipsoid) inherited() float64 {
	a := &e.next[len(e.next)-1]
	u := &e.units[a.vertex]
	for i, source := range u.sources {
		if k := e.uses[source].axis; k > 0 && u.weights[i] != 0 {
			a.terms = append(a.terms, term{k - 1, u.weights[i]})
		}
	}
	e.project(a)
	square := e.roundoff() * a.size * a.size
	for _, t := range a.terms {
		square += t.weight * a.image[t.axis]
	}
	return math.Sqrt(square)
}

func (e *ellipsoid) project(a *axis) {
	n := len(e.axes)
	a.image, a.size = slices.Grow(a.image, n)[:n], leastAxis
	combine(a.image, a.terms, e.q, n)
	for _, t := range a.terms {
		a.size += math.Abs(t.weight) * e.axes[t.axis].size
	}
}

// roundoff bounds the rounding in an entry of W Q W', over the sizes of its two axes.
func (e *ellipsoid) roundoff() float64 { return gamma(4*len(e.axes)+32, ownRoundoff) }

// advance ends the stage before v.
func (e *ellipsoid) advance(v int) {
	for i := range e.next {
		a := &e.next[i]
		a.slope, a.own = e.nodes[a.vertex].slope, e.nodes[a.vertex].own
	}
	for k, old := range e.axes {
		if e.uses[old.vertex].lastReader >= v { // it skips this stage
			a := e.add(old.vertex)
			a.slope, a.terms = 1, append(a.terms, term{k, 1})
			e.project(a)
		}
	}
	kept := 0
	for i, a := range e.next {
		if e.uses[a.vertex].lastReader >= v && (a.slope != 0 || a.own != 0) {
			e.next[kept], e.next[i] = a, e.next[kept]
			kept++
		}
	}
	e.transform(e.next[:kept])
	e.enclose(e.next[:kept])
	e.setAxes(e.next[:kept])
}

// transform replaces Q by W Q W', where W has a row for each of the new axes.
func (e *ellipsoid) transform(axes []axis) {
	n := len(axes)
	e.transposed = slices.Grow(e.transposed[:0], n*len(e.axes))[:n*len(e.axes)]
	clear(e.transposed)
	for i, a := range axes {
		for k, x := range a.image {
			e.transposed[k*n+i] = a.slope * x
		}
	}
	e.q = slices.Grow(e.q[:0], n*n)[:n*n]
	for i, a := range axes {
		row := e.q[i*n:][:i+1]
		combine(row, a.terms, e.transposed, n)
		for k := range row {
			row[k] *= a.slope
			e.q[k*n+i] = row[k]
		}
		// A matrix with entries of at most r s_i s_k is no larger than the diagonal n r s_i^2.
		size := math.Abs(a.slope)*a.size + leastAxis
		row[i] += float64(n) * e.roundoff() * size * size
	}
}

// enclose widens Q by the axes' own errors. By Cauchy and Schwarz, (x_0 + x_1 + ...)^2 is at most the sum of
// x_k^2 total / share_k, for any positive shares. The best are as the x_k, which are guessed from the weights ahead.
func (e *ellipsoid) enclose(axes []axis) {
	n, square, total := len(axes), 0.0, 0.0
	share := func(a axis) float64 { return e.uses[a.vertex].weight*a.own + leastAxis }
	for i, a := range axes {
		square += e.uses[a.vertex].weight * e.uses[a.vertex].weight * e.q[i*n+i]
		total += share(a)
	}
	old := math.Sqrt(square) + leastAxis
	total = (total + old) * inflate
	growth := total / old
	for i := range e.q {
		e.q[i] *= growth
	}
	for i, a := range axes {
		e.q[i*n+i] += total/share(a)*a.own*a.own + leastAxis*leastAxis
	}
}

// setAxes records the axes of a new Q, and starts a stage.
func (e *ellipsoid) setAxes(axes []axis) {
	for _, a := range e.axes {
		e.uses[a.vertex].axis = 0
	}
	e.axes, e.next = e.axes[:0], e.next[:0]
	for i, a := range axes {
		e.uses[a.vertex].axis = i + 1
		e.axes = append(e.axes, axis{vertex: a.vertex, size: math.Sqrt(e.q[i*len(axes)+i])})
	}
}
