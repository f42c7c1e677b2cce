package process

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"

	"example.com/ffcheck/internal/text/escape"
)

// traceMu keeps whole the lines of harnesses that share a writer.
var traceMu sync.Mutex

// A tracer records one harness's exchange, if it has a writer.
type tracer struct {
	w   io.Writer
	pid int
}

func (t tracer) line(kind byte, text []byte) {
	if t.w == nil {
		return
	}
	traceMu.Lock()
	defer traceMu.Unlock()
	fmt.Fprintf(t.w, "%d %c %s\n", t.pid, kind, bytes.TrimRight(text, "\r\n"))
}

func (t tracer) note(text string) {
	for line := range strings.Lines(escape.Lines(text)) {
		t.line('#', []byte(line))
	}
}
