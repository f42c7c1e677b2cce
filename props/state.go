package props

import (
	"cmp"
	"math"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func stateProperties(info spec.Info) []*property {
	remote := when(info.Remote, "it needs an evaluator in process")
	list := []*property{
		{name: "state/repeat", cases: 150, forms: info.Forms, about: "calls", build: repeatedCalls},
		{
			name: "state/batch", cases: 150, forms: info.Forms, about: "batch", near: []string{"batch-change"}, build: changingBatches, placed: placedCalls(1),
			notApplicable: when(info.Limits.Batch == 1, "the batch is limited to 1"),
		},
		{name: "state/interleave", cases: 200, forms: info.Forms, about: "live", near: []string{"loads"}, build: sideBySide, placed: placedCalls(4)},
		{
			name: "state/recover", cases: 200, forms: info.Forms, near: []string{"earlier-rejection", "overflow"}, build: afterBadCall,
			accepts: func(p *trial.Plan) bool { return p.Kinds != trial.Valid && p.Final().Kind == trial.Valid },
		},
		{name: "state/arguments", cases: 150, forms: info.Forms, about: "reused-arguments", build: reusedArguments, notApplicable: remote},
		{
			name: "state/concurrent", cases: 40, forms: info.Forms, about: "callers", build: concurrentCalls,
			notApplicable: cmp.Or(remote, when(!info.Concurrent, "concurrent calls are not declared")),
		},
	}
	for _, p := range list {
		if p.accepts == nil {
			p.accepts = mostlyConclusive
		}
	}
	return list
}

// mostlyConclusive keeps an ill-conditioned network from wasting many calls.
func mostlyConclusive(p *trial.Plan) bool {
	balance := 0
	for _, call := range p.Calls {
		for _, row := range call.Want {
			if balance++; !call.Judge.Conclusive(row[0]) {
				balance -= 4
			}
		}
	}
	return balance > 0
}

// A loaded is a callList whose first network is called again and again.
type loaded struct {
	callList
	*build.Builder
	build.Sample
	// another, in a case of some size, draws a network of the same shape.
	another func() build.Sample
}

// load gives every tenth case some size, since a kernel's path for large layers keeps a state of its own.
func load(b *build.Builder, i int) *loaded {
	l := &loaded{Builder: b}
	if i%10 == 6 {
		l.another = b.Sizable(i / 10)
		l.Sample = l.another()
	} else {
		l.Sample = b.Mixed(b.Any)
	}
	l.add(l.Network, b.Form)
	return l
}

// fresh draws new rows. A network of some size can only be judged at its own.
func (l *loaded) fresh(count int) [][]float64 {
	if own := l.Sample.Rows; l.another != nil {
		return edit.Permuted(own, l.Perm(len(own)))[:min(count, len(own))]
	}
	d, _ := l.Network.Dims()
	return l.Builder.Rows(l.Batch(count), d)
}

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

// twins loads two networks that are nearly or wholly the same, one after the other or both at once.
func twins(b *build.Builder, width, turn int, closeSecond bool) (spec.Case, error) {
	var s callList
	sample, twin := b.Twin(width, turn)
	first := s.add(sample.Network, b.Form)
	s.calls = append(s.calls, spec.Call{Network: first, Inputs: sample.Rows, Close: !closeSecond && b.Chance(0.6)})
	s.calls = append(s.calls, spec.Call{Network: s.add(twin, b.Form), Inputs: sample.Rows, Close: closeSecond})
	s.call(first, sample.Rows)
	return s.done()
}

// longLife keeps one network loaded while many come and go, past a ring of slots or a counter that wraps.
func longLife(b *build.Builder, others int) (spec.Case, error) {
	l := load(b, 0)
	l.call(0, l.Sample.Rows)
	for i := range others {
		f := b.Shaped(b.Int(1, 3), b.Int(1, 3))
		rows := b.Fill(f, 1)
		if l.once(f.Network(b.Form), b.Form, rows); i == others/2 && b.Chance(0.5) {
			l.call(0, l.Sample.Rows)
		}
	}
	l.call(0, l.Sample.Rows)
	return l.done()
}

func sideBySide(b *build.Builder, i int) (spec.Case, error) {
	if turn, widths := i/5, []int{70, 4, 20, 8}; i%5 == 3 {
		return twins(b, widths[turn%len(widths)], turn, turn/(len(widths)*build.TwinKinds)%2 == 0)
	} else if i%60 == 59 {
		return longLife(b, []int{20, 70, 530}[i/60%3])
	}
	return fewNetworks(b, i)
}

// fewNetworks calls several loaded networks in turn.
func fewNetworks(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if g, ok := l.Network.(*spec.Graph); ok && i%10 == 1 { // a schedule may be cached without the outputs that it was pruned for
		l.call(l.add(build.WithEarlyOutputs(g), b.Form), l.Sample.Rows)
		l.call(0, l.Sample.Rows)
		return l.done()
	}
	rows := [][][]float64{l.Sample.Rows}
	most := choice.Pick(b.Source, 2, 2, 3, 4, trial.MostLive)
	if live := b.Info.Limits.Live; live > 1 {
		most = min(most, live)
	}
	for count, siblings := b.Int((most+3)/2, most), b.Chance(0.7); len(l.networks) < min(count, most); {
		var other build.Sample
		switch {
		case l.another != nil:
			other, count = l.another(), 2
		case siblings:
			other = build.Sample{Network: b.Sibling(l.Network), Rows: l.Sample.Rows}
		default:
			other = b.Mixed(b.Any)
		}
		l.add(other.Network, b.Form)
		rows = append(rows, other.Rows)
	}
	for k := range l.networks {
		l.call(k, choice.Pick(b.Source, nil, rows[k]))
	}
	closing := b.Chance(0.4)
	for _, k := range slices.Concat(b.Perm(len(rows)), b.Perm(len(rows))) {
		l.calls = append(l.calls, spec.Call{Network: k, Inputs: rows[k], Close: closing && b.Chance(0.3)})
	}
	return l.done()
}

// oneAtATime closes each network before another is called. An evaluator with one slot must still tell them apart.
func oneAtATime(c spec.Case) spec.Case {
	calls := edit.Calls(c)
	for i := range c.Steps {
		c.Steps[i].Close = c.Steps[i].Close || calls[i].Network != calls[i+1].Network
	}
	return c
}

// afterBadCall puts an overflow or a rejection before a plain call.
func afterBadCall(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	if b.Chance(0.5) {
		l.call(0, l.Sample.Rows)
	}
	d, _ := l.Network.Dims()
	overflows := b.Info.Limits.Sum == 0 && !build.Quantizes(b.Info) // no row alone overflows an int32
	switch kind := b.Int(0, 5); {
	case kind == 5 && overflows: // networks may share their buffers, and a wider one reaches the padding
		f := b.Shaped(b.Int(1, 12), b.Int(4, 16), b.Int(4, 16), b.Int(1, 12))
		rows := b.Fill(f, 1)
		rows[0] = b.OverflowingRow(len(rows[0]))
		l.calls = append(l.calls, spec.Call{Network: l.add(f.Network(b.Form), b.Form), Inputs: rows, Close: b.Chance(0.5)})
	case kind < 3 && overflows:
		rows := l.fresh(choice.Pick(b.Source, 1, len(l.Sample.Rows), 3))
		rows[b.Int(0, len(rows)-1)] = b.OverflowingRow(d)
		if b.Chance(0.25) { // large batches have kernels of their own
			l.Sample.Rows = l.fresh(b.Int(8, 70))
			rows = slices.Concat(rows, l.Sample.Rows[min(len(rows), len(l.Sample.Rows)):])
		}
		l.call(0, rows)
	case kind == 3 || build.Quantizes(b.Info) && b.Form == spec.FormONNX:
		l.call(0, b.WrongLength(l.Sample.Rows))
	default:
		reason := choice.Pick(b.Source, spec.Cycle, spec.Cycle, spec.Order, spec.UnknownVertex)
		if b.Form == spec.FormLayers || b.Form == spec.FormMLP {
			reason = choice.Pick(b.Source, spec.Shape, spec.UnknownActivation)
		} else if b.Form == spec.FormQuantized {
			reason = spec.Shape
		}
		invalid, err := b.Invalid(reason)
		if err != nil {
			return spec.Case{}, err
		}
		l.once(invalid.Network, b.Form, invalid.Rows)
	}
	l.call(0, l.Sample.Rows)
	return l.done()
}

func reusedArguments(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, i)
	for range b.Size(1, 4) {
		l.call(0, choice.Pick(b.Source, l.Sample.Rows, l.fresh(b.SmallBatch()), l.fresh(len(l.Sample.Rows))))
	}
	c, err := l.done()
	c.OverwriteArguments = true
	return c, err
}

const callers = 4

func takesCallers(info spec.Info) bool { return info.Concurrent && !info.Remote }

func concurrentCalls(b *build.Builder, i int) (spec.Case, error) {
	l := load(b, 2*i)
	batch, vary := choice.Pick(b.Source, 1, 4, 16, 32), b.Chance(0.3)
	if l.another != nil {
		batch, vary = len(l.Sample.Rows), false
	}
	if i%5 == 4 { // a buffer may go back to its pool twice
		l.call(0, b.WrongLength(l.Sample.Rows))
	}
	for range 4 {
		if vary {
			batch = b.Int(1, 32)
		}
		l.call(0, l.fresh(batch))
	}
	c, err := l.done()
	c.Callers = callers
	return c, err
}
