package result

// Benchmark holds the timings of a run of bench.
type Benchmark struct{}

func (b *Benchmark) outcome() (failed, judged bool) { return false, false }
