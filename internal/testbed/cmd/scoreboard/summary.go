package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"example.com/ffcheck/reports/result"
)

const (
	narrowFloats = "16-bit floats"
	integers     = "8-bit integers"
	fixedPoint   = "Fixed point"
	notChecked   = "Not checked"
)

// sections are the page's first tables, in order.
var sections = []string{"float32", "float64", "tf32", narrowFloats, integers, fixedPoint, notChecked}

func (e entry) section() string {
	switch precision := string(e.results.Evaluator.Precision); {
	case precision == "":
		return notChecked
	case strings.HasPrefix(precision, "q"):
		return fixedPoint
	case strings.HasSuffix(precision, "int8"):
		return integers
	case strings.HasSuffix(precision, "float16"):
		return narrowFloats
	default:
		return precision
	}
}

// writeSummary writes a table for each kind of arithmetic, with a row for each variant.
func writeSummary(b *strings.Builder, entries []entry, cpu processor) {
	for _, section := range sections {
		if rows := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.section() != section }); len(rows) > 0 {
			fmt.Fprintf(b, "\n## %s\n\n", section)
			writeTable(b, rows, cpu)
		}
	}
}

func writeTable(b *strings.Builder, rows []entry, cpu processor) {
	var columns, lacking []string
	for _, family := range families {
		if slices.ContainsFunc(rows, func(e entry) bool { return e.cell(family) != notApplicable }) {
			columns = append(columns, family)
		}
	}
	writeHeader(b, append([]string{"Library", "Cases"}, columns...)...)
	for _, e := range rows {
		cells := []string{fmt.Sprintf("[%s](#%s)", e.variant, e.variant.Library.Name), e.cases()}
		if cpu.lacks(e.variant.Native) {
			cells[0] += " †"
			lacking = append(lacking, e.variant.Native...)
		}
		for _, family := range columns {
			cells = append(cells, e.cell(family))
		}
		writeRow(b, cells...)
	}
	if slices.Sort(lacking); len(lacking) > 0 {
		fmt.Fprintf(b, "\n† It ran without the instructions that are made for this arithmetic. The processor has none of `%s`.\n",
			strings.Join(slices.Compact(lacking), "`, `"))
	}
}

var duration = regexp.MustCompile(`--duration (\S+)`)

// cases says how many ran, and within what budget.
func (e entry) cases() string {
	total := 0
	for _, p := range e.results.Properties {
		if p.Status != result.NotApplicable {
			total += p.Cases
		}
	}
	if match := duration.FindStringSubmatch(e.results.Settings); match != nil {
		return fmt.Sprintf("%d in %s", total, match[1])
	}
	return strconv.Itoa(total)
}
