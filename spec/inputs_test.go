package spec_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"example.com/ffcheck/spec"
)

func utf16(text string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text) // any UTF-8 can be encoded
	return encoded
}

// savedInputs are all the same two rows.
var savedInputs = map[string]string{
	"json":                     "[[1.5, -2], [0.25, 3e2]]",
	"json on Windows":          "\ufeff[\r\n [1.5, -2],\r\n [0.25, 3E+2]\r\n]\r\n",
	"json in UTF-16":           utf16("[[1.5, -2], [0.25, 300]]", unicode.LittleEndian),
	"plain":                    "1.5,-2\n0.25,300\n",
	"no last newline":          "1.5,-2\n0.25,300",
	"CRLF":                     "1.5,-2\r\n0.25,300\r\n",
	"CR":                       "1.5,-2\r0.25,300\r",
	"byte-order mark":          "\ufeff1.5,-2\n0.25,300\n",
	"UTF-16LE with tabs":       utf16("x\ty\r\n1.5\t-2\r\n0.25\t300\r\n", unicode.LittleEndian),
	"UTF-16BE":                 utf16("1.5,-2\n0.25,300\n", unicode.BigEndian),
	"header in Windows-1252":   "L\xe4nge;H\xf6he\n1,5;-2\n0,25;300\n",
	"tabs":                     "1.5\t-2\n0.25\t300\n",
	"tabs and decimal commas":  "1,5\t-2\n0,25\t300\n",
	"semicolons":               "1.5;-2\n0.25;300\n",
	"decimal commas":           "1,500;-2\n0,25;3,0E+02\n",
	"quoted decimal commas":    "\"1,5\",-2\n\"0,25\",300\n",
	"bars":                     "1.5|-2\n0.25|300\n",
	"numpy's savetxt":          "# 2 inputs\n1.500000e+00 -2.000000e+00\n2.500000e-01 3.000000e+02\n",
	"aligned columns":          "   x     y\n 1.5    -2 \n0.25   300\n",
	"spaces":                   " 1.5 , -2 \n\t0.25,\t300\u00a0\n",
	"quotes":                   "\"x\",\"y\"\n\"1.5\", \"-2\"\n\"0.25\",\"300\"\n",
	"spaces around quotes":     " \"1.5\" , \"-2\" \n \"0.25\" , \"300\" \n",
	"spellings":                "+15e-1,−2.\n.25,3E2\n",
	"header":                   "x1,x10\n1.5,-2\n0.25,300\n",
	"header of indices":        "x[0],x[1]\n1.5,-2\n0.25,300\n",
	"header and units":         "PM2.5,mass\n-,[kg]\n1.5,-2\n0.25,300\n",
	"a column without a unit":  "width,ratio\ncm,\n1.5,-2\n0.25,300\n",
	"a padded subtitle":        "x,y\nTraining set,\n1.5,-2\n0.25,300\n",
	"wrapped header":           "\"length\n(m)\",mass\n1.5,-2\n0.25,300\n",
	"title":                    "Inputs; as measured\n\nx,y\n1.5,-2\n0.25,300\n",
	"title with a number":      "Run 7, 2024\nExported,2024-01-31\nx,y\n1.5,-2\n0.25,300\n",
	"title and no header":      "2024 inputs,\n1.5,-2\n0.25,300\n",
	"title with a stray quote": "\"Inputs\n1.5,-2\n\"0.25\",300\n",
	"empty rows":               "\n,\n1.5,-2\n\n \n,,,\n\"\",\"\"\n0.25,300\n,\n",
	"empty rows of semicolons": "Title;\n;\nx;y\n1,5;-2\n;\n0,25;300\n;\n;\n;\n",
	"margins":                  ",x,y,\n,1.5,-2,\n,0.25,300,\n",
	"sep line":                 "sep=;\r\n1,5;-2\r\n0,25;300\r\n",
	"sep line with a tab":      "\ufeffsep=\t\n1.5\t-2\n0.25\t300\n",
}

func TestReadInputsAsPeopleSaveThem(t *testing.T) {
	for name, text := range savedInputs {
		got, err := spec.ReadInputs(strings.NewReader(text))
		if diff := cmp.Diff([][]float64{{1.5, -2}, {0.25, 300}}, got); err != nil || diff != "" {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestReadInputsOfOneColumnOrRow(t *testing.T) {
	for text, want := range map[string][][]float64{
		"7":                     {{7}},
		"x1\n1.5\n\n2\n":        {{1.5}, {2}},
		"My inputs\nx\n1\n2\n":  {{1}, {2}},
		"1,5\n":                 {{1, 5}},
		"sep=;\n1,5\n2\n":       {{1.5}, {2}},
		"\"1,5\"\n\"1,250\"\n":  {{1.5}, {1.25}},
		"1,234;5\n":             {{1.234, 5}},
		"1.234,5\n":             {{1.234, 5}},
		"4.9e-324,1.797e308\n":  {{4.9e-324, 1.797e308}},
		"0.1;0.30000000000004;": {{0.1, 0.30000000000004}},
	} {
		if got, err := spec.ReadInputs(strings.NewReader(text)); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
}

var refusedInputs = map[string]string{
	"":                      "the file is empty",
	"\n,,\n":                "the file is empty",
	"x,y\n":                 "lines 1 to 1: there is no row of numbers",
	"1,2\n3,4x\n":           `line 2, column 2: "4x" is not a number`,
	"1.5x,2\n3,4\n":         `line 1, column 1: "1.5x" is not a number`,
	"abc,2\n3,4\n":          `line 1, column 1: "abc" is not a number`,
	"1..5,2.O\n3,4\n":       `line 1, column 1: "1..5" is not a number`,
	"1.5kg,2kg\n3,4\n":      `line 1, column 1: "1.5kg" is not a number`,
	"x,y\n1,2o\n3,4\n":      `line 2, column 2: "2o" is not a number`,
	"x,y\nfoo,bar\n1,z\n":   `line 3, column 2: "z" is not a number`,
	"x\nabout 1.5\n2\n":     `line 2, column 1: "about 1.5" is not a number`,
	"x\n１．５\n2\n":           `line 2, column 1: "１．５" is not a number`,
	"x,y\n-,-\n1,2\n":       `line 2, column 1: "-" is not a number`,
	"1.O\n2\n":              `line 1, column 1: "1.O" is not a number`,
	"O.5\n2\n":              `line 1, column 1: "O.5" is not a number`,
	"q0.5\n2\n":             `line 1, column 1: "q0.5" is not a number`,
	"1.5 2\n3,4\n5,6\n":     `line 1, column 1: "1.5 2" is not a number`,
	"1,2\nx,y\n3,4\n":       `line 2, column 1: "x" is not a number`,
	"1,2\n3,4\nTotal,6\n":   `line 3, column 1: "Total" is not a number`,
	"0x10,2\n":              `line 1, column 1: "0x10" is not a number`,
	"1_0,2\n":               `line 1, column 1: "1_0" is not a number`,
	"sep=;\n1;2\n3;a\n":     `line 3, column 2: "a" is not a number`,
	"#N/A,#DIV/0!\n1,2\n":   `line 1, column 1: "#N/A" is not a number`,
	"NaN,nan\n1,2\n":        `line 1, column 1: "NaN" is not a real number`,
	"1,2\n3,-inf\n":         `line 2, column 2: "-inf" is not a real number`,
	"1e999\n2\n":            `line 1, column 1: "1e999" is too large`,
	"1,,3\n4,5,6\n":         "line 1, column 2: the cell is empty",
	"1,2,\n4,5,6\n":         "line 1, column 3: the cell is empty",
	",2,3\n4,5,6\n":         "line 1, column 1: the cell is empty",
	"1\t2\n\t5\n":           "line 2, column 1: the cell is empty",
	"1;2\n4;\n":             "line 2, column 2: the cell is empty",
	"x,y\n1,\n2,\n":         "line 2, column 2: the cell is empty",
	"1,2\n3\n":              "line 2: the row has length 1, but the row on line 1 has length 2",
	"1,2\n\n3,4,5\n":        "line 3: the row has length 3, but the row on line 1 has length 2",
	"1.234;2\n":             `line 1, column 1: "1.234" is ambiguous`,
	"2\t1,234\n":            `line 1, column 2: "1,234" is ambiguous`,
	"\"1,234\",2\n":         `line 1, column 1: "1,234" is ambiguous`,
	"1,5;2\n1.234;3\n":      `line 2, column 1: "1.234" and "1,5" on line 1 have different decimal marks`,
	"1;1.234,5\n":           `line 1, column 2: "1.234,5" has a thousands separator`,
	"[]":                    "line 1, column 1: there are no rows",
	"[[]]":                  "line 1, column 2: [0]: the row is empty",
	"[1, 2]":                `line 1, column 2: [0]: want an array, found 1`,
	"[[1, 2],\n [3]]":       "line 2, column 2: [1]: the row has length 1, but the first has length 2",
	"[[1, \"NaN\"]]":        "line 1, column 6: [0][1]: an input must be a real number",
	"[[1, null]]":           "line 1, column 6: [0][1]: want a number",
	"[[1, 2],\n [3, 4]":     "line 2, column 7: unexpected end",
	`{"inputs": [[1, 2]]}`:  "line 1, column 1: want an array",
	"1\x00,\x002\x00\n\x00": `line 1, column 1: "1\x00" is not a number`,
}

func TestReadInputsNamesThePlaceAndCause(t *testing.T) {
	for text, want := range refusedInputs {
		if got, err := spec.ReadInputs(strings.NewReader(text)); got != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want the error %s", text, got, err, want)
		}
	}
}
