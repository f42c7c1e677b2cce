package child

import (
	"fmt"
	"strings"
	"testing"
)

func TestTailKeepsShortOutputWhole(t *testing.T) {
	var tail Tail
	fmt.Fprint(&tail, "banner\n")
	tail.Mark()
	fmt.Fprint(&tail, "one\ntw")
	fmt.Fprint(&tail, "o \xff\n")
	if got, want := tail.String(), "banner\none\ntwo \uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTailKeepsBothEndsOfALongTrace(t *testing.T) {
	var tail Tail
	fmt.Fprintln(&tail, "banner")
	tail.Mark()
	fmt.Fprintln(&tail, "stack overflow")
	for i := range 10_000 {
		fmt.Fprintln(&tail, "frame", i)
	}
	got := tail.String()
	if !strings.HasPrefix(got, "stack overflow\nframe 0\nframe 1\nframe 2\n...\nframe 9980\n") || !strings.HasSuffix(got, "\nframe 9999") {
		t.Errorf("got %q", got)
	}
}

func TestTailIsBounded(t *testing.T) {
	var tail Tail
	for range 10 {
		tail.Write(make([]byte, 1<<20))
	}
	if kept := cap(tail.head) + cap(tail.tail) + len(tail.String()); kept > 5*tailBytes {
		t.Errorf("%d bytes are kept", kept)
	}
}
