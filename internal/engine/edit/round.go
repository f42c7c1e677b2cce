package edit

import (
	"fmt"
	"math"
	"strings"

	"example.com/ffcheck/spec"
)

// RoundModel rounds a user's network n and the rows in place. It returns a notice if any number changed, and an error if one is too large.
func RoundModel(p spec.Precision, n spec.Network, rows [][]float64) (notices []string, err error) {
	for i, row := range rows {
		for k, x := range row {
			if !(math.Abs(p.Round(x)) <= math.MaxFloat64) {
				return nil, fmt.Errorf("input %d of row %d is %v, which %s cannot hold", k+1, i+1, x, p)
			}
		}
	}
	var changed []string
	wasValid := p != spec.Float64 && n.Validate() == nil
	if p.RoundNetwork(n) {
		changed = append(changed, "the network")
		if err := n.Validate(); wasValid && err != nil {
			return nil, fmt.Errorf("the network has a number that is too large for %s: %v", p, err)
		}
	}
	if p.RoundRows(rows) {
		changed = append(changed, "the inputs")
	}
	if len(changed) > 0 {
		notices = []string{fmt.Sprintf("rounded %s to %s", strings.Join(changed, " and "), p)}
	}
	return notices, nil
}

// RoundAlphas is like RoundModel for the alphas alone, which ONNX stores as float32 at either precision.
func RoundAlphas(n spec.Network) (notices []string, err error) {
	round := func(a *spec.Activation) {
		rounded := spec.Float32.Round(a.Alpha)
		if math.IsInf(rounded, 0) {
			err = fmt.Errorf("the alpha of %v is too large for float32, in which ONNX stores it", a)
		} else if rounded != a.Alpha {
			a.Alpha, notices = rounded, []string{"rounded an alpha to float32, in which ONNX stores it"}
		}
	}
	if ls, ok := n.(spec.Layers); ok {
		for i := range ls {
			round(&ls[i].Activation)
		}
		return notices, err
	}
	for g, i := n.Graph(), 0; i < len(g.Vertices); i++ {
		round(&g.Vertices[i].Activation)
	}
	return notices, err
}
