package evaluators

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// Every later release must read the stored file.
func TestStoredFileAsPeopleSaveIt(t *testing.T) {
	stored, err := os.ReadFile("testdata/evaluators-1.json")
	if err != nil {
		t.Fatal(err)
	}
	want := []Entry{{Name: "mine", Command: []string{"python3", "harness.py"}}, {Name: "gonum, float32", Evaluator: "gonum32"}}
	for _, e := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		text, _ := e.NewEncoder().String(strings.ReplaceAll(string(stored), "\n", "\r\n"))
		got, err := Read(strings.NewReader(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v: %v\n%s", e, err, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	file := func(entries string) string {
		return `{"format": "ffcheck-evaluators/1", "evaluators": [` + entries + `]}`
	}
	const good = `{"name": "a", "command": ["a"]}`
	for text, want := range map[string]string{
		``:   "the file is empty",
		`[]`: "want an object, found an array",
		`{"format": "ffcheck-evaluators/2", "new": 1}`: "newer than this ffcheck",
		`{"Format": "ffcheck-evaluators/1"}`:           `the key "format" is missing`,
		strings.Repeat(" ", maxBytes+1):                "larger than the limit",
		file(""):                                       "want at least one",
		file(good + ",\n"):                             "line 2, column 1: JSON allows no comma",
		file(good + "," + good):                        `evaluators[1]: the name "a" is taken`,
		file(`"a"`):                                    "evaluators[0]: want an object",
		file(`{"command": ["a"]}`):                     `want a "name"`,
		file(`{"name": "a"}`):                          "want either",
		file(`{"name": "a", "name": "b"}`):             `"name" is repeated`,
		file(`{"name": "a", "comand": ["a"]}`):         `evaluators[0]: unknown key "comand"`,
		file(`{"name": "a", "command": "python3 h"}`):  "command: want an array of words",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}
