package show

import (
	"fmt"
	"math"
	"strings"
)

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
