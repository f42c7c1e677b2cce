package describe

import (
	"fmt"
	"math"
	"strings"
)

// At returns the number at a place in rows, if there is one.
func At(rows [][]float64, row, column int) (x float64, ok bool) {
	if row < 0 || row >= len(rows) || column < 0 || column >= len(rows[row]) {
		return 0, false
	}
	return rows[row][column], true
}

// Outside reports whether x is wrong, given the ends of its interval. Nothing is outside an unbounded one.
func Outside(x, lower, upper float64) bool {
	return !(lower <= x && x <= upper) && upper <= math.MaxFloat64
}

// Interval says which answers are acceptable, given the ends of their interval.
func Interval(lower, upper float64) string {
	switch {
	case lower == upper:
		return "exactly " + Number(lower)
	case lower < upper && !math.IsInf(upper, 0):
		return fmt.Sprintf("from %s to %s", Number(lower), Number(upper))
	}
	return "anything: the row may overflow"
}

// Log returns the first and last lines of a log: a stack has its cause at one end or the other.
func Log(log string, limit int) []string {
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(log, "\r\n", "\n"), "\n"), "\n")
	if extra := len(lines) - limit; extra > 1 {
		lines = append(append(lines[:limit/2:limit/2], more(0, extra)), lines[limit/2+extra:]...)
	}
	for i, line := range lines {
		lines[i] = Clip(strings.ReplaceAll(line, "\t", "  "), 200)
	}
	return lines
}
