// Package inputs reads a file of input rows, in whichever format its contents have.
package inputs

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	"example.com/ffcheck/internal/files/csvfile"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/internal/files/npyfile"
)

var startsAsJSON = regexp.MustCompile(`^\s*(\{|\[\s*([\[\]\d"{-]|$))`)

// Read returns one or more rows of finite numbers, all of one length.
// The notice, if any, says how a line was taken that could be read in two ways.
func Read(r io.Reader) (rows [][]float64, notice string, err error) {
	file, err := limit.ReadText(r, limit.FileBytes) // without a byte-order mark, it changes nothing
	switch {
	case err != nil:
	case npyfile.Is(file):
		rows, err = npyfile.Rows(file)
	case isPickle(file):
		err = errors.New("the file is a Python pickle, which is never loaded: save the rows with np.save")
	case startsAsJSON.Match(file):
		rows, err = jsonfile.Parse(file, false, readEvenRows)
	default:
		return csvfile.Rows(string(file))
	}
	return rows, "", err
}

// isPickle knows the protocols 2 to 5, which start with their number.
func isPickle(file []byte) bool {
	rest, ok := bytes.CutPrefix(file, []byte{0x80})
	return ok && len(rest) > 0 && rest[0] >= 2 && rest[0] <= 5
}
