package onnx

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/ffcheck/spec"
)

func graphText(t *testing.T, opset int, graph string) []byte {
	return graphTexts(t, []int{opset}, []string{graph})[0]
}

// graphTexts parses many in one run of Python, which is slow to start.
func graphTexts(t *testing.T, opsets []int, graphs []string) (files [][]byte) {
	var jobs []importJob
	for i, graph := range graphs {
		jobs = append(jobs, importJob{Text: fmt.Sprintf(`<ir_version: 8, opset_import: ["": %d, "ai.onnx.ml": 3, "com.microsoft": 1]> g %s`, opsets[i%len(opsets)], graph)})
	}
	for _, answer := range askPython[importJob, importAnswer](t, "testdata/run_imports.py", jobs) {
		files = append(files, answer.Files[0])
	}
	return files
}

func TestTails(t *testing.T) {
	cases := []struct {
		opset       int
		graph, want string
	}{
		{13, "(float[N,3] x) => (float[N,3] y) {y = LogSoftmax(x)}", "log_softmax [] as it is;"},
		{13, "(float[N,3] x) => (float[N,3] y) {y = Softmax<axis=0>(x)}", "does not run along each whole row;"},
		{13, "(float[N,2,3] x) => (float[N,2,3] y) {y = Softmax(x)}", "does not run along each whole row;"},
		{11, "(float[N,2,3] x) => (float[N,2,3] y) {y = Softmax(x)}", "softmax [] as it is;"},
		{13, "(float[N,3] x) => (float[N,3] y) {p = Softmax(x) y = Softmax(p)}", "softmax [] rewritten; ffcheck cannot follow the operators before it;"},
		{13, "(float[N,3] x) => (int64[N,1] y) <int64[3] c = {7, 8, -9}> {i = ArgMax<axis=1>(x) y = Gather(c, i)}", " [7 8 -9] rewritten;"},
		{13, `(float[N,2] x) => (string[N,1] y) <string[2] c = {"a", "b"}> {p = Softmax(x) i = ArgMax<axis=-1>(p) y = Gather(c, i)}`, "softmax [] rewritten; softmax [0 1] rewritten;"},
		{13, "(float[N,2] x) => (int64[N,1] y) {i = ArgMax<axis=1>(x) y = ai.onnx.ml.LabelEncoder<keys_int64s=[1,0], values_int64s=[5,9]>(i)}", " [9 5] rewritten;"},
		{13, "(float[N,2] x) => (int64[N,1] y) {i = ArgMax<axis=1>(x) y = ai.onnx.ml.LabelEncoder<keys_int64s=[1], values_int64s=[5]>(i)}", " [0 1] rewritten; not ai.onnx.ml.LabelEncoder;"},
		{13, "(float[N,2] x) => (float[N,1] y) <float[2] c = {0.5, 2}> {i = ArgMax<axis=1>(x) y = Gather(c, i)}", " [0 1] rewritten; not Gather;"},
		{13, "(float[N,2] x) => (uint8[N,1] y) {i = ArgMax<axis=1>(x) y = Cast<to=2>(i)}", " [0 1] rewritten; not Cast;"},
		{13, "(float[N,2] x) => (float[N,2] y, float[N,2] z) {y = Softmax(x) z = Identity(y)}", "softmax [] rewritten; softmax [] rewritten; with y z;"},
		{13, "(float[N,2] x) => (int64[N,1] i, float[N,2] q, float[N,2] l) {l = Relu(x) p = Softmax(l) i = ArgMax<axis=1>(p) q = Identity(p)}",
			"softmax [] rewritten; with q l; softmax [0 1] rewritten; with i/ffcheck_rows q l;"},
	}
	var opsets []int
	var graphs []string
	for _, c := range cases {
		opsets, graphs = append(opsets, c.opset), append(graphs, c.graph)
	}
	for i, data := range graphTexts(t, opsets, graphs) {
		c, got := cases[i], []string{}
		for _, tail := range mustImport(t, data).Tails {
			if file, err := tail.File(spec.Info{Precision: spec.Float32}); err != nil {
				got = append(got, err.Error()+";")
			} else {
				got = append(got, fmt.Sprintf("%s %v %s;", tail.Head, tail.Labels, map[bool]string{false: "as it is", true: "rewritten"}[file.Rewritten]))
			}
			if tail.LeftOff != "" {
				got = append(got, "not "+tail.LeftOff+";")
			}
			if tail.Together != nil {
				file, err := tail.Together(spec.Info{Precision: spec.Float32, Tensors: true})
				if err != nil {
					t.Fatal(err)
				}
				got = append(got, "with "+strings.Join(decodeModel(file.Bytes).outputNames(), " ")+";")
			}
		}
		if !strings.HasSuffix(strings.Join(got, " "), c.want) {
			t.Errorf("%s: got %q, want %q", c.graph, got, c.want)
		}
	}
}

func TestAHeadInFloat32IsFollowedInAHalfModel(t *testing.T) {
	const start = "(float16[N,3] x) => (%s[N,3] y) {l = Relu(x) w = Cast<to=1>(l) p = Softmax(w) y = Cast<to=%d>(p)}"
	for i, data := range graphTexts(t, []int{13}, []string{fmt.Sprintf(start, "float16", 10), fmt.Sprintf(start, "float", 1)}) {
		tail := mustImport(t, data).Tails[0]
		file, err := tail.File(spec.Info{Precision: spec.Float16})
		if isWider := i == 1; tail.Head != spec.Softmax || errors.Is(err, errors.ErrUnsupported) != isWider || !isWider && (err != nil || file.Rewritten) {
			t.Errorf("%d: got %+v, %v", i, tail, err)
		}
	}
}

func TestAHeadInHalfEndsBeforeItIsWidened(t *testing.T) {
	const graph = "(float16[N,2] x) => (seq(map(int64, float)) z) {p = Softmax(x) w = Cast<to=1>(p) z = ai.onnx.ml.ZipMap<classlabels_int64s=[0,1]>(w)}"
	tail := mustImport(t, graphText(t, 13, graph)).Tails[0]
	if file, err := tail.File(spec.Info{Precision: spec.Float16}); err != nil || file.Output != "p" || tail.LeftOff != "" {
		t.Errorf("got %+v, %v", tail, err)
	}
}

func TestATailSaysWhoseOperatorIsNotDeclared(t *testing.T) {
	tail := mustImport(t, graphText(t, 13, "(float[N,3] x) => (int64[N,1] y) {l = Relu(x) y = ArgMax<axis=1>(l)}")).Tails[0]
	for operators, isAdded := range map[string]bool{"Relu": false, "Relu ArgMax": true} {
		if _, err := tail.File(spec.Info{Precision: spec.Float32, Operators: strings.Fields(operators)}); err == nil || errors.Is(err, errors.ErrUnsupported) != isAdded {
			t.Errorf("%s: got %v", operators, err)
		}
	}
}

func TestATailOfSomeOutputsSaysWhich(t *testing.T) {
	const start = "(float[N,2] x, float[N,3] z) => "
	wanted := map[string]string{
		"(float[N,2] p, float[N,3] v) {p = Softmax(x) v = Tanh(z)}":                               "softmax [] of 0 to 2 with [p v];",
		"(float[N,3] v, float[N,2] l, float[N,2] p) {l = Relu(x) p = Softmax(l) v = Tanh(z)}":     "softmax [] of 3 to 5 with [v l p];",
		"(float[N,3] q, float[N,2] p) {l = Relu(x) k = Relu(z) p = Softmax(l) q = LogSoftmax(k)}": "softmax [] of 3 to 5;log_softmax [] of 0 to 3 with [q p];",
		"(float[N,2] v, int64[N,1] i) {v = Relu(x) i = ArgMax<axis=1>(z)}":                        " [0 1 2] of 2 to 5 with [v i/ffcheck_rows];",
		"(float[N,2] p, float[N,3] v) {p = Softmax<axis=0>(x) v = Tanh(z)}":                       " [] of 0 to 2;",
	}
	var graphs []string
	for graph := range wanted {
		graphs = append(graphs, start+graph)
	}
	for i, data := range graphTexts(t, []int{13}, graphs) {
		got, info := "", spec.Info{Precision: spec.Float32, Tensors: true}
		for _, tail := range mustImport(t, data).Tails {
			if _, err := tail.File(info); err == nil || tail.Head != "" || tail.Labels != nil {
				t.Errorf("%s: it passes for a tail of the whole row", graphs[i])
			}
			if got += fmt.Sprintf("%s %v of %d to %d", tail.Part.Head, tail.Part.Labels, tail.Part.From, tail.Part.To); tail.Part.Together != nil {
				file, err := tail.Part.Together(info)
				if err != nil {
					t.Fatal(err)
				}
				got += fmt.Sprint(" with ", decodeModel(file.Bytes).outputNames())
			}
			got += ";"
		}
		if want := wanted[strings.TrimPrefix(graphs[i], start)]; got != want {
			t.Errorf("%s: got %q, want %q", graphs[i], got, want)
		}
	}
}

func TestALabelAlongTheBatchIsNotTakenForOneThatCannotBeFollowed(t *testing.T) {
	const start = "(float16[N,3] x) => (int64[N] y) {p = Softmax(x) q = Cast<to=11>(p) "
	for i, data := range graphTexts(t, []int{13}, []string{start + "y = ArgMax<axis=1, keepdims=0>(q)}", start + "y = ArgMax<keepdims=0>(q)}"}) {
		if _, err := mustImport(t, data).Tails[1].File(spec.Info{}); err == nil || errors.Is(err, errors.ErrUnsupported) != (i == 0) {
			t.Errorf("%d: got %v", i, err)
		}
	}
}

func TestAFileSaysWhichOpenAxesOnlyGetOneSize(t *testing.T) {
	const weights = " <float[3,2] w = random, int64[2] s = {1, 3}> "
	wanted := map[string]string{
		"(float[N,3] x) => (float[N,2] y)" + weights + "{y = MatMul(x, w)}":                   "[] []",
		"(float[1,F] x) => (float[1,2] y)" + weights + "{y = MatMul(x, w)}":                   "[] []",
		"(float[1,S,3] x) => (float[1,S,2] y)" + weights + "{y = MatMul(x, w)}":               "[1] [1]",
		"(float[N,3] x) => (float[N,2] y)" + weights + "{r = Reshape(x, s) y = MatMul(r, w)}": "[0] []",
	}
	graphs := slices.Sorted(maps.Keys(wanted))
	for i, data := range graphTexts(t, []int{13}, graphs) {
		converted, err := ReadConverted(bytes.NewReader(data), nil, 3, 2)
		if err != nil {
			t.Fatal(err)
		}
		own, _ := mustImport(t, data).File(spec.Info{Precision: spec.Float32})
		other, _ := converted.File(spec.Info{Precision: spec.Float32})
		if got := fmt.Sprint(own.HeldAxes, other.HeldAxes); got != wanted[graphs[i]] {
			t.Errorf("%s: got %s, want %s", graphs[i], got, wanted[graphs[i]])
		}
	}
}

func TestAFileHasTensorsForAnEvaluatorThatDeclaresThem(t *testing.T) {
	data := graphText(t, 13, "(float[N,2,2] a, float[N] b) => (float[N,2,2] p, float[N] q) {p = Relu(a) q = Tanh(b)}")
	converted, err := ReadConverted(bytes.NewReader(data), nil, 5, 5)
	if err != nil {
		t.Fatal(err)
	}
	want := []spec.ONNXTensor{{Name: "a", Shape: []int{-1, 2, 2}}, {Name: "b", Shape: []int{-1}}, {Name: "p", Shape: []int{-1, 2, 2}}, {Name: "q", Shape: []int{-1}}}
	for _, fileFor := range []func(spec.Info) (*spec.ONNXFile, error){mustImport(t, data).File, converted.File} {
		if _, err := fileFor(spec.Info{Precision: spec.Float32}); err == nil {
			t.Error("several tensors were sent undeclared")
		}
		file, err := fileFor(spec.Info{Precision: spec.Float32, Tensors: true})
		if err != nil || file.Rewritten || !bytes.Equal(file.Bytes, data) {
			t.Fatalf("%+v, %v", file, err)
		}
		if diff := cmp.Diff(want, slices.Concat(file.Inputs, file.Outputs)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestReadConvertedReadsOnlyTheEnds(t *testing.T) {
	wanted := map[string]string{
		"(float[N,3] x) => (float[N,2] y) {y = NoSuch(x)}":                              "[-1 3]",
		"(float[N,M] x) => (float[A,B] y) {y = NoSuch(x)}":                              "[-1 3]",
		"(float[4,3] x) => (float[4,2] y) {y = NoSuch(x)}":                              "[4 3]",
		"(float[3,1] x) => (float[2,1] y) {y = NoSuch(x)}":                              "[3 1]",
		"(float[N,3] x) => (float[N,2] y, float[N,2] p) {y = NoSuch(x) p = Softmax(y)}": "[-1 3]",
		"(float[3] x) => (float[2] y) {y = NoSuch(x)}":                                  "[3]",
		"(float[N,4] x) => (float[N,2] y) {y = NoSuch(x)}":                              "its rows of inputs have length 4, but the network's have 3",
		"(float[N,3] x) => (float[N,3] y) {y = NoSuch(x)}":                              "its rows of outputs have length 3, but the network's have 2",
		"(float[N,3] x) => (float[N,1] y) {y = NoSuch(x)}":                              "its rows of outputs have length 1, but the network's have 2",
		"(float[N,3] x) => (float[M,1] y) {z, s = NoSuch(x) y = Reshape(z, s)}":         "[-1 3]",
		"(int16[N,3] x) => (float[N,2] y) {y = NoSuch(x)}":                              `input "x": its type is int16, and not a tensor of floats`,
		"(float[N,3] x) => (double[N,2] y) {y = NoSuch(x)}":                             `the output "y" has the type double, but the inputs have float`,
		"(float[N,3] x) => (int64[N] y) {y = NoSuch(x)}":                                "it has no output of floats",
	}
	graphs := slices.Sorted(maps.Keys(wanted))
	for i, data := range graphTexts(t, []int{13}, graphs) {
		graph, want := graphs[i], wanted[graphs[i]]
		c, err := ReadConverted(bytes.NewReader(data), nil, 3, 2)
		got := fmt.Sprint(err)
		if err == nil {
			file, err := c.File(spec.Info{Precision: spec.Float32})
			if err != nil {
				t.Fatal(err)
			}
			got = fmt.Sprint(file.Shape)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", graph, got, want)
		}
	}
}
