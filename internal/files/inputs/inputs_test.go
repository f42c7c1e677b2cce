package inputs

import (
	"fmt"
	"strings"
	"testing"
)

// The tests of spec.ReadInputs cover JSON and the dialects of CSV.
func TestWhatPythonWrites(t *testing.T) {
	const header, row, index = "taken for a header", "taken for a row", "first column for its index"
	for _, test := range []struct{ text, rows, notice string }{
		{"0,1\n0.5,1.0\n2.0,1e-05\n", "[[0.5 1] [2 1e-05]]", header},
		{"Test set,\n0,1\n0.5,1.0\n", "[[0.5 1]]", header},
		{"0;1\n0,5;1,0\n", "[[0.5 1]]", header},
		{"0,1,2,3\n.5,.1,.2,.3\n1,2,3,4\n", "[[0.5 0.1 0.2 0.3] [1 2 3 4]]", header},
		{"0,1,2,3,4,5,6,7\n0,0,9,255,0,0,3,1\n", "[[0 0 9 255 0 0 3 1]]", header},
		{",0,1\n7,3,4\n2,5,6\n", "[[3 4] [5 6]]", index},
		{",0\n2024-01-31,1.5\n", "[[1.5]]", index},

		{"0,1\n0.5,0.5\n1,0\n", "[[0 1] [0.5 0.5] [1 0]]", row},
		{"0,1,2,3,4,5,6,7\n8,9,10,11,12,13,14,15\n", "[[0 1 2 3 4 5 6 7] [8 9 10 11 12 13 14 15]]", row},
		{"0\n0.5\n", "[[0] [0.5]]", row},
		{"0\n1\n", "[[0] [1]]", ""},
		{"0,1,2\n", "[[0 1 2]]", ""},
		{"+0,1\n0.5,1.5\n", "[[0 1] [0.5 1.5]]", ""},
		{"x,y\n0,1\n0.5,1.5\n", "[[0 1] [0.5 1.5]]", ""},
		{"# x,y\n0,1\n0.5,1.5\n", "[[0 1] [0.5 1.5]]", ""},
		{",0,1\n,2,3\n", "[[0 1] [2 3]]", row},

		{"# x1 x2\n1.5e+00 2.0e+00\n", "[[1.5 2]]", ""},
		{"# 0,1\n#\n# 3;4\n1.5 2\n# 1 row\n", "[[1.5 2]]", ""},
	} {
		rows, notice, err := Read(strings.NewReader(test.text))
		if err != nil || fmt.Sprint(rows) != test.rows || !strings.Contains(notice, test.notice) || (notice == "") != (test.notice == "") {
			t.Errorf("%q: got %v, %q, %v; want %s, %q", test.text, rows, notice, err, test.rows, test.notice)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"\x80\x04N.":           "the file is a Python pickle",
		"\x93NUMPY":            "the NumPy header",
		",0,1\n0,1.5,\n":       "line 2, column 3: the cell is empty",
		",0,1\n0,,1.5\n":       "line 2, column 2: the cell is empty",
		",0,1\n0,1,2\n1,,\n":   "line 3, column 2: the cell is empty",
		",0,1\n0,1,2\n1,2,3,4": "line 3: the row has length 3",
		"# x\n":                "the file has only comments",
	} {
		if rows, _, err := Read(strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want the error %s", text, rows, err, want)
		}
	}
}
