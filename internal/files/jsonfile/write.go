package jsonfile

import (
	"encoding/json"
	"strings"
)

const lineLength = 100

// Marshal returns v as an indented file. Every number and string is spelt as [json.Marshal] spells it.
func Marshal(v any) ([]byte, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return append(appendValue(nil, text, 0), '\n'), nil
}

// appendValue lays out compact JSON, which may start with a key.
func appendValue(b, text []byte, depth int) []byte {
	open, commas, nested := outline(text)
	if open < 0 || depth > 0 && (len(text) <= lineLength-2*depth || !nested && text[open] == '[' && text[open+1] != '"') {
		return appendSpaced(b, text)
	}
	b = appendSpaced(b, text[:open+1])
	start := open + 1
	for _, end := range append(commas, len(text)-1) {
		b = appendValue(appendBreak(b, depth+1), text[start:end], depth+1)
		if start = end + 1; start < len(text) {
			b = append(b, ',')
		}
	}
	return append(appendBreak(b, depth), text[len(text)-1])
}

// outline finds the first opening bracket, the commas directly inside it, and whether it holds other brackets.
func outline(text []byte) (open int, commas []int, nested bool) {
	open, depth := -1, 0
	for i := 0; i < len(text); i = tokenEnd(text, i) {
		switch text[i] {
		case '[', '{':
			if depth++; depth == 1 {
				open = i
			}
			nested = nested || depth > 1
		case ']', '}':
			depth--
		case ',':
			if depth == 1 {
				commas = append(commas, i)
			}
		}
	}
	return open, commas, nested
}

// tokenEnd returns the position after the string or single byte at i.
func tokenEnd(text []byte, i int) int {
	if text[i] == '"' {
		for i++; text[i] != '"'; i++ {
			if text[i] == '\\' {
				i++
			}
		}
	}
	return i + 1
}

func appendSpaced(b, text []byte) []byte {
	for i, end := 0, 0; i < len(text); i = end {
		end = tokenEnd(text, i)
		if b = append(b, text[i:end]...); text[i] == ',' || text[i] == ':' {
			b = append(b, ' ')
		}
	}
	return b
}

func appendBreak(b []byte, depth int) []byte {
	return append(append(b, '\n'), strings.Repeat("  ", depth)...)
}
