package onnx

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"testing"

	"example.com/ffcheck/spec"
)

func TestAConversionKeepsWhatItsOutputsStandFor(t *testing.T) {
	const (
		both    = "(T[N,2] x) => (T[N,2] l, T[N,2] p) {l = Relu(x) p = Softmax(l)}"
		swapped = "(T[N,2] x) => (T[N,2] l, T[N,2] p) {p = Relu(x) l = Softmax(p)}"
		softmax = "(T[N,2] x) => (T[N,2] p) {l = Relu(x) p = Softmax(l)}"
		logits  = "(T[N,2] x) => (T[N,2] l) {l = Relu(x)}"
		label   = "(T[N,2] x) => (int64[N,1] i) {p = Softmax(x) i = ArgMax<axis=1>(p)}"
	)
	classes := func(kind, table string) string {
		return fmt.Sprintf("(T[N,2] x) => (%s[N,1] y, T[N,2] p) <%[1]s[2] c = {%s}> {p = Softmax(x) q = Cast<to=1>(p) i = ArgMax<axis=1>(q) y = Gather(c, i)}", kind, table)
	}
	encoded := func(values string) string {
		return "(T[N,2] x) => (string[N,1] y) {i = ArgMax<axis=1>(x) y = ai.onnx.ml.LabelEncoder<keys_int64s=[0,1], values_strings=[" + values + "]>(i)}"
	}
	zipped := func(keys string) string {
		return "(T[N,2] x) => (seq(map(int64, float)) z) {p = Softmax(x) z = ai.onnx.ml.ZipMap<classlabels_int64s=[" + keys + "]>(p)}"
	}
	grouped := func(axis int) string {
		return fmt.Sprintf("(T[N,2,1] x) => (T[N,2,1] p) {p = Softmax<axis=%d>(x)}", axis)
	}
	pair := func(a, b, shape string) string {
		return fmt.Sprintf("(T[%s] %s, T[%[1]s] %[3]s) => (T[%[1]s] p, T[%[1]s] q) {p = Relu(%[2]s) q = Relu(%[3]s)}", shape, a, b)
	}
	cases := []struct{ source, converted, precision, want string }{
		{both, both, "float16", "[] <nil>"},
		{both, swapped, "float", `output "l" ends in Softmax`},
		{both, swapped, "float16", `output "l" ends in Softmax`},
		{both, "(T[N,2] x) => (T[N,2] a, T[N,2] b) {b = Relu(x) a = Softmax(b)}", "float", `output "a" ends in Softmax`},
		{both, "(T[N,2] x) => (T[N,2] p, T[N,2] l) {l = Relu(x) p = Softmax(l)}", "float16", `the output "p" where the network has "l"`},
		{softmax, "(T[N,2] x) => (T[N,2] p) {l = Softmax(x) k = Identity(l) p = Softmax(k)}", "float16", "goes through an earlier Softmax"},
		{softmax, "(T[N,2] x) => (int32[N,2] p) {l = Softmax(x) p = Cast<to=6>(l)}", "float16", "goes through a Cast to int32"},
		{both, softmax, "float16", `[it lacks the network's output "l"] <nil>`},
		{both, logits, "float16", `[it lacks the network's output "p"] <nil>`},
		{softmax, logits, "float16", "lacks the network's final Softmax"},
		{logits, softmax, "float", "[] <nil>"}, // its values are judged
		{softmax, "(T[N,2] x) => (T[N,2] p) {p = Fused(x)}", "float", "[] <nil>"},
		{classes("int64", "7, 9"), softmax, "float16", "lacks the network's final ArgMax"},
		{label, "(T[N,2] x) => (int64[N,1] i) {i = ArgMax<axis=1>(x)}", "float16", "[] <nil>"},
		{classes("int64", "7, 9"), classes("int32", "7, 9"), "float16", "[] <nil>"},
		{classes("int64", "7, 9"), classes("int64", "9, 7"), "float16", "other classes"},
		{classes("string", `"a", "b"`), classes("string", `"b", "a"`), "float", "other classes"},
		{zipped("0, 1"), zipped("0, 1"), "float", "[] <nil>"},
		{zipped("0, 1"), zipped("1, 0"), "float", "other classes"},
		{zipped("1, 2"), zipped("0, 1"), "float", "other classes"},
		{zipped("1, 2"), softmax, "float", "[] <nil>"},
		{grouped(1), grouped(1), "float16", "[] <nil>"},
		{grouped(0), grouped(2), "float16", "made of other values"},
		{encoded(`"a", "b"`), encoded(`"b", "a"`), "float16", "other classes"},
		{encoded(`"a", "b"`), classes("string", `"a", "b"`), "float16", "<nil>"},
		{encoded(`"a", "b"`), strings.ReplaceAll(label, " i", " y"), "float16", "other classes"},
		{strings.Replace(classes("int64", "7, 9"), "y = Gather(c,", "d = Cast<to=7>(c) y = Gather(d,", 1), classes("int64", "7, 9"), "float", "[] <nil>"},
		{classes("int64", "7, 9"), "(T[N,2] x) => (int64[N,1] y, T[N,2] p) {p = Softmax(x) y = Best(p)}", "float", "[] <nil>"},
		{softmax, both, "float", "only one of the two files has the logits"},
		{both, softmax, "float", "only one of the two files has the logits"},
		{both, "(T[N,2] x) => (T[N,2] p) {p = Relu(x)}", "float", "lacks the network's final Softmax"},
		{both, strings.Replace(both, "p = Softmax(l)", "q = Softmax(l) p = Identity(q)", 1), "float", "[] <nil>"},
		{pair("a", "b", "N,1"), pair("u", "v", "N,1"), "float", "[] <nil>"},
		{pair("a", "b", "N,1"), pair("b", "a", "N,1"), "float", `the input "b" where the network has "a"`},
		{pair("a", "b", "N,1"), pair("a", "b", "4,1"), "float", `input "b" has the shape [4, 1], and the network's [?, 1]] <nil>`},
		{logits, "(T[N,2] x) => (T[N,1,2] l) {l = Relu(x)}", "float", `output "l" has the shape [?, 1, 2], and the network's [?, 2]] <nil>`},
		{pair("a", "b", "N,1"), strings.NewReplacer("] p", "] q", "] q", "] p").Replace(pair("a", "b", "N,1")), "float16", `the output "q" where the network has "p"`},
	}
	var graphs []string
	for _, c := range cases {
		graphs = append(graphs, strings.ReplaceAll(c.source, "T[", "float["), strings.ReplaceAll(c.converted, "T[", c.precision+"["))
	}
	files := graphTexts(t, []int{13}, graphs)
	for i, c := range cases {
		converted, err := ReadConverted(bytes.NewReader(files[2*i+1]), nil, 2, 2)
		if err != nil {
			t.Fatal(c.converted, err)
		}
		if got := fmt.Sprint(converted.Compare(mustImport(t, files[2*i]))); !strings.Contains(got, c.want) {
			t.Errorf("%s to %s in %s: got %s, want %s", c.source, c.converted, c.precision, got, c.want)
		}
	}
}

func TestEachOutputOfAConversionKeepsItsLogits(t *testing.T) {
	// An output is chosen by its name, or else given as name=node.
	graph := func(precision, outputs string) string {
		nodes, declared := "l = Relu(x) k = Tanh(x) s = Softmax(l) ", []string{}
		for output := range strings.FieldsSeq(outputs) {
			name, node, _ := strings.Cut(output, "=")
			kind := precision + "[N,2] "
			if name == "i" || name == "j" {
				kind = "int64[N,1] "
			}
			node = cmp.Or(node, map[string]string{"a": "Identity(l)", "b": "Identity(k)", "p": "Identity(s)", "q": "Softmax(k)", "i": "ArgMax<axis=1>(l)", "j": "ArgMax<axis=1>(k)"}[name])
			nodes, declared = nodes+name+" = "+node+" ", append(declared, kind+name)
		}
		return fmt.Sprintf("(%s[N,2] x) => (%s) <int64[2] one = {1, 2}, int64[2] any = {-1, 2}> {%s}", precision, strings.Join(declared, ", "), nodes)
	}
	cases := []struct{ source, precision, converted, want string }{
		{"p b", "float", "p b", "[] <nil>"},
		{"a p b", "float", "a p b", "[] <nil>"},
		{"p b", "float16", "a p b", "[] <nil>"},
		{"p b", "float", "b p", "matched by their order"},
		{"p b", "float", "a b", "<nil>"}, // a is judged as probabilities
		{"p b", "float", "a p b", "only one of the two files has the logits"},
		{"a b i", "float16", "i a b", "matched by their order"},
		{"a p b", "float", "a p=Softmax(s) b", "an earlier Softmax"},
		{"a b i j", "float16", "a b i j", "[] <nil>"},
		{"a b i j", "float16", "a b i j=ArgMax<axis=1>(l)", `"j" is made of other values`},
		{"a b i j", "float16", "a b i", `[it lacks the network's output "j"] <nil>`},
		{"a b i j", "float", "a b", `lacks the network's output "j"] <nil>`},
		{"p i q j", "float16", "p i q", `lacks the network's final ArgMax, at its output "j"`},
		{"i p b", "float16", "i b", `lacks the network's final Softmax, at its output "p"`},
		{"p b", "float16", "p=Reshape(s,any) b", "[] <nil>"},
		{"p b", "float16", "p=Reshape(s,one) b", "fixes the number of rows"},
		{"a p b", "float", "a p=Reshape(s,one) b", "fixes the number of rows"},
		{"p=Reshape(s,one) b", "float16", "p=Reshape(s,one) b", "[] <nil>"},
	}
	var graphs []string
	for _, c := range cases {
		graphs = append(graphs, graph("float", c.source), graph(c.precision, c.converted))
	}
	files := graphTexts(t, []int{13}, graphs)
	for i, c := range cases {
		converted, err := ReadConverted(bytes.NewReader(files[2*i+1]), nil, 2, 4)
		if err != nil {
			t.Fatal(c, err)
		}
		if got := fmt.Sprint(converted.Compare(mustImport(t, files[2*i]))); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s", c, got)
		}
	}
}

func TestAConvertedFileSaysThatItLeavesAnOutputOut(t *testing.T) {
	const start = "(float[N,2] x) => (float[N,2] l"
	for i, data := range graphTexts(t, []int{13}, []string{start + ") {l = Relu(x)}", start + ", int64[N,1] i) {l = Relu(x) i = ArgMin<axis=1>(l)}"}) {
		converted, err := ReadConverted(bytes.NewReader(data), nil, 2, 2)
		if err != nil {
			t.Fatal(err)
		}
		if file, err := converted.File(spec.Info{Precision: spec.Float32}); err != nil || file.LeavesOut != (i == 1) {
			t.Errorf("%d: got %+v, %v", i, file, err)
		}
	}
}

func TestEachTensorOfAConversionKeepsItsSize(t *testing.T) {
	const joined = " => (float[N,4] y) {y = Concat<axis=1>(a, b)}"
	files := graphTexts(t, []int{13}, []string{"(float[N,1] a, float[N,3] b)" + joined, "(float[N,3] a, float[N,1] b)" + joined})
	converted, err := ReadConverted(bytes.NewReader(files[1]), nil, 4, 4)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := converted.Compare(mustImport(t, files[0])); !strings.Contains(fmt.Sprint(err), "do not have the sizes") {
		t.Errorf("got %v", err)
	}
}

func TestAConversionWithinOneArithmeticKeepsItsEnds(t *testing.T) {
	const (
		constants = "<float s = {0.5}, float t = {0.25}, float u = {0.125}, int8 z = {0}, int8 low = {-128}, int8[2,2] w = {1, 2, 3, 4}>"
		quantize  = "q = QuantizeLinear(x, s, z) "
		layer     = "r = QLinearMatMul(q, s, z, w, s, z, t, z) "
		reals     = "(float[N,2] x) => (float[N,2] y) " + constants + " {" + quantize + layer + "y = DequantizeLinear(r, t, z)}"
		halves    = "(float16[N,2] x) => (float16[N,2] y) {y = Relu(x)}"
	)
	classifier := func(tail string) string {
		return "(float[N,2] x) => (float[N,2] y) " + constants + " {" + quantize + layer + tail + "}"
	}
	softmax := func(made, read string) string {
		return classifier("l = DequantizeLinear(r, t, z) p = Softmax(l) i = QuantizeLinear(p, " + made + ") y = DequantizeLinear(i, " + read + ")")
	}
	fused := func(logits string) string {
		return classifier("i = com.microsoft.QLinearSoftmax<opset=13>(r, " + logits + ", z, u, low) y = DequantizeLinear(i, u, low)")
	}
	usual := softmax("u, low", "u, low")
	cases := []struct{ source, converted, want string }{
		{reals, reals, "[] <nil>"},
		{reals, "(float[N,2] x) => (int8[N,2] r) " + constants + " {" + quantize + layer + "}", `its output "r" has the type int8`},
		{reals, strings.NewReplacer("float[N,2] x", "int8[N,2] q", quantize, "").Replace(reals), `its input "q" has the type int8`},
		{"(float[N,2] x) => (float[N,2] y) {h = Cast<to=10>(x) r = Relu(h) y = Cast<to=1>(r)}", halves, "has the type float16"},
		{usual, fused("t"), "[] <nil>"},
		{usual, softmax("u", "u"), "[] <nil>"}, // in uint8
		{usual, fused("s"), "read with the scale 0.5 and zero point 0, but were made with 0.25"},
		{usual, classifier("l = DequantizeLinear(r, t, z) y = Softmax(l)"), "[] <nil>"},
		{usual, softmax("u, low", "u"), "made with the scale 0.125 and zero point -128, but read with the scale 0.125 and zero point 0"},
		{usual, softmax("t, low", "t, low"), "has the scale 0.25 and zero point -128, but the network's has the scale 0.125"},
		{"(float[N,2] x) => (float[N,2] y) {y = Softmax(x)}", usual, "[] <nil>"},
		{"(float[N,2] x) => (float[N,2] y) {y = Softmax(x)}", softmax("u, low", "t, low"), "but read with the scale 0.25"},
	}
	var graphs []string
	for _, c := range cases {
		graphs = append(graphs, c.source, c.converted)
	}
	files := graphTexts(t, []int{13}, graphs)
	for i, c := range cases {
		var notices []string
		converted, err := ReadConverted(bytes.NewReader(files[2*i+1]), nil, 2, 2)
		if err == nil {
			notices, err = converted.Compare(mustImport(t, files[2*i]))
		}
		if got := fmt.Sprint(notices, err); !strings.Contains(got, c.want) {
			t.Errorf("%s to %s: got %s, want %s", c.source, c.converted, got, c.want)
		}
	}
}
