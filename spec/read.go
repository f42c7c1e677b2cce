package spec

import (
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.com/ffcheck/internal/activation"
	"example.com/ffcheck/internal/files/inputs"
	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/internal/placement"
)

// ReadNetwork reads a network file. An error names the line, the key and the cause.
// The network is not validated.
func ReadNetwork(r io.Reader) (Network, error) { return jsonfile.Read(r, limit.FileBytes, readNetwork) }

// ReadCase reads a case file.
func ReadCase(r io.Reader) (Case, error) { return jsonfile.Read(r, limit.FileBytes, readCase) }

// UnmarshalJSON reads a case that is part of another file.
func (c *Case) UnmarshalJSON(text []byte) (err error) {
	*c, err = jsonfile.Parse(text, true, readCase)
	return err
}

// UnmarshalJSON reads an array of arrays of numbers.
func (rows *Rows) UnmarshalJSON(text []byte) (err error) {
	*rows, err = jsonfile.Parse(text, true, readRows)
	return err
}

const maxCallers, maxInEncoding = 64, 1000

var (
	networkKeys = []string{"format", "layers", "inputs", "outputs", "vertices", "edges"}
	layerKeys   = []string{"weights", "biases", "activation", "alpha"}
	vertexKeys  = []string{"id", "bias", "activation", "alpha"}
	edgeKeys    = []string{"from", "to", "weight"}
	caseKeys    = []string{"format", "property", "network", "inputs", "cotangents", "eval_first", "skip_evals", "alternates", "head", "form", "encoding", "others", "steps", "overwrite_arguments", "layout", "callers", "flaky"}
	otherKeys   = []string{"network", "form", "head"}
	callKeys    = []string{"network", "inputs", "chained", "close"}
)

func readNetwork(r *jsonfile.Reader) Network {
	if r.HasFormat(quantizedFormat) {
		return readQuantized(r)
	}
	var (
		g        Graph
		ls       Layers
		vertices []jsonfile.Object
	)
	r.Format(networkFormat)
	f := r.Object(networkKeys, func(key string) {
		switch key {
		case "format":
			r.Skip()
		case "layers":
			ls = jsonfile.List(r, limit.Vertices, readLayer)
		case "inputs":
			g.Inputs = jsonfile.List(r, limit.Vertices, (*jsonfile.Reader).Text)
		case "outputs":
			g.Outputs = jsonfile.List(r, limit.Vertices, (*jsonfile.Reader).Text)
		case "vertices":
			g.Vertices = jsonfile.List(r, limit.Vertices, func(r *jsonfile.Reader) Vertex {
				v, f := readVertex(r)
				vertices = append(vertices, f)
				return v
			})
		case "edges":
			g.Edges = jsonfile.List(r, limit.Edges, readEdge)
		}
	})
	graphKeys := networkKeys[2:]
	if !f.Has("layers") && !slices.ContainsFunc(graphKeys, f.Has) {
		r.FailAt(f.Start, `a network needs "layers", or "inputs", "outputs", "vertices" and "edges"`)
	}
	if f.Has("layers") {
		if i := slices.IndexFunc(graphKeys, f.Has); i >= 0 {
			r.FailAt(f.Start, `a network has "layers" or %q, not both`, graphKeys[i])
		}
		return ls
	}
	r.Require(f, graphKeys...)
	requireParameters(r, &g, vertices)
	return &g
}

// requireParameters runs last, because a file may list its inputs after its vertices.
func requireParameters(r *jsonfile.Reader, g *Graph, vertices []jsonfile.Object) {
	isInput := setOf(g.Inputs)
	for i, f := range vertices {
		v := &g.Vertices[i]
		if isInput[v.ID] {
			if v.bare() && (f.Has("bias") || f.Has("alpha") || f.Has("activation")) {
				v.Activation.Name = Identity // so that validation sees even a bias of 0
			}
			continue
		}
		for _, key := range []string{"bias", "activation"} {
			if !f.Has(key) {
				r.FailAt(f.Start, "vertices[%d]: the key %q is missing, and %.40q is not an input", i, key, v.ID)
				return
			}
		}
	}
}

func readVertex(r *jsonfile.Reader) (v Vertex, f jsonfile.Object) {
	f = r.Object(vertexKeys, func(key string) {
		switch key {
		case "id":
			v.ID = r.Text()
		case "bias":
			v.Bias = r.Real()
		default:
			readActivationField(r, key, &v.Activation)
		}
	})
	r.Require(f, "id")
	finishActivation(r, f, &v.Activation)
	return v, f
}

func readEdge(r *jsonfile.Reader) (e Edge) {
	r.Require(r.Object(edgeKeys, func(key string) {
		switch key {
		case "from":
			e.From = r.Text()
		case "to":
			e.To = r.Text()
		case "weight":
			e.Weight = r.Real()
		}
	}), edgeKeys...)
	return e
}

func readLayer(r *jsonfile.Reader) (l Layer) {
	f := r.Object(layerKeys, func(key string) {
		switch key {
		case "weights":
			l.Weights = readRows(r)
		case "biases":
			l.Biases = readRow(r)
		default:
			readActivationField(r, key, &l.Activation)
		}
	})
	r.Require(f, "weights", "biases", "activation")
	finishActivation(r, f, &l.Activation)
	return l
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func readActivationField(r *jsonfile.Reader, key string, a *Activation) {
	if key == "alpha" {
		a.Alpha = r.Real()
		return
	}
	if a.Name = r.Text(); a.known() {
		return
	}
	typed := separators.Replace(a.Name)
	for _, name := range activation.Names() { // people write ReLU and LeakyReLU
		if strings.EqualFold(separators.Replace(name), typed) {
			a.Name = name
		}
	}
}

func finishActivation(r *jsonfile.Reader, f jsonfile.Object, a *Activation) {
	switch {
	case !f.Has("alpha"):
		*a = Named(a.Name)
	case a.known() && !a.HasAlpha():
		r.FailAt(f.Start, `%s takes no "alpha"`, a.Name)
	case !a.known():
		a.Alpha = 0
	}
}

func readRow(r *jsonfile.Reader) []float64 {
	return jsonfile.List(r, limit.Edges, (*jsonfile.Reader).Real)
}

func readRows(r *jsonfile.Reader) [][]float64 { return jsonfile.List(r, limit.Vertices, readRow) }

func readCase(r *jsonfile.Reader) (c Case) {
	r.Format(caseFormat)
	f := r.Object(caseKeys, func(key string) {
		switch key {
		case "format":
			r.Skip()
		case "property":
			c.Property = r.Text()
		case "network":
			c.Network = readNetwork(r)
		case "inputs":
			c.Inputs = inputs.ReadBatch(r)
		case "cotangents":
			c.Cotangents = readRows(r)
		case "eval_first":
			c.EvalFirst = r.Bool()
		case "skip_evals":
			c.SkipEvals = r.Bool()
		case "alternates":
			c.Alternates = r.Bool()
		case "head":
			c.Head = readOneOf(r, heads)
		case "form":
			c.Form = readOneOf(r, forms)
		case "encoding":
			c.Encoding = readEncoding(r)
		case "others":
			c.Others = jsonfile.List(r, limit.Steps, readOther)
		case "steps":
			c.Steps = jsonfile.List(r, limit.Steps, readCall)
		case "overwrite_arguments":
			c.OverwriteArguments = r.Bool()
		case "layout":
			c.Layout = readOneOf(r, placement.Names())
		case "flaky":
			c.Flaky = r.Bool()
		case "callers":
			c.Callers = r.Integer(maxCallers)
		}
	})
	r.Require(f, "property", "network", "inputs")
	for i, step := range c.Steps {
		if step.Network > len(c.Others) {
			r.FailAt(f.Start, "steps[%d] uses network %d, but there are %d others", i, step.Network, len(c.Others))
		}
	}
	return c
}

func readOneOf[Name ~string](r *jsonfile.Reader, names []Name) Name {
	at, name := r.Position(), Name(r.Text())
	if !slices.Contains(names, name) {
		r.FailAt(at, "%.40q is not one of %v", name, names)
	}
	return name
}

// readEncoding takes its keys from the struct, so that a new spelling needs no line here.
func readEncoding(r *jsonfile.Reader) (e Encoding) {
	values := map[string]reflect.Value{}
	for field, value := range reflect.ValueOf(&e).Elem().Fields() {
		values[strings.TrimSuffix(field.Tag.Get("json"), ",omitempty")] = value
	}
	r.Object(slices.Sorted(maps.Keys(values)), func(key string) {
		switch field := values[key].Addr().Interface().(type) {
		case *int:
			*field = r.Integer(maxInEncoding)
		case *string:
			*field = r.Text()
		case *bool:
			*field = r.Bool()
		}
	})
	return e
}

func readOther(r *jsonfile.Reader) (other OtherNetwork) {
	r.Require(r.Object(otherKeys, func(key string) {
		switch key {
		case "form":
			other.Form = readOneOf(r, forms)
		case "head":
			other.Head = readOneOf(r, heads)
		default:
			other.Network = readNetwork(r)
		}
	}), "network")
	return other
}

func readCall(r *jsonfile.Reader) (call Call) {
	r.Require(r.Object(callKeys, func(key string) {
		switch key {
		case "network":
			call.Network = r.Integer(limit.Steps)
		case "inputs":
			call.Inputs = inputs.ReadBatch(r)
		case "chained":
			call.Chained = r.Bool()
		case "close":
			call.Close = r.Bool()
		}
	}), "network")
	return call
}

// ReadInputs reads an inputs file: a JSON array of rows, CSV with one row for each input vector, or a NumPy array.
// There is at least one row, all rows have one length, and every number is finite.
// An error names the place and the cause.
//
// CSV may be separated by commas, semicolons, tabs, bars or spaces, and may have decimal commas, empty rows,
// a header and a title above it. A line such as 1,5 is two numbers.
//
// An array is an .npy file, or the only one in an .npz file. Each item along its first axis is a row.
func ReadInputs(r io.Reader) ([][]float64, error) {
	rows, _, err := inputs.Read(r)
	return rows, err
}
