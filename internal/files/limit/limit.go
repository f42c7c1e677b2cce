// Package limit holds the limits on what the readers take, as docs/limits.md states them.
package limit

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// These are variables only so that tests can lower them.
var (
	FileBytes int64 = 1 << 30
	Vertices        = 5_000_000  // also layers, and the rows of a layer or a batch
	Edges           = 20_000_000 // also the numbers in a row
	Entries         = 40_000_000 // of all the arrays or rows in a file
	Steps           = 1_000_000
)

// ReadBytes returns the contents of r, unless they are longer than maxBytes.
func ReadBytes(r io.Reader, maxBytes int64) ([]byte, error) { return read(r, r, maxBytes) }

// ReadText is like ReadBytes, and returns UTF-8 whichever byte-order mark the contents start with.
func ReadText(r io.Reader, maxBytes int64) ([]byte, error) {
	return read(r, transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes)
}

func read(source, decoded io.Reader, maxBytes int64) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MiB", maxBytes>>20)
	var size int64
	if file, ok := source.(fs.File); ok {
		if stat, err := file.Stat(); err == nil {
			size = stat.Size()
		}
	}
	if size > maxBytes {
		return nil, tooLarge
	}
	contents := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	size, err := contents.ReadFrom(io.LimitReader(decoded, maxBytes+1))
	if size > maxBytes {
		return nil, tooLarge
	}
	return contents.Bytes(), err
}
