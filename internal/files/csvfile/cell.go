package csvfile

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// parseCell reads a decimal number, with a point or a comma.
func parseCell(cell string) (float64, error) {
	if cell == "" {
		return 0, errors.New(emptyCell)
	}
	plain := strings.ReplaceAll(strings.Replace(cell, ",", ".", 1), "−", "-")
	x, err := strconv.ParseFloat(plain, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%.40q is too large for a float64", cell)
	case math.IsNaN(x) || math.IsInf(x, 0):
		return 0, fmt.Errorf("%.40q is not a real number", cell)
	case err != nil && grouped.MatchString(cell):
		return 0, fmt.Errorf("%.40q has a thousands separator: save the numbers without it", cell)
	case err != nil || strings.ContainsAny(cell, "xX_"): // Go's own spellings would hide typos
		return 0, fmt.Errorf("%.40q is not a number", cell)
	}
	return x, nil
}

func isNumber(cell string) bool {
	_, err := parseCell(cell)
	return err == nil
}

// grouped is a number that may have thousands separators.
var grouped = regexp.MustCompile(`^[-+−]?[1-9]\d{0,2}([.,'’\pZ]\d{3})+([.,]\d+)?$`)

// decimalMarks makes sure that a file has one decimal mark, which cannot be a thousands separator.
type decimalMarks struct {
	mark    byte
	first   record // where the mark first is
	column  int
	certain bool // some number has the mark where no thousands separator could be
}

func (m *decimalMarks) note(r record, column int) error {
	cell := r.cells[column]
	i := strings.IndexAny(cell, ".,")
	switch {
	case i < 0:
		return nil
	case m.mark == 0:
		m.mark, m.first, m.column = cell[i], r, column
	case m.mark != cell[i]:
		return r.errorAt(column, "%.40q and %.40q on line %d have different decimal marks: use one, and no thousands separator",
			cell, m.first.cells[m.column], m.first.line)
	}
	m.certain = m.certain || !grouped.MatchString(cell)
	return nil
}

// ambiguity trusts the mark that usually goes with the separator, and asks proof of the other.
func (m *decimalMarks) ambiguity(separator rune) error {
	usual := byte('.')
	if separator == ';' {
		usual = ','
	}
	if m.mark == 0 || m.mark == usual || m.certain {
		return nil
	}
	return m.first.errorAt(m.column, "%.40q is ambiguous, as %q may mark decimals or thousands: write decimals with %q, and no thousands separator",
		m.first.cells[m.column], m.mark, usual)
}
