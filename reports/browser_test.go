package reports

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/reports/result"
)

func TestPagesInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	large := run(finding("wide", 2000), finding("small", 2))
	pages := map[string]*result.Results{"/large": large, "/benchmark": benchmark(), "/hostile": everything(hostile)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r := pages[request.URL.Path]; r == nil {
			http.ServeFile(w, request, "testdata/inspect.html")
		} else if err := HTML(w, r); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + profile(t), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium has none for root
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	browser := exec.CommandContext(ctx, chromium, append(args, server.URL+"/?large&benchmark&hostile")...)
	browser.WaitDelay = 10 * time.Second
	dom, err := browser.Output()
	must(t, err)
	if log := regexp.MustCompile(`(?s)<pre id="log">.*?</pre>`).Find(dom); strings.Count(string(log), ": fine\n") != 4*len(pages) {
		t.Errorf("%s", log)
	}
}

// profile is not a t.TempDir, whose removal would fail the test if one of Chromium's helpers were still writing there.
func profile(t *testing.T) string {
	dir, err := os.MkdirTemp("", "chromium-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
