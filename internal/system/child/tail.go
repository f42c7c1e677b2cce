package child

import (
	"strings"
	"sync"
)

// How much a Tail shows.
const (
	tailBytes, tailLines = 4096, 20
	headBytes, headLines = 512, 4
)

// A Tail keeps the last lines written to it, in bounded memory. It is safe for concurrent use.
// It also keeps the first few since Mark, because a long stack trace may give its cause first.
type Tail struct {
	mu         sync.Mutex
	head, tail []byte
	sinceMark  int64
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.sinceMark += int64(len(p))
	t.head = append(t.head, p[:min(len(p), headBytes-len(t.head))]...)
	t.tail = append(t.tail, last(p, tailBytes)...)
	if len(t.tail) >= 2*tailBytes {
		t.tail = t.tail[:copy(t.tail, last(t.tail, tailBytes))]
	}
	return len(p), nil
}

// Mark notes the start of a new piece of work.
func (t *Tail) Mark() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.head, t.sinceMark = t.head[:0], 0
}

// String returns the lines kept, as valid UTF-8, with "..." for those left out.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.Join(last(strings.SplitAfter(string(last(t.tail, tailBytes)), "\n"), tailLines+1), "")
	if hidden := t.sinceMark - int64(len(text)); hidden > 0 {
		lines := strings.SplitAfter(string(t.head[:min(hidden, int64(len(t.head)))]), "\n")
		head := strings.Join(lines[:min(len(lines), headLines)], "")
		if int64(len(head)) < hidden {
			head = strings.TrimSuffix(head, "\n") + "\n...\n"
		}
		text = head + text
	}
	return strings.ToValidUTF8(strings.TrimRight(text, "\r\n"), "\uFFFD")
}

func last[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
