package activation

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// forEach runs a test on every activation, with each of a few alphas if it has one.
func forEach(t *testing.T, test func(t *testing.T, a *Activation, alpha float64)) {
	for _, a := range All {
		alphas := []float64{a.DefaultAlpha}
		if a.HasAlpha {
			alphas = append(alphas, 0, -3, 0.25, 7)
		}
		for _, alpha := range alphas {
			t.Run(fmt.Sprint(a.Name, "/", alpha), func(t *testing.T) { test(t, a, alpha) })
		}
	}
}

const step = 1.0 / 1024

// arguments lie a step apart, with every kink halfway between two.
func arguments(yield func(float64) bool) {
	for x := -40 + step/2; x < 40 && yield(x); x += step {
	}
}

func TestEveryPartIsThere(t *testing.T) {
	for i, a := range All {
		if a.Formula == "" || a.Value == nil || a.Slope == nil || !(a.Gain > 0) || !(a.Least < a.Most) || !slices.IsSorted(a.Kinks) || Named(a.Name) != a || a.Index != i {
			t.Errorf("%q lacks a part, or shares its name: %+v", a.Name, a)
		}
		if scales := a.Value(-1, 2) != a.Value(-1, 3); scales != a.HasAlpha || a.Value(1, 2) != a.Value(1, 3) {
			t.Errorf("%s: HasAlpha is %v, but alpha must matter below 0 and only there", a.Name, a.HasAlpha)
		}
	}
}

func TestSlopeIsTheDerivative(t *testing.T) {
	forEach(t, func(t *testing.T, a *Activation, alpha float64) {
		const h = step / 8
		for x := range arguments {
			if got, want := a.Slope(x, a.Value(x, alpha), alpha), (a.Value(x+h, alpha)-a.Value(x-h, alpha))/(2*h); !(math.Abs(got-want) < 1e-6) {
				t.Fatalf("at %v the slope is %v, want %v", x, got, want)
			}
		}
		for _, x := range []float64{-1e300, -1e160, -800, 800, 1e160, 1e300} {
			if slope := a.Slope(x, a.Value(x, alpha), alpha); !(math.Abs(slope) <= 8) {
				t.Errorf("at %v the slope is %v", x, slope)
			}
		}
	})
}

func TestRangeIsReachedAndKept(t *testing.T) {
	forEach(t, func(t *testing.T, a *Activation, alpha float64) {
		least, most := min(a.Value(-1e9, alpha), a.Value(1e9, alpha)), max(a.Value(-1e9, alpha), a.Value(1e9, alpha))
		for x := range arguments {
			least, most = min(least, a.Value(x, alpha)), max(most, a.Value(x, alpha))
		}
		near := func(bound, seen float64) bool { return math.IsInf(bound, 0) || math.Abs(bound-seen) < 1e-3 }
		if least < a.Least || most > a.Most || !near(a.Least, least) || !near(a.Most, most) {
			t.Errorf("the values run from %v to %v, but the range is %v to %v", least, most, a.Least, a.Most)
		}
	})
}

func TestAnExactActivationHasStraightPieces(t *testing.T) {
	forEach(t, func(t *testing.T, a *Activation, alpha float64) {
		for x := range arguments {
			y, next := a.Value(x, alpha), a.Value(x+step, alpha)
			straight := y == next || y == x && next == x+step || a.HasAlpha && y == alpha*x && next == alpha*(x+step)
			if a.Exact() && !straight && a.KinksWithin(x+step/2, step/2) == 0 {
				t.Fatalf("it has no Curve, but goes from %v at %v to %v", y, x, next)
			}
		}
	})
}

// The judge's soundness rests on these bounds, and its sharpness on their being close.
func TestCurveBoundsHoldAndAreClose(t *testing.T) {
	forEach(t, func(t *testing.T, a *Activation, alpha float64) {
		if a.Exact() {
			return
		}
		c, seen := a.Curve(alpha), Curve{}
		slope := func(x float64) float64 { return a.Slope(x, a.Value(x, alpha), alpha) }
		for x := range arguments {
			change := math.Abs(slope(x+step) - slope(x))
			if seen.Slope = max(seen.Slope, math.Abs(slope(x))); a.KinksWithin(x+step/2, step/2) > 0 {
				continue
			}
			if seen.Curvature = max(seen.Curvature, change/step); c.EndsStraight && x > a.Kinks[len(a.Kinks)-1] && change != 0 {
				t.Fatalf("it bends at %v, past its last kink", x)
			}
		}
		for _, kink := range a.Kinks {
			seen.Jump = max(seen.Jump, math.Abs(slope(kink+1e-12)-slope(kink-1e-12)))
		}
		for _, pair := range [][2]float64{{seen.Slope, c.Slope}, {seen.Curvature, c.Curvature}, {seen.Jump, c.Jump}} {
			if pair[0] > pair[1]+1e-9 || pair[1] > 1.1*pair[0]+1e-9 {
				t.Errorf("the bounds are %+v, but its slope, curvature and jump reach %v, %v and %v", c, seen.Slope, seen.Curvature, seen.Jump)
			}
		}
	})
}
