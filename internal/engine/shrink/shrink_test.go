package shrink

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// shrunk shrinks a plan by a test of the plan alone, and checks that each step lowers the cost and keeps the case valid.
func shrunk(t rapid.TB, p *trial.Plan, fails func(*trial.Plan) bool) *trial.Plan {
	last := p
	best := Failure(&trial.Failure{Plan: p, Symptom: result.Failed}, func(next *trial.Plan) *trial.Failure {
		if !Smaller(next, last) || next.Kinds&^p.Kinds != 0 {
			t.Fatalf("tried a case of cost %v and kinds %b after %v", costOf(next), next.Kinds, costOf(last))
		}
		if !fails(next) {
			return nil
		}
		last = next
		return &trial.Failure{Plan: next, Symptom: result.Failed}
	}, func() bool { return false })
	if best.Plan != last {
		t.Fatal("the result is not the last case that failed")
	}
	return last
}

func TestEveryStepLowersTheCost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The verdicts are arbitrary, so that every move gets its turn.
		source := choice.Seeded(rapid.Uint64().Draw(t, "verdicts"), "", 0)
		shrunk(t, cases.Any(cases.Unlimited).Draw(t, "case"), func(*trial.Plan) bool { return source.Chance(0.2) })
	})
}

// The shrinker is a heuristic, so these cases are fixed: each is the next that has the needs.
func TestStatedMinimaAreReached(t *testing.T) {
	for text, want := range map[string]struct{ vertices, rows int }{
		"smooth": {2, 1}, "sourceless-vertex": {2, 1}, "batch:3": {2, 3}, "output-feeds": {3, 1},
		"fan-in:3": {4, 1}, "depth:3": {4, 1}, "square-layer": {4, 1}, "layers width:3": {4, 1},
	} {
		var needs []result.Need
		for name := range strings.FieldsSeq(text) {
			need, _ := feature.Parse(name)
			needs = append(needs, need)
		}
		fails := func(p *trial.Plan) bool { return feature.SurveyOf(p).Has(needs...) }
		for seed, count := 0, 0; count < 40; seed++ {
			if p := cases.Valid(cases.Unlimited).Example(seed); fails(p) && p.Kinds == trial.Valid {
				c := shrunk(t, p, fails).Case
				if vertices, _ := edit.Size(c.Network); vertices != want.vertices || len(c.Inputs) != want.rows {
					t.Errorf("%s, seed %d: got %v, want %+v", text, seed, describe.Case(c, 0, 0), want)
				}
				count++
			}
		}
	}
}

func TestWhatAlwaysFailsBecomesThePlainestCase(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := cases.Any(cases.Unlimited).Draw(t, "case")
		if p.Kinds != trial.Valid {
			t.Skip("an invalid case may stay so")
		}
		c := shrunk(t, p, func(*trial.Plan) bool { return true }).Case
		got, _ := reference.Eval(c.Network, c.Inputs[0])
		if vertices, _ := edit.Size(c.Network); vertices != 2 || len(c.Steps)+c.Callers > 0 || c.Encoding != (spec.Encoding{}) ||
			!cmp.Equal(c.Inputs, [][]float64{{0}}) || got[0] != 0 || c.Network.Graph().Vertices[1].Activation.Name != spec.Identity {
			t.Fatalf("got %v", describe.Case(c, 0, 0))
		}
	})
}

func TestAnEmptyLayerIsShrunkAsFarAsItCanBe(t *testing.T) {
	relu := spec.Named(spec.ReLU)
	network := spec.Layers{{Weights: edit.NewRows(2, 2, 1), Biases: []float64{0, 0}, Activation: relu}, {Activation: relu}}
	p, _, err := cases.Rules(cases.Unlimited).Fit(spec.Case{Network: network, Inputs: [][]float64{{1, 2}}})
	if err != nil {
		t.Fatal(err)
	}
	widths := func(p *trial.Plan) []int {
		ls, _ := edit.LayersOf(p.Case.Network)
		return ls.Widths()
	}
	want := []int{1, 2, 0}
	if got := widths(shrunk(t, p, func(p *trial.Plan) bool { return len(widths(p)) == 3 && cmp.Equal(widths(p)[1:], want[1:]) })); !cmp.Equal(got, want) {
		t.Errorf("got widths %v, want %v", got, want)
	}
}
