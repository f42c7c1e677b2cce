package escape

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAShellGetsTheWordsBack(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	words := []string{"plain/path.json", "", "two words", "it's", `$HOME "x" \`, "`date`", "*", "~", "a;b", "é", "line\n1", "\x1b[0m'\\", "\xff"}
	line := Command(append([]string{"printf", `%s\0`}, words...))
	out, err := exec.Command("bash", "-c", line).Output()
	if got := strings.Split(string(out), "\x00"); err != nil || !slices.Equal(got[:len(got)-1], words) || strings.ContainsAny(line, "\n\x1b") {
		t.Errorf("%s gave %q (%v)", line, got, err)
	}
}

func TestQuoteWindows(t *testing.T) {
	for word, want := range map[string]string{`C:\a\b.json`: `C:\a\b.json`, `C:\my dir\`: `"C:\my dir\\"`, `say "a"`: `"say ""a"""`} {
		if got := quoteWindows(word); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
