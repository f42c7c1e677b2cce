package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	networkFormat = "ffcheck/1"
	caseFormat    = "ffcheck-case/1"
)

// MarshalJSON returns g as a network file, on one line. Invalid graphs are written as they are.
func (g Graph) MarshalJSON() ([]byte, error) { return g.appendJSON(nil), writable(&g) }

// MarshalJSON returns ls as a network file, on one line. Invalid layers are written as they are.
func (ls Layers) MarshalJSON() ([]byte, error) { return ls.appendJSON(nil), writable(ls) }

func writable(n Network) (err error) {
	if isNil(n) {
		return errors.New("the case has no network")
	}
	if g, ok := n.(*Graph); ok {
		for _, v := range g.Vertices {
			if !utf8.ValidString(v.ID) {
				return fmt.Errorf("the name %q is not UTF-8, so it cannot be written to a file", v.ID)
			}
		}
	}
	n.activations(func(a *Activation) {
		if a.Custom != nil {
			err = errors.New("a custom activation cannot be written to a file")
		}
	})
	return err
}

func (g *Graph) appendJSON(b []byte) []byte {
	b = append(b, `{"format":"`+networkFormat+`"`...)
	b = appendList(key(b, "inputs"), g.Inputs, appendString)
	b = appendList(key(b, "outputs"), g.Outputs, appendString)
	isInput := setOf(g.Inputs)
	b = appendList(key(b, "vertices"), g.Vertices, func(b []byte, v Vertex) []byte {
		b = appendString(append(b, `{"id":`...), v.ID)
		if !isInput[v.ID] || !v.bare() {
			b = appendReal(key(b, "bias"), v.Bias)
		}
		if !isInput[v.ID] || v.Activation.Name != "" {
			b = appendActivation(b, v.Activation)
		}
		return append(b, '}')
	})
	b = appendList(key(b, "edges"), g.Edges, func(b []byte, e Edge) []byte {
		b = appendString(append(b, `{"from":`...), e.From)
		b = appendString(key(b, "to"), e.To)
		return append(appendReal(key(b, "weight"), e.Weight), '}')
	})
	return append(b, '}')
}

func (ls Layers) appendJSON(b []byte) []byte {
	b = append(b, `{"format":"`+networkFormat+`"`...)
	b = appendList(key(b, "layers"), ls, func(b []byte, l Layer) []byte {
		b = appendList(append(b, `{"weights":`...), l.Weights, appendRow)
		b = appendRow(key(b, "biases"), l.Biases)
		return append(appendActivation(b, l.Activation), '}')
	})
	return append(b, '}')
}

// MarshalJSON returns c as a case file, on one line.
func (c Case) MarshalJSON() ([]byte, error) {
	err := writable(c.Network)
	for _, other := range c.Others {
		err = errors.Join(err, writable(other.Network))
	}
	if err != nil {
		return nil, err
	}
	b := appendString(key([]byte(`{"format":"`+caseFormat+`"`), "property"), c.Property)
	b = appendOther(append(b, ','), OtherNetwork{c.Network, c.Form, c.Head})
	b = appendList(key(b, "inputs"), c.Inputs, rowWriter(c.Network))
	if len(c.Cotangents) > 0 {
		b = appendList(key(b, "cotangents"), c.Cotangents, appendRow)
	}
	if c.Encoding != (Encoding{}) {
		encoding, _ := json.Marshal(c.Encoding) // plain fields cannot fail
		b = append(key(b, "encoding"), encoding...)
	}
	if len(c.Others) > 0 {
		b = appendList(key(b, "others"), c.Others, func(b []byte, other OtherNetwork) []byte {
			return append(appendOther(append(b, '{'), other), '}')
		})
	}
	if len(c.Steps) > 0 {
		b = appendList(key(b, "steps"), c.Steps, func(b []byte, call Call) []byte { return appendCall(b, call, rowWriter(c.Network)) })
	}
	b = appendFlag(b, "overwrite_arguments", c.OverwriteArguments)
	if c.Layout != "" {
		b = appendString(key(b, "layout"), c.Layout)
	}
	b = appendFlag(b, "eval_first", c.EvalFirst)
	b = appendFlag(b, "skip_evals", c.SkipEvals)
	b = appendFlag(b, "alternates", c.Alternates)
	b = appendFlag(b, "flaky", c.Flaky)
	if c.Callers > 0 {
		b = strconv.AppendInt(key(b, "callers"), int64(c.Callers), 10)
	}
	return append(b, '}'), nil
}

func appendOther(b []byte, other OtherNetwork) []byte {
	b = other.Network.appendJSON(append(b, `"network":`...))
	if other.Form != "" {
		b = appendString(key(b, "form"), string(other.Form))
	}
	if other.Head != "" {
		b = appendString(key(b, "head"), string(other.Head))
	}
	return b
}

func appendCall(b []byte, call Call, appendRow func([]byte, []float64) []byte) []byte {
	b = strconv.AppendInt(append(b, `{"network":`...), int64(call.Network), 10)
	if len(call.Inputs) > 0 {
		b = appendList(key(b, "inputs"), call.Inputs, appendRow)
	}
	return append(appendFlag(appendFlag(b, "chained", call.Chained), "close", call.Close), '}')
}

// Rows is a batch that is written and read as ffcheck's files spell numbers:
// with a point or an exponent, or as "NaN", "Infinity" or "-Infinity".
type Rows [][]float64

// MarshalJSON returns an array of arrays, never null.
func (rows Rows) MarshalJSON() ([]byte, error) { return appendList(nil, rows, appendRow), nil }

func appendActivation(b []byte, a Activation) []byte {
	b = appendString(key(b, "activation"), a.Name)
	if a.HasAlpha() {
		b = appendReal(key(b, "alpha"), a.Alpha)
	}
	return b
}

func key(b []byte, name string) []byte {
	return append(append(append(b, `,"`...), name...), `":`...)
}

func appendFlag(b []byte, name string, set bool) []byte {
	if !set {
		return b
	}
	return append(key(b, name), "true"...)
}

func appendList[T any](b []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	b = append(b, '[')
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendItem(b, item)
	}
	return append(b, ']')
}

func appendRow(b []byte, row []float64) []byte { return appendList(b, row, appendReal) }

func appendString(b []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(b, '"'), s...), '"') // the usual case, without an allocation
	}
	quoted, _ := json.Marshal(s) // a string cannot fail
	return append(b, quoted...)
}

// appendReal always writes a point or an exponent, so that no parser takes x for an integer.
func appendReal(b []byte, x float64) []byte {
	switch {
	case math.IsNaN(x):
		return append(b, `"NaN"`...)
	case math.IsInf(x, 1):
		return append(b, `"Infinity"`...)
	case math.IsInf(x, -1):
		return append(b, `"-Infinity"`...)
	}
	start := len(b)
	b = strconv.AppendFloat(b, x, 'g', -1, 64)
	if !bytes.ContainsAny(b[start:], ".e") {
		b = append(b, ".0"...)
	}
	return b
}
