package spec

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on what the readers take, as docs/limits.md states them. Tests lower the variables.
var (
	maxFileBytes int64 = 1 << 30
	maxVertices        = 5_000_000  // also layers, and the rows of a layer or a batch
	maxEdges           = 20_000_000 // also the numbers in a row
	maxEntries         = 40_000_000 // of all the arrays or rows in a file
	maxSteps           = 1_000_000
)

const (
	maxNesting      = 10_000 // encoding/json's
	maxHeadingLines = 1000   // above the first row of CSV
	maxCallers      = 64
)

// readText returns the contents of r as UTF-8, whichever byte-order mark they start with.
func readText(r io.Reader) ([]byte, error) {
	tooLarge := fmt.Errorf("the file is larger than the limit of %d MiB", maxFileBytes>>20)
	var size int64
	if file, ok := r.(fs.File); ok {
		if stat, err := file.Stat(); err == nil {
			size = stat.Size()
		}
	}
	if size > maxFileBytes {
		return nil, tooLarge
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	size, err := text.ReadFrom(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if size > maxFileBytes {
		return nil, tooLarge
	}
	return text.Bytes(), err
}
