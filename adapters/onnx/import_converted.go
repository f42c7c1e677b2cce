package onnx

import (
	"fmt"
	"io"
	"io/fs"
	"slices"

	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/spec"
)

// Converted is a model that a converter made of a network. Only its inputs and outputs are read, so it may have any operators,
// unless it is narrow.
type Converted struct {
	// File is like [Imported.File].
	File func(spec.Info) (*spec.ONNXFile, error)
	// Notices say which outputs were left out.
	Notices []string
	// Narrow is the import of a model that is quantised or in half precision, which is too coarse to be held to a wider network.
	Narrow *Imported

	ends func() ends
}

// ReadConverted reads a model that should take rows of d numbers, and give rows of r. Several inputs or outputs are
// joined in the file's order, and outputs that are not real numbers, such as labels, are left out. It is otherwise like [Import].
func ReadConverted(file io.Reader, dir fs.FS, d, r int) (c *Converted, err error) {
	data, err := limit.ReadBytes(file, maxModelBytes)
	if err != nil {
		return nil, err
	}
	var model *modelProto
	var narrow bool
	var flaw error
	if err := catch(func() {
		model = decodeModel(data)
		narrow, flaw = model.isQuantized() || model.hasHalves(), model.flaw()
	}); err != nil {
		return nil, err
	} else if narrow && flaw != nil {
		return nil, flaw
	} else if narrow {
		return readNarrow(data, dir, d, r)
	}
	err = catch(func() {
		im := newImporter(model, dir, nil)
		for _, t := range im.model.initializers {
			im.rawData(t) // so that external data is known to be there
		}
		s := &sender{im: im, flaw: flaw}
		s.readInputs(d)
		outputs, notices := s.readOutputs(r)
		s.leavesOut = len(notices) > 0
		c = &Converted{File: s.fileFor(outputs...), Notices: notices, ends: model.ends(dir)}
	})
	return c, err
}

func (m *modelProto) hasHalves() bool {
	return slices.ContainsFunc(m.inputs, func(v valueInfoProto) bool { return isHalf(v.dataType) }) ||
		slices.ContainsFunc(m.nodesFor(m.outputNames()), func(n *nodeProto) bool { return isHalf(n.castsTo()) })
}

func readNarrow(data []byte, dir fs.FS, d, r int) (*Converted, error) {
	m, err := importBytes(data, dir)
	if err != nil {
		return nil, err
	}
	if inputs, outputs := m.Network.Dims(); inputs != d || outputs != r {
		return nil, fmt.Errorf("it takes %d numbers in a row and gives %d, but the network has %d inputs and %d outputs", inputs, outputs, d, r)
	}
	return &Converted{File: m.File, Narrow: m, ends: m.ends}, nil
}

func (s *sender) readInputs(d int) {
	im := s.im
	inputs := slices.DeleteFunc(slices.Clone(im.model.inputs), func(v valueInfoProto) bool { return im.initializers[v.name] != nil })
	if len(inputs) == 0 {
		im.refuse("it has no input")
	}
	numbers := 0
	for i, input := range inputs {
		if im.place = inputPlace(input.name); !isReal(input.dataType) {
			im.refuseType(input)
		} else if input.dataType != inputs[0].dataType {
			im.refuse("its type is %s, but that of the first input is %s", typeName(input.dataType), typeName(inputs[0].dataType))
		}
		row, batch, open := im.rowOf(input, false)
		if size := im.sizeOf(row); open != nil && len(inputs) == 1 && d%size == 0 {
			row[open.axis] = d / size
		}
		if batch == dynamicBatch {
			batch = -1
		}
		if len(inputs) == 1 && batch > 1 && batch*product(row) == d { // axis 0 is no batch, as in a column vector
			row[0], batch = row[0]*batch, 1
		}
		if i > 0 && batch != s.batch {
			im.refuse("its batch differs from that of the first input")
		}
		s.batch, numbers, im.heldAxes = batch, numbers+product(row), append(im.heldAxes, heldAxesOf(input, row, batch < 0)...)
		s.inputs = append(s.inputs, s.tensor(input.name, row))
	}
	if im.place = nil; numbers != d {
		im.refuse("its rows of inputs have length %d, but the network's have %d", numbers, d)
	}
	s.precision = precisionOf(inputs[0].dataType)
}

func (s *sender) readOutputs(r int) (outputs []sentOutput, notices []string) {
	im, numbers := s.im, 0
	var declared []valueInfoProto
	for _, output := range im.model.outputs {
		zips := slices.IndexFunc(im.model.nodes, func(n *nodeProto) bool {
			return n.operator == "ai.onnx.ml.ZipMap" && len(n.inputs) > 0 && slices.Contains(n.outputs, output.name)
		})
		switch {
		case zips >= 0: // it only gives the probabilities names
			declared = append(declared, valueInfoProto{name: im.model.nodes[zips].inputs[0], dataType: dataFloat})
		case isReal(output.dataType):
			declared = append(declared, output)
		default:
			notices = append(notices, fmt.Sprintf("left out the output %.80q, whose type is %s", output.name, typeName(output.dataType)))
		}
	}
	if len(declared) == 0 {
		im.refuse("it has no output of floats")
	}
	reader := im.endReader()
	isHead := func(output valueInfoProto) bool { return reader.endingOf(output).isHead() }
	if logits := slices.DeleteFunc(slices.Clone(declared), isHead); len(logits) > 0 && len(logits) < len(declared) && !s.fillRow(declared, r) {
		declared, notices = logits, append(notices, "left out the probabilities, since the logits are an output too")
	}
	for _, output := range declared {
		if output.dataType != dataTypes[s.precision] {
			im.refuse("the output %.80q has the type %s, but the inputs have %s", output.name, typeName(output.dataType), typeName(dataTypes[s.precision]))
		}
		row := s.rowOfOutput(output)
		if row == nil && len(declared) > 1 {
			im.refuse("the output %.80q has no fixed size, so its place in a row is unknown", output.name)
		} else if row == nil {
			row = []int{1, r} // a reply of another size is then a failure
		} else if size := im.sizeOf(row); len(declared) == 1 && s.batch < 0 && len(row) > 0 && size > 0 && r%size == 0 && reader.operatorOf(output.name) == "Reshape" {
			row[0] = r / size // scikit-learn's regressors put all outputs in one column
		}
		numbers += im.sizeOf(row)
		outputs = append(outputs, sentOutput{name: output.name, dataType: output.dataType, shape: row, size: product(row)})
	}
	if numbers != r {
		im.refuse("its rows of outputs have length %d, but the network's have %d", numbers, r)
	}
	return outputs, notices
}

// fillRow reports whether the outputs have r numbers in all, as a policy and a value do, and probabilities beside their logits do not.
func (s *sender) fillRow(outputs []valueInfoProto, r int) bool {
	for _, output := range outputs {
		row := s.rowOfOutput(output)
		if row == nil {
			return false
		}
		r -= s.im.sizeOf(row)
	}
	return r == 0
}

// rowOfOutput returns the shape of one row, or nil if the file does not say.
func (s *sender) rowOfOutput(output valueInfoProto) []int {
	row := append([]int{}, output.dims...)
	switch {
	case len(row) == 0:
	case row[0] <= 0 || s.batch < 0: // some exporters leave the example's batch in an output
		row[0] = 1
	case row[0]%s.batch == 0:
		row[0] /= s.batch
	}
	if !output.hasShape || slices.ContainsFunc(row, func(n int) bool { return n <= 0 }) {
		return nil
	}
	return row
}
