package onnx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"example.com/ffcheck/spec"
)

// An importJob has Text to turn into Files, or a Model to run on random Inputs.
type importJob struct {
	Text  string
	Model []byte
	Rows  int
	Check bool
}

type importAnswer struct {
	Files   [][]byte // with typed fields, and with raw data
	Inputs  [][]float64
	Outputs [][][]float64 // as written, and optimised
}

// traits returns the words that testdata/imports.txtar uses for m, and its file if it has one.
func traits(m *Imported, source []byte) (words []string, file *spec.ONNXFile, rows int) {
	words, rows = []string{"graph"}, 3
	if _, ok := m.Network.(spec.Layers); ok {
		words[0] = "layers"
	}
	if m.Folds {
		words = append(words, "folds")
	}
	file, err := m.File(spec.Info{Precision: m.Precision})
	if err != nil {
		return append(words, "unsendable"), nil, rows
	}
	if d, _ := m.Network.Dims(); file.Shape[0] > 0 {
		rows = product(file.Shape) / d
		words = append(words, fmt.Sprint("batch=", rows))
	}
	if bytes.Equal(file.Bytes, source) {
		return append(words, "own"), file, rows
	}
	return append(words, "rewritten"), file, rows
}

func TestImportsAgreeWithOnnxruntime(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/imports.txtar")
	if err != nil {
		t.Fatal(err)
	}
	var texts, runs []importJob
	for _, f := range archive.Files {
		texts = append(texts, importJob{Text: string(f.Data)})
	}
	var names []string
	var models []*Imported
	for i, parsed := range askPython[importJob, importAnswer](t, "testdata/run_imports.py", texts) {
		name, want, _ := strings.Cut(archive.Files[i].Name, ": ")
		m, err := Import(bytes.NewReader(parsed.Files[0]), nil)
		if name == "refused" || err != nil {
			if name != "refused" || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s: %s: the error is %v", name, want, err)
			}
			continue
		}
		if diff := cmp.Diff(m.Network, mustImport(t, parsed.Files[1]).Network); diff != "" {
			t.Errorf("%s: raw data gives another network:\n%s", name, diff)
		}
		words, file, rows := traits(m, parsed.Files[0])
		if !slices.Equal(words, strings.Fields(want)) {
			t.Errorf("%s: %v, want %s", name, words, want)
		}
		names, models, runs = append(names, name), append(models, m), append(runs, importJob{Model: parsed.Files[0], Rows: rows})
		if slices.Contains(words, "rewritten") {
			names, models, runs = append(names, name+", rewritten"), append(models, m), append(runs, importJob{Model: file.Bytes, Rows: rows, Check: true})
		}
	}
	for i, run := range askPython[importJob, importAnswer](t, "testdata/run_imports.py", runs) {
		for _, outputs := range run.Outputs {
			wantInside(t, names[i], models[i], run.Inputs, outputs)
		}
	}
}
