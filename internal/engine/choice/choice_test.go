package choice

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func draws(s *Source) (values []int) {
	for range 16 {
		values = append(values, s.Int(0, 255))
	}
	return values
}

func TestACaseDependsOnItsSeedPropertyAndIndex(t *testing.T) {
	first := draws(Seeded(1, "a", 2))
	if !slices.Equal(first, draws(Seeded(1, "a", 2))) {
		t.Error("one seed gives two streams")
	}
	for _, other := range []*Source{Seeded(2, "a", 2), Seeded(1, "b", 2), Seeded(1, "a", 3), Seeded(2, "a", 1)} {
		if slices.Equal(first, draws(other)) {
			t.Errorf("%v repeats", first)
		}
	}
}

func TestChoicesStayInRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := FromBytes(rapid.SliceOf(rapid.Byte()).Draw(t, "data"))
		lo, hi := rapid.IntRange(-50, 50).Draw(t, "lo"), rapid.IntRange(-50, 50).Draw(t, "hi")
		if n, x := s.Int(lo, hi), s.Scale(-3, 2); n < lo || n > max(lo, hi) || x < 0.125 || x >= 4 {
			t.Fatalf("got %d and %v", n, x)
		}
		if got := slices.Sorted(slices.Values(s.Perm(4))); !slices.Equal(got, []int{0, 1, 2, 3}) {
			t.Fatalf("a permutation holds %v", got)
		}
	})
}

func TestOneByteMovesOneChoice(t *testing.T) {
	data := make([]byte, SeedBytes+16)
	want := draws(FromBytes(data))
	data[SeedBytes+5], want[5] = 3, (want[5]+3)%256
	if got := draws(FromBytes(data)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
