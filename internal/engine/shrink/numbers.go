package shrink

import (
	"math"
	"slices"
	"strconv"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// isolateNeuron tries each vertex alone, on the sum that it had: the short way to a fault in an activation.
func (s *shrinker) isolateNeuron() {
	p := s.best.Plan
	judge := p.Networks[0].Judge
	if s.best.Symptom != result.WrongValue && s.best.Gradient == nil || p.Final().Want == nil || p.Kinds != 0 || len(p.Calls) > 1 {
		return
	}
	if vertices, _ := edit.Size(p.Case.Network); vertices > 64 {
		return
	}
	sums, _ := judge.Vertices(p.Case.Inputs[s.best.Row])
	for v, vertex := range p.Case.Network.Graph().Vertices {
		if vertex.Activation == (spec.Activation{}) {
			continue
		}
		c, neuron := p.Case, build.Neuron(s.info(), p.Case.Form, vertex.Activation, []float64{sums[v].Mid})
		if c.Network, c.Inputs = neuron.Network, neuron.Rows; len(c.Inputs) > 0 && s.try(c) {
			return
		}
	}
}

// simplifyAllAtOnce makes a large network plain all at once. A fault of size then shows at every size that has it.
func (s *shrinker) simplifyAllAtOnce() {
	if vertices, _ := edit.Size(s.network()); vertices <= 24 {
		return
	}
	simplest := s.simplest()[0]
	for _, plain := range []func(*edit.Net){
		func(n *edit.Net) { n.Activations(func(a *spec.Activation) { *a = simplest }) },
		func(n *edit.Net) { n.Vary(edit.AnyRole, 0) },
		func(n *edit.Net) { n.Numbers(edit.AnyRole, func(x *float64) { *x = 1 }) },
	} {
		s.edit(plain)
	}
}

// simplest returns the declared activations, the plainest first.
func (s *shrinker) simplest() (activations []spec.Activation) {
	for _, name := range activation.Names() {
		if slices.Contains(s.info().Activations, name) {
			activations = append(activations, edit.Usual(name, s.info()))
		}
	}
	return append(activations, spec.Named(spec.Identity))
}

func (s *shrinker) activations() {
	count := func() (count int) {
		(&edit.Net{Network: s.network()}).Activations(func(*spec.Activation) { count++ })
		return count
	}
	simplest := s.simplest()
	for _, simple := range simplest[:min(len(simplest), 2)] {
		s.reduce(count, 1, func(lo, hi int) bool {
			return s.reshape(func(n *edit.Net) {
				i := 0
				n.Activations(func(a *spec.Activation) {
					if lo <= i && i < hi {
						*a = simple
					}
					i++
				})
			})
		})
	}
	withAlpha := slices.DeleteFunc((&edit.Net{Network: s.network()}).AppendActivations(nil), func(a spec.Activation) bool { return !a.HasAlpha() })
	for _, old := range window(withAlpha, 0, 8) {
		for _, alpha := range append([]float64{spec.Named(old.Name).Alpha}, simplerNumbers(old.Alpha)...) {
			isOld := func(a spec.Activation) bool { return a == old }
			if s.edit(func(n *edit.Net) { n.Replace(isOld, spec.Activation{Name: old.Name, Alpha: alpha}) }) {
				break
			}
		}
	}
}

func (s *shrinker) numbers() {
	for _, role := range []edit.Role{edit.Bias, edit.Weight, edit.Input} {
		plain := []float64{0, 1}
		if role == edit.Weight {
			plain = []float64{1, 0}
		}
		count := func() int { return len(s.values(role)) }
		for _, x := range plain {
			s.reduce(count, 1, func(lo, hi int) bool { return s.set(role, lo, hi, func(float64) float64 { return x }) })
		}
		if s.set(role, 0, math.MaxInt, math.Round) || s.edit(func(n *edit.Net) { n.Vary(role, 0) }) {
			continue
		}
		for digits := 1; digits <= 4 && !s.set(role, 0, math.MaxInt, func(x float64) float64 { return toDigits(x, digits) }); digits++ {
		}
		for i := 0; i < count() && count() <= 48; i++ {
			for _, x := range simplerNumbers(s.values(role)[i]) {
				if s.set(role, i, i+1, func(float64) float64 { return x }) {
					break
				}
			}
		}
	}
}

// values returns the lead network's numbers in that role.
func (s *shrinker) values(role edit.Role) (values []float64) {
	n := &edit.Net{Network: s.network()}
	for _, call := range s.best.Plan.Calls {
		if call.Network == s.lead {
			n.Rows = append(n.Rows, call.Inputs...)
		}
	}
	n.Numbers(role, func(x *float64) { values = append(values, *x) })
	return values
}

func (s *shrinker) set(role edit.Role, lo, hi int, to func(float64) float64) bool {
	if !slices.ContainsFunc(window(s.values(role), lo, hi), func(x float64) bool { return math.Float64bits(to(x)) != math.Float64bits(x) }) {
		return false
	}
	return s.edit(func(n *edit.Net) {
		i := 0
		n.Numbers(role, func(x *float64) {
			if lo <= i && i < hi {
				*x = to(*x)
			}
			i++
		})
	})
}

// simplerNumbers returns numbers that might stand in for x, the plainest first.
func simplerNumbers(x float64) []float64 {
	if x == 0 || x == 1 {
		return nil
	}
	sign, exponent := math.Copysign(1, x), math.Floor(math.Log10(math.Abs(x)))
	candidates := []float64{1, 2, -1, 3, -2, 0.5, 0.1, math.Abs(x)}
	for _, share := range []float64{0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.97} {
		candidates = append(candidates, toDigits(sign*math.Pow(10, math.Round(share*exponent)), 1))
	}
	candidates = append(candidates, toDigits(x/10, 1), toDigits(x/2, 1), toDigits(x*0.85, 1))
	for digits := 1; digits < 17 && toDigits(x, digits-1) != x; digits++ {
		step := math.Pow(10, exponent+1-float64(digits))
		candidates = append(candidates, toDigits(x, digits), toDigits(x+step, digits), toDigits(x-step, digits))
	}
	return candidates
}

func toDigits(x float64, digits int) float64 {
	if digits < 1 {
		return 0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64)
	return rounded
}
