package spec

import (
	"io"
	"slices"
	"strings"
)

// ReadNetwork reads a network file. An error names the line, the key and the cause.
// The network is not validated.
func ReadNetwork(r io.Reader) (Network, error) { return readFile(r, (*walker).network) }

// ReadCase reads a case file.
func ReadCase(r io.Reader) (Case, error) { return readFile(r, (*walker).testCase) }

// UnmarshalJSON reads a case that is part of another file.
func (c *Case) UnmarshalJSON(text []byte) (err error) {
	*c, err = walk(text, true, (*walker).testCase)
	return err
}

// UnmarshalJSON reads an array of arrays of numbers.
func (rows *Rows) UnmarshalJSON(text []byte) (err error) {
	*rows, err = walk(text, true, (*walker).rows)
	return err
}

func readFile[T any](r io.Reader, read func(*walker) T) (result T, err error) {
	text, err := readText(r)
	if err != nil {
		return result, err
	}
	return walk(text, false, read)
}

var (
	networkKeys  = []string{"format", "layers", "inputs", "outputs", "vertices", "edges"}
	layerKeys    = []string{"weights", "biases", "activation", "alpha"}
	vertexKeys   = []string{"id", "bias", "activation", "alpha"}
	edgeKeys     = []string{"from", "to", "weight"}
	caseKeys     = []string{"format", "property", "network", "inputs", "form", "encoding", "others", "steps", "overwrite_arguments", "callers"}
	otherKeys    = []string{"network", "form"}
	callKeys     = []string{"network", "inputs", "chained", "close"}
	encodingKeys = []string{"opset", "matmul", "trans_b", "row_bias", "scalar_bias", "fixed_batch", "constants", "spelt_out", "elementwise"}
)

func (w *walker) network() Network {
	var (
		g        Graph
		ls       Layers
		vertices []fields
	)
	w.format(networkFormat)
	f := w.object(networkKeys, func(key string) {
		switch key {
		case "format":
			w.skipValue()
		case "layers":
			ls = list(w, maxVertices, (*walker).layer)
		case "inputs":
			g.Inputs = list(w, maxVertices, (*walker).str)
		case "outputs":
			g.Outputs = list(w, maxVertices, (*walker).str)
		case "vertices":
			g.Vertices = list(w, maxVertices, func(w *walker) Vertex {
				v, f := w.vertex()
				vertices = append(vertices, f)
				return v
			})
		case "edges":
			g.Edges = list(w, maxEdges, (*walker).edge)
		}
	})
	graphKeys := networkKeys[2:]
	if !f.has("layers") && !slices.ContainsFunc(graphKeys, f.has) {
		w.failAt(f.start, `a network needs "layers", or "inputs", "outputs", "vertices" and "edges"`)
	}
	if f.has("layers") {
		if i := slices.IndexFunc(graphKeys, f.has); i >= 0 {
			w.failAt(f.start, `a network has "layers" or %q, not both`, graphKeys[i])
		}
		return ls
	}
	w.require(f, graphKeys...)
	w.requireParameters(&g, vertices)
	return &g
}

// requireParameters runs last, because a file may list its inputs after its vertices.
func (w *walker) requireParameters(g *Graph, vertices []fields) {
	isInput := setOf(g.Inputs)
	for i, f := range vertices {
		v := &g.Vertices[i]
		if isInput[v.ID] {
			if v.bare() && (f.has("bias") || f.has("alpha") || f.has("activation")) {
				v.Activation.Name = Identity // so that validation sees even a bias of 0
			}
			continue
		}
		for _, key := range []string{"bias", "activation"} {
			if !f.has(key) && w.err == nil {
				w.path = append(w.path, pathStep{key: "vertices"}, pathStep{index: i})
				w.failAt(f.start, "the key %q is missing, and %.40q is not an input", key, v.ID)
				return
			}
		}
	}
}

func (w *walker) vertex() (v Vertex, f fields) {
	f = w.object(vertexKeys, func(key string) {
		switch key {
		case "id":
			v.ID = w.str()
		case "bias":
			v.Bias = w.real()
		default:
			w.activationField(key, &v.Activation)
		}
	})
	w.require(f, "id")
	w.finishActivation(f, &v.Activation)
	return v, f
}

func (w *walker) edge() (e Edge) {
	w.require(w.object(edgeKeys, func(key string) {
		switch key {
		case "from":
			e.From = w.str()
		case "to":
			e.To = w.str()
		case "weight":
			e.Weight = w.real()
		}
	}), edgeKeys...)
	return e
}

func (w *walker) layer() (l Layer) {
	f := w.object(layerKeys, func(key string) {
		switch key {
		case "weights":
			l.Weights = w.rows()
		case "biases":
			l.Biases = w.row()
		default:
			w.activationField(key, &l.Activation)
		}
	})
	w.require(f, "weights", "biases", "activation")
	w.finishActivation(f, &l.Activation)
	return l
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func (w *walker) activationField(key string, a *Activation) {
	if key == "alpha" {
		a.Alpha = w.real()
		return
	}
	if a.Name = w.str(); a.known() {
		return
	}
	typed := separators.Replace(a.Name)
	for _, name := range builtIn { // people write ReLU and LeakyReLU
		if strings.EqualFold(separators.Replace(name), typed) {
			a.Name = name
		}
	}
}

func (w *walker) finishActivation(f fields, a *Activation) {
	switch {
	case !f.has("alpha"):
		*a = Named(a.Name)
	case a.known() && !a.HasAlpha():
		w.failAt(f.start, `%s takes no "alpha"`, a.Name)
	case !a.known():
		a.Alpha = 0
	}
}

func (w *walker) row() []float64 { return list(w, maxEdges, (*walker).real) }

func (w *walker) rows() [][]float64 { return list(w, maxVertices, (*walker).row) }

func (w *walker) testCase() (c Case) {
	w.format(caseFormat)
	f := w.object(caseKeys, func(key string) {
		switch key {
		case "format":
			w.skipValue()
		case "property":
			c.Property = w.str()
		case "network":
			c.Network = w.network()
		case "inputs":
			c.Inputs = w.inputs()
		case "form":
			c.Form = w.form()
		case "encoding":
			c.Encoding = w.encoding()
		case "others":
			c.Others = list(w, maxSteps, (*walker).other)
		case "steps":
			c.Steps = list(w, maxSteps, (*walker).call)
		case "overwrite_arguments":
			c.OverwriteArguments = w.boolean()
		case "callers":
			c.Callers = w.integer(maxCallers)
		}
	})
	w.require(f, "property", "network", "inputs")
	for i, step := range c.Steps {
		if step.Network > len(c.Others) {
			w.failAt(f.start, "steps[%d] uses network %d, but there are %d others", i, step.Network, len(c.Others))
		}
	}
	return c
}

// inputs reads a batch for an evaluator. A row of the wrong length is part of some cases.
func (w *walker) inputs() [][]float64 { return w.batch((*walker).inputRow) }

func (w *walker) batch(row func(*walker) []float64) [][]float64 {
	start, rows := w.next(), list(w, maxVertices, row)
	if len(rows) == 0 {
		w.failAt(start, "there are no rows")
	}
	return rows
}

func (w *walker) inputRow() []float64 {
	return list(w, maxEdges, func(w *walker) float64 {
		at, x := w.next(), w.real()
		if !finite(x) {
			w.failAt(at, "an input must be a real number")
		}
		return x
	})
}

func (w *walker) form() Form {
	at, form := w.next(), Form(w.str())
	if !slices.Contains(forms, form) {
		w.failAt(at, "%.40q is not one of %v", form, forms)
	}
	return form
}

func (w *walker) encoding() (e Encoding) {
	flags := []*bool{&e.MatMul, &e.TransB, &e.RowBias, &e.ScalarBias, &e.FixedBatch, &e.Constants, &e.SpeltOut, &e.Elementwise}
	w.object(encodingKeys, func(key string) {
		if key == "opset" {
			e.Opset = w.integer(1000)
		} else {
			*flags[slices.Index(encodingKeys, key)-1] = w.boolean()
		}
	})
	return e
}

func (w *walker) other() (other OtherNetwork) {
	w.require(w.object(otherKeys, func(key string) {
		if key == "form" {
			other.Form = w.form()
		} else {
			other.Network = w.network()
		}
	}), "network")
	return other
}

func (w *walker) call() (call Call) {
	w.require(w.object(callKeys, func(key string) {
		switch key {
		case "network":
			call.Network = w.integer(maxSteps)
		case "inputs":
			call.Inputs = w.inputs()
		case "chained":
			call.Chained = w.boolean()
		case "close":
			call.Close = w.boolean()
		}
	}), "network")
	return call
}
