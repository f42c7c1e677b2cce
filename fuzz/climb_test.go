package fuzz

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestAClimberPassesSixComparisons(t *testing.T) {
	c, secret := newClimber(1), []byte{3, 57, 14, 7, 21, 40}
	for range 50_000 {
		input, taken := c.next(), []int{0}
		for i := 0; i < len(secret) && input[4*i+5]%64 == secret[i]; i++ {
			taken = append(taken, i+1)
		}
		if len(taken) > len(secret) {
			return
		}
		c.note(input, append(taken, 100+int(input[0]))) // many branches have nothing to do with it
	}
	t.Error("it did not")
}

func TestOnlyADetourThatFailedIsKept(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "testdata", "ffcheck")
	for _, failed := range []bool{false, true} {
		d, err := newDetour(dir)
		if err != nil || d.lead([]byte("a"), []byte("a long input")) != nil || d.lead([]byte("b"), []byte("short")) != nil {
			t.Fatal(err)
		}
		d.failed = failed
		d.close()
		beside, err := readDetours(dir)
		if left, _ := os.ReadDir(root); err != nil || len(left) > 0 != failed || beside([]byte("a")) != nil || failed && !bytes.Equal(beside([]byte("b"))[0], []byte("short")) {
			t.Errorf("failed %v: got %v, with %v left", failed, err, left)
		}
	}
}
