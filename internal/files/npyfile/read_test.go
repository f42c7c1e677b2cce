package npyfile

import (
	"archive/zip"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The tests of adapters/python read files that NumPy itself wrote. These are made here, so that they can be damaged.
func array(descr, fortran, shape, data string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n", descr, fortran, shape)
	return magic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(header)))) + header + data
}

func ofBytes(shape, data string) string { return array("'|u1'", "False", shape, data) }

func archive(method uint16, contents string, names ...string) string {
	var file strings.Builder
	w := zip.NewWriter(&file)
	for _, name := range names {
		member, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: method})
		fmt.Fprint(member, contents)
	}
	w.Close()
	return file.String()
}

var readable = map[string][][]float64{
	ofBytes("", "\x07"):                                                    {{7}},
	ofBytes("2,", "\x01\xff"):                                              {{1}, {255}},
	ofBytes("2L, 1L, 2L", "\x01\x02\x03\x04"):                              {{1, 2}, {3, 4}},
	array("'|u1'", "True", "2, 3", "\x01\x04\x02\x05\x03\x06"):             {{1, 2, 3}, {4, 5, 6}},
	array("'|u1'", "True", "2, 2, 2", "\x00\x04\x02\x06\x01\x05\x03\x07"):  {{0, 1, 2, 3}, {4, 5, 6, 7}},
	array("'<i2'", "False", "1, 2", "\xfe\xff\x00\x01"):                    {{-2, 256}},
	array("'>i2'", "False", "1, 2", "\xff\xfe\x01\x00"):                    {{-2, 256}},
	array("'<f2'", "False", "1, 2", "\x00\xbe\x01\x00"):                    {{-1.5, 0x1p-24}},
	archive(zip.Deflate, ofBytes("1, 2", "\x01\x02"), "a name/or two.npy"): {{1, 2}},
}

var refused = map[string]string{
	magic:                                 "the NumPy header: the file is cut short",
	magic + "\x04\x00":                    "the NumPy header: version 4",
	magic + "\x02\x00\xff\xff\xff\xff":    "the NumPy header: its 4294967295 bytes are more than the limit",
	magic + "\x01\x00\x02\x00{}":          `the NumPy header: want descr, fortran_order and shape, found "{}"`,
	ofBytes("-1, 2", ""):                  "the NumPy header: want descr",
	ofBytes("0, 2", ""):                   "the array of shape (0, 2) is empty",
	ofBytes("2, 2", "\x01\x02\x03"):       "the file is cut short: it has 3 of the array's 4 numbers",
	ofBytes("1,", "\x01"+magic):           "more follows the array's 1 numbers",
	ofBytes("4294967296, 4294967296", ""): "the shape (4294967296, 4294967296) is more than the limit",

	array("'|O'", "False", "1,", "\x80\x04N."):                         "the array holds pickled objects",
	array("[('a', '|O')]", "False", "1,", "\x80\x04N."):                "the array has named fields",
	array("'<c8'", "False", "1,", "12345678"):                          `the array has the type "c8"`,
	array("'<f16'", "False", "1,", ""):                                 "the array holds long doubles",
	array("'<f2'", "True", "2, 2", "\x00\x00\x00\x7c\x00\x00\x00\x00"): "row 2, column 1: +Inf is not a real number",

	"PK\x03\x04":                              "the .npz archive is damaged or cut short",
	archive(zip.Store, ""):                    "the archive holds 0 arrays",
	archive(zip.Store, "", "x.npy", "y.npy"):  `the archive holds 2 arrays, ["x" "y"]`,
	archive(zip.Store, "", "xl/workbook.xml"): `the file is a zip archive, but not an .npz: it holds "xl/workbook.xml"`,
	archive(zip.Store, "1,2\n3,4\n", "x.npy"): `array "x": the NumPy header: it is missing`,
	strings.Replace(archive(zip.Store, ofBytes("4,", "good"), "x.npy"), "good", "evil", 1): `array "x": zip: checksum error`,
}

func TestRows(t *testing.T) {
	for file, want := range readable {
		if got, err := Rows([]byte(file)); !Is([]byte(file)) || err != nil || !cmp.Equal(got, want) {
			t.Errorf("%q: got %v, %v; want %v", file, got, err, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for file, want := range refused {
		if got, err := Rows([]byte(file)); got != nil || err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want the error %s", file, got, err, want)
		}
	}
}

func TestAClaimedSizeTakesNoMemory(t *testing.T) {
	huge := array("'<f8'", "False", "5000, 8000", "")
	for _, file := range []string{huge, archive(zip.Deflate, huge, "x.npy")} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Rows([]byte(file))
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err == nil || taken > 1<<20 {
			t.Errorf("got %v, after taking %d bytes", err, taken)
		}
	}
}

func FuzzRows(f *testing.F) {
	for file := range readable {
		f.Add([]byte(file))
	}
	for file := range refused {
		f.Add([]byte(file))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := Rows(file)
		if (err == nil) != (len(rows) > 0) {
			t.Fatalf("got %v, %v", rows, err)
		}
		for _, row := range rows {
			if len(row) != len(rows[0]) || math.IsNaN(row[0]-row[0]) {
				t.Fatalf("got %v", rows)
			}
		}
	})
}
