package props

import (
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/placement"
	"example.com/ffcheck/spec"
)

// A use is a way to call a loaded network.
type use func(*loaded) (spec.Case, error)

// onWorkloads puts each large shape with hidden layers to each use.
func onWorkloads(uses ...use) (int, builder) {
	return len(uses) * build.Workloads, func(b *build.Builder, turn int) (spec.Case, error) {
		return uses[turn/build.Workloads](loadAlike(b, b.Workload(turn%build.Workloads)))
	}
}

// again calls it with the same rows twice, and then with others.
func (l *loaded) again() (spec.Case, error) {
	l.call(0, l.Sample.Rows)
	l.call(0, l.Sample.Rows)
	l.call(0, l.almostSameRows())
	return l.done()
}

// growing has batches that double, so that one past any threshold is followed by a larger one. Then they shrink.
func (l *loaded) growing() (spec.Case, error) {
	all := len(l.Sample.Rows)
	for size := 1; size < all; size *= 2 {
		l.call(0, l.fresh(size))
	}
	for _, size := range []int{all, (all + 1) / 2, 1} {
		l.call(0, l.fresh(size))
	}
	return l.done()
}

func (l *loaded) besideAnother() (spec.Case, error) {
	other := l.another()
	l.call(0, l.Sample.Rows)
	l.call(l.add(other.Network, l.Form), other.Rows)
	l.call(0, l.Sample.Rows)
	return l.done()
}

func (l *loaded) afterRejection() (spec.Case, error) {
	l.call(0, l.WrongLength(l.Sample.Rows))
	l.call(0, l.Sample.Rows)
	return l.done()
}

// afterOverflow has it in the first row and the last.
func (l *loaded) afterOverflow() (spec.Case, error) {
	if !canOverflow(l.Info) {
		return l.afterRejection()
	}
	rows := edit.CloneRows(l.Sample.Rows)
	rows[0], rows[len(rows)-1] = l.OverflowingRow(len(rows[0])), l.OverflowingRow(len(rows[0]))
	l.call(0, rows)
	l.call(0, l.Sample.Rows)
	return l.done()
}

func (l *loaded) overwritten() (spec.Case, error) {
	c, err := l.again()
	c.OverwriteArguments = true
	return c, err
}

// atOnce gives each caller the rows in another order and rotation, since a race between equal ones may be harmless.
func (l *loaded) atOnce() (spec.Case, error) {
	for caller := range callers {
		rows := l.fresh(len(l.Sample.Rows))
		for i, row := range rows {
			rows[i] = slices.Concat(row[caller%len(row):], row[:caller%len(row)])
		}
		l.call(0, rows)
	}
	c, err := l.done()
	c.Callers = callers
	return c, err
}

// inTables has each layout of rows on each workload, and on as many small networks with a few rows.
func inTables(info spec.Info) (int, builder) {
	layouts := placement.Names()
	if info.Remote {
		layouts = nil
	}
	return 2 * build.Workloads * len(layouts), func(b *build.Builder, turn int) (spec.Case, error) {
		var l *loaded
		if shape := turn / len(layouts); shape < build.Workloads {
			l = load(b, 0)
			l.call(0, l.fresh(2+shape))
		} else {
			l = loadAlike(b, b.Workload(shape-build.Workloads))
			l.call(0, l.Sample.Rows)
		}
		c, err := l.done()
		c.OverwriteArguments, c.Layout = true, layouts[turn%len(layouts)]
		return c, err
	}
}
