package child

import (
	"bufio"
	"testing"
)

func TestPeakMemoryIsOfTheChildAndItsDescendants(t *testing.T) {
	const held = 32 << 20
	small := start(t, `echo ready; read line`)
	large := start(t, `sh -c 'x=$(head -c 33554432 /dev/zero | tr "\0" x); x=; echo ready; read line'; :`)
	for _, p := range []*Process{small, large} {
		bufio.NewReader(p.Stdout).ReadString('\n')
	}
	if a, b := small.PeakMemory(), large.PeakMemory(); a <= 0 || a >= held || b < held {
		t.Errorf("got %d and %d bytes, want %d to lie between them", a, b, held)
	}
	if large.Kill(); large.PeakMemory() != 0 {
		t.Error("a child that has ended has a size")
	}
}
