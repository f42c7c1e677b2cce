package process

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/spec"
)

// A numberScanner reads nested arrays of numbers from valid JSON, and stops at anything else.
type numberScanner struct {
	key     string
	text    []byte
	bitSize int
	room    int // how many more numbers and arrays may come: each takes far more memory than its text
	at      int
	failed  bool
}

// newNumberScanner leaves room for the numbers asked for, each in a row and a batch of its own,
// and for whatever a library makes of an invalid network.
func newNumberScanner(r reply, key string, p spec.Precision, asked int) *numberScanner {
	return &numberScanner{key: key, text: r[key], bitSize: arithmetic.Of(p).BitSize, room: 3*asked + 1<<20}
}

var nonFinite = map[string]float64{
	`"NaN"`: math.NaN(), `"Infinity"`: math.Inf(1), `"-Infinity"`: math.Inf(-1),
	"null": math.NaN(), // JavaScript's spelling of all three
}

func (s *numberScanner) rows() [][]float64 {
	return scanArray(s, func() []float64 { return scanArray(s, s.number) })
}

func scanArray[T any](s *numberScanner, item func() T) (items []T) {
	s.failed = !s.take('[')
	for !s.failed && !s.take(']') {
		items = append(items, item())
		s.take(',')
		s.room--
		s.failed = s.failed || s.room < 0
	}
	return items
}

// take moves past white space, and past c if that comes next.
func (s *numberScanner) take(c byte) bool {
	for s.at < len(s.text) && s.text[s.at] <= ' ' {
		s.at++
	}
	if s.at == len(s.text) || s.text[s.at] != c {
		return false
	}
	s.at++
	return true
}

func (s *numberScanner) number() float64 {
	end := s.at
	for end < len(s.text) && s.text[end] > ' ' && s.text[end] != ',' && s.text[end] != ']' {
		end++
	}
	x, err := strconv.ParseFloat(string(s.text[s.at:end]), s.bitSize) // rounding by way of a float64 can miss by one place
	if errors.Is(err, strconv.ErrSyntax) {
		var spelt bool
		if x, spelt = nonFinite[string(s.text[s.at:end])]; !spelt {
			s.failed = true
			return 0
		}
	}
	s.at = end
	return x
}

// explain returns nil if the text had the wanted shape.
func (s *numberScanner) explain(want string) error {
	switch {
	case len(s.text) == 0:
		return fmt.Errorf("it has no %q", s.key)
	case s.room < 0:
		return fmt.Errorf("%q has the wrong shape: it holds far more than was asked for", s.key)
	case s.failed:
		return fmt.Errorf("%q has the wrong shape: want %s, found %s", s.key, want, excerpt(s.text[s.at:], 20))
	}
	return nil
}
