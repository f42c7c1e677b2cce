package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A walker steps through JSON whose syntax encoding/json has accepted. That package's own decoding
// would not do: it takes repeated, missing and miscapitalised keys in silence, and names no place.
// After its first error, a walker's methods do nothing.
type walker struct {
	text    []byte
	at      int
	path    []pathStep
	entries int // of all arrays so far
	err     error
	// fragment says that text is part of a file, so its line numbers would mislead.
	fragment bool
}

type pathStep struct {
	key   string
	index int
}

func walk[T any](text []byte, fragment bool, read func(*walker) T) (result T, err error) {
	w := &walker{text: text, fragment: fragment}
	if w.peek() == 0 && w.at == len(text) {
		return result, errors.New("the file is empty")
	}
	if !json.Valid(text) {
		err := json.Unmarshal(text, new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			w.at = max(int(syntax.Offset)-1, 0)
		}
		w.fail("%s", explainSyntax(err, text[:w.at], text[w.at:]))
		return result, w.err
	}
	if value := read(w); w.err == nil {
		return value, nil
	}
	return result, w.err
}

// explainSyntax names the usual causes of a syntax error between before and after.
func explainSyntax(err error, before, after []byte) string {
	switch {
	case strings.HasSuffix(err.Error(), "exceeded max depth"):
		return fmt.Sprintf("nested deeper than the limit of %d", maxNesting)
	case bytes.HasPrefix(after, []byte("NaN")), bytes.HasPrefix(after, []byte("Infinity")):
		return "NaN and Infinity are not real numbers, and JSON has no words for them"
	case after[0] == '/' || after[0] == '#':
		return "JSON has no comments"
	case after[0] >= utf8.RuneSelf && strings.HasPrefix(err.Error(), "invalid character"): // which names only its first byte
		r, _ := utf8.DecodeRune(after)
		if r == utf8.RuneError {
			return "this byte is not UTF-8: save the file as UTF-8, with straight quotes"
		} else if strings.Contains(err.Error(), "escape") {
			return fmt.Sprintf("invalid character %q after a backslash", r)
		}
		return fmt.Sprintf("invalid character %q: outside its straight quotes, JSON has only ASCII", r)
	case (after[0] == ']' || after[0] == '}') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return "JSON allows no comma before a closing bracket"
	}
	return err.Error()
}

func (w *walker) fail(format string, args ...any) { w.failAt(w.at, format, args...) }

func (w *walker) failAt(at int, format string, args ...any) {
	if w.err != nil {
		return
	}
	var place []string
	if before := w.text[:at]; !w.fragment {
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		place = append(place, fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column))
	}
	var path strings.Builder
	for _, step := range w.path {
		if step.key != "" {
			path.WriteString("." + step.key)
		} else {
			fmt.Fprintf(&path, "[%d]", step.index)
		}
	}
	if path.Len() > 0 {
		place = append(place, strings.TrimPrefix(path.String(), "."))
	}
	w.err = errors.New(strings.Join(append(place, fmt.Sprintf(format, args...)), ": "))
}

// peek returns the first byte of the next token, or 0 if there is none to read.
func (w *walker) peek() byte {
	for ; w.err == nil && w.at < len(w.text); w.at++ {
		switch c := w.text[w.at]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
		default:
			return c
		}
	}
	return 0
}

// next returns where the next token starts.
func (w *walker) next() int {
	w.peek()
	return w.at
}

// token returns the next string, number, literal or bracket.
func (w *walker) token() []byte {
	start := w.next()
	switch w.peek() {
	case 0:
	case '{', '}', '[', ']':
		w.at++
	case '"':
		w.at = closingQuote(w.text, w.at) + 1
	default:
		for w.at < len(w.text) && w.text[w.at] > ' ' && w.text[w.at] != ',' && w.text[w.at] != ']' && w.text[w.at] != '}' {
			w.at++
		}
	}
	return w.text[start:w.at]
}

func (w *walker) skipValue() {
	for depth := 0; w.err == nil; {
		switch w.token()[0] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		if depth == 0 {
			return
		}
	}
}

// mismatch reports that the token just read is not what was wanted.
func (w *walker) mismatch(token []byte, want string) {
	w.failAt(w.at-len(token), "want %s, found %s", want, describeToken(token))
}

func describeToken(token []byte) string {
	switch {
	case bytes.HasPrefix(token, []byte(`"`)):
		return fmt.Sprintf("the string %.40q", token[1:len(token)-1])
	case string(token) == "[":
		return "an array"
	case string(token) == "{":
		return "an object"
	}
	return fmt.Sprintf("%.40s", token)
}

func (w *walker) open(bracket byte, want string) bool {
	if token := w.token(); w.err == nil && token[0] != bracket {
		w.mismatch(token, want)
	}
	return w.err == nil
}

func (w *walker) str() string { return string(w.unquoted()) }

func (w *walker) unquoted() []byte {
	token := w.token()
	if w.err != nil || token[0] != '"' || !utf8.Valid(token) {
		w.mismatch(token, "a string in UTF-8")
		return nil
	}
	if bytes.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1]
	}
	var s string
	w.err = json.Unmarshal(token, &s)
	return []byte(s)
}

func (w *walker) real() float64 {
	token := w.token()
	switch string(token) {
	case `"NaN"`:
		return math.NaN()
	case `"Infinity"`:
		return math.Inf(1)
	case `"-Infinity"`:
		return math.Inf(-1)
	}
	x, err := strconv.ParseFloat(string(token), 64)
	if errors.Is(err, strconv.ErrSyntax) { // out of range is infinite, which validation reports
		w.mismatch(token, "a number")
	}
	return x
}

func (w *walker) integer(most int) int {
	token := w.token()
	n, err := strconv.Atoi(strings.TrimSuffix(string(token), ".0"))
	if err != nil || n < 0 || n > most {
		w.mismatch(token, fmt.Sprintf("a whole number from 0 to %d", most))
	}
	return n
}

func (w *walker) boolean() bool {
	token := w.token()
	if string(token) != "true" && string(token) != "false" {
		w.mismatch(token, "true or false")
	}
	return string(token) == "true"
}

// list counts an array before it reads it, so that too long a one is refused before it takes any memory.
func list[T any](w *walker, most int, item func(*walker) T) []T {
	start := w.next()
	if !w.open('[', "an array") {
		return nil
	}
	count := w.countEntries()
	if w.entries += count; count > most {
		w.failAt(start, "%d entries are more than the limit of %d", count, most)
	} else if w.entries > maxEntries {
		w.failAt(start, "more entries in all arrays together than the limit of %d", maxEntries)
	}
	if w.err != nil {
		return nil
	}
	items := make([]T, 0, count)
	for len(items) < count && w.err == nil {
		w.path = append(w.path, pathStep{index: len(items)})
		items = append(items, item(w))
		w.path = w.path[:len(w.path)-1]
	}
	w.token()
	return items
}

// countEntries returns the length of the array that has just been opened.
func (w *walker) countEntries() int {
	if w.peek() == ']' {
		return 0
	}
	count := 1
	for i, depth := w.at, 1; depth > 0; i++ {
		switch w.text[i] {
		case '"':
			i = closingQuote(w.text, i)
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		case ',':
			if depth == 1 {
				count++
			}
		}
	}
	return count
}

func closingQuote(text []byte, opening int) int {
	i := opening + 1
	for ; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// fields records which keys an object had, and where it starts.
type fields struct {
	keys  []string
	seen  uint
	start int
}

func (f fields) has(key string) bool { return f.seen>>slices.Index(f.keys, key)&1 == 1 }

// object calls value to read the value of each key, which must be among keys.
func (w *walker) object(keys []string, value func(key string)) fields {
	f := fields{keys: keys, start: w.next()}
	if !w.open('{', "an object") {
		return f
	}
	for w.peek() != '}' && w.err == nil {
		start, key := w.next(), w.unquoted()
		i := slices.IndexFunc(keys, func(known string) bool { return known == string(key) })
		if i < 0 {
			w.failAt(start, "unknown key %.40q (the keys here are %s)", key, strings.Join(keys, ", "))
			break
		}
		if f.seen>>i&1 == 1 {
			w.failAt(start, "the key %q is repeated", key)
		}
		f.seen |= 1 << i
		w.path = append(w.path, pathStep{key: keys[i]})
		value(keys[i])
		w.path = w.path[:len(w.path)-1]
	}
	w.token()
	return f
}

func (w *walker) require(f fields, keys ...string) {
	for _, key := range keys {
		if !f.has(key) {
			w.failAt(f.start, "the key %q is missing", key)
		}
	}
}

// format checks the format of the next object before anything else in it, as a newer one may have other keys.
func (w *walker) format(want string) {
	start := w.next()
	defer func() { w.at = start }()
	for w.open('{', "an object"); w.peek() == '"'; w.skipValue() {
		if w.str() != "format" {
			continue
		}
		at, got := w.next(), w.str()
		family, _, _ := strings.Cut(want, "/")
		if version, err := strconv.Atoi(strings.TrimPrefix(got, family+"/")); err == nil && version > 1 && strings.HasPrefix(got, family) {
			w.failAt(at, "the format %q is newer than this ffcheck, which reads %q: upgrade ffcheck", got, want)
		} else if got != want {
			w.failAt(at, "the format is %.40q, want %q", got, want)
		}
		return
	}
	w.failAt(start, `the key "format" is missing: want %q`, want)
}
