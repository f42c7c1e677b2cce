package reports

import (
	"cmp"
	"fmt"
	"slices"

	"example.com/ffcheck/reports/result"
)

// runNames gives each run a name of its own, adding only what it takes to tell them apart.
func runNames(runs []*result.Results) []string {
	names := mapped(runs, subject)
	for _, detail := range []func(i int) string{
		func(i int) string { return string(runs[i].Evaluator.Precision) },
		func(i int) string { return runs[i].Command },
		func(i int) string { return fmt.Sprint("seed ", runs[i].Seed) },
		func(i int) string { return fmt.Sprint("run ", i+1) },
	} {
		before := slices.Clone(names)
		for i := range runs {
			for j := range runs {
				if before[j] == before[i] && detail(j) != detail(i) {
					names[i] += ", " + detail(i)
					break
				}
			}
		}
	}
	return names
}

// comparisonTables sets runs against families of properties, and then against each property that some run did not pass.
func comparisonTables(runs []*result.Results) []table {
	if len(runs) == 0 {
		return nil
	}
	names, all := runNames(runs), slices.Concat(mapped(runs, func(r *result.Results) []result.Property { return r.Properties })...)
	overview := newTable("Evaluator", "Verdict", ">Findings")
	for _, family := range families(all) {
		overview.Columns = append(overview.Columns, column{Title: family.Key})
	}
	for i, run := range runs {
		v := verdictOf(run)
		cells := []cell{{Text: names[i]}, {v.Word, v.Status}, {Text: unlessZero(len(run.Findings))}}
		for _, family := range families(all) {
			cells = append(cells, familyCell(run, family.Key))
		}
		overview.add(cells...)
	}
	if len(all) > 0 {
		overview.Notes = []string{"Each family shows the properties that passed, of those that apply."}
	}
	details := newTable("Property")
	details.Columns = append(details.Columns, mapped(names, func(name string) column { return column{Title: name} })...)
	for _, property := range groupBy(all, func(p result.Property) string { return p.Name }) {
		if slices.Index(statuses, worst(property.Items)) >= slices.Index(statuses, result.Pass) {
			continue
		}
		details.add(append(textCells(property.Key), mapped(runs, func(run *result.Results) cell {
			return statusCell(worst(filtered(run.Properties, func(p result.Property) bool { return p.Name == property.Key })))
		})...)...)
	}
	if len(details.Rows) == 0 {
		return []table{overview.trimmed()}
	}
	return []table{overview.trimmed(), details.trimmed()}
}

func familyCell(run *result.Results, name string) cell {
	for _, family := range families(run.Properties) {
		if family.Key != name {
			continue
		}
		applicable := len(family.Items) - len(withStatus(family.Items, result.NotApplicable))
		if applicable == 0 {
			return cell{"n/a", result.NotApplicable}
		}
		return cell{fmt.Sprintf("%d/%d", len(withStatus(family.Items, result.Pass)), applicable), worst(family.Items)}
	}
	return cell{}
}

// worst returns the status that most needs attention, or none if there are no properties.
func worst(properties []result.Property) result.Status {
	if len(properties) == 0 {
		return ""
	}
	return slices.MinFunc(properties, func(a, b result.Property) int {
		return cmp.Compare(slices.Index(statuses, a.Status), slices.Index(statuses, b.Status))
	}).Status
}
