package main

import (
	"strings"
	"testing"
	"time"
)

func TestWithoutATerminalProgressIsALineNowAndThen(t *testing.T) {
	var log strings.Builder
	var now time.Time
	p := &progress{out: &log, now: func() time.Time { return now }, started: now}
	for second := range 80 {
		p.update(second, 100, "value/graph\x1b")
		now = now.Add(time.Second)
	}
	p.stop()
	p.update(99, 100, "late")
	const want = "ffcheck: 30% done, about 1m10s left: value/graph\\x1b\nffcheck: 60% done, about 40s left: value/graph\\x1b\n"
	if log.String() != want {
		t.Errorf("got:\n%swant:\n%s", &log, want)
	}
}
