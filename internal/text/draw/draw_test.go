package draw

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/graph/formats/dot"
	"pgregory.net/rapid"

	"example.com/ffcheck/spec"
)

// texts draws n, checks that the result is XML, and returns what can be read in it.
func texts(t rapid.TB, n spec.Network, with ...Option) (shown []string) {
	var b bytes.Buffer
	if err := SVG(&b, n, with...); err != nil {
		t.Fatal(err)
	}
	for decoder := xml.NewDecoder(&b); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return shown
		} else if err != nil {
			t.Fatal(err)
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "script" {
			t.Fatal("a name became an element")
		} else if ok && start.Name.Local == "text" {
			var text string
			if err := decoder.DecodeElement(&text, &start); err != nil {
				t.Fatal(err)
			}
			shown = append(shown, text)
		}
	}
}

func expect(t *testing.T, shown []string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !slices.Contains(shown, want) {
			t.Errorf("%q is not among %q", want, shown)
		}
	}
}

func layer(inputs, neurons int, bias float64) spec.Layer {
	return spec.Layer{
		Weights:    slices.Repeat([][]float64{slices.Repeat([]float64{1}, inputs)}, neurons),
		Biases:     slices.Repeat([]float64{bias}, neurons),
		Activation: spec.Named(spec.ReLU),
	}
}

func TestValues(t *testing.T) {
	shown := texts(t, spec.Layers{layer(2, 1, 0.5), layer(1, 1, 10)}, At([]float64{1, 2}), Wrong(0, 7), Caption("a caption"))
	expect(t, shown, "input 2", "= 2", "= 3.5", "= 13.5", "✗ got 7", "bias 10", "a caption")
}

func TestLargeNetworksKeepTheWrongOutput(t *testing.T) {
	wide := texts(t, spec.Layers{layer(1, 2000, 1)}, At([]float64{1}), Wrong(1234, 0))
	expect(t, wide, "y1", "y1235", "y2000", "1,997 more", "✗ got 0")
	deep := texts(t, slices.Repeat(spec.Layers{layer(1, 1, 1)}, 2000), At([]float64{1}), Wrong(0, 0))
	expect(t, deep, "1,995 more", "in 1,995 levels", "= 2001")
	if len(wide) > 60 || len(deep) > 60 {
		t.Errorf("the drawings have %d and %d texts", len(wide), len(deep))
	}
}

func anyNetwork(t *rapid.T) spec.Network {
	number := rapid.SampledFrom([]float64{0, 1, -0.1, 1e300, math.NaN(), math.Inf(-1)})
	activation := rapid.SampledFrom([]spec.Activation{{}, spec.Named(spec.ELU), {Name: "<script>"}, {Custom: &spec.Custom{Func: math.Abs}}})
	if rapid.Bool().Draw(t, "layers") {
		row := rapid.SliceOfN(number, 0, 9)
		return spec.Layers(rapid.SliceOfN(rapid.Custom(func(t *rapid.T) spec.Layer {
			return spec.Layer{Weights: rapid.SliceOfN(row, 0, 9).Draw(t, "W"), Biases: row.Draw(t, "b"), Activation: activation.Draw(t, "f")}
		}), 0, 12).Draw(t, "layers"))
	}
	names := []string{"", `"`, `\`, "<script>", "a\nb\x00", "\xff", "&lt;", "神", strings.Repeat("long", 100)}
	for i := range 20 {
		names = append(names, fmt.Sprint("v", i))
	}
	id := rapid.SampledFrom(names)
	g := &spec.Graph{Inputs: rapid.SliceOf(id).Draw(t, "inputs"), Outputs: rapid.SliceOf(id).Draw(t, "outputs")}
	for range rapid.IntRange(0, 40).Draw(t, "size") {
		g.Vertices = append(g.Vertices, spec.Vertex{ID: id.Draw(t, "id"), Bias: number.Draw(t, "b"), Activation: activation.Draw(t, "f")})
		g.Edges = append(g.Edges, spec.Edge{From: id.Draw(t, "from"), To: id.Draw(t, "to"), Weight: number.Draw(t, "w")})
	}
	return g
}

func TestAnyNetworkCanBeDrawn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := anyNetwork(t)
		shown := strings.Join(texts(t, n, At([]float64{1}), Wrong(rapid.IntRange(-1, 9).Draw(t, "output"), 0)), " ")
		if invalid := n.Validate() != nil; invalid != strings.Contains(shown, "invalid:") {
			t.Fatalf("invalid is %v, but the drawing says %q", invalid, shown)
		}
		var b bytes.Buffer
		if err := DOT(&b, n); err != nil {
			t.Fatal(err)
		}
		if _, err := dot.Parse(&b); err != nil {
			t.Fatal(err)
		}
	})
}

func TestDOTHasEveryEdgeAndDigit(t *testing.T) {
	ls := spec.Layers{layer(30, 20, 0.1234567890123)}
	var b strings.Builder
	if err := DOT(&b, ls); err != nil {
		t.Fatal(err)
	}
	if text := b.String(); strings.Count(text, " -> ") != 600 || !strings.Contains(text, `"x30" -> "y20"`) || !strings.Contains(text, "0.1234567890123") {
		t.Errorf("got %s", text)
	}
}
