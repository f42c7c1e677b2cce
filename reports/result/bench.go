package result

import (
	"slices"

	"example.com/ffcheck/spec"
)

// Benchmark holds the timings of a run of bench. The Evaluator of its [Results] is the first of Evaluators.
type Benchmark struct {
	Machine    Machine     `json:"machine"`
	Evaluators []Contender `json:"evaluators"`
	Workloads  []Workload  `json:"workloads"`
	// Timings has an entry for each workload and evaluator, in that order.
	Timings []Timing `json:"timings"`
	// Baseline is set if the timings were compared with stored ones.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Warnings qualify the timings or the comparison, such as a baseline from another machine.
	Warnings []string `json:"warnings,omitempty"`
}

// Machine says where timings were taken.
type Machine struct {
	OS   string `json:"os"`
	Arch string `json:"arch"`
	// CPU is the processor's model, where the system tells it.
	CPU string `json:"cpu,omitempty"`
	// Cores counts the logical processors that the run could use.
	Cores int `json:"cores"`
	// Go and Version are the versions of the compiler and of ffcheck.
	Go      string `json:"go"`
	Version string `json:"version,omitempty"`
}

// A Contender is one of the evaluators that were timed side by side.
type Contender struct {
	// Name is unique within the benchmark.
	Name string `json:"name"`
	// Info has its version, precision and threads.
	Info  spec.Info `json:"info"`
	Clock Clock     `json:"clock"`
	// ClockDoubt says how a harness's clock disagreed with ffcheck's own. Its times are then not ranked.
	ClockDoubt string `json:"clock_doubt,omitempty"`
	// PeakBytes is the most memory that a harness had resident in the run, on systems that tell it.
	PeakBytes int64 `json:"peak_bytes,omitempty"`
}

// A Clock says who measured a time.
type Clock string

// The clocks.
const (
	InProcess Clock = "in-process"
	// Harness is the evaluator's own clock, which leaves out the protocol.
	Harness Clock = "harness"
	// Pipe includes encoding and sending each request. Such a time is never ranked against another.
	Pipe Clock = "pipe"
)

// A Workload is a network at one batch size.
type Workload struct {
	// Name is a path, such as "mnist/batch=32" or "sweep/width/64".
	Name string `json:"name"`
	// Network names the network, such as "mnist", and Shape describes it, such as "784-256-256-10, relu".
	Network string `json:"network"`
	Shape   string `json:"shape"`
	Batch   int    `json:"batch"`
	// Sweep, if set, is what varies along a series: "width", "depth", "edges" or "batch". Size is its value here.
	Sweep string `json:"sweep,omitempty"`
	Size  int    `json:"size,omitempty"`
}

// A Timing is the outcome of one workload on one evaluator.
type Timing struct {
	Workload  string `json:"workload"`
	Evaluator string `json:"evaluator"`
	// Status is Pass if the workload was timed and every judged output was right. Only then are there times.
	// It is NotRun if the run ended first, or if one call would take too long.
	Status Status `json:"status"`
	// Reason explains any other status, in one line. It may quote the evaluator.
	Reason string `json:"reason,omitempty"`
	// Symptom and Log are set as in a [Finding], if the status is Fail.
	Symptom Symptom `json:"symptom,omitempty"`
	Log     string  `json:"log,omitempty"`

	Form spec.Form `json:"form,omitempty"`
	// Adapted, if set, is the shape that the network was given to fit the evaluator's declaration.
	// Only timings of the same shape can be ranked.
	Adapted string `json:"adapted,omitempty"`
	// Fingerprint is a hash of the network that was timed.
	Fingerprint string `json:"fingerprint,omitempty"`
	Edges       int    `json:"edges,omitempty"`
	// Judged counts the outputs that were checked.
	Judged int64 `json:"judged,omitempty"`

	// Call is the time of one call, which evaluates the whole batch.
	Call Estimate `json:"call,omitzero"`
	// NsPerEdge, which is for one row, and RowsPerSecond restate Call's median.
	NsPerEdge     float64 `json:"ns_per_edge,omitempty"`
	RowsPerSecond float64 `json:"rows_per_second,omitempty"`
	// Single is set if enough calls could be timed one by one.
	Single *SingleCalls `json:"single,omitempty"`
	// Load is the time to load the network, by LoadClock.
	Load      Estimate `json:"load,omitzero"`
	LoadClock Clock    `json:"load_clock,omitempty"`
	// Allocations is set for an evaluator in process.
	Allocations *Allocations `json:"allocations,omitempty"`
	// Samples are what Call was estimated from, in the order in which they were taken.
	Samples []Sample `json:"samples,omitempty"`
	// Change is set if the baseline has a time for the same evaluator, network and batch.
	Change *Change `json:"change,omitempty"`
}

// An Estimate is a median in nanoseconds, with its 95% confidence interval.
// Low and High are zero if there were too few samples for one.
type Estimate struct {
	Median float64 `json:"median_ns"`
	Low    float64 `json:"low_ns,omitempty"`
	High   float64 `json:"high_ns,omitempty"`
}

// SingleCalls has the median and 99th percentile, in nanoseconds, of Count calls that were timed one by one.
type SingleCalls struct {
	Count  int     `json:"count"`
	Median float64 `json:"median_ns"`
	P99    float64 `json:"p99_ns"`
}

// Allocations are those of one call, on Go's heap.
type Allocations struct {
	Count float64 `json:"count"`
	Bytes float64 `json:"bytes"`
}

// A Sample is one burst of calls.
type Sample struct {
	Calls int `json:"calls"`
	// Ns is the mean time of a call.
	Ns float64 `json:"ns"`
	// Yardstick is the time, in nanoseconds, that a fixed piece of work took beside the burst.
	// It shows how fast the machine was just then.
	Yardstick float64 `json:"yardstick_ns"`
}

// Baseline describes the stored results that a run was compared with.
type Baseline struct {
	Machine Machine `json:"machine"`
	// Margin is the slowdown that is tolerated: 0.1 is 10%.
	Margin float64 `json:"margin"`
}

// A Change compares a timing with the baseline's.
type Change struct {
	// Before is the baseline's time of one call.
	Before Estimate `json:"before"`
	// BeforeFastest is that time in its fastest burst, in nanoseconds. A verdict needs this to change past the margin.
	BeforeFastest float64 `json:"before_fastest_ns,omitempty"`
	// Ratio is the time now over the time before, with the machine's noise and drift taken out: 1.25 is 25% slower.
	Ratio float64 `json:"ratio"`
	// Drift is the same ratio for the yardstick.
	Drift float64 `json:"drift"`
	// P is the chance of so large a difference if nothing had changed.
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
}

// A Verdict says whether a change is significant and past the margin.
type Verdict string

// The verdicts. Slower fails the run.
const (
	Slower    Verdict = "slower"
	Faster    Verdict = "faster"
	Unchanged Verdict = "unchanged"
)

// outcome reports whether any workload was wrong or slower, and whether any was timed and, if asked, compared.
func (b *Benchmark) outcome() (failed, judged bool) {
	if b == nil {
		return false, false
	}
	failed = slices.ContainsFunc(b.Timings, func(t Timing) bool {
		return t.Status == Fail || t.Change != nil && t.Change.Verdict == Slower
	})
	judged = slices.ContainsFunc(b.Timings, func(t Timing) bool {
		return t.Status == Pass && (b.Baseline == nil || t.Change != nil)
	})
	return failed, judged
}
