package arithmetic

import (
	"math"
	"strings"
	"testing"
)

func TestEveryFieldAgreesWithRound(t *testing.T) {
	for i, f := range All {
		ulp, tiny := math.Ldexp(1, 1-f.Bits), math.Ldexp(1, f.MinExponent)
		holds := func(x float64) bool { return f.Round(x) == x && !math.IsInf(x, 0) }
		for claim, ok := range map[string]bool{
			"Bits":        holds(1+ulp) && f.Round(1+ulp/4) == 1 && f.Round(1+ulp/2) != 1+ulp/2 || f == Float64 && 1+ulp != 1 && 1+ulp/2 == 1,
			"MaxExponent": holds(f.Largest()) && math.IsInf(f.Round(f.Largest()*(1+ulp)), 1),
			"MinExponent": holds(tiny*ulp) && f.Round(tiny*ulp/4) == 0,
			"Underflow":   f.Underflow >= tiny,
			"BitSize":     f.Text(f.Round(0.1)) == "0.1" && f.Text(1+ulp) != "1",
			"its place":   i == 0 || f.Bits < All[i-1].Bits,
			"Name":        Of(f.Name) == f && Narrowest(f.Bits) == f,
		} {
			if !ok {
				t.Errorf("%s: %s is wrong", f.Name, claim)
			}
		}
	}
}

func TestParse(t *testing.T) {
	if f, err := Parse(""); f != Float64 || err != nil {
		t.Errorf("no name gives %v, %v", f, err)
	}
	if _, err := Parse("float33"); err == nil || !strings.Contains(err.Error(), `"float33"`) {
		t.Errorf("an unknown name gives %v", err)
	}
}
