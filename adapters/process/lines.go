package process

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

var errTooLong = errors.New("the line does not end within the limit")

// A lineReader separates a harness's replies from whatever else it prints.
type lineReader struct {
	r   *bufio.Reader
	log io.Writer
	// skipped describes what the latest call of next passed to the log.
	skipped skipped
}

type skipped struct {
	lines           int
	hasSeq, unended bool
}

func newLineReader(r io.Reader, log io.Writer) *lineReader {
	return &lineReader{r: bufio.NewReaderSize(r, 64<<10), log: log}
}

// next returns the next line that starts with a brace, which is valid until the following call.
// With an error, it returns the start of any such line that was not ended.
func (l *lineReader) next(limit int) ([]byte, error) {
	l.skipped = skipped{}
	for {
		piece, err := l.r.ReadSlice('\n')
		if len(piece) > 0 {
			if piece[0] == '{' && !l.skipped.unended {
				return l.finish(piece, err, limit)
			}
			l.log.Write(piece)
			l.skipped.lines += bytes.Count(piece, []byte("\n"))
			l.skipped.hasSeq = l.skipped.hasSeq || bytes.Contains(piece, []byte(`"seq"`))
			l.skipped.unended = err != nil
		}
		if err != nil && err != bufio.ErrBufferFull {
			return nil, err
		}
	}
}

// finish reads the rest of a line. It keeps the pieces apart, so that an endless line costs no more than the limit.
func (l *lineReader) finish(piece []byte, err error, limit int) ([]byte, error) {
	var pieces [][]byte
	for size := len(piece); ; size += len(piece) {
		if size > limit {
			err = fmt.Errorf("%w of %d MiB", errTooLong, limit>>20)
		}
		switch {
		case err == bufio.ErrBufferFull:
			pieces = append(pieces, bytes.Clone(piece))
		case pieces == nil:
			return piece, err
		case err != nil:
			return pieces[0], err
		default:
			return bytes.Join(append(pieces, piece), nil), nil
		}
		piece, err = l.r.ReadSlice('\n')
	}
}
