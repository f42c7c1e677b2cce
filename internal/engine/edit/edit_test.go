package edit_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"example.com/ffcheck/gen"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/testbed/cases"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

var valid = cases.Valid(cases.Unlimited)

func text(t *rapid.T, c spec.Case) string {
	text, err := c.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// expectSameAnswer checks that c's outputs at its last row are those that p wants, in any order.
func expectSameAnswer(t *rapid.T, p *trial.Plan, c spec.Case) {
	wants := p.Final().Want[len(p.Case.Inputs)-1]
	got, err := reference.Eval(c.Network, c.Inputs[len(c.Inputs)-1])
	if err != nil || len(got) != len(wants) {
		t.Fatalf("got %v, %v, want %v", got, err, wants)
	}
	for _, want := range wants {
		if !slices.ContainsFunc(got, want.Contains) {
			t.Fatalf("got %v, want %v", got, wants)
		}
	}
}

func TestTidyingKeepsTheFunctionAndIsIdempotent(t *testing.T) {
	tidies := []func(*edit.Net, *spec.Graph){
		edit.InputsFirst, edit.OutputsLast, edit.TidyInputLabels, edit.TidyOutputLabels, edit.TidyEdges, edit.TidyNames,
		func(n *edit.Net, _ *spec.Graph) { n.Prune() },
	}
	rapid.Check(t, func(t *rapid.T) {
		p := valid.Draw(t, "case")
		for i, tidy := range tidies {
			once := edit.Nets(p.Case, edit.Every, edit.OnGraph(tidy))
			if expectSameAnswer(t, p, once); text(t, edit.Nets(once, edit.Every, edit.OnGraph(tidy))) != text(t, once) {
				t.Fatalf("tidy %d changes its own result", i)
			}
		}
	})
}

func TestAnotherFormKeepsTheFunction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := valid.Draw(t, "case")
		for _, form := range []spec.Form{spec.FormGraph, spec.FormLayers, spec.FormMLP, spec.FormONNX} {
			if n, ok := edit.InForm(p.Case.Network, form); ok {
				expectSameAnswer(t, p, spec.Case{Network: n, Inputs: p.Case.Inputs})
				if err := (spec.Info{Forms: []spec.Form{form}, Activations: spec.AllActivationNames()}).Admits(form, n); err != nil {
					t.Fatal(err)
				}
			} else if form == spec.FormGraph || form == spec.FormONNX {
				t.Fatalf("any valid network has the %s form", form)
			}
		}
	})
}

// The shrinker relies on these to keep a fault in sight. Exact cases make the comparison an equality.
func TestFoldingEditsKeepTheLastRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		info := spec.Info{Forms: []spec.Form{rapid.SampledFrom([]spec.Form{spec.FormGraph, spec.FormLayers}).Draw(t, "form")}, Precision: spec.Float32}
		c := gen.Steered(info).Draw(t, "case")
		want, _ := reference.Eval(c.Network, c.Inputs[0])
		c = edit.Nets(c, edit.Every, func(n *edit.Net) {
			if ls, ok := n.Network.(spec.Layers); !ok {
				n.KeepingSums(func() { n.Graph().Edges = edit.Cut(n.Graph().Edges, 0, 2) })
			} else if len(ls) > 1 && rapid.Bool().Draw(t, "a layer") {
				first := rapid.IntRange(0, len(ls)-2).Draw(t, "first")
				n.DropLayers(first, first+1, true)
			} else if ls.Widths()[0] > 1 {
				n.DropNeurons(0, 0, 1, true)
			}
		})
		if got, err := reference.Eval(c.Network, c.Inputs[0]); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v, want %v", got, err, want)
		}
	})
}

func TestAnEditLeavesItsCaseAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := cases.Any(cases.Unlimited).Draw(t, "case").Case
		before := text(t, c)
		edit.Varied(c, edit.AnyRole, 1)
		edit.Replaced(c, func(spec.Activation) bool { return true }, spec.Named(spec.Sin))
		edit.EachCall(c, func(_ int, call *spec.Call) { call.Inputs, call.Close = nil, true })
		edit.Join(c, c)
		if text(t, c) != before || text(t, edit.Assemble(c, edit.Networks(c), edit.Calls(c))) != before {
			t.Fatal("the case changed")
		}
	})
}

func TestJoinMakesEveryCallInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := cases.Any(cases.Unlimited).Draw(t, "a"), cases.Any(cases.Unlimited).Draw(t, "b")
		respelt := a.Case
		respelt.Encoding = b.Case.Encoding // a case has one, which its intervals depend on
		a, _ = a.With(respelt)
		joined, err := a.With(edit.Join(a.Case, b.Case))
		if err != nil {
			t.Fatal(err)
		}
		same := func(x, y trial.Call) bool {
			// b's cotangents go to every call, whose gradients may then overflow.
			return x.Kind&^trial.Overflow == y.Kind&^trial.Overflow && cmp.Equal(x.Want, y.Want) && cmp.Equal(x.Inputs, y.Inputs)
		}
		if !slices.EqualFunc(joined.Calls, slices.Concat(a.Calls, b.Calls), same) {
			t.Fatal("the calls differ")
		}
	})
}

func TestResizeGivesValidLayersOfThatWidth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ls := gen.Layers(spec.Info{}).Draw(t, "layers")
		n := &edit.Net{Network: ls.Clone(), Rows: gen.Inputs(spec.Info{}, ls).Draw(t, "rows")}
		want, boundary := ls.Widths(), rapid.IntRange(0, len(ls)).Draw(t, "boundary")
		want[boundary] = rapid.IntRange(1, 30).Draw(t, "width")
		n.Resize(boundary, want[boundary])
		if got := n.Network.(spec.Layers).Widths(); n.Validate() != nil || !slices.Equal(got, want) || len(n.Rows[0]) != want[0] {
			t.Fatalf("got the widths %v (%v), want %v", got, n.Validate(), want)
		}
	})
}

func TestOutputsAtPicksFromTheRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := valid.Draw(t, "case").Case
		all, _ := reference.Eval(c.Network, c.Inputs[0])
		places := rapid.SliceOfN(rapid.IntRange(0, len(all)-1), 1, 3*len(all)).Draw(t, "places")
		got, err := reference.Eval(edit.OutputsAt(c.Network, places), c.Inputs[0])
		if err != nil || !slices.EqualFunc(got, places, func(y float64, i int) bool { return y == all[i] }) {
			t.Fatalf("got %v, %v; want %v at %v", got, err, all, places)
		}
	})
}
