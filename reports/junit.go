package reports

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/reports/result"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	// The schemas allow this count on a suite, but not on the root.
	Skipped    int             `xml:"skipped,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitCounts struct {
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Time     seconds `xml:"time,attr"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    seconds       `xml:"time,attr"`
	Failure *junitOutcome `xml:"failure"`
	Error   *junitOutcome `xml:"error"`
	Skipped *junitOutcome `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// seconds are written without an exponent, which some CI servers cannot read.
type seconds float64

func (s seconds) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%.3f", float64(s)), nil }

// JUnit writes r as JUnit XML: a suite for each run, and a test for each property or timing.
// It holds a failure or an error exactly when the exit status is not 0. Only a pass is neither those nor skipped.
func JUnit(w io.Writer, r *result.Results) error {
	all, runs := junitSuites{Name: "ffcheck"}, results.Runs(r)
	classes := runNames(mapped(runs, func(run *result.Results) *result.Results {
		unversioned := *run // a test's history is kept by its class, and must outlive a release
		unversioned.Evaluator.Version = ""
		return &unversioned
	}))
	for i, name := range runNames(runs) {
		run := runs[i]
		suite := junitSuite{Name: escape.Line(name), Timestamp: run.Started.UTC().Format("2006-01-02T15:04:05"), Cases: junitCases(run)}
		for _, f := range slices.Concat(openingFacts(run), closingFacts(run)) {
			suite.Properties = append(suite.Properties, junitProperty{cmp.Or(f.Label, "Timed"), escape.Line(f.Text)})
		}
		for j, c := range suite.Cases {
			suite.Cases[j].Name, suite.Cases[j].Class = escape.Line(c.Name), escape.Line(cmp.Or(c.Class, classes[i]))
			suite.count(c)
			if all.count(c); c.Skipped != nil {
				suite.Skipped++
			}
		}
		suite.Time = seconds(run.Seconds)
		all.Time, all.Suites = all.Time+suite.Time, append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (n *junitCounts) count(c junitCase) {
	switch n.Tests++; {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	}
}

func outcome(kind, message, text string) *junitOutcome {
	return &junitOutcome{escape.Line(message), escape.Line(kind), escape.Lines(cmp.Or(text, message))}
}

func skipped(status result.Status, reason, text string) *junitOutcome {
	return outcome("", strings.TrimSuffix(statusWords[status]+": "+reason, ": "), text)
}

func junitCases(r *result.Results) []junitCase {
	cases := mapped(r.Properties, func(p result.Property) junitCase { return propertyCase(r, p) })
	if r.Benchmark != nil {
		cases = append(cases, mapped(r.Benchmark.Timings, timingCase)...)
	}
	for _, name := range r.Stale {
		cases = append(cases, junitCase{Name: "known-failures/" + name, Failure: outcome("stale", "the known failure now passes", "")})
	}
	if r.Incomplete != "" || r.ExitStatus() == 2 {
		cases = append(cases, junitCase{Name: "run", Error: outcome("incomplete", cmp.Or(r.Incomplete, "nothing was judged, or a property that applies got no case"), "")})
	}
	return cases
}

func propertyCase(r *result.Results, p result.Property) junitCase {
	c := junitCase{Name: p.Name, Time: seconds(p.Seconds), Output: escape.Lines(strings.Join(p.Notes, "\n"))}
	findings := filtered(r.Findings, func(f result.Finding) bool {
		return (slices.Contains(p.Findings, f.Name) || slices.Contains(f.Properties, p.Name)) && f.Known == (p.Status != result.Fail)
	})
	text := strings.Join(mapped(findings, result.Finding.String), "\n\n")
	switch {
	case p.Status == result.Fail && len(findings) > 0:
		c.Failure = outcome(string(findings[0].Symptom), findings[0].Message, text)
	case p.Status == result.Fail:
		c.Failure = outcome("", cmp.Or(p.Reason, "failed"), "")
	case r.Strict && p.Status == result.Inconclusive:
		c.Failure = outcome("strict", "inconclusive: "+p.Reason, "")
	case r.Strict && len(p.Notes) > 0:
		c.Failure = outcome("strict", p.Notes[0], "")
	case p.Status != result.Pass:
		c.Skipped = skipped(p.Status, cmp.Or(p.Reason, strings.Join(p.Findings, ", ")), text)
	}
	return c
}

func timingCase(t result.Timing) junitCase {
	c := junitCase{Name: t.Workload, Class: t.Evaluator}
	switch {
	case t.Status == result.Fail:
		c.Failure = outcome(string(t.Symptom), t.Reason, t.Log)
	case t.Status != result.Pass:
		c.Skipped = skipped(t.Status, t.Reason, "")
	case slower(t):
		c.Failure = outcome("slower", slowdown(t), "")
	}
	if timed(t) {
		c.Output = duration(t.Call.Median) + " a call"
	}
	return c
}
