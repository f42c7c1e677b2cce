package props_test

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/internal/testbed/correct"
	"example.com/ffcheck/internal/testbed/faults"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func TestCorrectHeadsPass(t *testing.T) {
	t.Parallel()
	factories := []spec.Factory{reference.Open, gonum.Open, gonum.Open32}
	for some := range slices.Chunk(slices.Concat(correct.Varied(), correct.Limited()), 4) { // the soak has them all
		factories = append(factories, some[0].Open)
	}
	for _, open := range factories {
		r, err := props.Config{Run: []string{"value/head"}, Cases: 40}.Check(t.Context(), open)
		if err != nil {
			t.Fatal(err)
		}
		if len(r.Properties) != 2 || r.Properties[0].Status != result.Pass || r.Properties[1].Status != result.Pass {
			t.Errorf("%s: %+v\n%v", r.Evaluator.Name, r.Properties, r.Findings)
		}
	}
}

func TestAFaultInAHeadNeedsItAndShrinks(t *testing.T) {
	for _, fault := range faults.All() {
		if fault.Draw(1).Witness.Head == "" {
			continue
		}
		instance := fault.Draw(1)
		r, err := props.Config{Run: []string{"value/head"}, Cases: 60}.Check(t.Context(), instance.Open)
		if err != nil || len(r.Findings) == 0 {
			t.Fatalf("%s was not found: %v", fault.Name, err)
		}
		f := r.Findings[0]
		if len(r.Findings) > 1 || !slices.Contains([]string{string(instance.Witness.Head), "head"}, f.Needs[0].Feature) || !strings.HasPrefix(f.Clause, "8.") || instance.Size(f.Case) > instance.Minimum+1 {
			t.Errorf("%s:\n%v", fault.Name, r.Findings)
		}
		text, _ := f.Case.MarshalJSON()
		if c, err := spec.ReadCase(bytes.NewReader(text)); err != nil || c.Head == "" || c.Head != f.Case.Head {
			t.Errorf("%s is read back with the head %q: %v", text, c.Head, err)
		}
	}
}

func TestAHeadThatOutlivesItsNetworkIsReplayed(t *testing.T) {
	instance := faults.Named("head-sticks").Draw(1)
	r, err := props.Config{Run: []string{instance.Property}, Cases: 60}.Check(t.Context(), instance.Open)
	if err != nil || len(r.Findings) != 1 || len(r.Findings[0].Case.Others) != 1 || r.Findings[0].Case.Others[0].Head == "" {
		t.Fatalf("%v\n%v", err, r.Findings)
	}
}

func TestAHeadIsSentOnlyIfDeclared(t *testing.T) {
	witness := faults.Named("head-ignored").Draw(1).Witness
	if r, err := (props.Config{}).Replay(t.Context(), spec.LayersFunc(spec.Info{}, reference.Layers), witness); err != nil || !strings.Contains(r.Incomplete, "not declared") {
		t.Errorf("replay: %+v, %v", r, err)
	}
	if _, err := spec.LayersFunc(spec.Info{Heads: []spec.Head{spec.Softmax}}, reference.Layers)(t.Context()); err == nil {
		t.Error("a function may declare a head that it is never told of")
	}
}

// An ownHead is the reference's network, and then a softmax that newHead makes for each program.
type ownHead struct {
	spec.Program
	newHead func() func(logits [][]float64)
	head    func(logits [][]float64)
}

func (e ownHead) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (ownHead) Close() error { return nil }

func (ownHead) Info() spec.Info {
	return spec.Info{Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Activations: []string{spec.Identity, spec.ReLU}, Heads: []spec.Head{spec.Softmax}}
}

func (e ownHead) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	if e.head = func([][]float64) {}; m.Head != "" {
		e.head, m.Head = e.newHead(), ""
	}
	inner, err := reference.Open(ctx)
	if err == nil {
		e.Program, err = inner.Load(ctx, m)
	}
	return e, err
}

func (e ownHead) Eval(ctx context.Context, x, y [][]float64) error {
	defer e.head(y)
	return e.Program.Eval(ctx, x, y)
}

// softmaxOf applies a right softmax to the rows that it chooses, by the program's call and the row's place in that.
func softmaxOf(chosen func(call, row int, logits []float64) bool) spec.Factory {
	return ownHead{newHead: func() func([][]float64) {
		call := 0
		return func(y [][]float64) {
			for i, row := range y {
				if chosen(call, i, row) {
					copy(row, reference.Head(spec.Softmax, row))
				}
			}
			call++
		}
	}}.open
}

func TestAHeadIsCalledAgainAndWithLargeBatches(t *testing.T) {
	for need, open := range map[string]spec.Factory{
		"calls": softmaxOf(func(call, _ int, _ []float64) bool { return call == 0 }),
		"batch": softmaxOf(func(_, row int, logits []float64) bool { return row < 256 || len(logits) < 8 }),
	} {
		f := only(t, check(t, props.Config{Run: []string{"value/head/softmax"}}, open))
		if !slices.ContainsFunc(f.Needs, func(n result.Need) bool { return n.Feature == need }) {
			t.Errorf("%s: got %v", need, f)
		}
	}
}

func TestAKnownOverflowOfAHeadExcusesNothingAtSmallLogits(t *testing.T) {
	t.Parallel()
	overflows := softmaxOf(func(_, _ int, logits []float64) bool { return slices.Max(logits) < 709 })
	c := props.Config{Run: []string{"value/head/softmax"}}
	c.Known = check(t, c, overflows).Updated(nil)
	for c.Seed = range 3 {
		if r := check(t, c, overflows); r.ExitStatus() != 0 {
			t.Errorf("seed %d: %v", c.Seed, r.Findings)
		}
	}
	if r := check(t, c, softmaxOf(func(_, _ int, logits []float64) bool { return slices.Max(logits) < 5 })); r.ExitStatus() != 1 {
		t.Errorf("got %v", r.Findings)
	}
}

func TestAHeadIsCalledBesideAnotherAndAfterAnOverflow(t *testing.T) {
	var loads atomic.Int64
	for name, newHead := range map[string]func() func(row []float64) bool{
		"only the last that was loaded": func() func([]float64) bool {
			own := loads.Add(1)
			return func([]float64) bool { return loads.Load() == own }
		},
		"until an overflow": func() func([]float64) bool {
			spoilt := false
			return func(row []float64) bool { spoilt = spoilt || !(math.Abs(row[0]) < 1e300); return !spoilt }
		},
	} {
		open := ownHead{newHead: func() func([][]float64) {
			works := newHead()
			return func(y [][]float64) {
				for _, row := range y {
					if works(row) {
						copy(row, reference.Head(spec.Softmax, row))
					}
				}
			}
		}}.open
		if r := check(t, props.Config{Run: []string{"value/head/softmax"}, Jobs: 1, FailFast: true}, open); r.ExitStatus() != 1 {
			t.Errorf("%s: status %d", name, r.ExitStatus())
		}
	}
}

func TestAProbabilityWhoseIntervalReachesZeroIsNotJudged(t *testing.T) {
	classes := spec.Layers{{Weights: slices.Repeat([][]float64{{1}}, 200), Biases: make([]float64, 200), Activation: spec.Named(spec.Identity)}}
	c := spec.Case{Network: classes, Head: spec.Softmax, Inputs: [][]float64{{1}}}
	r, err := props.Config{}.Replay(t.Context(), correct.Named("bfloat16-same-nearest-10").Open, c)
	if err != nil || r.Properties[0].Outputs != (result.Outputs{Inconclusive: 200}) {
		t.Errorf("%v: %+v", err, r.Properties)
	}
}

// softmaxLess takes off each row whatever a faulty search finds as its maximum.
func softmaxLess(maximum func(logits []float64) float64) spec.Factory {
	return ownHead{newHead: func() func([][]float64) {
		return func(y [][]float64) {
			for _, row := range y {
				most, sum := maximum(row), 0.0
				for i := range row {
					row[i] = math.Exp(row[i] - most)
					sum += row[i]
				}
				for i := range row {
					row[i] /= sum
				}
			}
		}
	}}.open
}

func TestEveryClassIsTheMaximumOfSomeRow(t *testing.T) {
	t.Parallel()
	for name, skipped := range map[string]func(class, classes int) bool{
		"the start of a tail": func(class, classes int) bool { return classes > 16 && class == classes/16*16 },
		"one lane":            func(class, classes int) bool { return classes >= 64 && class%32 == 5 },
		"past a buffer":       func(class, _ int) bool { return class >= 4096 },
	} {
		open := softmaxLess(func(logits []float64) float64 {
			most := math.Inf(-1)
			for class, logit := range logits {
				if !skipped(class, len(logits)) {
					most = max(most, logit)
				}
			}
			return most
		})
		for seed := range uint64(3) {
			if !finds(t, props.Config{Run: []string{"value/head/softmax"}, Seed: seed}, open) {
				t.Errorf("%s: not found on seed %d", name, seed)
			}
		}
	}
}

func TestAMaximumThatStartsFromANumberIsOneFindingOnOneSide(t *testing.T) {
	startingAt := func(start float64) spec.Factory {
		return softmaxLess(func(logits []float64) float64 { return max(start, slices.Max(logits)) })
	}
	c := props.Config{Run: []string{"value/head/softmax"}}
	if !finds(t, c, startingAt(-1e9)) {
		t.Error("a start of -1e9 is not found")
	}
	r := check(t, c, startingAt(0))
	if needs := only(t, r).Needs; len(needs) != 2 || needs[1].Feature != "large-logit" || needs[1].From != nil {
		t.Errorf("got %v", needs)
	}
	c.Known, c.Seed = r.Updated(nil), 1
	if r := check(t, c, startingAt(0)); r.ExitStatus() != 0 {
		t.Errorf("got %v", r.Findings)
	}
	if r := check(t, c, softmaxLess(func([]float64) float64 { return 0 })); r.ExitStatus() != 1 {
		t.Errorf("an overflow on the other side is excused: %v", r.Findings)
	}
}

func TestAHeadMeetsLargeSumsUnderEachActivation(t *testing.T) {
	t.Parallel()
	info := spec.Info{
		Forms: []spec.Form{spec.FormLayers}, Precision: spec.Float64, Heads: []spec.Head{spec.Softmax},
		Activations: spec.AllActivationNames(), Limits: spec.Limits{Width: 8, Depth: 1, Batch: 3},
	}
	// The maximum starts at 0 after leaky_relu, which the author took for a relu.
	open := hooked{info: &info, eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		for i, row := range x {
			ls := m.Network.(spec.Layers)
			if logits, _ := reference.Layers(ls, row); m.Head != "" && ls[0].Activation.Name == spec.LeakyReLU && math.Exp(slices.Max(logits)) == 0 {
				y[i][0] = math.NaN()
			}
		}
		return nil
	}}.open
	for seed := range uint64(4) {
		if !finds(t, props.Config{Run: []string{"value/head/softmax"}, Seed: seed}, open) {
			t.Errorf("seed %d: not found", seed)
		}
	}
}

func TestLogitsThatAlreadySumToOneStillGetTheirSoftmax(t *testing.T) {
	open := hooked{eval: func(_ context.Context, m spec.Model, x, y [][]float64) error {
		for r, row := range x {
			logits, _ := reference.Graph(m.Network.Graph(), row)
			sum := 0.0
			for _, logit := range logits {
				sum += logit
			}
			if m.Head == spec.Softmax && len(logits) > 1 && slices.Min(logits) > 0 && sum == 1 {
				copy(y[r], logits)
			}
		}
		return nil
	}}.open
	if !finds(t, props.Config{Run: []string{"value/head/softmax"}, Cases: 70}, open) {
		t.Error("not found")
	}
}

func TestALargeBatchOfManyClassesIsOdd(t *testing.T) {
	t.Parallel()
	inTwoThreads := ownHead{newHead: func() func([][]float64) {
		return func(y [][]float64) {
			if len(y)*len(y[0]) > 1<<16 {
				y = y[:len(y)/2*2]
			}
			for _, row := range y {
				copy(row, reference.Head(spec.Softmax, row))
			}
		}
	}}
	for seed := range uint64(3) {
		if !finds(t, props.Config{Run: []string{"value/head/softmax"}, Seed: seed}, inTwoThreads.open) {
			t.Errorf("not found on seed %d", seed)
		}
	}
}

// A halfSum is a bfloat16 evaluator that declares a float32 accumulator, and may not use that for its softmax.
type halfSum struct{ ownHead }

func (e halfSum) open(context.Context) (spec.Evaluator, error) { return e, nil }

func (e halfSum) Info() spec.Info {
	info := e.ownHead.Info()
	info.Precision, info.Accumulator, info.Limits.Width = spec.BFloat16, "float32", 128
	return info
}

func TestASumOfManySmallTermsKeepsTheAccumulatorsDigits(t *testing.T) {
	for _, sums := range []spec.Precision{spec.Float32, spec.BFloat16} {
		e := halfSum{ownHead{newHead: func() func([][]float64) {
			return func(y [][]float64) {
				for _, row := range y {
					sum, most := 0.0, slices.Max(row)
					for _, logit := range row {
						sum = sums.Round(sum + math.Exp(logit-most))
					}
					for i, logit := range row {
						row[i] = spec.BFloat16.Round(math.Exp(logit-most) / sum)
					}
				}
			}
		}}}
		if found := finds(t, props.Config{Run: []string{"value/head/softmax"}, Cases: 20}, e.open); found != (sums == spec.BFloat16) {
			t.Errorf("with sums in %s, a finding: %v", sums, found)
		}
	}
}
