package props

import (
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/spec"
)

// almostSameRows returns the first rows with one number changed, as a cache with a weak key would miss.
func (l *loaded) almostSameRows() [][]float64 {
	rows := edit.CloneRows(l.Sample.Rows)
	row := choice.Pick(l.Source, rows...)
	i := l.Int(0, len(row)-1)
	if l.Chance(0.3) {
		slices.Reverse(row)
	} else {
		row[i] = l.Info.Precision.Round(choice.Pick(l.Source, -row[i], row[i]+1, row[i]*(1+l.Scale(-28, -6)), 0))
	}
	return rows
}

// drift moves one input of a single row by ever larger steps, as a controller's does. A skipped update shows at one of them.
// Then the same rows come as one batch.
func (l *loaded) drift() (spec.Case, error) {
	row, place := l.Sample.Rows[0], l.Int(0, len(l.Sample.Rows[0])-1)
	rows := [][]float64{row}
	for power := -40; power < 0; power += 2 {
		moved := slices.Clone(row)
		moved[place] = l.Info.Precision.Round(row[place] + math.Ldexp(l.Real(1, 2), power))
		rows = append(rows, moved)
	}
	for one := range slices.Chunk(rows, 1) {
		l.call(0, one)
	}
	l.call(0, rows[:l.Batch(len(rows))])
	return l.done()
}

// stream sends a wide layer its rows one at a time, since an evaluator may work out only what has changed.
func stream(b *build.Builder, turn int) (spec.Case, error) {
	var s callList
	sample := b.Stream(turn)
	network := s.add(sample.Network, b.Form)
	for row := range slices.Chunk(sample.Rows, 1) {
		s.call(network, row)
	}
	return s.done()
}

func repeatedCalls(b *build.Builder, i int) (spec.Case, error) {
	if i%20 == 8 {
		return stream(b, i/20)
	} else if i%30 == 29 { // past a small counter or ring
		return load(b, i).repeated([]int{20, 70, 270, 1030, 4200}[i/30%5])
	}
	return fewCalls(b, i)
}

func fewCalls(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if i%10 == 4 {
		return l.drift()
	} else if i%5 == 2 { // a key may sample only some rows
		l.Sample.Rows = l.fresh(b.Int(3, 9))
	}
	return l.repeated(b.Size(2, 7))
}

// repeated mixes the first rows, rows that are nearly those, and new ones.
func (l *loaded) repeated(count int) (spec.Case, error) {
	for range count {
		switch l.Int(0, 3) {
		case 0, 1:
			l.call(0, l.Sample.Rows)
		case 2:
			l.call(0, l.almostSameRows())
		default:
			l.call(0, l.fresh(len(l.Sample.Rows)))
		}
	}
	return l.done()
}

func changingBatches(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if i%15 == 7 {
		return l.everySizeTwice()
	} else if i%30 == 10 {
		return l.longBatches(i / 30)
	}
	return l.shortBatches()
}

// everySizeTwice has more sizes of batch than a cache of plans holds, and then each again.
func (l *loaded) everySizeTwice() (spec.Case, error) {
	pool := l.fresh(36)
	for _, size := range slices.Concat(l.Perm(len(pool)), l.Perm(len(pool))) {
		l.call(0, pool[:size+1])
	}
	return l.done()
}

// longBatches is for a kernel that has buffers of its own for them.
func (l *loaded) longBatches(turn int) (spec.Case, error) {
	pool := l.fresh([]int{130, 260, 1025}[turn%3])
	for _, size := range []int{len(pool), len(pool), l.Int((len(pool)+1)/2, len(pool)), len(pool)} {
		l.call(0, edit.Permuted(pool, l.Perm(len(pool)))[:size])
	}
	return l.done()
}

func (l *loaded) shortBatches() (spec.Case, error) {
	largest := choice.Pick(l.Source, 3, 5, 9, 9, 20, 40, 70)
	pool := slices.Concat(l.Sample.Rows, l.fresh(largest))
	for range l.Size(2, 5) {
		choice.Shuffle(l.Source, pool)
		l.call(0, slices.Clone(pool[:l.Batch(min(choice.Pick(l.Source, 1, l.Int(1, largest), l.Int(1, largest)), len(pool)))]))
	}
	return l.done()
}
