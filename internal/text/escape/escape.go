// Package escape makes text from users and evaluators safe in a terminal, and in a command that people paste.
package escape

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out every character of s that does not print, line breaks included.
func Line(s string) string { return escape(s, "") }

// Lines is like Line, but keeps line breaks and tabs.
func Lines(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

func escape(s, kept string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsGraphic(r) || strings.ContainsRune(kept, r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Command returns one printable line that a shell splits into words: a POSIX shell, or on Windows cmd.
func Command(words []string) string {
	quote := quotePOSIX
	if runtime.GOOS == "windows" {
		quote = quoteWindows
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(word)
	}
	return strings.Join(quoted, " ")
}

var bare = regexp.MustCompile(`^[\w@+:,./-][\w@+:,./=-]*$`)

func quotePOSIX(word string) string {
	if bare.MatchString(word) {
		return word
	}
	if utf8.ValidString(word) && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

var beforeQuote = regexp.MustCompile(`(\\+)("|$)`)

func quoteWindows(word string) string {
	if bare.MatchString(strings.ReplaceAll(word, `\`, "/")) {
		return word
	}
	return `"` + strings.ReplaceAll(beforeQuote.ReplaceAllString(word, "$1$1$2"), `"`, `""`) + `"`
}
