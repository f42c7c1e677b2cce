package interval

// Enclosed is like Tight with an ellipsoid and no sweeps, however small the network is. Swept is the reverse.
func (j *Judge) Enclosed(x []float64) []Interval {
	j.forward(x)
	s := newSweeper(j)
	s.ellipsoid, s.budget = newEllipsoid(j.units, s.nodes), 0
	s.run(true)
	return j.result()
}

func (j *Judge) Swept(x []float64) []Interval {
	j.forward(x)
	newSweeper(j).run(false)
	return j.result()
}

// IsDeep reports whether Tight takes an ellipsoid at x.
func (j *Judge) IsDeep(x []float64) bool {
	j.forward(x)
	return newSweeper(j).isDeep()
}

// Inherited returns, for each vertex with a slope, two bounds on what its sum inherits from the same earlier errors.
func (j *Judge) Inherited(x []float64) (swept, enclosed []float64) {
	j.forward(x)
	s := newSweeper(j)
	s.run(false)
	s.widest = 0 // leaves out the sweep's own allowance for underflow
	e := newEllipsoid(j.units, s.nodes)
	for v, n := range s.nodes {
		if e.enter(v); n.slope != 0 {
			exact, _ := s.sweep(v)
			swept, enclosed = append(swept, exact), append(enclosed, e.inherited())
		}
	}
	return swept, enclosed
}
