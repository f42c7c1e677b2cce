package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/spec"
)

// Limits on what Import takes. The first three are those of a network file.
const (
	maxModelBytes = 1 << 30
	maxVertices   = 5_000_000
	maxEdges      = 20_000_000
	maxRank       = 16
	// A file may make the importer hold so many numbers, which keeps a small file from taking much memory.
	baseNumbers    = 1 << 21
	numbersPerByte = 8
	maxNumbers     = 8 * maxEdges
)

// Imported is a model as a network.
type Imported struct {
	// Network is Layers if the model is a chain of dense layers, and otherwise a graph in which each
	// scale and shift is a vertex. It is not validated. A row holds one item of the batch, flattened;
	// several inputs or outputs are joined in the file's order.
	Network spec.Network
	// Precision is the narrowest in which the model computes.
	Precision spec.Precision
	// Widest is the widest in which it computes, and so holds all its weights.
	Widest spec.Precision
	// Folds says that the file has scales or conversions that an engine may merge into the weights,
	// so that its answers must be judged with the Folds of package interval.
	Folds bool
	// RealInputs has an entry for each input if Network is a [*spec.Quantized], and the file takes real numbers and quantises them.
	RealInputs []Scaling
	// Notices say what was left off or rearranged.
	Notices []string
	// Tails are what the file does to Network's outputs, such as a classifier's Softmax.
	Tails []Tail

	file func(spec.Info) (*spec.ONNXFile, error)
	ends func() ends
	// sources has an entry for each of the file's outputs.
	sources []outputSource
}

// File returns the model itself, for an evaluator of the onnx form, or the reason why that evaluator's answers
// could not be judged. The bytes are unchanged unless a final Softmax or the like had to go, external data
// had to come in, an output had to be given one row for each input row, or a narrower model had float32 ends.
func (m *Imported) File(info spec.Info) (*spec.ONNXFile, error) {
	if m.file == nil {
		return nil, errors.New("it is not an ONNX file")
	}
	return m.file(info)
}

// Import reads a model whose operators fit the definition. An error names the node or the place, and the cause.
// Tensors that are stored outside the model are read from dir, which may be nil.
func Import(r io.Reader, dir fs.FS) (*Imported, error) {
	data, err := limit.ReadBytes(r, maxModelBytes)
	if err != nil {
		return nil, err
	}
	return importBytes(data, dir)
}

func importBytes(data []byte, dir fs.FS) (m *Imported, err error) {
	var model *modelProto
	var ownEnds func() ends
	run := (*importer).run
	if err := catch(func() {
		model = decodeModel(data)
		if ownEnds = model.ends(dir); model.isQuantized() {
			run = (*importer).runQuantized
		} else {
			model.trimCasts()
		}
	}); err != nil {
		return nil, err
	}
	var inferred []inferredSize
	attempt := func(oneRow bool) error {
		return catch(func() {
			m = run(newImporter(model, dir, inferred), oneRow)
			m.ends = func() ends { return ownEnds().madeOf(m.sources) }
		})
	}
	for {
		// A model that moves the batch axis, or has none, is still a network when it gets one row at a time.
		if err = attempt(false); errors.Is(err, errMixesRows) {
			err = attempt(true)
		}
		size, again := errors.AsType[inferredSize](err)
		if !again || size.size == 0 || len(inferred) == mostInferred {
			return m, err
		}
		inferred = append(inferred, size)
	}
}

// A refusal unwinds the importer, in which nearly every line can meet bad input.
type refusal struct{ error }

func catch(f func()) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case refusal:
			err = p.error
		default:
			panic(p)
		}
	}()
	f()
	return nil
}

func (im *importer) run(oneRow bool) *Imported {
	im.declareInputs(oneRow)
	for _, n := range im.model.nodesFor(im.model.outputNames()) {
		im.evaluate(n)
	}
	im.checkOpenAxes()
	results, leftOff := im.results()
	var outputs []int32
	var names []string
	for _, r := range results {
		im.spend(len(r.vertices))
		outputs, names = append(outputs, r.vertices...), append(names, r.name)
	}
	m := &Imported{Network: im.network(outputs)}
	for _, format := range arithmetic.Floats { // the narrowest comes last
		if p := spec.Precision(format.Name); dataTypes[p] != 0 && im.computesIn[dataTypes[p]] {
			m.Precision, m.Widest = p, cmp.Or(m.Widest, p)
		}
	}
	m.Folds = im.folds || len(im.computesIn) > 1
	if len(leftOff) > 0 {
		m.Notices = append(m.Notices, fmt.Sprintf("left off the final %s: the outputs are the values of %s",
			strings.Join(leftOff, " and "), quoteAll(names)))
	}
	for _, s := range im.inferred {
		m.Notices = append(m.Notices, fmt.Sprintf("axis %d of %v is open, and the model needs it to be %d", s.axis, inputPlace(s.input), s.size))
	}
	if im.rounds != nil {
		m.Notices = append(m.Notices, fmt.Sprintf("multiplied out the constants of %v, which an engine may round otherwise", im.rounds))
	}
	if im.model.trimmed {
		m.Notices = append(m.Notices, fmt.Sprintf("left off the Casts between float32 and %s at the model's ends", m.Precision))
	}
	if len(im.inputs) > 1 {
		m.Notices = append(m.Notices, "a row holds the inputs "+quoteAll(namesOf(im.inputs))+", in that order")
	}
	if len(results) > 1 {
		m.Notices = append(m.Notices, "a row holds the outputs "+quoteAll(names)+", in that order")
	}
	sender := im.ownSender(m.Precision)
	m.file, m.Tails = sender.fileFor(sender.outputsOf(results)...), im.tails(sender, results)
	starts := startsOf(results)
	for place, output := range im.model.outputs {
		v := im.values[output.name]
		if v.tail != nil {
			v = v.tail.before.value
		}
		m.sources = append(m.sources, outputSource{starts[v], im.spans[place]})
	}
	im.drafts, im.values = nil, nil // the sender outlives the import
	return m
}

// startsOf returns where in a row each of the results first lies.
func startsOf(results []named) map[*value]int {
	starts, next := map[*value]int{}, 0
	for _, r := range results {
		if _, seen := starts[r.value]; !seen {
			starts[r.value] = next
		}
		next += len(r.vertices)
	}
	return starts
}

// results returns the model's outputs, with what comes before a classifier's tail in place of the tail.
func (im *importer) results() (results []named, leftOff []string) {
	seen := map[*value]bool{}
	outputs := make([]named, len(im.model.outputs))
	for i, name := range im.model.outputNames() {
		outputs[i] = named{name, im.lookUp(name)}
		seen[outputs[i].value] = true
	}
	for _, output := range outputs {
		if t := output.tail; t != nil {
			if !slices.Contains(leftOff, t.operator) {
				leftOff = append(leftOff, t.operator)
			}
			if seen[t.before.value] {
				continue
			}
			output, seen[t.before.value] = t.before, true
		}
		if !im.usable(output.value).variable {
			im.refuse("the output %.80q does not depend on any input", output.name)
		}
		results = append(results, output)
	}
	return results, leftOff
}

func namesOf(values []named) (names []string) {
	for _, v := range values {
		names = append(names, v.name)
	}
	return names
}

func quoteAll(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
