package spec

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// numberLike is a number with a typo: no letter before its first digit, but for a stray one before
	// a decimal or an O for a zero. Names such as x1 and x[0] are not.
	numberLike = regexp.MustCompile(`^\PL*\d|^\PL*\pL[-+]?\d+[.,]\d+$|^[-+]?[OolI][.,]\d|^[-+][OolI]\d*$|^O\d+$`)
	// missingValue is what programs and people write where they have no number.
	missingValue = regexp.MustCompile(`(?i)^([-+−]?(nan|inf|infinity|∞)|n/?a|null|none|true|false|#[a-z/0]+[!?]|#n/a|#+|[-?.])$`)
	word         = regexp.MustCompile(`\pL{3}`)
)

func meantAsNumber(cell string) bool {
	return numberLike.MatchString(cell) || missingValue.MatchString(cell)
}

func isName(cell string) bool { return cell != "" && !meantAsNumber(cell) }

// checkHeading makes sure that the lines above the first row of numbers are titles and a header,
// and that none is a row with a typo.
func (t *table) checkHeading() error {
	header := -1
	for i, r := range t.above {
		if r.start <= t.first.start && r.end >= t.first.end && !slices.ContainsFunc(r.cells, meantAsNumber) {
			header = i
		}
	}
	for i, r := range t.above {
		if !t.isTitle(r, i < header) {
			_, err := t.numbers(r)
			return err
		}
	}
	if header < 0 {
		return nil
	}
	// A column that the header names is no margin.
	for column, name := range t.above[header].cells {
		if name != "" && column < len(t.first.cells) && t.first.cells[column] == "" && t.separator != ' ' {
			return t.first.errorAt(column, emptyCell)
		}
	}
	return nil
}

// numberedHeader notices pandas's default header, 0,1,2,3,..., above rows of fractions. A shorter one is too likely to be a row.
func (t *table) numberedHeader() error {
	const shortest = 4
	isWhole := func(x float64) bool { return x == math.Trunc(x) }
	if len(t.above) > 0 || len(t.rows) < 2 || len(t.rows[0]) < shortest || slices.ContainsFunc(t.rows[1], isWhole) {
		return nil
	}
	for i, cell := range t.first.cells[t.first.start:t.first.end] {
		if cell != strconv.Itoa(i) {
			return nil
		}
	}
	return fmt.Errorf("line %d: the row may be a header that numbers the columns: remove it, or write its first cell as +0", t.first.line)
}

// isTitle reports whether r is text. It may hold a number, such as a year, only where it could not be a row.
func (t *table) isTitle(r record, aboveHeader bool) bool {
	hasWord := slices.ContainsFunc(r.cells, func(cell string) bool {
		return word.MatchString(cell) && !missingValue.MatchString(cell)
	})
	switch {
	case !slices.ContainsFunc(r.cells, meantAsNumber):
		return true
	case aboveHeader:
		return hasWord || slices.ContainsFunc(r.cells, isName)
	case t.separator == ' ' && strings.HasPrefix(r.cells[r.start], "#"):
		return hasWord
	}
	return hasWord && r.end-r.start == 1 && t.first.end-t.first.start > 1
}
