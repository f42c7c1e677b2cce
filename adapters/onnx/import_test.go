package onnx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func mustImport(t testing.TB, data []byte) *Imported {
	t.Helper()
	m, err := Import(bytes.NewReader(data), nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// wantInside wants each output in an interval that is narrow enough to judge by.
func wantInside(t *testing.T, name string, m *Imported, inputs, outputs [][]float64) {
	t.Helper()
	n := m.Network.Clone()
	m.Precision.RoundNetwork(n)
	judge, err := interval.New(n, interval.Arithmetic{Precision: m.Precision, Folds: m.Folds})
	if d, _ := n.Dims(); err != nil || len(inputs[0]) != d {
		t.Fatalf("%s: %d inputs, want %d: %v", name, d, len(inputs[0]), err)
	}
	for row, x := range inputs {
		want := judge.Tight(x)
		if !slices.EqualFunc(want, outputs[row], func(v interval.Interval, y float64) bool { return v.Contains(y) && v.Conclusive() }) {
			t.Errorf("%s, row %d: the engine gives %v, and the intervals are %v", name, row, outputs[row], want)
		}
	}
}

// checkFolder judges the outputs that a folder's expected.json has for its models.
func checkFolder(t *testing.T, dir string) {
	var expected map[string]struct{ Inputs, Outputs [][]float64 }
	text, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err = errors.Join(err, json.Unmarshal(text, &expected)); err != nil || len(expected) == 0 {
		t.Fatalf("%d models: %v", len(expected), err)
	}
	for name, rows := range expected {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		m, err := Import(bytes.NewReader(data), os.DirFS(dir))
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		spec.Float32.RoundRows(rows.Inputs)
		wantInside(t, name, m, rows.Inputs, rows.Outputs)
	}
}

func TestImportOfOtherPeoplesModels(t *testing.T) {
	const dir = "../../../shared/models"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("needs ../shared/models")
	}
	checkFolder(t, dir)
}

func TestImportOfTrainedModels(t *testing.T) { checkFolder(t, "testdata/trained") }

func TestImportUndoesEveryEncoding(t *testing.T) {
	sets := exportOperatorSets()
	for seed := range 2000 {
		s := exportSource{rand.New(rand.NewPCG(uint64(seed), 5)), spec.AllActivationNames()}
		var n spec.Network = s.graph()
		if seed%2 == 0 {
			n = s.layers()
		}
		spec.Float32.RoundNetwork(n)
		info := spec.Info{Precision: []spec.Precision{spec.Float32, spec.Float64}[s.IntN(2)], Operators: sets[s.IntN(len(sets))]}
		file := mustExport(t, spec.Model{Network: n, Encoding: s.encoding(), Batch: 1 + s.IntN(3)}, info)
		m, err := Import(bytes.NewReader(file.Bytes), nil)
		if err != nil || m.Precision != info.Precision {
			t.Fatalf("seed %d: %s: %+v, %v", seed, listNodes(file.Bytes), m, err)
		}
		if own, err := m.File(info); err != nil || !cmp.Equal(own, file) {
			t.Fatalf("seed %d: the file does not come back as it was: %v", seed, err)
		}
		d, _ := n.Dims()
		x := s.numbers(d)
		judge, _ := interval.New(n, interval.Arithmetic{Precision: spec.Float64})
		if got, err := reference.Eval(m.Network, x); err != nil || !slices.EqualFunc(judge.Forward(x), got, interval.Interval.Contains) {
			t.Fatalf("seed %d: %s: %v, %v; want %v", seed, listNodes(file.Bytes), got, err, judge.Forward(x))
		}
	}
}

func TestImportGivesLayersBackBitForBit(t *testing.T) {
	for _, name := range spec.AllActivationNames() {
		want := spec.Layers{
			{Weights: [][]float64{{0.1, 0}, {1, -1}, {1e-310, 1.0 / 3}}, Biases: []float64{0, 0, 0}, Activation: spec.Named(name)},
			{Weights: [][]float64{{1, 1, 1}}, Biases: []float64{0.7}, Activation: spec.Activation{Name: spec.ELU, Alpha: 0.25}},
		}
		want[0].Activation.Alpha = spec.Float32.Round(want[0].Activation.Alpha)
		for _, e := range []spec.Encoding{{}, {TransB: true, Opset: 24}, {MatMul: true, ScalarBias: true, Constants: true}} {
			m := mustImport(t, mustExport(t, spec.Model{Network: want, Encoding: e}, spec.Info{}).Bytes)
			if diff := cmp.Diff(spec.Network(want), m.Network); diff != "" || m.Folds {
				t.Errorf("%s, %+v: folds is %v\n%s", name, e, m.Folds, diff)
			}
		}
	}
}

func TestFileRespectsTheDeclaration(t *testing.T) {
	m := mustImport(t, mustExport(t, spec.Model{Network: threeToTwo(spec.ReLU)}, spec.Info{Precision: spec.Float32}).Bytes)
	for want, info := range map[string]spec.Info{
		"declares float64": {Precision: spec.Float64},
		"opset 17":         {Precision: spec.Float32, Opsets: []int{13}},
		`operator "Gemm"`:  {Precision: spec.Float32, Operators: []string{"MatMul", "Add", "Relu"}},
	} {
		if _, err := m.File(info); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestImportNamesWhereAFileIsCutOff(t *testing.T) {
	data := mustExport(t, spec.Model{Network: threeToTwo(spec.GELU)}, spec.Info{}).Bytes
	var messages []string
	for n := 1; n < len(data); n++ {
		_, err := Import(bytes.NewReader(data[:n]), nil)
		if messages = append(messages, fmt.Sprint(err)); !regexp.MustCompile(fmt.Sprintf(`byte %d\b`, n)).MatchString(fmt.Sprint(err)) || !strings.Contains(err.Error(), "cut off") {
			t.Fatalf("cut at %d: %v", n, err)
		}
	}
	for _, place := range []string{"model.graph.node[2]\n", "model.graph.initializer[1]\n", "model.graph.output[0].type.tensor_type.shape"} {
		if !strings.Contains(strings.Join(messages, "\n"), place) {
			t.Errorf("no cut is in %s", place)
		}
	}
}

// handMade returns a model from x, of that width, to y. Each node is "output = Operator operand ...".
func handMade(width int, tensors []protoMessage, nodes ...string) []byte {
	e := &exporter{Encoding: spec.Encoding{Opset: 17}, dataType: dataFloat, initializers: tensors}
	for _, node := range nodes {
		words := strings.Fields(node)
		e.nodes = append(e.nodes, exportedNode{operator: words[2], inputs: words[3:], outputs: words[:1]})
	}
	e.inputs, e.outputs = []spec.ONNXTensor{{Name: "x", Shape: []int{-1, width}}}, []spec.ONNXTensor{{Name: "y", Shape: []int{-1, 1}}}
	return e.model()
}

func declaredTensor(name string, dataType int, dims ...int) protoMessage {
	m := protoMessage{}.text(tensorName, name).integer(tensorDataType, dataType)
	for _, n := range dims {
		m = m.integer(tensorDims, n)
	}
	return m
}

func hugeModels() map[string][]byte {
	shape := func(a, b int) []protoMessage {
		return []protoMessage{declaredTensor("s", dataInt64, 2).integer(tensorInt64Data, a).integer(tensorInt64Data, b)}
	}
	ones := func(name string, dims ...int) protoMessage {
		return realTensor(dataFloat, dims, slices.Repeat([]float64{1}, product(dims))).text(tensorName, name)
	}
	doubling := []string{"h0 = Relu x"}
	for i := range 60 {
		doubling = append(doubling, fmt.Sprintf("h%d = Concat h%d h%[2]d", i+1, i))
	}
	return map[string][]byte{
		"an input past the limit":   handMade(1<<40, nil, "y = Relu x"),
		"an input within the limit": handMade(4_000_000, nil, "y = Relu x"),
		"weights past the limit":    handMade(1, []protoMessage{declaredTensor("w", dataFloat, 1<<32, 1<<32)}, "y = MatMul x w"),
		"weights without data":      handMade(1, []protoMessage{declaredTensor("w", dataFloat, 1, 19_000_000)}, "y = MatMul x w"),
		"empty weights":             handMade(1, []protoMessage{declaredTensor("w", dataFloat, 1<<50, 0)}, "c = Concat w w", "y = Add x c"),
		"ConstantOfShape":           handMade(4000, shape(4000, 4000), "w = ConstantOfShape s", "y = MatMul x w"),
		"Expand":                    handMade(1, shape(1, 19_000_000), "y = Expand x s"),
		"broadcasting":              handMade(4000, []protoMessage{ones("a", 4000, 1), ones("b", 1, 4000)}, "w = Add a b", "y = MatMul x w"),
		"doubling":                  handMade(1, nil, append(doubling, "y = Relu h60")...),
	}
}

func TestSmallFilesThatDeclareHugeTensorsCostLittle(t *testing.T) {
	for name, data := range hugeModels() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Import(bytes.NewReader(data), nil)
		runtime.ReadMemStats(&after)
		if !regexp.MustCompile(`limit of \d+|but holds 0 numbers`).MatchString(fmt.Sprint(err)) || after.TotalAlloc-before.TotalAlloc > 32<<20 {
			t.Errorf("%s: %v, after allocating %d bytes", name, err, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestImportOfExternalData(t *testing.T) {
	model := func(location string) []byte {
		w := declaredTensor("w", dataFloat, 2, 1).integer(tensorDataLocation, 1)
		for _, entry := range [][2]string{{"location", location}, {"offset", "3"}, {"length", "8"}} {
			w = w.bytes(tensorExternalData, protoMessage{}.text(entryKey, entry[0]).text(entryValue, entry[1]))
		}
		return handMade(2, []protoMessage{w}, "y = MatMul x w")
	}
	dir := fstest.MapFS{
		"whole": {Data: []byte("pad\x00\x00\x80\x3f\x00\x00\x00\xc0pad")},
		"short": {Data: []byte("pad\x00")},
		"pipe":  {Mode: fs.ModeNamedPipe},
	}
	m, err := Import(bytes.NewReader(model("./whole")), dir)
	if err != nil || !slices.Equal(m.Network.Theta(), []float64{1, -2, 0}) {
		t.Fatalf("%+v, %v", m, err)
	}
	if file, err := m.File(spec.Info{Precision: spec.Float32}); err != nil || !cmp.Equal(mustImport(t, file.Bytes).Network, m.Network) {
		t.Errorf("the file that is sent does not hold the data: %v", err)
	}
	for location, want := range map[string]string{
		"absent": `"w" is stored in "absent", which must be beside the model`, "short": `"short" is cut off at byte 4`,
		"../whole": "leaves the model's folder", "/whole": "leaves the model's folder", "pipe": "not a regular file",
	} {
		if _, err := Import(bytes.NewReader(model(location)), dir); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v, want %q", location, err, want)
		}
	}
}

func TestImportOfOtherFiles(t *testing.T) {
	for data, want := range map[string]string{
		"": "empty", "version https://git-lfs": `text that starts "version https`, "PK\x03\x04\x00\x00": "not ONNX, at byte 2",
	} {
		if _, err := Import(strings.NewReader(data), nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v, want %q", data, err, want)
		}
	}
}

// FuzzImport wants no panic, a network that breaks no rule but by its numbers or size, and a file that imports again.
func FuzzImport(f *testing.F) {
	for seed := range 8 {
		s := exportSource{rand.New(rand.NewPCG(uint64(seed), 6)), spec.AllActivationNames()}
		f.Add(mustExport(f, spec.Model{Network: s.graph(), Encoding: s.encoding()}, spec.Info{}).Bytes)
	}
	paths, _ := filepath.Glob("testdata/trained/*.onnx")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add(hugeModels()["Expand"])
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Import(bytes.NewReader(data), nil)
		if err != nil {
			return
		}
		if invalid, ok := errors.AsType[*spec.InvalidError](m.Network.Validate()); ok {
			for _, p := range invalid.Problems {
				if !slices.Contains([]spec.Reason{spec.NonFinite, spec.NoOutputs}, p.Reason) {
					t.Fatal(p)
				}
			}
			return
		}
		if file, err := m.File(spec.Info{Precision: m.Precision}); err == nil {
			if again := mustImport(t, file.Bytes); !slices.Equal(again.Network.Theta(), m.Network.Theta()) {
				t.Fatal("the file that is sent holds another network")
			}
		}
	})
}

func ExampleImport() {
	xor := spec.Layers{
		{Weights: [][]float64{{1, 1}, {1, 1}}, Biases: []float64{0, -1}, Activation: spec.Named(spec.ReLU)},
		{Weights: [][]float64{{1, -2}}, Biases: []float64{0}, Activation: spec.Named(spec.Identity)},
	}
	file, _ := Export(spec.Model{Network: xor}, spec.Info{Precision: spec.Float32})

	m, err := Import(bytes.NewReader(file.Bytes), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	y, _ := reference.Eval(m.Network, []float64{1, 0})
	fmt.Println(m.Precision, y)
	// Output: float32 [1]
}
