// Package jsonfile reads and writes the JSON files that people edit. A slip in one is an error that names its place.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/ffcheck/internal/files/limit"
)

// A Reader steps through JSON whose syntax encoding/json has accepted. That package's own decoding
// would not do: it takes repeated, missing and miscapitalised keys in silence, and names no place.
// After its first error, a Reader's methods do nothing.
type Reader struct {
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

const maxNesting = 10_000 // encoding/json's

// Read reads a file in UTF-8 or UTF-16 of at most maxBytes.
func Read[T any](file io.Reader, maxBytes int64, read func(*Reader) T) (result T, err error) {
	text, err := limit.ReadText(file, maxBytes)
	if err != nil {
		return result, err
	}
	return Parse(text, false, read)
}

// Parse checks the syntax of text, and returns what read makes of it. A fragment is a part of another file.
func Parse[T any](text []byte, fragment bool, read func(*Reader) T) (result T, err error) {
	r := &Reader{text: text, fragment: fragment}
	if r.peek() == 0 && r.at == len(text) {
		return result, errors.New("the file is empty")
	}
	if !json.Valid(text) {
		err := json.Unmarshal(text, new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			r.at = max(int(syntax.Offset)-1, 0)
		}
		r.FailAt(r.at, "%s", explainSyntax(err, text[:r.at], text[r.at:]))
		return result, r.err
	}
	if value := read(r); r.err == nil {
		return value, nil
	}
	return result, r.err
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

// FailAt records an error at a position, unless there is one already.
func (r *Reader) FailAt(at int, format string, args ...any) {
	if r.err != nil {
		return
	}
	var place []string
	if before := r.text[:at]; !r.fragment {
		column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
		place = append(place, fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column))
	}
	var path strings.Builder
	for _, step := range r.path {
		if step.key != "" {
			path.WriteString("." + step.key)
		} else {
			fmt.Fprintf(&path, "[%d]", step.index)
		}
	}
	if path.Len() > 0 {
		place = append(place, strings.TrimPrefix(path.String(), "."))
	}
	r.err = errors.New(strings.Join(append(place, fmt.Sprintf(format, args...)), ": "))
}

// peek returns the first byte of the next token, or 0 if there is none to read.
func (r *Reader) peek() byte {
	for ; r.err == nil && r.at < len(r.text); r.at++ {
		switch c := r.text[r.at]; c {
		case ' ', '\t', '\r', '\n', ',', ':':
		default:
			return c
		}
	}
	return 0
}

// Position returns where the next token starts.
func (r *Reader) Position() int {
	r.peek()
	return r.at
}

// token returns the next string, number, literal or bracket.
func (r *Reader) token() []byte {
	start := r.Position()
	switch r.peek() {
	case 0:
	case '{', '}', '[', ']':
		r.at++
	case '"':
		r.at = closingQuote(r.text, r.at) + 1
	default:
		for r.at < len(r.text) && r.text[r.at] > ' ' && r.text[r.at] != ',' && r.text[r.at] != ']' && r.text[r.at] != '}' {
			r.at++
		}
	}
	return r.text[start:r.at]
}

func (r *Reader) Skip() {
	for depth := 0; r.err == nil; {
		switch r.token()[0] {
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
func (r *Reader) mismatch(token []byte, want string) {
	r.FailAt(r.at-len(token), "want %s, found %s", want, describeToken(token))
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

func (r *Reader) open(bracket byte, want string) bool {
	if token := r.token(); r.err == nil && token[0] != bracket {
		r.mismatch(token, want)
	}
	return r.err == nil
}

func (r *Reader) Text() string { return string(r.unquoted()) }

func (r *Reader) unquoted() []byte {
	token := r.token()
	if r.err != nil || token[0] != '"' || !utf8.Valid(token) {
		r.mismatch(token, "a string in UTF-8")
		return nil
	}
	if bytes.IndexByte(token, '\\') < 0 {
		return token[1 : len(token)-1]
	}
	var s string
	r.err = json.Unmarshal(token, &s)
	return []byte(s)
}

func (r *Reader) Real() float64 {
	token := r.token()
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
		r.mismatch(token, "a number")
	}
	return x
}

func (r *Reader) Integer(most int) int {
	token := r.token()
	n, err := strconv.Atoi(strings.TrimSuffix(string(token), ".0"))
	if err != nil || n < 0 || n > most {
		r.mismatch(token, fmt.Sprintf("a whole number from 0 to %d", most))
	}
	return n
}

func (r *Reader) Bool() bool {
	token := r.token()
	if string(token) != "true" && string(token) != "false" {
		r.mismatch(token, "true or false")
	}
	return string(token) == "true"
}

// List counts an array before it reads it, so that too long a one is refused before it takes any memory.
func List[T any](r *Reader, most int, item func(*Reader) T) []T {
	start := r.Position()
	if !r.open('[', "an array") {
		return nil
	}
	count := r.countEntries()
	if r.entries += count; count > most {
		r.FailAt(start, "%d entries are more than the limit of %d", count, most)
	} else if r.entries > limit.Entries {
		r.FailAt(start, "more entries in all arrays together than the limit of %d", limit.Entries)
	}
	if r.err != nil {
		return nil
	}
	items := make([]T, 0, count)
	for len(items) < count && r.err == nil {
		r.path = append(r.path, pathStep{index: len(items)})
		items = append(items, item(r))
		r.path = r.path[:len(r.path)-1]
	}
	r.token()
	return items
}

// countEntries returns the length of the array that has just been opened.
func (r *Reader) countEntries() int {
	if r.peek() == ']' {
		return 0
	}
	count := 1
	for i, depth := r.at, 1; depth > 0; i++ {
		switch r.text[i] {
		case '"':
			i = closingQuote(r.text, i)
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

// An Object records which keys an object had, and where it starts.
type Object struct {
	keys  []string
	seen  uint
	Start int
}

func (f Object) Has(key string) bool { return f.seen>>slices.Index(f.keys, key)&1 == 1 }

// Object calls value to read the value of each key, which must be among keys.
func (r *Reader) Object(keys []string, value func(key string)) Object {
	f := Object{keys: keys, Start: r.Position()}
	if !r.open('{', "an object") {
		return f
	}
	for r.peek() != '}' && r.err == nil {
		start, key := r.Position(), r.unquoted()
		i := slices.IndexFunc(keys, func(known string) bool { return known == string(key) })
		if i < 0 {
			r.FailAt(start, "unknown key %.40q (the keys here are %s)", key, strings.Join(keys, ", "))
			break
		}
		if f.seen>>i&1 == 1 {
			r.FailAt(start, "the key %q is repeated", key)
		}
		f.seen |= 1 << i
		r.path = append(r.path, pathStep{key: keys[i]})
		value(keys[i])
		r.path = r.path[:len(r.path)-1]
	}
	r.token()
	return f
}

// Require fails if f lacks one of the keys.
func (r *Reader) Require(f Object, keys ...string) {
	for _, key := range keys {
		if !f.Has(key) {
			r.FailAt(f.Start, "the key %q is missing", key)
		}
	}
}

// Fields reads an object. Each key has a pointer for [json.Unmarshal], or a func() that reads its value. Null leaves either alone.
func (r *Reader) Fields(targets map[string]any) Object {
	return r.Object(slices.Sorted(maps.Keys(targets)), func(key string) {
		start := r.Position()
		if read, ok := targets[key].(func()); ok && r.peek() != 'n' {
			read()
		} else if r.Skip(); !ok {
			err := json.Unmarshal(r.text[start:r.at], targets[key])
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				r.FailAt(start, "a JSON %s does not belong here", wrong.Value)
			} else if err != nil {
				r.FailAt(start, "%v", err)
			}
		}
	})
}

// HasFormat reports whether the next object's format is some version of that one.
func (r *Reader) HasFormat(format string) bool {
	start := r.Position()
	defer func() { r.at = start }()
	family, _, _ := strings.Cut(format, "/")
	for r.open('{', "an object"); r.peek() == '"'; r.Skip() {
		if r.Text() == "format" {
			return strings.HasPrefix(r.Text(), family+"/")
		}
	}
	return false
}

// Format checks the format of the next object before anything else in it, as a newer one may have other keys.
func (r *Reader) Format(want string) {
	start := r.Position()
	defer func() { r.at = start }()
	for r.open('{', "an object"); r.peek() == '"'; r.Skip() {
		if r.Text() != "format" {
			continue
		}
		at, got := r.Position(), r.Text()
		family, _, _ := strings.Cut(want, "/")
		if version, err := strconv.Atoi(strings.TrimPrefix(got, family+"/")); err == nil && version > 1 && strings.HasPrefix(got, family) {
			r.FailAt(at, "the format %q is newer than this ffcheck, which reads %q: upgrade ffcheck", got, want)
		} else if got != want {
			r.FailAt(at, "the format is %.40q, want %q", got, want)
		}
		return
	}
	r.FailAt(start, `the key "format" is missing: want %q`, want)
}
