package interval_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// trueHead returns the softmax of s and its logarithm, which it finds by Newton's method.
func trueHead(s []*big.Float) map[spec.Head][]*big.Float {
	largest, sum, heads := slices.MaxFunc(s, (*big.Float).Cmp), bigOf(0), map[spec.Head][]*big.Float{}
	var powers []*big.Float
	for i, x := range s {
		powers = append(powers, bigExp(bigSub(x, largest)))
		sum = bigAdd(sum, powers[i])
	}
	rough, _ := sum.Float64()
	log := bigOf(math.Log(rough))
	for range 2 {
		log = bigAdd(log, bigSub(bigMul(sum, bigExp(bigNeg(bigAbs(log)))), bigOf(1)))
	}
	for i, x := range s {
		heads[spec.Softmax] = append(heads[spec.Softmax], bigDiv(powers[i], sum))
		heads[spec.LogSoftmax] = append(heads[spec.LogSoftmax], bigSub(bigSub(x, largest), log))
	}
	return heads
}

func headJudge(t *testing.T, p spec.Precision) *interval.Judge {
	j, err := interval.New(spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)}}, interval.Arithmetic{Precision: p})
	if err != nil {
		t.Fatal(err)
	}
	return j
}

func TestAHeadHoldsTheTruthAtEveryCornerOfItsLogits(t *testing.T) {
	r, j := rand.New(rand.NewPCG(1, 2)), headJudge(t, spec.Float64)
	pick := func(from ...float64) float64 { return from[r.IntN(len(from))] }
	for range 600 {
		shift, spread, radius := pick(0, 0, 200, -800, 1e9, 1e300), pick(0, 1e-9, 1, 30, 700, 1e5), pick(0, 0, 1e-12, 0.01, 3, 900)
		logits := make([]interval.Interval, int(pick(1, 2, 3, 5, 12)))
		corner := make([]*big.Float, len(logits))
		for i := range logits {
			logits[i] = interval.Interval{Mid: shift + spread*r.NormFloat64(), Radius: radius * r.Float64()}
			corner[i] = bigAdd(bigOf(logits[i].Mid), bigOf(pick(-1, 1)*logits[i].Radius))
		}
		for head, truth := range trueHead(corner) {
			for i, v := range j.Head(head, logits) {
				if !v.Bounded() || beyond(bigSub(truth[i], bigOf(v.Mid)), v.Radius) {
					t.Fatalf("%s of %v: number %d is %.20g, outside %v", head, logits, i, truth[i], v)
				}
			}
		}
	}
}

func TestAHeadIsNarrowEvenInItsTail(t *testing.T) {
	j := headJudge(t, spec.Float32)
	for _, v := range j.Head(spec.Softmax, []interval.Interval{{Mid: 200}, {Mid: 199}, {Mid: 150}}) {
		if v.Radius > 1e-4*v.Mid {
			t.Errorf("%v is wide", v)
		}
	}
	if v := j.Head(spec.Softmax, []interval.Interval{{Radius: math.Inf(1)}})[0]; v.Bounded() {
		t.Errorf("after an overflow: %v", v)
	}
}
