package process

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/spec"
)

// A reply holds valid JSON by key. Unlike a struct, it does not take "Error" for "error".
type reply map[string]json.RawMessage

// parseReply reads the line that should answer request seq. A refusal is the harness's own error.
func parseReply(line []byte, seq int) (r reply, refusal, malformed error) {
	if json.Unmarshal(line, &r) != nil {
		if err := json.Unmarshal(quoteBareWords(line), &r); err != nil {
			return nil, nil, fmt.Errorf("broken JSON: %v%s", err, syntaxHint(line))
		}
	}
	var echoed float64
	if !r.has("seq") {
		return nil, nil, errors.New(`it has no "seq"; any line that starts with { is taken for a reply`)
	}
	if json.Unmarshal(r["seq"], &echoed) != nil || echoed != float64(seq) {
		return nil, nil, fmt.Errorf(`wrong "seq": got %s, want %d`, excerpt(r["seq"], 40), seq)
	}
	if r.has("error") {
		refusal, malformed = parseRefusal(r["error"])
	}
	return r, refusal, malformed
}

func (r reply) has(key string) bool { return r[key] != nil && string(r[key]) != "null" }

func parseRefusal(text []byte) (refusal, malformed error) {
	var fields map[string]any
	json.Unmarshal(text, &fields) // anything but an object has no kind
	message, _ := fields["message"].(string)
	message = cmp.Or(excerpt([]byte(message), 2000), "the harness gave no message")
	switch fields["kind"] {
	case "invalid":
		return errors.New(message), nil
	case "unsupported":
		return fmt.Errorf("%w: %s", errors.ErrUnsupported, message), nil
	case "failed":
		return fmt.Errorf("%w: %s", spec.ErrFailed, message), nil
	}
	return nil, errors.New(`"error" is not an object with the "kind" invalid, unsupported or failed`)
}

// quoteBareWords makes strings of the NaN, Infinity and -Infinity that Python writes.
func quoteBareWords(line []byte) []byte {
	quoted := make([]byte, 0, len(line)+16)
	inString := false
	for len(line) > 0 {
		n, quote := 1, ""
		switch c := line[0]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			n = min(2, len(line))
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if bytes.HasPrefix(line, []byte(word)) {
					n, quote = len(word), `"`
				}
			}
		}
		quoted = append(append(append(quoted, quote...), line[:n]...), quote...)
		line = line[n:]
	}
	return quoted
}

var printfNonFinite = regexp.MustCompile(`(?i)[\[,]\s*[-+]?(nan|inf)\s*[\],]`)

func syntaxHint(line []byte) string {
	switch {
	case string(bytes.TrimSpace(line)) == "{":
		return " (a reply must be on one line)"
	case printfNonFinite.Match(line[:min(len(line), 1<<20)]):
		return ` (write a non-finite number as "NaN", "Infinity" or "-Infinity")`
	}
	return ""
}

func (r reply) nanoseconds() (elapsed time.Duration, given bool, err error) {
	if !r.has("nanoseconds") {
		return 0, false, nil
	}
	var ns float64
	if json.Unmarshal(r["nanoseconds"], &ns) != nil || ns < 0 || ns >= math.MaxInt64 {
		return 0, false, errors.New(`"nanoseconds" is not a duration`)
	}
	return time.Duration(math.Round(ns)), true, nil
}

func (r reply) outputs(p spec.Precision, asked int) ([][]float64, error) {
	s := newNumberScanner(r, "outputs", p, asked)
	rows := s.rows()
	return rows, s.explain("an array of rows, each an array of numbers")
}

// gradients fills theta and inputs, each unless it is nil.
func (r reply) gradients(p spec.Precision, asked int, theta []float64, inputs [][]float64) error {
	if theta != nil {
		s := newNumberScanner(r, "theta", p, asked)
		got := scanArray(s, s.number)
		if err := s.explain("one flat array of numbers"); err != nil {
			return err
		} else if copy(theta, got); len(got) != len(theta) {
			return fmt.Errorf(`"theta" has the wrong shape: %s, want %d, one for each weight and bias, summed over the rows`, describe.Count(len(got), "number"), len(theta))
		}
	}
	if inputs == nil {
		return nil
	}
	s := newNumberScanner(r, "inputs", p, asked)
	rows := s.rows()
	if err := s.explain("an array of rows, each an array of numbers"); err != nil {
		return err
	} else if len(rows) != len(inputs) {
		return fmt.Errorf(`"inputs" has the wrong shape: %s, want %d`, describe.Count(len(rows), "row"), len(inputs))
	}
	for i, row := range rows {
		if copy(inputs[i], row); len(row) != len(inputs[i]) {
			return fmt.Errorf(`"inputs" has the wrong shape: %s in row %d, want %d`, describe.Count(len(row), "number"), i+1, len(inputs[i]))
		}
	}
	return nil
}

func (r reply) timing(p spec.Precision, asked int) (time.Duration, [][][]float64, error) {
	elapsed, given, err := r.nanoseconds()
	if !given {
		return 0, nil, cmp.Or(err, errors.New(`it has no "nanoseconds"`))
	}
	s := newNumberScanner(r, "outputs", p, asked)
	batches := scanArray(s, s.rows)
	return elapsed, batches, s.explain("an array of batches, each an array of rows of numbers")
}

// excerpt returns at most that many bytes of foreign text.
func excerpt(text []byte, most int) string {
	text = bytes.TrimSpace(text)
	start := strings.ToValidUTF8(string(text[:min(len(text), most)]), "\uFFFD")
	if len(text) > most {
		return start + "..."
	}
	return start
}
