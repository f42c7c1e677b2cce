// Package csvfile reads rows of numbers as people and spreadsheets save them. It refuses what is ambiguous.
package csvfile

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"example.com/ffcheck/internal/files/limit"
)

// A record is a line of CSV that has a filled cell.
type record struct {
	line       int
	cells      []string
	start, end int // the cells outside cells[start:end] are empty
}

func (r record) errorAt(column int, format string, args ...any) error {
	return fmt.Errorf("line %d, column %d: %s", r.line, column+1, fmt.Sprintf(format, args...))
}

// A table collects the rows of a CSV file.
type table struct {
	separator rune
	above     []record // what precedes the first row of numbers
	first     record   // that row
	marks     decimalMarks
	numbering numbering
	commented bool
	rows      [][]float64
}

var (
	spacedQuote   = regexp.MustCompile(`" +`)
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	separatorLine = regexp.MustCompile(`^"?(?i:sep)=([,;\t| ])"?[,;\t| ]*\n`) // Excel's
)

const maxHeadingLines = 1000 // above the first row

// Rows returns one or more rows of finite numbers, all of one length.
// The notice, if any, says how a first line that numbers the columns was taken.
func Rows(text string) (rows [][]float64, notice string, err error) {
	text = lineEnds.Replace(text)
	var t table
	if declared := separatorLine.FindStringSubmatch(text); declared != nil {
		t.separator, text = rune(declared[1][0]), text[len(declared[0])-1:]
	} else {
		t.separator = findSeparator(text)
	}
	number, buffer := 0, bufio.NewReader(nil)
	for line := range strings.Lines(text) {
		if number++; isComment(line) {
			t.commented = true
			continue
		}
		r, err := t.split(number, line, buffer)
		if err == nil && r.end > 0 {
			err = t.add(r)
		}
		if err != nil {
			return nil, "", err
		}
	}
	if len(t.rows) == 0 {
		return nil, "", t.noRows()
	}
	if err := t.marks.ambiguity(t.separator); err != nil {
		return nil, "", err
	}
	rows, notice = t.withoutNumbering()
	return rows, notice, nil
}

// isComment knows the lines that np.savetxt writes as a header or footer. Without the space, #N/A would be one.
func isComment(line string) bool { return strings.HasPrefix(line, "# ") || line == "#\n" }

var (
	prose = regexp.MustCompile(`\pL\pL|^\D*$`)
	// Commas come after the separators that go with decimal commas. A tab beside a comma is only a space.
	separatorSigns = []struct {
		separator rune
		sign      *regexp.Regexp
	}{
		{';', regexp.MustCompile(`;`)},
		{'\t', regexp.MustCompile(`[^,|\s] *\t\s*[^,|\s]`)},
		{'|', regexp.MustCompile(`\|`)},
		{',', regexp.MustCompile(`,`)},
		{'\t', regexp.MustCompile(`\t`)},
		{' ', regexp.MustCompile(`\d\.? +[-+.]?\d`)},
	}
)

// findSeparator returns the separator that at least half of the first lines of numbers have.
func findSeparator(text string) rune {
	const sampleLines, sampleBytes = 50, 1000
	var sample []string
	seen := 0
	for line := range strings.Lines(text) {
		if line = line[:min(len(line), sampleBytes)]; !prose.MatchString(line) && !isComment(line) {
			sample = append(sample, line)
		}
		if seen++; len(sample) == sampleLines || seen > maxHeadingLines+sampleLines {
			break
		}
	}
	for _, candidate := range separatorSigns {
		votes := 0
		for _, line := range sample {
			if candidate.sign.MatchString(line) {
				votes++
			}
		}
		if votes > 0 && 2*votes >= len(sample) {
			return candidate.separator
		}
	}
	return ','
}

// split takes one line at a time, so that a stray quote cannot swallow the rows after it.
func (t *table) split(number int, line string, buffer *bufio.Reader) (r record, err error) {
	r.line = number
	if strings.TrimSpace(line) == "" {
		return r, nil
	}
	if strings.Count(line, string(t.separator)) >= limit.Vertices {
		return r, fmt.Errorf("line %d: more cells than the limit of %d", number, limit.Vertices)
	}
	if t.separator != ' ' && strings.Contains(line, `" `) {
		line = spacedQuote.ReplaceAllString(line, `"`) // encoding/csv would take that quote for text
	}
	buffer.Reset(strings.NewReader(line))
	reader := csv.NewReader(buffer)
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = t.separator, true, t.separator != '\t'
	if r.cells, err = reader.Read(); err != nil {
		return r, fmt.Errorf("line %d: %w", number, err)
	}
	for i, cell := range r.cells {
		if r.cells[i] = strings.TrimSpace(cell); r.cells[i] == "" {
			continue
		}
		if r.end == 0 {
			r.start = i
		}
		r.end = i + 1
	}
	return r, nil
}

func (t *table) add(r record) error {
	if len(t.rows) == 0 {
		if slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" && !isNumber(cell) }) {
			if t.above = append(t.above, r); len(t.above) > maxHeadingLines {
				return t.noRows()
			}
			return nil
		}
		t.first = r
		if err := t.checkHeading(); err != nil {
			return err
		}
		t.numbering.found = t.header() < 0 && !t.commented && r.countsUp()
	} else if t.numbering.found {
		r = t.belowNumbering(r)
	}
	row, err := t.numbers(r)
	if err := cmp.Or(err, t.checkShape(r)); err != nil {
		return err
	}
	t.rows = append(t.rows, row)
	if len(t.rows) > limit.Vertices || len(t.rows)*len(row) > limit.Entries {
		return fmt.Errorf("line %d: more than the limit of %d rows or %d numbers", r.line, limit.Vertices, limit.Entries)
	}
	return nil
}

const emptyCell = "the cell is empty"

// checkShape lets a table have a margin of empty columns, if every row has the same.
func (t *table) checkShape(r record) error {
	switch first := t.first; {
	case r.start == first.start && r.end == first.end:
		return nil
	case r.start < first.start:
		return first.errorAt(r.start, emptyCell)
	case r.start > first.start:
		return r.errorAt(first.start, emptyCell)
	case r.end < first.end && r.end < len(r.cells):
		return r.errorAt(r.end, emptyCell)
	case r.end > first.end && first.end < len(first.cells):
		return first.errorAt(first.end, emptyCell)
	}
	return fmt.Errorf("line %d: the row has length %d, but the row on line %d has length %d, with %q as the separator",
		r.line, r.end-r.start, t.first.line, t.first.end-t.first.start, t.separator)
}

func (t *table) numbers(r record) ([]float64, error) {
	row := make([]float64, r.end-r.start)
	for i := range row {
		x, err := parseCell(r.cells[r.start+i])
		if err != nil {
			return nil, r.errorAt(r.start+i, "%v", err)
		}
		if err := t.marks.note(r, r.start+i); err != nil {
			return nil, err
		}
		row[i] = x
	}
	return row, nil
}

// noRows explains a file in which no line is all numbers.
func (t *table) noRows() error {
	if len(t.above) == 0 && t.commented {
		return errors.New("the file has only comments, and no row of numbers")
	} else if len(t.above) == 0 {
		return errors.New("the file is empty")
	}
	i := slices.IndexFunc(t.above, func(r record) bool { return !r.isText() })
	if i < 0 {
		return fmt.Errorf("lines 1 to %d: there is no row of numbers", t.above[len(t.above)-1].line)
	}
	_, err := t.numbers(t.above[i])
	return err
}
