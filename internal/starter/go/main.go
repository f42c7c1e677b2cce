// This is an ffcheck harness: it translates between ffcheck and your library, and does nothing else.
//
// Run it with:
//
//	go build -o harness . && ffcheck check -- ./harness
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"math"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ======== YOUR LIBRARY: BEGIN ========
// Replace this demo evaluator, keeping hello, model, load, encode, evaluate and decode. Its checks go with it:
// pass invalid networks on as they are, or ffcheck will test your checks in place of the library's.
// An error is a rejection, and a panic an accident. Return errors.ErrUnsupported for a network that
// the library has no way to be handed. Your imports can go here.

// hello says what the library can do. ffcheck sends nothing else.
var hello = map[string]any{
	"name":        "go-demo",
	"version":     "1",
	"forms":       []string{"graph", "layers"}, // one or more of graph, layers, mlp, onnx
	"precision":   "float64",                   // or float32
	"activations": slices.Sorted(maps.Keys(activations)),
	"threads":     1,
}

var activations = map[string]func(x, alpha float64) float64{
	"identity":   func(x, _ float64) float64 { return x },
	"relu":       func(x, _ float64) float64 { return max(x, 0) },
	"leaky_relu": func(x, alpha float64) float64 { return max(x, 0) + alpha*min(x, 0) },
	"step":       func(x, _ float64) float64 { return math.Ceil(min(max(x, 0), 1)) },
	"sigmoid":    func(x, _ float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"tanh":       func(x, _ float64) float64 { return math.Tanh(x) },
	"softplus":   func(x, _ float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) },
	"elu":        func(x, alpha float64) float64 { return max(x, 0) + alpha*math.Expm1(min(x, 0)) },
	"gelu":       func(x, _ float64) float64 { return x * (math.Erfc(-x/math.Sqrt2) / 2) },
	"silu":       func(x, _ float64) float64 { return x / (1 + math.Exp(-x)) },
	"sin":        func(x, _ float64) float64 { return math.Sin(x) },
	"gaussian":   func(x, _ float64) float64 { return math.Exp(-x * x) },
}

// A model keeps its values in slots: the inputs, then one for each neuron.
type model struct {
	width   int
	neurons []neuron
	outputs []int
}

type neuron struct {
	sources     []int
	weights     row
	bias, alpha float64
	activate    func(x, alpha float64) float64
}

// load returns the library's model of a network, which may be invalid.
func load(form string, n network) (*model, error) {
	m := &model{}
	build := m.addLayers
	if form == "graph" {
		build = m.addGraph
	}
	if err := build(n); err != nil {
		return nil, err
	}
	if m.width == 0 || len(m.outputs) == 0 {
		return nil, errors.New("no inputs or no outputs")
	}
	for _, v := range m.neurons {
		if v.activate == nil || !finite(v.bias, v.alpha) || !finite(v.weights...) {
			return nil, errors.New("an unknown activation, or a number that is not finite")
		}
	}
	return m, nil
}

func (m *model) addGraph(n network) error {
	m.width = len(n.Inputs)
	slots, seen, incoming := map[string]int{}, map[string]bool{}, map[string][]int{}
	for i, id := range n.Inputs {
		slots[id] = i
	}
	for i, e := range n.Edges {
		incoming[e.To] = append(incoming[e.To], i)
	}
	for _, v := range n.Vertices {
		next := neuron{bias: float64(v.Bias), alpha: float64(v.Alpha), activate: activations[v.Activation]}
		for _, i := range incoming[v.ID] {
			if !seen[n.Edges[i].From] {
				return errors.New("a cycle, a wrong order, or an edge from no vertex")
			}
			next.sources = append(next.sources, slots[n.Edges[i].From])
			next.weights = append(next.weights, float64(n.Edges[i].Weight))
		}
		switch _, isInput := slots[v.ID]; {
		case seen[v.ID] || repeats(next.sources):
			return errors.New("a vertex or an edge is listed twice")
		case isInput && (next.sources != nil || v.Activation != "" || v.Bias != 0):
			return errors.New("an input has edges or parameters")
		case !isInput:
			slots[v.ID] = m.width + len(m.neurons)
			m.neurons = append(m.neurons, next)
		}
		seen[v.ID] = true
		delete(incoming, v.ID)
	}
	labels := slices.Concat(n.Inputs, n.Outputs)
	if len(incoming) > 0 || repeats(labels) || slices.ContainsFunc(labels, func(id string) bool { return !seen[id] }) {
		return errors.New("an edge or a label names no vertex, or a vertex is labelled twice")
	}
	for _, id := range n.Outputs {
		m.outputs = append(m.outputs, slots[id])
	}
	return nil
}

func (m *model) addLayers(n network) error {
	for i, l := range n.Layers {
		if len(l.Weights) == 0 || len(l.Weights) != len(l.Biases) {
			return errors.New("a layer is empty, or its biases do not fit")
		}
		if i == 0 {
			for ; m.width < len(l.Weights[0]); m.width++ {
				m.outputs = append(m.outputs, m.width)
			}
		}
		sources := m.outputs
		m.outputs = nil
		for j, weights := range l.Weights {
			if len(weights) != len(sources) {
				return errors.New("a row of weights has the wrong length")
			}
			m.outputs = append(m.outputs, m.width+len(m.neurons))
			m.neurons = append(m.neurons, neuron{sources, weights, l.Biases[j], float64(l.Alpha), activations[l.Activation]})
		}
	}
	return nil
}

func finite(xs ...float64) bool {
	return !slices.ContainsFunc(xs, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func repeats[T int | string](items []T) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(items)))) < len(items)
}

// encode returns what evaluate takes, and decode reads what it returns. Both may be the library's own types.
// A benchmark leaves these steps off the clock.
func (m *model) encode(rows [][]float64) ([][]float64, error) { return rows, nil }

func (m *model) decode(outputs [][]float64) [][]float64 { return outputs }

// evaluate returns a row of outputs for each row of inputs.
func evaluate(m *model, inputs [][]float64) ([][]float64, error) {
	outputs := make([][]float64, len(inputs))
	values := make([]float64, m.width+len(m.neurons))
	for i, x := range inputs {
		if len(x) != m.width {
			return nil, errors.New("a row of inputs has the wrong length")
		}
		copy(values, x)
		for j, v := range m.neurons {
			sum := v.bias
			for k, source := range v.sources {
				sum += v.weights[k] * values[source]
			}
			values[m.width+j] = v.activate(sum, v.alpha)
		}
		for _, slot := range m.outputs {
			outputs[i] = append(outputs[i], values[slot])
		}
	}
	return outputs, nil
}

// ======== YOUR LIBRARY: END ========

// A network has only the fields of its form.
type network struct {
	Inputs, Outputs []string
	Vertices        []struct {
		ID         string
		Bias       number
		Activation string // empty for an input
		Alpha      number
	}
	Edges []struct {
		From, To string
		Weight   number
	}
	Layers []struct {
		Weights    []row // one for each neuron
		Biases     row
		Activation string
		Alpha      number
	}
	onnxModel
}

type onnxModel struct {
	ONNX  []byte
	Input struct {
		Name  string
		Shape []int // -1 is the batch
	}
	Output struct{ Name string }
}

// A number is a float64 that may be spelt "NaN", "Infinity" or "-Infinity", and a row holds such numbers.
type (
	number float64
	row    []float64
)

func (x *number) UnmarshalJSON(text []byte) (err error) {
	*(*float64)(x), err = strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	return err
}

func (r *row) UnmarshalJSON(text []byte) error {
	for _, word := range strings.FieldsFunc(string(text), func(c rune) bool { return strings.ContainsRune(`[", ]`, c) }) {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return err
		}
		*r = append(*r, x)
	}
	return nil
}

var nonFinite = map[string]string{"NaN": "NaN", "+Inf": "Infinity", "-Inf": "-Infinity"}

func writeNumbers(rows [][]float64) [][]any {
	written := make([][]any, len(rows))
	for i, outputs := range rows {
		written[i] = make([]any, len(outputs))
		for j, y := range outputs {
			written[i][j] = y
			if math.IsNaN(y) || math.IsInf(y, 0) {
				written[i][j] = nonFinite[fmt.Sprint(y)]
			}
		}
	}
	return written
}

type request struct {
	Seq, ID, Repeat int
	Op, Form        string
	Network         network
	Inputs          [][]float64
	Batches         [][][]float64
	onnxModel
}

var models = map[int]*model{}

// answer fills in the reply to r.
func answer(r request, reply map[string]any) (err error) {
	switch r.Op {
	case "hello":
		reply["protocol"], reply["timing"] = 1, true
		maps.Copy(reply, hello)
	case "load":
		r.Network.onnxModel = r.onnxModel
		start := time.Now()
		m, err := load(r.Form, r.Network)
		if err != nil {
			return err
		}
		models[r.ID], reply["nanoseconds"] = m, time.Since(start)
	case "eval":
		var outputs [][][]any
		_, outputs, err = measure(models[r.ID], evaluate, [][][]float64{r.Inputs}, 1)
		reply["outputs"] = slices.Concat(outputs...)
	case "time":
		reply["nanoseconds"], reply["outputs"], err = measure(models[r.ID], evaluate, r.Batches, r.Repeat)
	case "close":
		delete(models, r.ID)
	default:
		err = fmt.Errorf("%w: unknown op %s", errors.ErrUnsupported, r.Op)
	}
	return err
}

// measure calls the model's encode and decode, where it has them, off the clock.
func measure[In, Out any](m *model, evaluate func(*model, In) (Out, error), batches [][][]float64, repeat int) (elapsed time.Duration, outputs [][][]any, err error) {
	encode := func(rows [][]float64) (In, error) { return any(rows).(In), nil }
	decode := func(result Out) [][]float64 { return any(result).([][]float64) }
	if own, ok := any(m).(interface{ encode([][]float64) (In, error) }); ok {
		encode = own.encode
	}
	if own, ok := any(m).(interface{ decode(Out) [][]float64 }); ok {
		decode = own.decode
	}
	var inputs []In
	for i := 0; i < len(batches) && repeat > 1; i++ {
		rows := slices.Clone(batches[i])
		for r := range rows {
			rows[r] = slices.Clone(rows[r])
		}
		input, err := encode(rows)
		if err != nil {
			return 0, nil, err
		}
		inputs = append(inputs, input)
	}
	start := time.Now()
	for range repeat - 1 {
		for _, input := range inputs {
			if _, err := evaluate(m, input); err != nil {
				return 0, nil, err
			}
		}
	}
	elapsed = time.Since(start)
	// The last round is judged. Its inputs are fresh, and its outputs copied before the library can reuse its buffer.
	for _, rows := range batches {
		input, err := encode(rows)
		if err != nil {
			return 0, nil, err
		}
		start = time.Now()
		result, err := evaluate(m, input)
		if elapsed += time.Since(start); err != nil {
			return 0, nil, err
		}
		outputs = append(outputs, writeNumbers(decode(result)))
	}
	return elapsed, outputs, nil
}

func serve(r request) (reply map[string]any) {
	refusal := func(kind string, cause any) map[string]any {
		return map[string]any{"seq": r.Seq, "error": map[string]string{"kind": kind, "message": fmt.Sprint(cause)}}
	}
	defer func() {
		if cause := recover(); cause != nil {
			debug.PrintStack()
			reply = refusal("failed", cause)
		}
	}()
	reply = map[string]any{"seq": r.Seq}
	switch err := answer(r, reply); {
	case errors.Is(err, errors.ErrUnsupported):
		return refusal("unsupported", err)
	case err != nil:
		return refusal("invalid", err)
	}
	return reply
}

func main() {
	requests, replies := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr // what the library prints cannot be taken for a reply
	for {
		var r request
		err := requests.Decode(&r)
		if err == nil {
			err = replies.Encode(serve(r))
		}
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
	}
}
