package triage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// Findings returns the findings so far, each with a name of its own and every property that it struck.
func (t *Tracker) Findings() []result.Finding {
	findings := []result.Finding{}
	for _, f := range t.findings {
		narrowest := cmp.Or(f.narrower, f)
		described := Describe(f.failure, narrowest.needs, f.flaky)
		described.Symptom, described.Also, described.Hints = f.symptom, slices.Clone(f.also), append(described.Hints, f.hints...)
		described.Error, described.Broad, described.Properties = narrowest.reportedSize(), f.narrower != nil, []string{}
		for _, strike := range f.strikes {
			described.Properties, described.Cases = append(described.Properties, strike.Property), described.Cases+strike.Cases
		}
		if f.Known() {
			described.Known, described.Comment, described.Case = true, f.known.Comment, f.known.Case
			described.Name = cmp.Or(slug(f.known.Name), described.Name)
		}
		findings = AppendNamed(findings, described)
	}
	for _, f := range t.unreplayed {
		findings = AppendNamed(findings, f)
	}
	return findings
}

// Strikes returns those of finding i of [Tracker.Findings].
func (t *Tracker) Strikes(i int) []Strike {
	if i >= len(t.findings) {
		return nil
	}
	return t.findings[i].strikes
}

// AppendNamed appends f, with a number after its name if another has it.
func AppendNamed(findings []result.Finding, f result.Finding) []result.Finding {
	f.Name = describe.FreeName(f.Name, func(name string) bool {
		return !slices.ContainsFunc(findings, func(other result.Finding) bool { return other.Name == name })
	})
	return append(findings, f)
}

// Describe returns a failure as a finding that accounts for no case yet.
func Describe(f *trial.Failure, needs []result.Need, flaky bool) result.Finding {
	c := f.Plan.Case
	c.Flaky = flaky && c.Callers <= 1
	// A case may have shrunk to its invalid call alone.
	if own, ok := rejections[f.Plan.Final().Kind]; ok && c.Property == "state/recover" {
		c.Property = own
	}
	subject := c.Property
	if len(needs) > 0 {
		subject = needs[0].Feature
	}
	if f.Symptom == result.WrongGradient {
		subject = strings.TrimSuffix(subject, feature.GradientName)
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
	if g := f.Gradient; g != nil && f.Plan.Final().Gradient != nil {
		want := f.Plan.Final().Gradient.Want[g.First]
		want.Mid *= g.Sign
		lower, upper := want.Ends()
		described.Gradient, described.Row = &g.Place, 0
		described.Got, described.Want, described.Lower, described.Upper = spec.Rows{{g.Sign * g.Got[g.First]}}, spec.Rows{{want.Mid}}, spec.Rows{{lower}}, spec.Rows{{upper}}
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
	if math.IsNaN(got) && !info.Remote && !slices.ContainsFunc(needs, isActivation) && f.Plan.Case.Head == "" && f.Plan.Kinds == trial.Valid {
		hints = append(hints, "An output that Eval never writes stays NaN.")
	}
	if len(needs) > 0 {
		if hint := feature.Hint(needs, info, got, v); hint != "" {
			hints = append(hints, hint)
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
	case f.Symptom == result.WrongGradient && len(c.Steps) == 0:
		return "10.1"
	case f.Symptom == result.WrongGradient:
		return "10.4"
	case kind&trial.Cycle != 0:
		return "7.4"
	case kind&trial.WrongLength != 0:
		return "7.6"
	case kind&trial.WrongOrder != 0:
		return "7.5"
	case f.Symptom != result.WrongValue || f.Plan.Rules.OnlyInFile():
		return "7.1"
	case f.Plan.Kinds&trial.Overflow != 0:
		return "7.3"
	case c.Head != "" && (needs == nil || len(c.Steps) == 0 && c.Callers <= 1):
		needs = []result.Need{{Feature: string(c.Head)}}
	case len(c.Steps) > 0 || c.Callers > 1:
		return "7.2"
	}
	if _, quantized := c.Network.(*spec.Quantized); quantized {
		return quantizedClause(needs)
	}
	if name, ok := strings.CutPrefix(c.Property, "value/activation/"); ok && needs == nil {
		if need, err := feature.Parse(name); err == nil {
			needs = []result.Need{need}
		}
	}
	for _, need := range needs {
		if clause := feature.Of(need).Clause; clause != "" && feature.SpecificityOf(need) != feature.Incidental {
			return clause
		}
	}
	if _, layered := c.Network.(spec.Layers); layered {
		return "3.3"
	}
	return "1.4"
}

func quantizedClause(needs []result.Need) string {
	for _, need := range needs {
		switch f := feature.Of(need); {
		case feature.SpecificityOf(need) == feature.Incidental:
		case f.IsActivation:
			return "9.5"
		case f.Clause != "":
			return f.Clause
		}
	}
	return "9.2"
}

// clauseTexts restate the clauses of spec/README.md that a failure can cite.
var clauseTexts = map[string]string{
	"1.3":  "Inputs and outputs go by their labels. Names mean nothing else.",
	"1.4":  "A vertex's value is rho(b + the sum of w z over its incoming edges). With no incoming edge, that is rho(b).",
	"1.5":  "The order in which edges are listed does not matter.",
	"1.6":  "Any order that puts tails before heads is valid, whatever feeds what, and whatever is left unused.",
	"3.3":  "Layers are applied one after another, each as f(Wx + b) with its own activation.",
	"7.1":  "An evaluator answers every valid network within what it declared.",
	"7.2":  "A row's result depends only on the network and that row.",
	"7.3":  "A row that may overflow is not judged, but other rows and later calls are.",
	"7.4":  "A cycle is rejected, with an error raised on purpose.",
	"7.5":  "A wrong order is rejected, or gives the right values.",
	"7.6":  "A row whose length is not the number of inputs is rejected.",
	"7.7":  "An evaluator never crashes, hangs or breaks the protocol, whatever it is sent.",
	"7.8":  "An evaluator neither changes its arguments nor uses them after the call.",
	"10.1": "The gradient is that of the sum, over rows and outputs, of cotangent times output. At a kink, any slope between the two sides is right.",
	"10.4": "A gradient depends only on the network, the rows and the cotangents, and asking for it changes nothing.",
	"8.1":  "softmax(s)_i = e^s_i / (the sum of e^s_j over the row's outputs)",
	"8.2":  "log_softmax(s)_i = s_i - ln(the sum of e^s_j over the row's outputs)",
	"9.2":  "A quantised neuron's sum is a = b + the sum of w (x - zx), without rounding. Its weight scale is its own, or its layer's.",
	"9.3":  "A quantised neuron's value is a sx sw / sy, rounded as declared, plus zy.",
	"9.4":  "A quantised neuron's value is clamped to the type.",
	"9.5":  "relu raises the lower clamp to zy. relu6 also lowers the upper one to zy + 6 / sy, rounded.",
}

func init() {
	for _, a := range activation.All {
		clauseTexts[a.Clause()] = a.Name + "(x) = " + a.Formula
	}
}

// Described returns one of the tracker's findings, as Findings does.
func (t *Tracker) Described(f *Finding) result.Finding {
	return t.Findings()[slices.Index(t.findings, f)]
}
