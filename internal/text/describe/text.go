// Package describe spells numbers, networks and cases for people. Its text is short however large they are.
package describe

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"example.com/ffcheck/internal/text/escape"
)

// Columns is the width of a terminal.
const Columns = 80

// Number returns the fewest digits that identify x.
func Number(x float64) string {
	if size := math.Abs(x); size >= 1e-4 && size < 1e9 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Integer returns n with its thousands set apart.
func Integer[T int | int64](n T) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

var plurals = map[string]string{"vertex": "vertices", "property": "properties"}

// Count returns "1 edge" or "2,000 edges".
func Count[T int | int64](n T, noun string) string {
	if plural, irregular := plurals[noun]; n != 1 && irregular {
		noun = plural
	} else if n != 1 {
		noun += "s"
	}
	return Integer(n) + " " + noun
}

var identifier = regexp.MustCompile(`^\pL[\pL\pN_]*$`)

// Name returns a vertex's or activation's name, in quotes if it could be taken for anything else.
func Name(name string) string {
	if name = Clip(name, 32); identifier.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// Clip cuts the middle out of s if it has more than limit characters.
func Clip(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	tail := (limit - 3) / 3
	return string(runes[:limit-3-tail]) + "..." + string(runes[len(runes)-tail:])
}

// Width returns the columns that s takes in a terminal.
func Width(s string) (columns int) {
	for _, r := range s {
		columns += runeWidth(r)
	}
	return columns
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Wrap escapes text and breaks it to fit a terminal. The first line starts with prefix, and the rest are indented as far, plus hang.
func Wrap(prefix, text string, hang int) string {
	var b strings.Builder
	indent := Width(prefix) + hang
	for _, line := range Lines(text, Columns-Width(prefix), Columns-indent) {
		b.WriteString(strings.TrimRight(prefix+line, " ") + "\n")
		prefix = strings.Repeat(" ", indent)
	}
	return b.String()
}

// Lines escapes text and breaks it into a first line and later lines of those widths.
func Lines(text string, first, later int) (lines []string) {
	for rest, columns := escape.Line(text), first; ; columns = later {
		end := breakPoint(rest, max(columns, 20))
		if lines, rest = append(lines, rest[:end]), strings.TrimLeft(rest[end:], " "); rest == "" {
			return lines
		}
	}
}

// breakPoint returns the length of the first line of s: up to a space or else a comma, if there is one.
func breakPoint(s string, columns int) int {
	space, comma := 0, 0
	for i, r := range s {
		if r == ' ' && i > 0 && s[i-1] != ' ' {
			space = i
		}
		if columns -= runeWidth(r); columns < 0 {
			return cmp.Or(space, comma, i)
		}
		if r == ',' {
			comma = i + 1
		}
	}
	return len(s)
}

// FreeName returns name, or else the first of name-2, name-3, ... that is free.
func FreeName(name string, free func(string) bool) string {
	candidate := name
	for i := 2; !free(candidate); i++ {
		candidate = fmt.Sprint(name, "-", i)
	}
	return candidate
}

// Indistinct warns of a known failure that most cases could count under.
func Indistinct(name string) string {
	return "the known failure " + name + " has no distinctive need, so it may hide other bugs until it is fixed"
}
