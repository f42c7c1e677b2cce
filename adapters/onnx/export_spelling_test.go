package onnx

import (
	"bytes"
	"crypto/sha256"
	"fmt"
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

func TestImportUndoesEverySpelling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := exportSource{rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "network"), 3)), spec.AllActivationNames()}
		m := spec.Model{Network: s.network(), Encoding: s.encoding(), Batch: 1}
		spec.Float32.RoundNetwork(m.Network)
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(spelling.All)-1)).Draw(t, "spellings") {
			if apply := spelling.All[i].Apply; apply != nil {
				apply(&m.Encoding)
			}
		}
		if rapid.Bool().Draw(t, "mixed") {
			m.Encoding.Mix = rapid.IntRange(1, spelling.MostMix).Draw(t, "mix")
		}
		info := spec.Info{Precision: []spec.Precision{spec.Float32, spec.Float64}[s.IntN(2)], Operators: s.someOperators(), Tensors: true}
		file, err := Export(m, info)
		if err != nil {
			t.Fatal(err)
		}
		imported, err := Import(bytes.NewReader(file.Bytes), nil)
		if err != nil {
			t.Fatalf("%+v: %s: %v", m.Encoding, listNodes(file.Bytes), err)
		}
		held := interval.Arithmetic{Precision: spec.Float64}
		if spelling.Rescales(m.Encoding) { // the file then has rounded numbers
			held = interval.Arithmetic{Precision: info.Precision, Rescaled: true}
		}
		d, _ := m.Network.Dims()
		x := s.rows(1, d)
		info.Precision.RoundRows(x)
		judge, _ := interval.New(m.Network, held)
		if got, err := reference.Eval(imported.Network, x[0]); err != nil || !slices.EqualFunc(judge.Forward(x[0]), got, interval.Interval.Contains) {
			t.Fatalf("%+v: %s: %v, %v; want %v", m.Encoding, listNodes(file.Bytes), got, err, judge.Forward(x[0]))
		}
	})
}

// A stored case must go on showing its bug, so the models of the first release's encodings never change.
func TestBasicEncodingsKeepTheirBytes(t *testing.T) {
	sum, sets := sha256.New(), exportOperatorSets()
	for seed := range uint64(2000) {
		s := exportSource{rand.New(rand.NewPCG(seed, 4)), spec.AllActivationNames()}
		m := spec.Model{Network: s.graph(), Encoding: s.encoding(), Batch: s.IntN(3)}
		if seed%3 == 0 {
			m.Network = s.layers()
		}
		spec.Float32.RoundNetwork(m.Network)
		sum.Write(mustExport(t, m, spec.Info{Precision: spec.Float32, Operators: sets[s.IntN(len(sets))]}).Bytes)
	}
	if got := fmt.Sprintf("%.8x", sum.Sum(nil)); got != "e43ae16d0011ba8e" {
		t.Errorf("the models have the digest %s", got)
	}
}

func TestFurtherSpellings(t *testing.T) {
	plain, huge := threeToTwo(spec.Identity), threeToTwo(spec.Identity)
	huge[0].Weights[0][0] = 1e308
	gates := sketch("x", "a b", "a b", "x>a x>b")
	gates.Vertices[1].Activation, gates.Vertices[2].Activation = spec.Named(spec.Sigmoid), spec.Named(spec.SiLU)
	block := sketch("x", "a b", "b", "x>a x>b a>b")
	block.Vertices[1].Activation, block.Vertices[2] = spec.Named(spec.ReLU), spec.Vertex{ID: "b", Activation: spec.Named(spec.Identity)}
	block.Edges[1].Weight, block.Edges[2].Weight = 1, 1
	for _, c := range []struct {
		network    spec.Network
		more, want string
	}{
		{plain, "trans-a", "_=Transpose(x) y=Gemm(_,[3 2],[2])"},
		{plain, "weights-left", "_=Transpose(x) _=Gemm([2 3],_,[2 1]) y=Transpose(_)"},
		{plain, "bare-product sub", "_=Gemm(x,[3 2]) y=Sub(_,[2])"},
		{plain, "norm-after scale-before", "_=Mul(x,[]) _=Gemm(_,[3 2],[2]) y=BatchNormalization(_,[2],[2],[2],[2])"},
		{huge, "norm-after scale-before", "y=Gemm(x,[3 2],[2])"},
		{plain, "rank-3 several-inputs swapped-operands", "_=Concat(x1,x2) _=MatMul(_,[3 2]) y=Add([2],_)"},
		{plain, "several-inputs unsorted-names", "_=Concat(x99,x98) y=Gemm(_,[3 2],[2])"},
		{plain, "rank-4", "y=Gemm(x,[3 2],[2])"},
		{plain, "transpose-cycle", "_=Reshape(x,[3]) _=Transpose(_) _=Transpose(_) _=Transpose(_) _=Reshape(_,[2]) _=Gemm(_,[3 2],[2]) " +
			"_=Reshape(_,[3]) _=Transpose(_) _=Transpose(_) _=Transpose(_) y=Reshape(_,[2])"},
		{plain, "transpose-fold", "_=Reshape(x,[3]) _=Transpose(_) _=Reshape(_,[2]) _=Transpose(_) _=Reshape(_,[2]) _=Gemm(_,[3 2],[2]) " +
			"_=Reshape(_,[3]) _=Transpose(_) _=Reshape(_,[2]) _=Transpose(_) y=Reshape(_,[2])"},
		{plain, "reversed-inputs", "_=Slice(x,[1],[1],[1],[1]) y=Gemm(_,[3 2],[2])"},
		{threeToTwo(spec.ReLU6), "empty-input", "_=Gemm(x,[3 2],[2]) _=Relu(_) y=Clip(_,,[])"},
		{threeToTwo(spec.LeakyReLU), "channel-slopes", "_=Gemm(x,[3 2],[2]) _=Concat(_,_) _=PRelu(_,[4]) y=Slice(_,[1],[1],[1])"},
		{plain, "split-chain", "_,_=Split(x,[2]) _=Concat(_,_) " + strings.Repeat("_,_=Split(_,[2]) _=Concat(_,_) ", 2) + "y=Gemm(_,[3 2],[2])"},
		{plain, "unused-head", "_=Gemm(x,[3 2],[2]) y1=Slice(_,[1],[1],[1]) _=Slice(_,[1],[1],[1]) _=Softmax(y1) _=Concat(_,_) y2=Slice(_,[1],[1],[1])"},
		{block, "residual", "_=Gemm(x,[1 1],[1]) z_a=Relu(_) y=Add(z_a,x)"},
		{gates, "several-outputs shared-nodes", "_=Gemm(x,[1 1],[1]) y1=Sigmoid(_) y2=Mul(_,y1)"},
	} {
		encoding := spec.Encoding{More: c.more, MatMul: strings.Contains(c.want, "MatMul")}
		file := mustExport(t, spec.Model{Network: c.network, Encoding: encoding}, spec.Info{Tensors: true, Heads: []spec.Head{spec.Softmax}})
		if got := listNodes(file.Bytes); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.more, got, c.want)
		}
	}
}

func TestValueInfoDeclaresTheNumbersWithinAnActivation(t *testing.T) {
	for name, want := range map[string]string{spec.SiLU: "t3t4", spec.Step: "t3"} { // not the output, and not a truth value
		file := mustExport(t, spec.Model{Network: threeToTwo(name), Encoding: spec.Encoding{More: "value-info"}}, spec.Info{})
		if got := innerNames(file.Bytes); got != want {
			t.Errorf("%s: got %s, want %s, in %s", name, got, want, listNodes(file.Bytes))
		}
	}
}

func TestAnOldClipHasItsBoundsAsAttributes(t *testing.T) {
	m := spec.Model{Network: threeToTwo(spec.ReLU6), Encoding: spec.Encoding{More: "clip empty-input"}}
	for precision, want := range map[spec.Precision]string{spec.Float32: "y=Clip(_)", spec.Float64: "y=Min(_,[])"} {
		if got := listNodes(mustExport(t, m, spec.Info{Precision: precision, Opsets: []int{9}}).Bytes); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want it to end in %s", precision, got, want)
		}
	}
}

func TestTensorsAreOnlyForThoseWhoDeclareThem(t *testing.T) {
	m := spec.Model{Network: threeToTwo(spec.ReLU)}
	plain := mustExport(t, m, spec.Info{})
	m.Encoding.More = "folded-input rank-1 rank-3 rank-4 several-inputs several-outputs"
	if file := mustExport(t, m, spec.Info{}); !bytes.Equal(file.Bytes, plain.Bytes) || file.Inputs != nil {
		t.Errorf("got %s, with the inputs %v", listNodes(file.Bytes), file.Inputs)
	}
}

func TestExportRefusesAnUnknownSpelling(t *testing.T) {
	_, err := Export(spec.Model{Network: threeToTwo(spec.ReLU), Encoding: spec.Encoding{More: "sub trans-c"}}, spec.Info{})
	if err == nil || !strings.Contains(err.Error(), `unknown spelling "trans-c"`) {
		t.Errorf("got %v", err)
	}
}
