package onnx

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

var halves = []spec.Precision{spec.Float16, spec.BFloat16}

func TestEveryHalfKeepsItsBits(t *testing.T) {
	for _, p := range halves {
		for bits := range 1 << 16 {
			x := fromHalfBits(dataTypes[p], uint16(bits))
			if got := halfBits(dataTypes[p], x); got != uint16(bits) && !(math.IsNaN(x) && math.IsNaN(fromHalfBits(dataTypes[p], got))) {
				t.Fatalf("%s: %#x is %v, which is %#x", p, bits, x, got)
			}
		}
	}
	if fromHalfBits(dataFloat16, 0x7bff) != 65504 || fromHalfBits(dataFloat16, 0x8001) != -0x1p-24 || fromHalfBits(dataBFloat16, 0x3fc0) != 1.5 {
		t.Error("a known number is wrong")
	}
}

// ways returns the formulas that f stands for, of which export may write any.
func ways(f formula) []formula {
	if f.operator == isEither {
		var all []formula
		for _, way := range f.operands {
			if all = append(all, ways(way)...); commutes(way.operator) && len(f.operands) == 2 && f.operands[1].operator == way.operator {
				break // the other order gives the same number
			}
		}
		return all
	}
	all := []formula{{operator: f.operator, number: f.number}}
	for _, operand := range f.operands {
		var longer []formula
		for _, way := range ways(operand) {
			for _, g := range all {
				g.operands = append(slices.Clip(g.operands), way)
				longer = append(longer, g)
			}
		}
		all = longer
	}
	return all
}

// stepwise computes f as an engine that rounds after every node does.
func stepwise(f formula, x float64, round func(float64) float64) float64 {
	var v [3]float64
	for i, operand := range f.operands {
		v[i] = stepwise(operand, x, round)
	}
	if rule, ok := onConstants[f.operator]; ok {
		return round(rule.compute(v[:]))
	}
	switch f.operator {
	case isArgument:
		return x
	case isAlpha:
		return 1
	case isNumber:
		return round(f.number)
	case "Greater":
		return choose(v[0] > v[1], 1, 0)
	case "Sign":
		return choose(v[0] > 0, 1, choose(v[0] < 0, -1, 0))
	case "Max":
		return max(v[0], v[1])
	case "Min":
		return min(v[0], v[1])
	case "Clip":
		return min(max(v[0], v[1]), choose(len(f.operands) == 3, v[2], math.Inf(1)))
	case "Pow":
		return round(math.Pow(v[0], v[1]))
	}
	if g := map[string]func(float64) float64{"Exp": math.Exp, "Log": math.Log, "Erf": math.Erf, "Abs": math.Abs}[f.operator]; g != nil {
		return round(g(v[0]))
	}
	whole := slices.IndexFunc(activationSpellings, func(s activationSpelling) bool { return s.operator == f.operator })
	return round(spec.Named(activationSpellings[whole].activation).Apply(v[0]))
}

func TestFormulasKeepToTheAllowanceOfAHalf(t *testing.T) {
	for _, p := range halves {
		for _, s := range activationSpellings {
			if s.speltOut.operator == "" {
				continue
			}
			judge, _ := interval.New(spec.Layers{{Weights: [][]float64{{1}}, Biases: []float64{0}, Activation: spec.Named(s.activation)}},
				interval.Arithmetic{Precision: p, Accumulator: "float32"})
			formulas, round := ways(s.speltOut), func(x float64) float64 { return roundTo(dataTypes[p], x) }
			for bits := range 1 << 16 {
				x := fromHalfBits(dataTypes[p], uint16(bits))
				if size := math.Abs(x); !(size < math.MaxFloat64) || (size < 0.125 || size > 16) && bits%61 != 0 {
					continue
				}
				want := judge.Forward([]float64{x})[0]
				if i := slices.IndexFunc(formulas, func(f formula) bool { return !want.Contains(stepwise(f, x, round)) }); i >= 0 {
					t.Errorf("%s of %v in %s is %v by way %d, want %+v", s.activation, x, p, stepwise(formulas[i], x, round), i, want)
					break
				}
			}
		}
	}
}

// onnxruntime has next to no bfloat16 on a CPU, so those models only meet the checker.
func TestHalfExportsAreValidAndRight(t *testing.T) {
	var jobs []exportJob
	for seed := range uint64(600) {
		s := exportSource{rand.New(rand.NewPCG(seed, 5)), spec.AllActivationNames()}
		info, rows := spec.Info{Precision: halves[seed%2]}, 0
		if info.Precision == spec.Float16 {
			info.Operators, rows = s.someOperators(), 1+s.IntN(3)
		}
		m := spec.Model{Network: s.network(), Encoding: spelling.Fit(s.everySpelling(0.1), info)}
		info.Precision.RoundNetwork(m.Network)
		d, _ := m.Network.Dims()
		jobs = append(jobs, newExportJob(t, m, info, s.rows(rows, d)))
	}
	judgeExports(t, jobs)
}

func TestImportUndoesAHalfExport(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := exportSource{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "network"), 6)), spec.AllActivationNames()}
		info := spec.Info{Precision: rapid.SampledFrom(halves).Draw(t, "precision"), Tensors: true}
		m := spec.Model{Network: s.network(), Encoding: s.everySpelling(0.1), Batch: 1}
		info.Precision.RoundNetwork(m.Network)
		file, err := Export(m, info)
		if err != nil {
			t.Fatal(err)
		}
		imported, err := Import(bytes.NewReader(file.Bytes), nil)
		if err != nil || imported.Precision != info.Precision {
			t.Fatalf("%+v: %s: %v", m.Encoding, listNodes(file.Bytes), err)
		}
		d, _ := m.Network.Dims()
		x := s.numbers(d)
		judge, _ := interval.New(m.Network, interval.Arithmetic{})
		if got, err := reference.Eval(imported.Network, x); err != nil || !slices.EqualFunc(judge.Forward(x), got, interval.Interval.Contains) {
			t.Fatalf("%+v: %s: %v, %v; want %v", m.Encoding, listNodes(file.Bytes), got, err, judge.Forward(x))
		}
	})
}

func TestNarrowExportsNeverRescale(t *testing.T) {
	m := spec.Model{Network: threeToTwo(spec.Identity), Encoding: spec.Encoding{More: "gemm-alpha norm-after scale-before"}}
	for _, p := range []spec.Precision{spec.Float16, spec.BFloat16, spec.TF32, "q8.8"} {
		if got := listNodes(mustExport(t, m, spec.Info{Precision: p}).Bytes); strings.Contains(got, "_=") {
			t.Errorf("%s: %s", p, got)
		}
	}
}
