package props

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/spec"
)

const (
	gradientsNotJudged = "the gradients were not judged, since "
	// gradientRows is few, since every row widens the intervals of the sums over the batch. It fills blocks of up to 32, and leaves a rest.
	gradientRows = 35
)

// judgeGradients sends the first rows again, with cotangents. It counts apart from the outputs, which a large theta would drown.
func (v *verification) judgeGradients(ctx context.Context) error {
	rows := v.bounded[:min(len(v.bounded), gradientRows)]
	switch {
	case len(v.declared.Gradients) == 0 || len(rows) == 0:
		return nil
	case v.failures > 0:
		v.note(gradientsNotJudged + "the outputs come first")
		return nil
	case v.template.Form == spec.FormONNX:
		v.note(gradientsNotJudged + "the model went as ONNX, which has no theta")
		return nil
	}
	calls := []spec.Call{{Inputs: rows[len(rows)-1:]}, {Inputs: rows[len(rows)/2:][:1]}}
	if size := min(v.batch(), 2); len(rows) > 2*size { // a buffer may be bound only when the shape changes
		calls = append(calls, spec.Call{Inputs: rows[1:][:size]}, spec.Call{Inputs: rows[1+size:][:size]})
	}
	calls = append(calls, inChunks(rows, v.batch())...)
	c := edit.WithCalls(v.template, calls)
	c.Cotangents = v.drawCotangents()
	p, err := v.modelRules.Plan(c)
	if err != nil {
		return err
	}
	masked, err := v.modelRules.Plan(v.maskedCase(rows))
	if err != nil {
		return err
	}
	afterEval, inARow := *p, *p
	afterEval.Case.EvalFirst, inARow.Case.SkipEvals, inARow.Case.Alternates = true, true, true
	for _, p := range []*trial.Plan{p, &afterEval, &inARow, masked} {
		outcome, err := v.runner.Run(ctx, p)
		if outcome.Failure != nil {
			v.failures, v.failed = 1, []failedCase{{whole: p, Failure: outcome.Failure}}
		}
		if outcome.Failure != nil || err != nil {
			return err
		}
	}
	v.reportGradients(p, len(rows))
	return nil
}

// reportGradients counts theta and the inputs apart, since a deep model's last layer is always judged, and its inputs may never be.
func (v *verification) reportGradients(passed *trial.Plan, rows int) {
	judged, all := map[spec.Gradient]int{}, map[spec.Gradient]int{}
	for _, call := range passed.Calls {
		for k, want := range call.Gradient.Want {
			by := spec.ByInputs
			if k < call.Gradient.Theta {
				by = spec.ByTheta
			}
			if all[by]++; call.Judge.Conclusive(want) {
				judged[by]++
			}
		}
	}
	var shares []string
	for _, by := range v.declared.Gradients {
		shares = append(shares, fmt.Sprintf("%d%% of those by %s", 100*judged[by]/all[by], by))
		// gonum was released without gradients, so they must not fail a strict run that it passed then.
		if 2*judged[by] < all[by] && v.declared.Name != "gonum" && v.declared.Name != "gonum32" {
			v.note(fmt.Sprintf("most gradients by %s were not judged, since their intervals are too wide", by))
		}
	}
	v.notice(fmt.Sprintf("judged the gradients at %s too: %s", describe.Count(rows, "row"), strings.Join(shares, ", ")))
}

// drawCotangents draws a few rows, which repeat with a period that no tile has.
func (v *verification) drawCotangents() [][]float64 {
	_, r := v.template.Network.Dims()
	cotangents, random := edit.NewRows(13, r, 0), rand.New(rand.NewPCG(v.Seed, 1))
	for _, row := range cotangents {
		for i := range row {
			row[i] = v.declared.Precision.Round(2*random.Float64() - 1)
		}
	}
	return cotangents
}

// maskedCase has a row of cotangents that reads one output, and, if the batch allows, one that reads none.
func (v *verification) maskedCase(rows [][]float64) spec.Case {
	call := spec.Call{Inputs: rows[:min(len(rows), v.batch(), 2)]}
	c := edit.WithCalls(v.template, []spec.Call{call, call})
	_, r := c.Network.Dims()
	c.Cotangents = edit.NewRows(2, r, 0)
	c.Cotangents[0][0] = 1
	return c
}
