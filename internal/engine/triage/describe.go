package triage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Findings returns the findings so far, each with a name of its own.
func (d *Desk) Findings() []result.Finding {
	findings := []result.Finding{}
	for _, f := range d.findings {
		described := Describe(f.failure, f.needs, f.flaky)
		described.Symptom, described.Hints = f.symptom, append(described.Hints, f.hints...)
		described.Properties = append([]string{}, f.properties...)
		for _, cases := range f.counts {
			described.Cases += cases
		}
		if f.Known() {
			described.Known, described.Comment, described.Case = true, f.known.Comment, f.known.Case
			described.Name = cmp.Or(slug(f.known.Name), described.Name)
		}
		findings = AppendNamed(findings, described)
	}
	for _, f := range d.unfit {
		findings = AppendNamed(findings, f)
	}
	return findings
}

// Described returns one of the desk's findings, as Findings does.
func (d *Desk) Described(f *Finding) result.Finding { return d.Findings()[slices.Index(d.findings, f)] }

// AppendNamed appends f, with a number after its name if another has it.
func AppendNamed(findings []result.Finding, f result.Finding) []result.Finding {
	base := f.Name
	for n := 2; slices.ContainsFunc(findings, func(other result.Finding) bool { return other.Name == f.Name }); n++ {
		f.Name = fmt.Sprintf("%s-%d", base, n)
	}
	return append(findings, f)
}

// Describe returns a failure as a finding that accounts for no case yet.
func Describe(f *trial.Failure, needs []result.Need, flaky bool) result.Finding {
	c := f.Plan.Case
	// A case may have shrunk to its invalid call alone.
	if own, ok := rejections[f.Plan.Final().Kind]; ok && c.Property == "state/recover" {
		c.Property = own
	}
	subject := c.Property
	if len(needs) > 0 {
		subject = needs[0].Feature
	}
	described := result.Finding{
		Name: slug(subject + "-" + string(f.Symptom)), Symptom: f.Symptom, Message: f.Message, Clause: clause(f, needs),
		Needs: append([]result.Need{}, needs...), Case: c, Got: f.Got, Row: f.Row, Output: f.Output, Log: f.Log, Flaky: flaky,
	}
	described.Rule = clauseTexts[described.Clause]
	if f.Symptom == result.WrongValue {
		for _, row := range f.Plan.Final().Want {
			want, lower, upper := make([]float64, len(row)), make([]float64, len(row)), make([]float64, len(row))
			for i, v := range row {
				want[i] = v.Mid
				lower[i], upper[i] = v.Ends()
			}
			described.Want, described.Lower, described.Upper = append(described.Want, want), append(described.Lower, lower), append(described.Upper, upper)
		}
		described.Hints = hints(f, needs)
	}
	if rules := f.Plan.Rules; f.Symptom == result.Hung {
		described.Hints = []string{fmt.Sprintf("A load may take %v, and any other call %v. If the evaluator is only slow, raise --load-timeout or --timeout.", rules.LoadTimeout, rules.Timeout)}
	}
	return described
}

var rejections = map[trial.Kind]string{trial.Cycle: "reject/cycle", trial.WrongOrder: "reject/order", trial.WrongLength: "reject/input"}

// slug keeps what is safe in a file name.
func slug(s string) string {
	words := strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '_' })
	s = strings.Join(words, "-")
	return s[:min(len(s), 80)]
}

func hints(f *trial.Failure, needs []result.Need) []string {
	want := f.Plan.Final().Want
	if f.Row >= len(want) || f.Row >= len(f.Got) {
		return nil
	}
	info, v, got := f.Plan.Rules.Info, want[f.Row][f.Output], f.Got[f.Row][f.Output]
	off := math.Abs(got - v.Mid)
	var hints []string
	if lastDigits := 1e-5; v.Radius == 0 && off <= lastDigits*math.Abs(v.Mid) {
		hints = append(hints, "This exact case is off in its last digits only. Check the printer, which must write digits that round-trip, and that no number passes through a narrower type.")
	}
	switch {
	case math.IsNaN(got) && !info.Remote && !slices.ContainsFunc(needs, feature.IsActivation) && f.Plan.Kinds == trial.Valid:
		hints = append(hints, "An output that Eval never writes stays NaN.")
	case len(needs) > 0 && feature.IsActivation(needs[0]) && off < 0.05 && v.Radius > 0:
		hints = append(hints, fmt.Sprintf("If %s is approximated on purpose, declare its largest error under activation_error.", needs[0].Feature))
	case len(needs) > 0 && needs[0].Feature == feature.Digits && info.Precision == spec.Float64 && off < 1e-5*math.Abs(v.Mid):
		hints = append(hints, "If the library computes in float32, declare that precision.")
	}
	if len(needs) == 1 {
		if name, ok := feature.Spared(needs[0]); ok {
			hints = append(hints, fmt.Sprintf("If the library only has %s, declare that under activations.", name))
		}
	}
	return hints
}

func clause(f *trial.Failure, needs []result.Need) string {
	c, kind := f.Plan.Case, f.Plan.Final().Kind
	switch {
	case trial.Fatal(f.Symptom):
		return "7.7"
	case f.Symptom == result.ChangedArguments || c.OverwriteArguments:
		return "7.8"
	case kind&trial.Cycle != 0:
		return "7.4"
	case kind&trial.WrongLength != 0:
		return "7.6"
	case kind&trial.WrongOrder != 0:
		return "7.5"
	case f.Symptom != result.WrongValue:
		return "7.1"
	case f.Plan.Kinds&trial.Overflow != 0:
		return "7.3"
	case len(c.Steps) > 0 || c.Callers > 1 || len(needs) > 0 && needs[0].Feature == feature.Batch:
		return "7.2"
	}
	if activation, ok := strings.CutPrefix(c.Property, "value/activation/"); ok && needs == nil {
		if need, err := feature.Parse(activation); err == nil {
			needs = []result.Need{need}
		}
	}
	for _, need := range needs {
		if clause := feature.Clause(need); clause != "" && feature.WeightOf(need) != feature.Incidental {
			return clause
		}
	}
	if _, layered := c.Network.(spec.Layers); layered {
		return "3.3"
	}
	return "1.4"
}

// clauseTexts restate the clauses of spec/README.md that a failure can cite.
var clauseTexts = map[string]string{
	"1.3":  "Inputs and outputs go by their labels. Names mean nothing else.",
	"1.4":  "A vertex's value is rho(b + the sum of w z over its incoming edges). With no incoming edge, that is rho(b).",
	"1.5":  "The order in which edges are listed does not matter.",
	"1.6":  "Any order that puts tails before heads is valid, whatever feeds what, and whatever is left unused.",
	"3.3":  "Layers are applied one after another, each as f(Wx + b) with its own activation.",
	"4.1":  "identity(x) = x",
	"4.2":  "relu(x) = max(x, 0)",
	"4.3":  "leaky_relu(x) = x if x > 0, else alpha x",
	"4.4":  "step(x) = 1 if x > 0, else 0",
	"4.5":  "sigmoid(x) = 1 / (1 + e^-x)",
	"4.6":  "tanh(x) is the hyperbolic tangent",
	"4.7":  "softplus(x) = ln(1 + e^x)",
	"4.8":  "elu(x) = x if x > 0, else alpha (e^x - 1)",
	"4.9":  "gelu(x) = x (1 + erf(x / sqrt 2)) / 2",
	"4.10": "silu(x) = x / (1 + e^-x)",
	"4.11": "sin(x) is the sine",
	"4.12": "gaussian(x) = e^(-x^2)",
	"7.1":  "An evaluator answers every valid network within what it declared.",
	"7.2":  "A row's result depends only on the network and that row.",
	"7.3":  "A row that may overflow is not judged, but other rows and later calls are.",
	"7.4":  "A cycle is rejected, with an error raised on purpose.",
	"7.5":  "A wrong order is rejected, or gives the right values.",
	"7.6":  "A row whose length is not the number of inputs is rejected.",
	"7.7":  "An evaluator never crashes, hangs or breaks the protocol, whatever it is sent.",
	"7.8":  "An evaluator neither changes its arguments nor uses them after the call.",
}
