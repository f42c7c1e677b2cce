package reports

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"golang.org/x/text/encoding/unicode"

	"example.com/ffcheck/reports/result"
)

func readText(t *testing.T, text string) (string, error) {
	path := filepath.Join(t.TempDir(), "given.json")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	r, err := ReadFile(path)
	if err != nil {
		return "", err
	}
	return render(t, JSON, r), nil
}

func TestResultsAreReadAsTheyWereSaved(t *testing.T) {
	want := render(t, JSON, everything(hostile))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(want, "\n", "\r\n"))
	must(t, err)
	for _, text := range []string{want, "\ufeff" + want, utf16, `{"added_later": 1,` + want[1:]} {
		if got, err := readText(t, text); err != nil || got != want {
			t.Errorf("%.20q: the results changed (%v)", text, err)
		}
	}
}

func TestBadResultsGetAClearError(t *testing.T) {
	good := render(t, JSON, run(finding("bug", 1)))
	with := func(old, changed string) string { return strings.Replace(good, old, changed, 1) }
	for text, want := range map[string]string{
		"":                             "the file is empty",
		good[:60]:                      "line 4, column 3: unexpected end",
		"[]":                           "want an object, found an array",
		`{"format": "ffcheck/1"}`:      `the format is "ffcheck/1", want "ffcheck-results/1"`,
		with("results/1", "results/2"): "newer than this ffcheck",
		with(`"check"`, "7"):           "line 3: command cannot be a JSON number",
		with(`"command"`, `"c"`):       "command: the key is missing",
		with(`"fail"`, `"fine"`):       `properties[0].status: "fine"`,
		with(`"case"`, `"c"`):          "findings[0].case: the key is missing",
		with(`"biases"`, `"bias"`):     `"bias"`,
		with("{", `{"runs": [null],`):  "runs[0]",
		with("{", `{"shard": {"index": 3, "count": 2},`): "no shard 3 of 2",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "given.json: ") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The stored files were written by the first release. Whatever a later one adds, it must keep what they say.
func TestStoredResultsKeepTheirMeaning(t *testing.T) {
	for _, name := range []string{"shard-1.json", "bench.json"} {
		stored, err := os.ReadFile(filepath.Join("testdata", "v1", name))
		must(t, err)
		rewritten, err := readText(t, string(stored))
		must(t, err)
		var got, want any
		must(t, errors.Join(json.Unmarshal(stored, &want), json.Unmarshal([]byte(rewritten), &got)))
		added := cmp.FilterPath(func(p cmp.Path) bool {
			before, _ := p.Last().Values()
			_, isKey := p.Last().(cmp.MapIndex)
			return isKey && !before.IsValid()
		}, cmp.Ignore())
		if diff := cmp.Diff(want, got, added); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// Whatever the reader takes, every format can write.
func FuzzResults(f *testing.F) {
	for _, r := range eachKind("text") {
		var b bytes.Buffer
		must(f, JSON(&b, r))
		f.Add(b.Bytes())
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		r, err := decode(bytes.NewReader(text))
		if err != nil {
			return
		}
		for _, write := range []func(io.Writer, *result.Results) error{Text, JSON, JUnit, Markdown, HTML, Benchstat, SpeedSVG} {
			render(t, write, r)
		}
	})
}
