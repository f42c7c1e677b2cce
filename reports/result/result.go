// Package result holds what a run found. Its types are the layout of results.json.
package result

import (
	"strings"
	"time"

	"example.com/ffcheck/spec"
)

// Format is the version of results.json that this package writes.
const Format = "ffcheck-results/1"

// Results is the outcome of one run on one evaluator, or of the shards of one run merged.
type Results struct {
	Format string `json:"format"`
	// Command is "check", "replay", "verify" or "bench"; or "report" for a comparison, which has only Runs.
	Command   string    `json:"command"`
	Evaluator spec.Info `json:"evaluator,omitzero"`
	// EvaluatorArgs are the words that chose the evaluator on the command line.
	EvaluatorArgs []string `json:"evaluator_args,omitempty"`
	// TimeoutArgs are the flags that set what counts as a hang, which a replay needs too.
	TimeoutArgs []string  `json:"timeout_args,omitempty"`
	Started     time.Time `json:"started"`
	Seconds     float64   `json:"seconds"`
	// Seed is written as a string, since many JSON readers lose the low bits of a large number.
	Seed uint64 `json:"seed,string"`
	// Settings are the flags, other than the seed and shard, that chose the cases. The shards of a run agree on them.
	Settings string `json:"settings,omitempty"`
	Shard    Shard  `json:"shard,omitzero"`
	// KnownDigest is a hash of the known failures that the run was given, if any. The shards of a run agree on it.
	KnownDigest string `json:"known_digest,omitempty"`
	// Copied says that the report command wrote these results, from those of other folders.
	Copied bool `json:"copied,omitempty"`
	// Strict says that notes and inconclusive properties fail the run.
	Strict bool `json:"strict,omitempty"`
	// Incomplete, if set, says why the run ended before its work was done.
	Incomplete string `json:"incomplete,omitempty"`

	Properties []Property `json:"properties"`
	Findings   []Finding  `json:"findings"`
	// Stale lists the known failures whose own case now passes.
	Stale    []string `json:"stale,omitempty"`
	Coverage Coverage `json:"coverage,omitzero"`

	Verification *Verification `json:"verification,omitempty"`
	Benchmark    *Benchmark    `json:"benchmark,omitempty"`
	// Runs are the runs that a comparison sets side by side.
	Runs []*Results `json:"runs,omitempty"`
}

// Shard is part Index of Count, counting from 1. The zero Shard is the whole.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Status is a property's verdict. Only Pass counts as a pass.
type Status string

// The statuses.
const (
	Pass          Status = "pass"
	Fail          Status = "fail"
	KnownFailure  Status = "known-failure"
	NotApplicable Status = "not-applicable"
	Inconclusive  Status = "inconclusive"
	// NotRun is a property that got no case: the run ended first, or its cases fell to other shards.
	NotRun Status = "not-run"
)

// Property is the outcome of one property.
type Property struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Reason says why the property is not applicable or inconclusive, or why it ended early.
	Reason string `json:"reason,omitempty"`
	Cases  int    `json:"cases"`
	// Failures counts the cases that failed, whether new or known, but for those set aside.
	Failures int `json:"failures"`
	// SetAside counts the cases that met a finding of another property, and were judged with its needs taken out.
	SetAside int `json:"set_aside,omitempty"`
	// FirstFailure is the number of the first case that failed, counting from 1.
	FirstFailure int `json:"first_failure,omitempty"`
	// Without counts the cases that had a feature taken out on request.
	Without int     `json:"without,omitempty"`
	Outputs Outputs `json:"outputs"`
	// Findings names the findings that its failures were counted under.
	Findings []string `json:"findings,omitempty"`
	// Notes report what is allowed but may surprise, such as accepting a NaN weight.
	Notes   []string `json:"notes,omitempty"`
	Seconds float64  `json:"seconds"`
}

// Outputs counts the numbers that an evaluator returned, by what could be said of them.
type Outputs struct {
	// Judged outputs had an interval narrow enough to judge by, or fell outside a wider one.
	Judged int64 `json:"judged"`
	// Exact counts those of the judged whose interval was a point.
	Exact int64 `json:"exact"`
	// Inconclusive outputs lay inside an interval too wide to mean much.
	Inconclusive int64 `json:"inconclusive"`
	// Unjudged outputs were in a row that may overflow.
	Unjudged int64 `json:"unjudged"`
}

// Add adds other's counts to o.
func (o *Outputs) Add(other Outputs) {
	o.Judged += other.Judged
	o.Exact += other.Exact
	o.Inconclusive += other.Inconclusive
	o.Unjudged += other.Unjudged
}

// Coverage says what the cases contained.
type Coverage struct {
	// Features counts the cases that had each feature.
	Features map[string]int `json:"features,omitempty"`
	// Sizes lists, for dimensions such as "fan-in" and "batch", every size that occurred, in ascending order.
	// A count, such as "weights", has only its largest in each shard.
	Sizes map[string][]int `json:"sizes,omitempty"`
	// Curves show each activation's error against its argument.
	Curves []Curve `json:"curves,omitempty"`
}

// A Curve is the worst error of an activation in each of a series of stretches of its argument.
type Curve struct {
	Activation string  `json:"activation"`
	Points     []Point `json:"points"`
	// ULPs is the worst error in units in the last place, tails included, and WorstAt its argument.
	// It leaves out what the reference's own rounding could account for.
	ULPs    float64 `json:"ulps,omitempty"`
	WorstAt float64 `json:"worst_at,omitempty"`
}

// A Point is the worst answer in one stretch, relative to what was allowed there.
type Point struct {
	X float64 `json:"x"`
	// Error is the distance from the reference. A non-finite answer counts as the largest float64.
	Error float64 `json:"error"`
	// Allowed is the interval's radius.
	Allowed float64 `json:"allowed"`
}

// ExitStatus returns 1 if the evaluator failed. Otherwise it returns 2 if the run was incomplete, left out a property
// that applies, or judged no output although it was meant to; and else 0.
func (r *Results) ExitStatus() int {
	failed, _ := r.Benchmark.outcome()
	failed = failed || len(r.Stale) > 0
	for _, p := range r.Properties {
		failed = failed || p.Status == Fail || r.Strict && (p.Status == Inconclusive || len(p.Notes) > 0)
	}
	incomplete := r.Incomplete != "" || len(r.Runs) == 0 && !r.checked()
	for _, run := range r.Runs {
		status := run.ExitStatus()
		failed, incomplete = failed || status == 1, incomplete || status == 2
	}
	switch {
	case failed:
		return 1
	case incomplete:
		return 2
	}
	return 0
}

// checked reports whether the run did enough to pass. A shard may leave properties to the others.
func (r *Results) checked() bool {
	_, concluded := r.Benchmark.outcome()
	judgesValues, judged := false, false
	for _, p := range r.Properties {
		if p.Status == NotRun && r.Shard.Count == 0 || p.Status == Inconclusive && r.Command == "replay" {
			return false
		}
		concluded = concluded || p.Status == Pass || p.Status == KnownFailure
		if r.Command == "check" && p.Status != NotApplicable && p.Status != NotRun && !strings.HasPrefix(p.Name, "reject/") {
			judgesValues, judged = true, judged || p.Outputs.Judged > 0
		}
	}
	return concluded && (judged || !judgesValues)
}
