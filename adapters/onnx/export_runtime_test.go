package onnx

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// An exportJob is a model for onnx.checker and, if it has inputs, for onnxruntime.
type exportJob struct {
	Model     []byte
	Precision spec.Precision
	Inputs    [][]float64
	// Fed and Fetched are the tensors, whose shapes must be true.
	Fed, Fetched []spec.ONNXTensor

	source spec.Model
}

type exportAnswer struct {
	Refused string
	Outputs [][]string
}

func newExportJob(t *testing.T, m spec.Model, info spec.Info, inputs [][]float64) exportJob {
	t.Helper()
	spec.Float32.RoundNetwork(m.Network) // for the alphas
	if ls, ok := m.Network.(spec.Layers); ok && info.Precision == spec.Float64 {
		ls[0].Weights[0][0] /= 3 // needs every digit
	}
	info.Precision.RoundRows(inputs)
	m.Batch = len(inputs)
	info.Tensors = true
	file := mustExport(t, m, info)
	for _, operator := range wireValues(file.Bytes, modelGraph, graphNode, nodeOpType) {
		if len(info.Operators) > 0 && !slices.Contains(info.Operators, string(operator)) {
			t.Fatalf("%+v: %s is not declared", m.Encoding, operator)
		}
	}
	return exportJob{file.Bytes, info.Precision, inputs, file.Inputs, file.Outputs, m}
}

func runExports(t *testing.T, jobs []exportJob) []exportAnswer {
	t.Helper()
	return askPython[exportJob, exportAnswer](t, "testdata/run_exports.py", jobs)
}

func askPython[Job, Answer any](t *testing.T, script string, jobs []Job) (answers []Answer) {
	t.Helper()
	const present = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ['onnx', 'onnxruntime'])))"
	if exec.Command("python3", "-c", present).Run() != nil {
		t.Skip("needs python3 with onnx and onnxruntime")
	}
	request, err := json.Marshal(jobs)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "python3", script)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), os.Stderr
	reply, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(reply, &answers)
	}
	if err != nil || len(answers) != len(jobs) {
		t.Fatalf("%d answers to %d jobs: %v", len(answers), len(jobs), err)
	}
	return answers
}

// judgeExports wants every model valid, every output in its interval, and most intervals narrow.
func judgeExports(t *testing.T, jobs []exportJob) {
	outputs, conclusive := 0, 0
	for i, answer := range runExports(t, jobs) {
		job := jobs[i]
		judge, err := interval.New(job.source.Network, interval.Arithmetic{Precision: job.Precision, Rescaled: spelling.Rescales(job.source.Encoding)})
		if err != nil || answer.Refused != "" {
			t.Fatalf("%+v: %s: %v %s", job.source.Encoding, listNodes(job.Model), err, answer.Refused)
		}
		for row, x := range job.Inputs {
			for k, want := range judge.Forward(x) {
				if got, err := strconv.ParseFloat(answer.Outputs[row][k], 64); err != nil || !want.Contains(got) {
					t.Fatalf("%+v: %s, %s, at %v: output %d is %v, want %+v", job.source.Encoding, listNodes(job.Model), job.Precision, x, k, got, want)
				}
				if outputs++; judge.Conclusive(want) {
					conclusive++
				}
			}
		}
	}
	if conclusive <= outputs/2 {
		t.Errorf("only %d of %d outputs could be judged", conclusive, outputs)
	}
}

// exportOperatorSets leave out, in turn, each operator that has a stand-in.
func exportOperatorSets() [][]string {
	all := strings.Fields("Abs Add Cast Clip Concat Constant Div Erf Exp Gemm Greater Identity MatMul Max Min Mul Neg Sign Slice Split Sub")
	for _, s := range activationSpellings {
		all = append(all, s.operator)
	}
	sets := [][]string{nil}
	for _, missing := range []string{"Gemm", "MatMul", "Concat Identity Constant", "Split Div Neg Gelu Swish HardSigmoid HardSwish Selu Mish", "Split Slice Greater Erf Clip"} {
		sets = append(sets, slices.DeleteFunc(slices.Clone(all), func(op string) bool { return slices.Contains(strings.Fields(missing), op) }))
	}
	return sets
}

// runtimeActivations returns those that onnxruntime has at a precision.
func runtimeActivations(p spec.Precision) []string {
	return slices.DeleteFunc(spec.AllActivationNames(), func(name string) bool {
		return p == spec.Float64 && slices.Contains([]string{spec.LeakyReLU, spec.Softplus, spec.ELU, spec.GELU, spec.Mish, spec.Softsign}, name)
	})
}

type exportSource struct {
	*rand.Rand
	activations []string
}

func (s exportSource) numbers(n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = []float64{0, 1, s.NormFloat64(), s.NormFloat64()}[s.IntN(4)]
	}
	return values
}

func (s exportSource) rows(n, width int) [][]float64 {
	return slices.Collect(slices.Chunk(s.numbers(n*width), width))
}

func (s exportSource) activation() spec.Activation {
	a := spec.Named(s.activations[s.IntN(len(s.activations))])
	if a.HasAlpha() {
		a.Alpha = s.numbers(1)[0]
	}
	return a
}

func (s exportSource) layers() (ls spec.Layers) {
	width := 1 + s.IntN(3)
	for range 1 + s.IntN(3) {
		n := 1 + s.IntN(3)
		ls, width = append(ls, spec.Layer{Weights: s.rows(n, width), Biases: s.numbers(n), Activation: s.activation()}), n
	}
	return ls
}

// graph names its vertices to collide with the exporter's own names, if it can.
func (s exportSource) graph() *spec.Graph {
	ids := []string{"x", "y", "", "t1", "z1", "z_x", "w2", "a b", "é\x00\n", "batch"}
	s.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	ids = ids[:2+s.IntN(len(ids)-1)]
	roles := s.Perm(len(ids))
	d := 1 + s.IntN(min(3, len(ids)-1))
	g := &spec.Graph{Inputs: make([]string, d), Outputs: make([]string, 1+s.IntN(min(3, len(ids)-d)))}
	for i, id := range ids {
		if roles[i] < d {
			g.Inputs[roles[i]], g.Vertices = id, append(g.Vertices, spec.Vertex{ID: id})
			continue
		}
		if roles[i]-d < len(g.Outputs) {
			g.Outputs[roles[i]-d] = id
		}
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id, Bias: s.numbers(1)[0], Activation: s.activation()})
		for _, from := range s.Perm(i)[:s.IntN(i+1)] {
			g.Edges = append(g.Edges, spec.Edge{From: ids[from], To: id, Weight: s.numbers(1)[0]})
		}
	}
	return g
}

func (s exportSource) encoding() spec.Encoding {
	flip := func() bool { return s.IntN(2) == 0 }
	return spec.Encoding{
		Opset: 9 + s.IntN(16), MatMul: flip(), TransB: flip(), RowBias: flip(), ScalarBias: flip(),
		FixedBatch: flip(), Constants: flip(), SpeltOut: flip(), Elementwise: flip(),
	}
}

func TestExportsAreValidAndRight(t *testing.T) {
	var jobs []exportJob
	sets := exportOperatorSets()
	for seed := range uint64(600) {
		s := exportSource{rand.New(rand.NewPCG(seed, 0)), spec.AllActivationNames()}
		info := spec.Info{Precision: []spec.Precision{spec.Float32, spec.Float64}[s.IntN(2)], Operators: sets[s.IntN(len(sets))]}
		rows := s.IntN(4) // none is for the checker alone, which has every activation at both precisions
		if rows > 0 {
			s.activations = runtimeActivations(info.Precision)
		}
		m := spec.Model{Network: s.graph(), Encoding: s.encoding()}
		if seed%3 == 0 {
			m.Network = s.layers()
		}
		d, _ := m.Network.Dims()
		jobs = append(jobs, newExportJob(t, m, info, s.rows(rows, d)))
	}
	judgeExports(t, jobs)
}

// everySpelling draws from the whole table, with that share of the spellings that have no field.
func (s exportSource) everySpelling(share float64) spec.Encoding {
	e := s.encoding()
	for _, other := range spelling.All {
		if other.Rare && other.Apply != nil && s.Float64() < share {
			other.Apply(&e)
		}
	}
	e.Mix = s.IntN(2) * s.IntN(spelling.MostMix)
	return e
}

// someOperators is every operator, or all that the basic spellings need and about half of the others.
func (s exportSource) someOperators() []string {
	sets := exportOperatorSets()
	set := sets[s.IntN(2)*s.IntN(len(sets))]
	for operator := range strings.FieldsSeq("BatchNormalization Flatten PRelu Reshape Squeeze Transpose Unsqueeze Where") {
		if set != nil && s.IntN(2) == 0 {
			set = append(set, operator)
		}
	}
	return set
}

func (s exportSource) network() spec.Network {
	if s.IntN(2) == 0 {
		return s.layers()
	}
	return s.graph()
}

func TestEverySpellingIsValidAndRight(t *testing.T) {
	var jobs []exportJob
	for seed := range uint64(1200) {
		s := exportSource{rand.New(rand.NewPCG(seed, 1)), nil}
		info := spec.Info{Precision: []spec.Precision{spec.Float32, spec.Float64}[s.IntN(2)], Operators: s.someOperators(), Heads: []spec.Head{spec.Softmax}}
		s.activations = runtimeActivations(info.Precision)
		m := spec.Model{Network: s.network(), Encoding: s.everySpelling([]float64{0.05, 0.15, 0.4}[seed%3])}
		if seed%4 == 0 && info.Operators == nil {
			m.Encoding.Opset = 7 + s.IntN(6)
			info.Opsets = []int{m.Encoding.Opset, 13}
		}
		d, _ := m.Network.Dims()
		jobs = append(jobs, newExportJob(t, m, info, s.rows(1+s.IntN(3), d)))
	}
	judgeExports(t, jobs)
}

func TestAHeadIsAppliedToEachRow(t *testing.T) {
	var jobs []exportJob
	for seed := range uint64(200) {
		s := exportSource{rand.New(rand.NewPCG(seed, 2)), []string{spec.Identity, spec.Tanh}}
		m := spec.Model{Network: s.network(), Encoding: s.everySpelling(0.2), Head: []spec.Head{spec.Softmax, spec.LogSoftmax}[seed%2]}
		m.Encoding.Opset = 7 + s.IntN(10)
		d, _ := m.Network.Dims()
		jobs = append(jobs, newExportJob(t, m, spec.Info{Precision: spec.Float32}, s.rows(1+s.IntN(3), d)))
	}
	for i, answer := range runExports(t, jobs) {
		job := jobs[i]
		if answer.Refused != "" || len(job.Fetched) != 1 {
			t.Fatalf("%s: %d outputs: %s", listNodes(job.Model), len(job.Fetched), answer.Refused)
		}
		for row, x := range job.Inputs {
			logits, _ := reference.Eval(job.source.Network, x)
			for k, logit := range logits {
				want := logit - floats.LogSumExp(logits)
				if job.source.Head == spec.Softmax {
					want = math.Exp(want)
				}
				if got, _ := strconv.ParseFloat(answer.Outputs[row][k], 64); !(math.Abs(got-want) < 1e-3) {
					t.Fatalf("%s: got %v, want %v", listNodes(job.Model), got, want)
				}
			}
		}
	}
}

func TestExportedActivationsHoldAtEveryMagnitude(t *testing.T) {
	var jobs []exportJob
	for precision, most := range map[spec.Precision]float64{spec.Float32: 124, spec.Float64: 1020} {
		sweep := [][]float64{{0}}
		for x := 0.05; x < 30; x += 0.1 {
			sweep = append(sweep, []float64{x}, []float64{-x})
		}
		for exponent := -most - 20; exponent < most; exponent += most / 100 {
			sweep = append(sweep, []float64{math.Exp2(exponent)}, []float64{-math.Exp2(exponent)})
		}
		sets := exportOperatorSets()
		for _, name := range runtimeActivations(precision) {
			for _, operators := range [][]string{nil, sets[len(sets)-2], sets[len(sets)-1]} {
				g := sketch("x", "a", "a", "x>a")
				g.Vertices[1].Activation = spec.Named(name)
				m := spec.Model{Network: g, Encoding: spec.Encoding{SpeltOut: true}}
				jobs = append(jobs, newExportJob(t, m, spec.Info{Precision: precision, Operators: operators}, sweep))
			}
		}
	}
	judgeExports(t, jobs)
}

func TestInvalidExportsAreInvalid(t *testing.T) {
	inputTwice := sketch("x x", "a", "a", "x>a")
	inputTwice.Inputs = inputTwice.Inputs[:1]
	var jobs []exportJob
	for _, n := range []spec.Network{
		sketch("x", "a", "a", "a>a"),
		sketch("x", "a b", "b", "x>a a>b b>a"),
		sketch("x", "a b c", "a", "x>a b>c c>b"),
		sketch("x", "b a", "b", "x>a a>b"),
		sketch("x", "a a", "a", "x>a"),
		inputTwice,
		sketch("x", "a", "a", "ghost>a"),
		threeToTwo("Relu"),
		slices.Concat(threeToTwo(spec.ReLU), threeToTwo(spec.ReLU)),
	} {
		for _, other := range []bool{false, true} {
			m := spec.Model{Network: n, Encoding: spec.Encoding{Elementwise: other, MatMul: other}}
			jobs = append(jobs, newExportJob(t, m, spec.Info{Precision: spec.Float32}, nil))
		}
	}
	for i, answer := range runExports(t, jobs) {
		if answer.Refused == "" {
			t.Errorf("the checker accepts %s, for %v", listNodes(jobs[i].Model), jobs[i].source.Network.Validate())
		}
	}
}
