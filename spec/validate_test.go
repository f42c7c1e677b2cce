package spec_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/spec"
)

func problems(n spec.Network) *spec.InvalidError {
	if invalid, ok := errors.AsType[*spec.InvalidError](n.Validate()); ok {
		return invalid
	}
	return new(spec.InvalidError)
}

func TestVectorsHaveTheirReasons(t *testing.T) {
	for _, v := range vectors(t) {
		n, err := readNetwork(string(v.Network))
		if err != nil {
			t.Errorf("%s: %v", v.Name, err)
		} else if err := n.Validate(); (err == nil) != (v.Reason == "") || err != nil && !problems(n).Has(v.Reason) {
			t.Errorf("%s: got %v, want the reason %q", v.Name, err, v.Reason)
		}
	}
}

func chain(edit func(*spec.Graph)) *spec.Graph { return edited(sketch("x h y", "x>h h>y"), edit) }

func twoLayers(edit func(spec.Layers)) spec.Layers { return edited(dense(relu, 2, 2, 1), edit) }

// problemsOf has, for each network, every reason with its vertices.
var problemsOf = []struct {
	network spec.Network
	want    string
}{
	{sketch("x y", ""), ""},
	{sketch("h y1 x1 k y2 x2", "y1>y2 h>y1 x1>k y1>k"), ""},
	{twoLayers(func(ls spec.Layers) { ls[0].Activation = spec.Activation{Custom: &spec.Custom{Func: math.Cos}} }), ""},
	{sketch("x y", "y>y"), "cycle[y y]"},
	{sketch("x a b c y", "c>y x>a a>b b>c c>a"), "cycle[a b c a]"},
	{sketch("y x a b c d", "a>b b>a c>d d>c d>y"), "cycle[d c d] cycle[a b a]"},
	{sketch("x y h", "x>h h>y"), "order[h y]"},
	{sketch("y x", "x>y"), "order[x y]"},
	{sketch("y", ""), "no-inputs[]"},
	{sketch("x", ""), "no-outputs[]"},
	{sketch("", ""), "no-inputs[] no-outputs[]"},
	{sketch("x h h y", "x>h"), "duplicate-vertex[h]"},
	{sketch("x h y", "x>y x>h x>y"), "duplicate-edge[x y]"},
	{chain(func(g *spec.Graph) { g.Inputs, g.Outputs = []string{"x", "x"}, []string{"y", "y"} }), "duplicate-label[x] duplicate-label[y]"},
	{chain(func(g *spec.Graph) { g.Outputs[0] = "x" }), "input-is-output[x]"},
	{chain(func(g *spec.Graph) { g.Outputs[0] = "%d" }), "unknown-vertex[%d]"},
	{sketch("x y", "a>y x>b"), "unknown-vertex[a y] unknown-vertex[b x]"},
	{sketch("h x y", "h>x"), "edge-into-input[h x]"},
	{chain(func(g *spec.Graph) { g.Vertices[0].Bias = 1 }), "input-has-parameters[x]"},
	{chain(func(g *spec.Graph) { g.Vertices[0].Activation = identity }), "input-has-parameters[x]"},
	{chain(func(g *spec.Graph) { g.Vertices[1].Activation.Name = "100%s" }), "unknown-activation[h]"},
	{chain(func(g *spec.Graph) { g.Vertices[1].Activation = spec.Activation{} }), "unknown-activation[h]"},
	{chain(func(g *spec.Graph) { g.Vertices[1].Activation.Custom = new(spec.Custom) }), "unknown-activation[h]"},
	{chain(func(g *spec.Graph) { g.Vertices[1].Bias, g.Edges[1].Weight = math.NaN(), math.Inf(1) }), "non-finite[h] non-finite[h y]"},
	{chain(func(g *spec.Graph) { g.Vertices[1].Activation = spec.Activation{Name: spec.ELU, Alpha: math.Inf(-1)} }), "non-finite[h]"},
	{sketch("x h h", "x>h h>x x>h k>h"), "cycle[x h x] no-outputs[] duplicate-vertex[h] duplicate-edge[x h] unknown-vertex[k h] edge-into-input[h x]"},
	{spec.Layers{}, "shape[]"},
	{dense(relu, 0, 1), "shape[]"},
	{dense(relu, 1, 0), "shape[]"},
	{append(dense(relu, 1, 2), dense(relu, 3, 1)...), "shape[]"},
	{twoLayers(func(ls spec.Layers) { ls[0].Weights[1] = []float64{1, 2, 3} }), "shape[]"},
	{twoLayers(func(ls spec.Layers) { ls[0].Biases = nil }), "shape[]"},
	{twoLayers(func(ls spec.Layers) { ls[1].Weights[0][1], ls[0].Activation.Name = math.NaN(), "swish" }), "unknown-activation[] non-finite[]"},
	{twoLayers(func(ls spec.Layers) { ls[1].Biases[0] = math.Inf(1) }), "non-finite[]"},
}

func TestValidateGivesEveryReasonWithItsVertices(t *testing.T) {
	unseen := spec.Reasons()
	for _, test := range problemsOf {
		var got []string
		for _, p := range problems(test.network).Problems {
			got = append(got, fmt.Sprint(p.Reason, p.Vertices))
			unseen = slices.DeleteFunc(unseen, func(r spec.Reason) bool { return r == p.Reason })
			if strings.Contains(p.Detail, "%!") {
				t.Errorf("a name was taken for a format: %v", p)
			}
		}
		if strings.ReplaceAll(strings.Join(got, " "), " [", "[") != test.want {
			t.Errorf("%v: got %v, want %s", test.network, got, test.want)
		}
	}
	if len(unseen) > 0 {
		t.Errorf("no network has the reasons %v", unseen)
	}
}

func TestReasonsCiteTheirClauses(t *testing.T) {
	definition, err := os.ReadFile("README.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, r := range spec.Reasons() {
		rows = append(rows, fmt.Sprintf("| **%s** | `%s` |", r.Clause(), r))
	}
	for _, a := range activation.All {
		rows = append(rows, fmt.Sprintf("| **%s** | `%s` | %s |", a.Clause(), a.Name, a.Formula))
	}
	for _, row := range rows {
		if !strings.Contains(string(definition), row) {
			t.Errorf("README.md lacks %s", row)
		}
	}
}

func TestCyclesAgreeWithGonum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, other := sketch("x 0 1 2 3 4 5 6 y", ""), simple.NewDirectedGraph()
		for range rapid.IntRange(0, 12).Draw(t, "edges") {
			from := rapid.IntRange(0, 6).Draw(t, "from")
			to := (from + rapid.IntRange(1, 6).Draw(t, "step")) % 7
			other.SetEdge(simple.Edge{F: simple.Node(from), T: simple.Node(to)})
			g.Edges = append(g.Edges, spec.Edge{From: strconv.Itoa(from), To: strconv.Itoa(to)})
		}
		if _, err := topo.Sort(other); problems(g).Has(spec.Cycle) != (err != nil) {
			t.Fatalf("got %v, but gonum says %v", g.Validate(), err)
		}
		for _, p := range problems(g).Problems {
			for i := 1; p.Reason == spec.Cycle && i < len(p.Vertices); i++ {
				if !slices.Contains(g.Edges, spec.Edge{From: p.Vertices[i-1], To: p.Vertices[i]}) || p.Vertices[0] != p.Vertices[len(p.Vertices)-1] {
					t.Fatalf("%v is no cycle", p.Vertices)
				}
			}
		}
	})
}

func TestLongListsOfProblemsAreCut(t *testing.T) {
	invalid := problems(sketch("x y", strings.Repeat("x>y ", 151)+"y>y"))
	got := []any{len(invalid.Problems), invalid.Omitted, invalid.Has(spec.Cycle), strings.HasSuffix(invalid.Error(), "and 50 more of the same kinds")}
	if diff := cmp.Diff([]any{101, 50, true, true}, got); diff != "" {
		t.Error(diff)
	}
}
