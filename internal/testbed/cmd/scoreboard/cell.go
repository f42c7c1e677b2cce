package main

import (
	"slices"
	"strings"

	"example.com/ffcheck/reports/result"
)

// families are the columns. Two share one, to keep the tables narrow.
var families = []string{"activation", "value", orderAndCompose, "state", "reject", "gradient"}

const orderAndCompose = "order, compose"

func familyOf(property string) string {
	switch family, _, _ := strings.Cut(property, "/"); {
	case strings.HasPrefix(property, "value/activation/"):
		return "activation"
	case family == "order" || family == "compose":
		return orderAndCompose
	default:
		return family
	}
}

const (
	harnessBroke  = "harness broke"
	notApplicable = "n/a"
)

var verdicts = map[result.Symptom]string{
	result.WrongValue:       "wrong",
	result.WrongGradient:    "wrong",
	result.ChangedArguments: "wrong",
	result.Accepted:         "accepts",
	result.Refused:          "unsupported",
	result.Unsupported:      "unsupported",
	result.Failed:           "crashed",
	result.Crashed:          "crashed",
	result.Hung:             "hung",
	result.Malformed:        harnessBroke,
}

// verdicts returns the words for a finding. Only those of a bug are bold.
func (e entry) verdicts(f result.Finding) (words []string) {
	switch name, _, listed := bug(f); {
	case listed && slices.Contains(e.variant.Library.Intended, name):
		return []string{"by design"}
	case listed && slices.Contains(e.variant.Library.Allowed, name):
		return []string{"allowed"}
	}
	_, confirmed := e.confirmation(f)
	for _, symptom := range append([]result.Symptom{f.Symptom}, f.Also...) {
		if symptom == result.Malformed && confirmed { // the harness only passed on the library's shape
			symptom = result.WrongValue
		}
		words = append(words, "**"+verdicts[symptom]+"**")
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}

// cell returns the entry's verdict on a family.
func (e entry) cell(family string) string {
	switch {
	case e.notInstalled != nil:
		return "not installed"
	case e.broke != nil:
		return "**" + harnessBroke + "**"
	}
	var failures []string
	statuses := map[result.Status]bool{}
	for _, p := range e.results.Properties {
		if familyOf(p.Name) != family {
			continue
		}
		statuses[p.Status] = true
		for _, f := range e.results.Findings {
			if slices.Contains(p.Findings, f.Name) {
				failures = append(failures, e.verdicts(f)...)
			}
		}
	}
	slices.Sort(failures)
	switch {
	case len(failures) > 0:
		return strings.Join(slices.Compact(failures), ", ")
	case statuses[result.Fail] || statuses[result.KnownFailure]:
		return "**fails**"
	case statuses[result.Inconclusive] || statuses[result.NotRun]:
		return "inconclusive"
	case statuses[result.Pass]:
		return "pass"
	}
	return notApplicable
}
