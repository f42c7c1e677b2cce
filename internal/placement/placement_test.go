package placement

import (
	"slices"
	"testing"
)

func TestEachLayoutPutsTheRowsWhereItSays(t *testing.T) {
	const f = Foreign
	for name, want := range map[string][]float64{
		"block":        {1, 2, 3, f, f},
		"last-apart":   {1, 2, f, f, 3},
		"middle-apart": {1, f, 3, f, 2},
		"backwards":    {3, 2, 1, f, f},
	} {
		l, _ := Named(name)
		rows := l.Copy([][]float64{{1}, {2}, {3}})
		first := slices.MaxFunc(rows, func(a, b []float64) int { return cap(a) - cap(b) })
		if table := first[:len(want)]; !slices.Equal(table, want) {
			t.Errorf("%s: got %v, want %v", name, table, want)
		}
	}
}

func TestAnAppendIsSeenButNotAWriteToARow(t *testing.T) {
	copiers := []func([][]float64) [][]float64{Spaced}
	for _, l := range Layouts {
		copiers = append(copiers, l.Copy)
	}
	for i, copier := range copiers {
		ragged := [][]float64{{1, 2}, {}, {3}, {4, 5}}
		rows := copier(ragged)
		if !slices.EqualFunc(rows, ragged, slices.Equal) {
			t.Errorf("%d: got %v", i, rows)
		}
		overran := Watch(rows)
		for _, row := range rows {
			clear(row)
		}
		if overran() {
			t.Errorf("%d: a write to a row was taken for an overrun", i)
		}
		if _ = append(rows[2], 1); !overran() {
			t.Errorf("%d: an append was missed", i)
		}
	}
}
