package spelling_test

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/spec"
)

// That each changes what the exporter writes is counted in package props, over a default run.
func TestEverySpellingIsDrawnAndTakenOutByItself(t *testing.T) {
	info := spec.Info{Opsets: []int{13, 24}, Tensors: true, Heads: []spec.Head{spec.Softmax}}
	manual, err := os.ReadFile("../../../docs/onnx.md")
	if err != nil {
		t.Fatal(err)
	}
	owners := map[string]int{}
	for _, s := range spelling.All {
		var e spec.Encoding
		if info.Precision = spec.Float32; !s.Declared(info) {
			info.Precision = spec.Int8
		}
		for i := 0; i < 100 && !s.In(e); i++ {
			s.Draw(&e, choice.Seeded(0, "", i), info, 0.5)
		}
		simpler := e
		if s.Simplify(&simpler); s.Text == "" || !s.In(e) || s.In(simpler) {
			t.Errorf("%s: it was drawn as %+v and simplified to %+v", s.Name, e, simpler)
		}
		for field, value := range reflect.ValueOf(e).Fields() {
			if !value.Equal(reflect.ValueOf(simpler).FieldByIndex(field.Index)) {
				owners[field.Name]++
			}
		}
		if s.AbsenceName != "" {
			if s.Apply(&simpler); !s.In(simpler) || s.AbsenceText == "" {
				t.Errorf("%s cannot be put back", s.Name)
			}
		}
		if err := spelling.Check(e); err != nil || e.More != "" && !strings.Contains(string(manual), "`"+s.Name+"`") {
			t.Errorf("%s is unknown, or is not in the manual: %v", s.Name, err)
		}
	}
	for field := range reflect.TypeFor[spec.Encoding]().Fields() {
		if n := owners[field.Name]; n == 0 || n > 1 && field.Name != "More" {
			t.Errorf("the field %s belongs to %d spellings, want one", field.Name, n)
		}
	}
}

func TestDrawKeepsToItsRoom(t *testing.T) {
	plain := 0
	for i := range 2000 {
		e := spelling.Draw(choice.Seeded(0, "", i), spec.Info{}, spelling.Room{Nodes: i%2 == 0})
		names := strings.Fields(e.More)
		if spelling.Rescales(e) || spelling.Rank3.In(e) || i%2 == 1 && spelling.SliceChain.In(e) || len(names) > 4 || !slices.IsSorted(names) {
			t.Fatalf("got %+v", e)
		}
		if e == spelling.Basic(e) {
			plain++
		}
	}
	if plain < 1000 {
		t.Errorf("only %d of 2000 encodings are basic", plain)
	}
}

func TestNoTileOfChannelsRepeatsTheOneBefore(t *testing.T) {
	p := spelling.NewPicker(spec.Encoding{})
	var scales []int
	for i := range 128 {
		scales = append(scales, spelling.Vary(&p, spelling.ChannelScales, i, 0, 1, 2, 3, 4, 5, 6, 7))
	}
	for tile := 1; tile <= 64; tile++ {
		if slices.Equal(scales[:tile], scales[tile:2*tile]) {
			t.Errorf("the scales repeat after %d channels", tile)
		}
	}
}

func TestMixGivesASpellingToAboutHalfTheNodes(t *testing.T) {
	both, one := spelling.NewPicker(spec.Encoding{MatMul: true, More: "sub", Mix: 7}), spelling.NewPicker(spec.Encoding{More: "sub", Mix: 7})
	taken := 0
	for node := range 1000 {
		if both.Node, one.Node = node, node; both.Takes(spelling.Sub) != one.Takes(spelling.Sub) || one.Takes(spelling.MatMul) {
			t.Fatal("one spelling depends on another")
		} else if one.Takes(spelling.Sub) {
			taken++
		}
	}
	if taken < 430 || taken > 570 {
		t.Errorf("%d of 1000 nodes took it", taken)
	}
}
