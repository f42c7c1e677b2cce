package onnx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

// readNarrowed reads one of the files that testdata/narrowed/make.py writes.
func readNarrowed(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/narrowed/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestNarrowedClassifiersRunInsideTheirIntervals(t *testing.T) {
	var jobs []exportJob
	for name, want := range map[string]string{
		"float16": "float16 3", "float16-io": "float16 3", "qdq": "int8 3", "qdq-channels": "uint8 3", "qdq-symmetric": "int8 3",
		"qdq-matmul": "int8 6", "qoperator": "uint8 3", "qoperator-channels": "int8 3", "qoperator-matmul": "uint8 6",
	} {
		m := mustImport(t, readNarrowed(t, name+".onnx"))
		if got := fmt.Sprint(m.Precision, " ", m.Network.Depth()); got != want || m.Folds || len(m.Tails) != 1 || m.Tails[0].Head != spec.Softmax {
			t.Errorf("%s: got %s, with the tails %v", name, got, m.Tails)
		}
		file, err := m.File(spec.Info{Precision: m.Precision, Tensors: true})
		if err != nil || m.Network.Validate() != nil {
			t.Fatalf("%s: %v, %v", name, err, m.Network.Validate())
		}
		var rows [][]float64
		if err := json.Unmarshal(readNarrowed(t, "rows.json"), &rows); err != nil {
			t.Fatal(err)
		}
		if q, ok := m.Network.(*spec.Quantized); ok {
			for _, row := range rows {
				for i, x := range row {
					row[i] = integerOf(x, q.Input, dataTypes[q.Type])
				}
			}
		}
		m.Precision.RoundRows(rows)
		jobs = append(jobs, exportJob{file.Bytes, m.Precision, rows, file.Inputs, file.Outputs, spec.Model{Network: m.Network}})
	}
	for i, answer := range runExports(t, jobs) {
		job := jobs[i]
		j, err := judge.Standard{Arithmetic: interval.Arithmetic{Precision: job.Precision}, ONNX: true}.For(job.source.Network)
		if err != nil || answer.Refused != "" {
			t.Fatalf("%s: %v %s", listNodes(job.Model), err, answer.Refused)
		}
		for row, x := range job.Inputs {
			if !slices.EqualFunc(j.Outputs(x), answer.Outputs[row], func(want judge.Interval, text string) bool {
				got, err := strconv.ParseFloat(text, 64)
				return err == nil && want.Contains(got)
			}) {
				t.Fatalf("%s, at %v: got %v, want %+v", listNodes(job.Model), x, answer.Outputs[row], j.Outputs(x))
			}
		}
	}
}

func TestUnmodelledArithmeticIsRefusedByName(t *testing.T) {
	for name, want := range map[string]string{"dynamic": "dynamic quantisation", "int4": "int4", "unsigned-weights": "zero point is not 0"} {
		_, err := Import(bytes.NewReader(readNarrowed(t, name+".onnx")), nil)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || !strings.Contains(got, "does not model") || !strings.HasPrefix(got, "node ") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestADamagedQuantizedFileNeverPanics(t *testing.T) {
	for _, name := range []string{"qdq-channels", "qoperator-matmul", "float16-io"} {
		data := readNarrowed(t, name+".onnx")
		for i := range data {
			damaged := slices.Clone(data)
			damaged[i] ^= 1 << (i % 3)
			if m, err := Import(bytes.NewReader(damaged), nil); err == nil {
				_, _ = m.File(spec.Info{Precision: m.Precision})
			}
		}
	}
}
