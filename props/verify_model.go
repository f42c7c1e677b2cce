package props

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"example.com/ffcheck/adapters/onnx"
	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func (m Model) validate() error {
	if m.Network == nil {
		return errors.New("the model has no network")
	}
	if err := m.Network.Validate(); err != nil {
		return fmt.Errorf("the network is invalid:\n%w", err)
	}
	d, r := m.Network.Dims()
	if m.Original != nil {
		if err := (Model{Network: m.Original.Network, Inputs: m.Original.Inputs}).validate(); err != nil {
			return fmt.Errorf("the original: %w", err)
		} else if inputs, outputs := m.Original.Network.Dims(); inputs != d || outputs != r {
			return errors.New("the original has other numbers of inputs or outputs")
		}
	}
	for _, tail := range m.Tails {
		if part := wholePart(tail, m.Network); part.From < 0 || part.From >= part.To || part.To > r {
			return fmt.Errorf("the final %s takes outputs that the network lacks", tail.Operator)
		}
	}
	if i := slices.IndexFunc(m.Inputs, func(row []float64) bool { return len(row) != d }); i >= 0 {
		return fmt.Errorf("row %d has %d numbers, but the network has %d inputs", i+1, len(m.Inputs[i]), d)
	}
	return nil
}

func (v *verification) notice(notices ...string) {
	v.summary.Notices = append(v.summary.Notices, notices...)
}

// prepare settles how the model travels, and its rows.
func (v *verification) prepare(m Model) error {
	v.modelRules, v.rows = v.replayRules(), edit.CloneRows(m.Inputs)
	v.modelRules.KeepAnswers, v.modelRules.KeepGoing = true, true
	info, network := v.declared, m.Network.Clone()
	var heldBack error
	if m.Converted != "" {
		if err := v.useConverted(m, network); err != nil {
			return fmt.Errorf("%s cannot be judged: %w", m.Converted, err)
		}
	} else if m.File != nil && slices.Contains(info.Forms, spec.FormONNX) {
		heldBack = v.useOwnFile(m, network)
	}
	rounded := network
	if _, quantized := network.(*spec.Quantized); v.modelRules.Standard.Folds && !quantized {
		rounded = spec.Layers{} // the engine gets the file's weights, which may be wider than its precision
	}
	notices, err := edit.RoundModel(info.Precision, rounded, v.rows)
	if err != nil {
		return err
	}
	if v.notice(notices...); heldBack != nil {
		v.notice("the evaluator gets the imported network in place of the file: " + heldBack.Error())
	}
	if !v.summary.OwnFile {
		if err := v.fit(network); err != nil {
			if folded, ok := foldScales(m.Network); ok {
				err = v.fit(folded)
			}
			if err != nil {
				return fmt.Errorf("the model is outside what the evaluator declares: %w", err)
			}
			v.notice("multiplied the scales and shifts into the weights, since the evaluator does not take them as layers")
		}
	}
	if _, quantized := network.(*spec.Quantized); m.Converted == "" || m.Original != nil || m.OwnTails || quantized {
		v.prepareTails(m.Tails)
	} else if slices.ContainsFunc(m.Tails, func(t onnx.Tail) bool { return t.Labels != nil }) {
		v.note(labelsNotJudged)
	} else if slices.ContainsFunc(m.Tails, func(t onnx.Tail) bool { return t.WithLogits != nil }) {
		v.note(probabilitiesNotJudged)
	} else if v.modelRules.File.LeavesOut {
		v.note("an output that the conversion added was not judged")
	}
	v.summary.Form, v.template.Property = v.template.Form, verifyProperty
	if v.summary.Generated = len(v.rows) == 0; v.summary.Generated {
		return v.generateRows(m.Network)
	}
	return nil
}

// mostFixedNumbers limits the inputs and outputs of a call that repeats rows to fill a file's batch.
const mostFixedNumbers = 1 << 20

func (v *verification) useOwnFile(m Model, network spec.Network) error {
	file, err := m.File(v.declared)
	if err = cmp.Or(err, v.declared.Admits(spec.FormONNX, network)); err != nil {
		return err
	}
	batch := edit.FileBatch(file, network)
	if limit := v.declared.Limits.Batch; limit > 0 && batch > limit {
		return fmt.Errorf("it fixes a batch of %d, above the declared %d", batch, limit)
	}
	if d, r := network.Dims(); batch > rowsPerCase && batch > mostFixedNumbers/(d+r) {
		return fmt.Errorf("it fixes a batch of %d, which is more than the limit of %d numbers in a call", batch, mostFixedNumbers)
	}
	v.modelRules.File, v.modelRules.FileBatch, v.modelRules.Standard.Folds = file, batch, m.Folds
	v.template, v.summary.OwnFile = spec.Case{Network: network, Form: spec.FormONNX}, true
	if v.summary.Rewritten = file.Rewritten; len(file.HeldAxes) > 0 {
		v.notice(fmt.Sprintf("the file leaves axis %d of an input open, but ffcheck can only follow it at the size 1", file.HeldAxes[0]))
		v.note("an open axis was only judged at the size 1")
	}
	return nil
}

// useConverted never falls back on an export, which would say nothing of the conversion.
func (v *verification) useConverted(m Model, network spec.Network) error {
	if m.File == nil {
		return errors.New("the model has no file")
	} else if !slices.Contains(v.declared.Forms, spec.FormONNX) {
		return errors.New("the evaluator does not take the onnx form")
	}
	notices, err := edit.RoundAlphas(network)
	if v.notice(notices...); err != nil {
		return err
	}
	if err := v.useOwnFile(m, network); err != nil {
		return err
	}
	v.summary.Converted = m.Converted
	if _, quantized := network.(*spec.Quantized); quantized || m.Original != nil {
		return nil
	}
	v.modelRules.Standard.Folds, v.modelRules.Standard.Merges = true, true
	if m.OwnTails {
		return nil
	}
	if slices.ContainsFunc(m.Tails, func(t onnx.Tail) bool { return t.Part != nil && t.Part.Labels != nil && t.WithLogits == nil }) {
		return errors.New("the network gives a label for some of its outputs, and not their logits")
	}
	for _, tail := range m.Tails {
		switch part := wholePart(tail, network); {
		case tail.Labels != nil || tail.WithLogits != nil:
		case part.Head == "":
			_, err := part.File(v.declared)
			return fmt.Errorf("the network's final %s is not a head: %w", tail.Operator, err)
		case tail.Part == nil && v.template.Head != "" && v.template.Head != tail.Head:
			return errors.New("the network ends in two different heads, and does not have their logits as an output")
		case tail.Part == nil:
			v.template.Head, v.summary.Judged = tail.Head, []string{string(tail.Head)}
		default:
			if err := v.wantHeadOn(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// wantHeadOn has a converted file give probabilities in place of some of the network's outputs.
func (v *verification) wantHeadOn(part onnx.Part) error {
	if v.answers == nil {
		v.answers = v.valuesInFile()
	}
	i := slices.IndexFunc(v.answers, func(a trial.Answer) bool { return a.From == part.From && a.To == part.To })
	if i < 0 || v.answers[i].Head != "" && v.answers[i].Head != part.Head {
		return fmt.Errorf("it has no output in the place of the network's final %s", part.Operator)
	}
	if v.answers[i].Head = part.Head; !slices.Contains(v.summary.Judged, string(part.Head)) {
		v.summary.Judged = append(v.summary.Judged, string(part.Head))
	}
	return nil
}

// fit gives the network a form that the evaluator takes.
func (v *verification) fit(network spec.Network) error {
	rules := v.rulesFor(v.declared)
	rules.Info.Limits.Sum = 0 // that depends on the real rows
	d, _ := network.Dims()
	p, rounded, err := rules.Fit(spec.Case{Network: network, Inputs: [][]float64{make([]float64, d)}})
	if err != nil {
		return err
	}
	if v.template = p.Case; rounded && p.Case.Form == spec.FormONNX && v.modelRules.Format().Bits > arithmetic.Float32.Bits {
		v.notice("rounded an alpha to float32, in which ONNX stores it")
	}
	return nil
}

// foldScales returns a network's layers with each scale and shift merged into a neighbour, if it has any.
func foldScales(n spec.Network) (folded spec.Layers, ok bool) {
	layered, ok := edit.InForm(n, spec.FormLayers)
	if !ok {
		return nil, false
	}
	ls := layered.Clone().(spec.Layers)
	for _, l := range ls {
		last := len(folded) - 1
		if last < 0 || folded[last].Activation != spec.Named(spec.Identity) || !isScale(l) && !isScale(folded[last]) {
			folded = append(folded, l)
			continue
		}
		folded[last] = composed(folded[last], l)
	}
	return folded, len(folded) < len(ls)
}

// isScale reports whether l's matrix is diagonal.
func isScale(l spec.Layer) bool {
	for i, row := range l.Weights {
		for k, w := range row {
			if len(row) != len(l.Weights) || w != 0 && k != i {
				return false
			}
		}
	}
	return true
}

// composed returns one layer that does the work of two, of which one is diagonal and the first has no activation.
func composed(first, second spec.Layer) spec.Layer {
	l, scaleFirst := spec.Layer{Biases: second.Biases, Activation: second.Activation}, isScale(first)
	for i, row := range second.Weights {
		for k, w := range row {
			l.Biases[i] += w * first.Biases[k]
		}
		weights := make([]float64, len(first.Weights[0]))
		for k := range weights {
			if scaleFirst {
				weights[k] = row[k] * first.Weights[k][k]
			} else {
				weights[k] = row[i] * first.Weights[i][k]
			}
		}
		l.Weights = append(l.Weights, weights)
	}
	return l
}

// generateRows starts with a row of zeros. A row with few other numbers has short sums, and so the narrowest intervals.
// Every other row is in the units that the model standardises, if it does.
func (v *verification) generateRows(model spec.Network) error {
	j, err := v.modelRules.Standard.For(v.template.Network)
	if err != nil {
		return err
	}
	r := rand.New(rand.NewPCG(v.Seed, 0))
	if q, ok := v.template.Network.(*spec.Quantized); ok {
		return v.generateIntegers(q, r)
	}
	d, _ := v.template.Network.Dims()
	kinds := []struct {
		count int
		draw  func() float64
	}{
		{d, r.Float64}, {1, r.NormFloat64}, {d, r.NormFloat64}, {min(d, 8), func() float64 { return 8 * r.NormFloat64() }},
		{(d + 4) / 5, r.Float64},
	}
	v.rows = edit.NewRows(cmp.Or(v.Cases, 100), d, 0)
	var everyOther [][]float64
	for i, row := range v.rows[1:] {
		kind := kinds[i%len(kinds)]
		for _, k := range r.Perm(d)[:kind.count] {
			row[k] = kind.draw()
		}
		if i%2 == 0 {
			everyOther = append(everyOther, row)
		}
	}
	edit.InOwnUnits(model, everyOther, v.modelRules.Format().Largest())
	v.seekOtherLabels(j)
	v.declared.Precision.RoundRows(v.rows)
	for _, row := range v.rows {
		for halvings := 0; halvings < 32 && !judge.WithinSum(j, row, v.declared.Limits.Sum); halvings++ {
			for k := range row {
				row[k] = v.declared.Precision.Round(row[k] / 2)
			}
		}
	}
	return nil
}

// generateIntegers draws each row a few times, until its outputs are conclusive: a real model's biases cannot be nudged.
func (v *verification) generateIntegers(q *spec.Quantized, r *rand.Rand) error {
	const tries = 8
	standard := v.modelRules.Standard
	standard.ONNX = v.template.Form == spec.FormONNX
	j, err := standard.For(q)
	if err != nil {
		return err
	}
	d, _ := q.Dims()
	least, _ := v.modelRules.Format().Ends()
	zeros := slices.Repeat([]float64{float64(q.Input.ZeroPoint)}, d)
	v.rows = [][]float64{zeros}
	for i := range cmp.Or(v.Cases, 100) - 1 {
		row := zeros
		for range tries {
			drawn := slices.Clone(zeros)
			for _, k := range r.Perm(d)[:[]int{d, 1, d, min(d, 8), (d + 4) / 5}[i%5]] {
				drawn[k] = least + float64(r.IntN(256))
			}
			if !judge.WithinSum(j, drawn, v.declared.Limits.Sum) {
				continue
			}
			if row = drawn; !slices.ContainsFunc(j.Outputs(row), func(y judge.Interval) bool { return !j.Conclusive(y) }) {
				break
			}
		}
		v.rows = append(v.rows, row)
	}
	return nil
}
