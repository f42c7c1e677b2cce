package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"example.com/ffcheck/spec"
)

// wireValues returns the length-delimited fields that the path leads to.
func wireValues(b []byte, path ...protowire.Number) (values [][]byte) {
	if len(path) == 0 {
		return [][]byte{b}
	}
	for len(b) > 0 {
		number, kind, tag := protowire.ConsumeTag(b)
		if number == path[0] && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(b[tag:])
			values = append(values, wireValues(value, path[1:]...)...)
		}
		b = b[tag+protowire.ConsumeFieldValue(number, kind, b[tag:]):]
	}
	return values
}

// wireIntegers returns the values of a varint field.
func wireIntegers(b []byte, field protowire.Number) (values []int) {
	for len(b) > 0 {
		number, kind, tag := protowire.ConsumeTag(b)
		if number == field {
			value, _ := protowire.ConsumeVarint(b[tag:])
			values = append(values, int(value))
		}
		b = b[tag+protowire.ConsumeFieldValue(number, kind, b[tag:]):]
	}
	return values
}

// listNodes writes a model as formulas. A stored tensor shows as its shape, and a temporary as "_".
func listNodes(model []byte) string {
	shapes := map[string]string{}
	for _, tensor := range wireValues(model, modelGraph, graphInitializer) {
		shapes[string(wireValues(tensor, tensorName)[0])] = fmt.Sprint(wireIntegers(tensor, tensorDims))
	}
	list := func(node []byte, field protowire.Number) string {
		var names []string
		for _, b := range wireValues(node, field) {
			name := string(b)
			if shape, ok := shapes[name]; ok {
				name = shape
			} else if strings.HasPrefix(name, "t") {
				name = "_"
			}
			names = append(names, name)
		}
		return strings.Join(names, ",")
	}
	var nodes []string
	for _, n := range wireValues(model, modelGraph, graphNode) {
		nodes = append(nodes, fmt.Sprintf("%s=%s(%s)", list(n, nodeOutput), list(n, nodeOpType), list(n, nodeInput)))
	}
	return strings.Join(nodes, " ")
}

func mustExport(t testing.TB, m spec.Model, info spec.Info) *spec.ONNXFile {
	t.Helper()
	file, err := Export(m, info)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func threeToTwo(activation string) spec.Layers {
	return spec.Layers{{Weights: [][]float64{{1, 2, 3}, {4, 5, 6}}, Biases: []float64{7, 7}, Activation: spec.Named(activation)}}
}

// sketch builds a graph from lists of names, and edges such as "x>h". Weights are 1, and biases 0.
func sketch(inputs, others, outputs, edges string) *spec.Graph {
	g := &spec.Graph{Inputs: strings.Fields(inputs), Outputs: strings.Fields(outputs)}
	for _, id := range g.Inputs {
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id})
	}
	for _, id := range strings.Fields(others) {
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id, Activation: spec.Named(spec.Identity)})
	}
	for _, edge := range strings.Fields(edges) {
		from, to, _ := strings.Cut(edge, ">")
		g.Edges = append(g.Edges, spec.Edge{From: from, To: to, Weight: 1})
	}
	return g
}

func TestExportSpellings(t *testing.T) {
	type encoding = spec.Encoding
	residual := sketch("x", "h out", "out", "x>h h>out x>out")
	residual.Vertices[1].Activation = spec.Named(spec.LeakyReLU)
	plain, fork := threeToTwo(spec.Identity), sketch("p q", "a b", "b a", "q>a a>b")
	const gemm = "_=Gemm(x,[3 2],[2]) "
	for _, c := range []struct {
		network   spec.Network
		encoding  encoding
		operators string
		want      string
	}{
		{plain, encoding{}, "", "y=Gemm(x,[3 2],[2])"},
		{plain, encoding{TransB: true, RowBias: true}, "", "y=Gemm(x,[2 3],[1 2])"},
		{plain, encoding{MatMul: true, ScalarBias: true, RowBias: true}, "", "_=MatMul(x,[3 2]) y=Add(_,[])"},
		{plain, encoding{Constants: true}, "", "_=Constant() _=Constant() y=Gemm(x,_,_)"},
		{plain, encoding{Constants: true, MatMul: true}, "Gemm", "y=Gemm(x,[3 2],[2])"},
		{plain, encoding{TransB: true}, "MatMul Add", "_=MatMul(x,[3 2]) y=Add(_,[2])"},
		{threeToTwo(spec.SiLU), encoding{Opset: 24}, "", gemm + "y=Swish(_)"},
		{threeToTwo(spec.SiLU), encoding{Opset: 23}, "", gemm + "_=Sigmoid(_) y=Mul(_,_)"},
		{threeToTwo(spec.GELU), encoding{Opset: 20}, "", gemm + "y=Gelu(_)"},
		{threeToTwo(spec.GELU), encoding{Opset: 20, SpeltOut: true}, "", gemm + "_=Div(_,[]) _=Erf(_) _=Add(_,[]) _=Mul(_,_) y=Mul(_,[])"},
		{threeToTwo(spec.GELU), encoding{Opset: 13, SpeltOut: true}, "Gemm Gelu", gemm + "y=Gelu(_)"},
		{threeToTwo(spec.Step), encoding{}, "Gemm Sign Relu", gemm + "_=Sign(_) y=Relu(_)"},
		{residual, encoding{Elementwise: true}, "LeakyRelu Add Mul", "z_h=LeakyRelu(x) y=Add(z_h,x)"},
		{sketch("p q", "a", "a", "p>a q>a"), encoding{}, "", "z_p,z_q=Split(x) _=Concat(z_p,z_q) y=Gemm(_,[2 1],[1])"},
		{sketch("x", "a", "a", ""), encoding{Elementwise: true}, "", "z_x=Slice(x,[1],[1],[1]) y=Mul(z_x,[1])"},
		{fork, encoding{}, "", "z_p,z_q=Split(x) z_a=Gemm(z_q,[1 1],[1]) z_b=Gemm(z_a,[1 1],[1]) y=Concat(z_b,z_a)"},
		{fork, encoding{Elementwise: true}, "Slice Mul Add Concat", "z_q=Slice(x,[1],[1],[1]) z_a=Mul(z_q,[1]) z_b=Mul(z_a,[1]) y=Concat(z_b,z_a)"},
		{fork, encoding{}, "Gemm Identity Add Slice", "z_q=Gemm(x,[2 1],[1]) z_a=Identity(z_q) z_b=Identity(z_a) _=Gemm(z_b,[1 2],[2]) _=Gemm(z_a,[1 2],[2]) y=Add(_,_)"},
		{sketch("x", "a", "a", "a>a"), encoding{Elementwise: true}, "", "y=Identity(y)"},
		{sketch("x", "b a", "b", "x>a a>b"), encoding{}, "", "y=Gemm(z_a,[1 1],[1]) z_a=Gemm(x,[1 1],[1])"},
	} {
		file := mustExport(t, spec.Model{Network: c.network, Encoding: c.encoding}, spec.Info{Operators: strings.Fields(c.operators)})
		if got := listNodes(file.Bytes); got != c.want {
			t.Errorf("%+v with operators %q:\n got %s\nwant %s", c.encoding, c.operators, got, c.want)
		}
	}
}

func TestExportChoosesOpset(t *testing.T) {
	type encoding = spec.Encoding
	for _, c := range []struct {
		activation string
		encoding   encoding
		declared   []int
		want       int
	}{
		{spec.ReLU, encoding{}, nil, 17},
		{spec.ReLU, encoding{Opset: 21}, nil, 21},
		{spec.ReLU, encoding{}, []int{15, 13}, 15},
		{spec.ReLU, encoding{Opset: 13}, []int{24, 13}, 13},
		{spec.ReLU, encoding{Opset: 21}, []int{13}, 13},
		{spec.SiLU, encoding{Opset: 13}, []int{13, 24}, 24},
		{spec.SiLU, encoding{Opset: 13}, []int{13, 23}, 13},
		{spec.SiLU, encoding{Opset: 13, SpeltOut: true}, []int{13, 24}, 13},
		{spec.GELU, encoding{Opset: 8, SpeltOut: true}, []int{8, 13}, 13},
	} {
		file := mustExport(t, spec.Model{Network: threeToTwo(c.activation), Encoding: c.encoding}, spec.Info{Opsets: c.declared})
		if got := wireIntegers(wireValues(file.Bytes, modelOpsetImport)[0], opsetVersion)[0]; got != c.want {
			t.Errorf("%+v: got opset %d", c, got)
		}
	}
}

func TestExportFixesBatchOnlyWhereKnown(t *testing.T) {
	for _, c := range []struct {
		fixed bool
		batch int
		sizes []int
	}{{true, 5, []int{5, 3}}, {true, 0, []int{3}}, {false, 5, []int{3}}} {
		file := mustExport(t, spec.Model{Network: threeToTwo(spec.ReLU), Encoding: spec.Encoding{FixedBatch: c.fixed}, Batch: c.batch}, spec.Info{})
		var sizes []int
		for _, dim := range wireValues(file.Bytes, modelGraph, graphInput, valueInfoType, typeTensor, typeTensorShape, shapeDim) {
			sizes = append(sizes, wireIntegers(dim, dimensionValue)...)
		}
		shape := append([]int{-1}, c.sizes...)
		if !slices.Equal(sizes, c.sizes) || !slices.Equal(file.Shape, shape[len(shape)-2:]) {
			t.Errorf("%+v: the file fixes %v, and the shape is %v", c, sizes, file.Shape)
		}
	}
}

func TestExportKeepsTheUsersFile(t *testing.T) {
	file := &spec.ONNXFile{Bytes: []byte("theirs")}
	if mustExport(t, spec.Model{Network: threeToTwo(spec.ReLU), File: file}, spec.Info{}) != file {
		t.Error("the file was replaced")
	}
}

func TestExportRefuses(t *testing.T) {
	changed := func(change func(*spec.Layer)) spec.Model {
		ls := threeToTwo(spec.ReLU)
		change(&ls[0])
		return spec.Model{Network: ls}
	}
	for cause, m := range map[string]spec.Model{
		"no-inputs":                   {Network: sketch("", "a", "a", "")},
		"no-outputs":                  {Network: sketch("x", "a", "", "")},
		"duplicate-edge":              {Network: sketch("x", "a", "a", "x>a x>a")},
		"duplicate-label":             {Network: sketch("x", "a", "a a", "x>a")},
		"input-is-output":             {Network: sketch("x", "", "x", "")},
		"edge-into-input":             {Network: sketch("p q", "a", "a", "p>q")},
		`"ghost" is not a vertex`:     {Network: sketch("x", "a", "a", "x>ghost")},
		`"lost" is not a vertex`:      {Network: sketch("x", "a", "lost", "x>a")},
		"no layers":                   {Network: spec.Layers{}},
		"has 2 weights in row 2":      changed(func(l *spec.Layer) { l.Weights[1] = l.Weights[1][:2] }),
		"rows of weights and 1 bias":  changed(func(l *spec.Layer) { l.Biases = l.Biases[:1] }),
		`activation "relu" is custom`: changed(func(l *spec.Layer) { l.Activation.Custom = &spec.Custom{Func: math.Cos} }),
		"needs Tanh":                  {Network: threeToTwo(spec.Tanh)},
		"opset 6":                     {Network: threeToTwo(spec.ReLU), Encoding: spec.Encoding{Opset: 6}},
	} {
		_, err := Export(m, spec.Info{Operators: []string{"Gemm", "Concat", "Relu"}})
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want unsupported for %s", err, cause)
		}
	}
}

// comb has n inputs, n sourceless outputs, and a chain of n vertices that each read one input.
func comb(n int) *spec.Graph {
	var inputs, others, outputs, edges strings.Builder
	for i := range n {
		fmt.Fprintf(&inputs, "x%d ", i)
		fmt.Fprintf(&others, "h%d s%d ", i, i)
		fmt.Fprintf(&outputs, "s%d ", i)
		fmt.Fprintf(&edges, "x%d>h%d ", i, i)
		if i > 0 {
			fmt.Fprintf(&edges, "h%d>h%d ", i-1, i)
		}
	}
	return sketch(inputs.String(), others.String(), outputs.String(), edges.String())
}

func TestExportGrowsInStepWithTheNetwork(t *testing.T) {
	size := func(n int) int { return len(mustExport(t, spec.Model{Network: comb(n)}, spec.Info{}).Bytes) }
	if small, large := size(400), size(4000); large > 12*small {
		t.Errorf("ten times the network took %d bytes, against %d", large, small)
	}
}

func TestExportOfManyEdgesIsNotElementwise(t *testing.T) {
	spell := func(elementwise bool) string {
		m := spec.Model{Network: comb(mostElementwiseEdges), Encoding: spec.Encoding{Elementwise: elementwise}}
		return listNodes(mustExport(t, m, spec.Info{}).Bytes)
	}
	if spell(true) != spell(false) {
		t.Error("the elementwise spelling did not give way")
	}
}

func BenchmarkExport(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		m := spec.Model{Network: comb(n)}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				mustExport(b, m, spec.Info{})
			}
		})
	}
}

func ExampleExport() {
	network := spec.Layers{{Weights: [][]float64{{1, -1}}, Biases: []float64{0.5}, Activation: spec.Named(spec.Tanh)}}
	model := spec.Model{Network: network, Encoding: spec.Encoding{MatMul: true}}
	file, err := Export(model, spec.Info{Precision: spec.Float32})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(file.Input, file.Shape, file.Output) // file.Bytes is the content of a .onnx file
	// Output: x [-1 2] y
}

func TestExportRefusesAWeightThatWouldBecomeInfinite(t *testing.T) {
	m := spec.Model{Network: spec.Layers{{Weights: [][]float64{{1e300}}, Biases: []float64{0}, Activation: spec.Named(spec.ReLU)}}}
	if _, err := Export(m, spec.Info{Precision: spec.Float32}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}
