// Package escape makes text from users and evaluators safe in a terminal, and in a command that people paste.
package escape

import (
	"strconv"
	"strings"
	"unicode"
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
