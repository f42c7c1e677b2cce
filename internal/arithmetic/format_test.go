package arithmetic

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func TestEveryFieldOfAFloatAgreesWithRound(t *testing.T) {
	for i, f := range Floats {
		ulp, tiny := math.Ldexp(1, 1-f.Bits), math.Ldexp(1, f.MinExponent)
		holds := func(x float64) bool { return f.Round(x) == x && f.Holds(x) }
		read, _ := strconv.ParseFloat(f.Text(1+ulp), f.BitSize)
		for claim, ok := range map[string]bool{
			"Bits":        holds(1+ulp) && f.Round(1+ulp/2) == 1 && f.Round(1+ulp+ulp/2) == 1+2*ulp && f.ULP(1.5) == ulp,
			"MaxExponent": holds(f.Largest()) && math.IsInf(f.Round(-f.Largest()*(1+ulp)), -1) && !f.Holds(f.Largest()*2),
			"MinExponent": holds(tiny*ulp) && f.Round(tiny*ulp/4) == 0 && holds(0),
			"Underflow":   f.Underflow >= tiny,
			"BitSize":     read == 1+ulp,
			"its place":   i == 0 || f.Bits <= Floats[i-1].Bits,
			"Name":        Of(f.Name) == f && f.IsFloat(),
			"NaN":         math.IsNaN(f.Round(math.NaN())) && math.IsInf(f.Round(math.Inf(1)), 1),
		} {
			if !ok {
				t.Errorf("%s: %s is wrong", f.Name, claim)
			}
		}
	}
}

func TestRounding(t *testing.T) {
	for _, c := range []struct {
		name    string
		x, want float64
	}{
		{"float16", 0.1, 0.0999755859375}, {"float16", 65519, 65504}, {"float16", 65520, math.Inf(1)},
		{"float16", 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10}, // by way of a float32 it would be 1
		{"bfloat16", 257, 256}, {"bfloat16", 259, 260}, {"tf32", 1e5, 99968},
		{"q1.15", 1, 1 - 0x1p-15}, {"q1.15", -7, -1}, {"q4.4", 0.1, 0.125}, {"q8.0", 2.6, 3},
		{"int8", 200, 127}, {"int8", -200, -128}, {"uint8", -1, 0}, {"uint8", 300, 255},
	} {
		if got := Of(c.name).Round(c.x); got != c.want {
			t.Errorf("%s rounds %v to %v, want %v", c.name, c.x, got, c.want)
		}
	}
	for _, name := range []string{"q1.15", "q4.4", "q32.0", "int8", "uint8"} {
		if f := Of(name); f.Round(1e30) != f.Largest() || f.Holds(2*f.Largest()) || !f.Holds(f.Largest()) || f.Round(f.ULP(0)) != f.ULP(9) || Of(name) != f {
			t.Errorf("%s: a field is wrong in %+v", name, f)
		}
	}
}

func TestParse(t *testing.T) {
	if f, err := Parse(""); f != Float64 || err != nil {
		t.Errorf("no name gives %v, %v", f, err)
	}
	for _, name := range []string{"float33", "q0.0", "q0.15", "q16.17", "q15", "q1.15x", "q01.7", "qM.N"} {
		if _, err := Parse(name); err == nil || !strings.Contains(err.Error(), strconv.Quote(name)) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
