package npyfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"example.com/ffcheck/internal/files/limit"
)

// maxHeader is far more than any array of plain numbers needs.
const maxHeader = 1 << 16

// A header describes an array, as a table of rows.
type header struct {
	kind          string // such as f4
	order         binary.ByteOrder
	fortran       bool // the first index changes fastest
	shape         []int
	rows, columns int
}

var (
	descrKey = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	orderKey = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeKey = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	number   = regexp.MustCompile(`\d+`)
)

func readHeader(r io.Reader) (h header, err error) {
	text, err := headerText(r)
	if err != nil {
		return h, fmt.Errorf("the NumPy header: %w", err)
	}
	descr, order, shape := descrKey.FindStringSubmatch(text), orderKey.FindStringSubmatch(text), shapeKey.FindStringSubmatch(text)
	if descr == nil || order == nil || shape == nil {
		return h, fmt.Errorf("the NumPy header: want descr, fortran_order and shape, found %.80q", strings.TrimSpace(text))
	}
	h = header{kind: descr[2], order: binary.LittleEndian, fortran: order[1] == "True"}
	if descr[1] == ">" {
		h.order = binary.BigEndian
	}
	return h, h.setShape(shape[1])
}

func headerText(r io.Reader) (string, error) {
	start := make([]byte, len(magic)+2)
	if err := fill(r, start); err != nil {
		return "", err
	}
	version, length := start[len(magic)], make([]byte, 4)
	if !strings.HasPrefix(string(start), magic) {
		return "", errors.New("it is missing")
	} else if version < 1 || version > 3 {
		return "", fmt.Errorf("version %d is not one of 1, 2 and 3", version)
	}
	if err := fill(r, length[:min(4, 2*version)]); err != nil { // version 1 has two bytes
		return "", err
	}
	size := binary.LittleEndian.Uint32(length)
	if size > maxHeader {
		return "", fmt.Errorf("its %d bytes are more than the limit of %d", size, maxHeader)
	}
	text := make([]byte, size)
	err := fill(r, text)
	return string(text), err
}

// setShape takes the first axis for the rows. An array of one axis is a column, as np.savetxt writes it.
func (h *header) setShape(text string) error {
	entries := 1.0 // which cannot wrap around
	for _, digits := range number.FindAllString(text, -1) {
		size, _ := strconv.Atoi(digits) // out of range, it is the largest int
		if h.shape, entries = append(h.shape, size), entries*float64(size); size == 0 {
			return fmt.Errorf("the array of shape (%.80s) is empty", text)
		}
	}
	if h.rows = 1; len(h.shape) > 0 {
		h.rows = h.shape[0]
	}
	if h.rows > limit.Vertices || entries > float64(limit.Entries) || len(h.shape) > maxAxes {
		return fmt.Errorf("the shape (%.80s) is more than the limit of %d rows, %d numbers or %d axes", text, limit.Vertices, limit.Entries, maxAxes)
	}
	h.columns = int(entries) / h.rows
	return nil
}

// maxAxes is NumPy's own limit.
const maxAxes = 64

// place returns where the i-th number of the flattened array is stored.
func (h *header) place(i int) (stored int) {
	if !h.fortran {
		return i
	}
	for axis := len(h.shape) - 1; axis >= 0; axis-- {
		size := h.shape[axis]
		stored, i = stored*size+i%size, i/size
	}
	return stored
}

var errCutShort = errors.New("the file is cut short")

func fill(r io.Reader, b []byte) error {
	_, err := io.ReadFull(r, b)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return errCutShort
	}
	return err
}
