package csvfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// numberLike is a number with a typo. Names such as x1, x[0] and PM2.5 are not.
	numberLike = regexp.MustCompile(strings.Join([]string{
		`^\PL*\p{Nd}`,                               // no letter before the first digit
		`(^\pL|\s)[-+]?\d+[.,]\d+$`,                 // a decimal after a stray letter or word
		`^[-+]?[OolI][.,]\d|^[-+][OolI]\d*$|^O\d+$`, // a letter that looks like a digit
	}, "|"))
	// missingValue is what programs and people write where they have no number.
	missingValue = regexp.MustCompile(`(?i)^([-+−]?(nan|inf|infinity|∞)|n/?a|null|none|true|false|#[a-z/0]+[!?]|#n/a|#+|[-?.])$`)
	word         = regexp.MustCompile(`\pL{3}`)
)

func meantAsNumber(cell string) bool {
	return numberLike.MatchString(cell) || missingValue.MatchString(cell)
}

func isName(cell string) bool { return cell != "" && !meantAsNumber(cell) }

// isText reports whether r has no number, mistyped or missing. Among names, a dash is a column without a unit.
func (r record) isText() bool {
	return slices.ContainsFunc(r.cells, isName) &&
		!slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "-" && meantAsNumber(cell) })
}

// header returns the index of the last line above the first row that names its columns, or -1.
func (t *table) header() int {
	for i, r := range slices.Backward(t.above) {
		if r.start <= t.first.start && r.end >= t.first.end && r.isText() {
			return i
		}
	}
	return -1
}

// checkHeading makes sure that the lines above the first row of numbers are titles and a header,
// and that none is a row with a typo.
func (t *table) checkHeading() error {
	header := t.header()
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

// isTitle reports whether r is text. It may hold a number, such as a year, only where it could not be a row.
func (t *table) isTitle(r record, aboveHeader bool) bool {
	hasWord := slices.ContainsFunc(r.cells, func(cell string) bool {
		return word.MatchString(cell) && !missingValue.MatchString(cell)
	})
	switch {
	case r.isText():
		return true
	case aboveHeader:
		return hasWord || slices.ContainsFunc(r.cells, isName)
	case t.separator == ' ' && strings.HasPrefix(r.cells[r.start], "#"):
		return hasWord
	}
	return hasWord && r.end-r.start == 1 && t.first.end-t.first.start > 1
}
