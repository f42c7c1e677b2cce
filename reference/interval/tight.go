package interval

import (
	"math"
	"slices"
)

// The work that one row may spend on sweeps from hidden vertices, and again from outputs, counted in edges visited.
const (
	baseWork      = 1 << 28
	passesOfWork  = 256 // over the whole network, on top of baseWork
	workPerVertex = 8
)

// leastWork is what a row's sweeps must cost before an ellipsoid, which is a little wider, takes their place.
const leastWork = 1 << 24

// Tight is like Forward, and never wider. It follows each rounding error through the slopes of the
// activations to the outputs, so that errors cancel as they do in an evaluator. That keeps the intervals
// of wide, deep networks narrow, and takes at most a fixed multiple of Forward's time.
func (j *Judge) Tight(x []float64) []Interval {
	outputs := j.Forward(x)
	if !slices.ContainsFunc(outputs, func(v Interval) bool { return v.Radius > 0 }) {
		return outputs
	}
	if j.sweeper == nil {
		j.sweeper = newSweeper(j)
	}
	j.sweeper.run(j.sweeper.isDeep())
	for i, v := range j.result() {
		if v.Radius < outputs[i].Radius {
			outputs[i] = v
		}
	}
	return outputs
}

// A sweeper does back-substitution.
type sweeper struct {
	*Judge
	nodes   []node
	adjoint []float64 // the slope of the swept sum against each value; all zero between sweeps
	budget  int64
	widest  float64 // the largest radius so far in this row

	ellipsoid *ellipsoid // nil in a small network
}

// A node is what a sweep needs to know of a vertex.
type node struct {
	isOutput bool
	adjacent bool    // its sources are consecutive vertices, as in a layer
	flush    float64 // what its sum loses if it takes subnormal values for zero, when other sums do not

	// Of the current row:
	slope float64 // against its sum; 0 if the sources have no error to pass on
	own   float64 // bounds the error that arises at this vertex
}

func newSweeper(j *Judge) *sweeper {
	s := &sweeper{Judge: j, nodes: make([]node, len(j.units)), adjoint: make([]float64, len(j.units)), budget: baseWork}
	var edges int64
	for v, u := range j.units {
		adjacent, total := len(u.sources) > 0, 0.0
		for i, source := range u.sources {
			adjacent = adjacent && source == u.sources[0]+int32(i)
			total += math.Abs(u.weights[i])
		}
		s.nodes[v] = node{adjacent: adjacent, flush: total * j.tiny}
		edges += int64(len(u.sources))
	}
	s.budget += passesOfWork * (edges + int64(len(j.units)))
	if edges*int64(len(j.units)) >= leastWork {
		s.ellipsoid = newEllipsoid(j.units, s.nodes)
	}
	for _, v := range j.outputs {
		s.nodes[v].isOutput = true
	}
	return s
}

// isDeep reports whether an ellipsoid would save work on the last row, whose forward intervals show where sweeps may start.
func (s *sweeper) isDeep() bool {
	if s.ellipsoid == nil {
		return false
	}
	var work, straight, dead int64
	for v, u := range s.units {
		if u.activation == nil {
			continue
		}
		bends := s.bends(u.activation, s.sums[v])
		if bends || s.nodes[v].isOutput {
			work += s.ellipsoid.uses[v].sweepCost
		}
		if !bends {
			if straight++; s.values[v].Radius == 0 {
				dead++
			}
		}
	}
	// A vertex without an error saves the sweeps one factor of their cost, and the ellipsoid three.
	alive, cost := 1-float64(dead)/float64(straight+1), s.ellipsoid.cost
	return work >= leastWork && cost <= 4*s.budget && alive*alive*float64(cost) <= float64(work)
}

// bends guesses whether f strays from a line over sum by more than a long sum's rounding.
func (s *sweeper) bends(f *function, sum Interval) bool {
	if f.custom == nil && f.Exact() {
		return f.KinksWithin(sum.Mid, sum.Radius) > 0
	}
	return sum.Radius*sum.Radius > 256*s.roundoff
}

// run repeats the forward pass of the last row, and narrows a sum before going on wherever that pays.
func (s *sweeper) run(deep bool) {
	hiddenWork, outputWork := s.budget, s.budget
	ellipsoidIsClose := false // to the sweep, at the last output that had one
	s.widest = 0
	for v := range s.units {
		u, n := &s.units[v], &s.nodes[v]
		if deep {
			s.ellipsoid.enter(v)
		}
		if u.activation == nil {
			n.own = s.values[v].Radius
			s.widest = max(s.widest, n.own)
			continue
		}
		sum, rounding := s.sum(v, true)
		inherits := sum.Radius > rounding*inflate
		if inherits { // a sweep's own rounding is as if each weight were slightly off
			rounding += gamma(len(s.units)+2, ownRoundoff)*sum.Radius + n.flush
		}
		value, _ := s.activate(u.activation, sum)
		l := s.linearise(u.activation, sum, value)
		narrow := func(inherited float64) {
			if radius := (rounding + inherited) * inflate; radius < sum.Radius { // never true of a NaN
				sum.Radius = radius
				value, _ = s.activate(u.activation, sum)
				l = s.linearise(u.activation, sum, value)
			}
		}
		if deep && inherits && value.Radius > 0 {
			narrow(s.ellipsoid.inherited())
		}

		// A wide sum harms what follows by its remainder, or by making the terms look larger than they are.
		work, pays := &hiddenWork, l.remainder > rounding || gamma(len(u.weights)+2, s.roundoff)*sum.Radius > rounding/8
		if n.isOutput {
			work, pays = &outputWork, pays || !ellipsoidIsClose || !value.Conclusive()
		}
		if inherits && value.Radius > 0 && pays && *work > 0 {
			inherited, cost := s.sweep(v)
			if deep && n.isOutput {
				ellipsoidIsClose = sum.Radius < 1.5*(rounding+inherited)
			}
			narrow(inherited)
			*work -= cost
		}
		if !s.holds(value) {
			s.overflowFrom(v)
			return
		}
		s.sums[v], s.values[v], s.widest = sum, value, max(s.widest, sum.Radius, value.Radius)
		n.slope, n.own = l.slope, (math.Abs(l.slope)*rounding+l.remainder+l.rounding)*inflate
		if !inherits {
			n.slope, n.own = 0, value.Radius
		}
	}
}

// sweep bounds the error that the sum of target inherits, as each earlier vertex's own error times its adjoint.
func (s *sweeper) sweep(target int) (inherited float64, cost int64) {
	cost = int64(target) + s.spread(target, 1)
	for v := target - 1; v >= 0; v-- {
		adjoint := s.adjoint[v]
		if adjoint == 0 {
			continue
		}
		s.adjoint[v] = 0
		inherited += math.Abs(adjoint) * s.nodes[v].own
		if cost += workPerVertex; s.nodes[v].slope != 0 {
			cost += s.spread(v, adjoint*s.nodes[v].slope)
		}
	}
	underflow := 0x1p-1000 * max(1, s.widest) // of the adjoints
	return inherited*(1+gamma(target+2, ownRoundoff)) + underflow, cost
}

// spread adds the adjoint of v's sum to those of its sources, and returns their number.
func (s *sweeper) spread(v int, adjoint float64) int64 {
	u := &s.units[v]
	if s.nodes[v].adjacent {
		sources := s.adjoint[u.sources[0]:][:len(u.weights)]
		for i, w := range u.weights {
			sources[i] += adjoint * w
		}
	} else {
		for i, w := range u.weights {
			s.adjoint[u.sources[i]] += adjoint * w
		}
	}
	return int64(len(u.weights))
}
