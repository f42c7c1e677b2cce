package spec

import (
	"context"
	"errors"
	"time"
)

// An Evaluator is the library under test. If it also has a Close() error
// method, that is called when ffcheck is done with it.
//
// An error from Load or Eval is a deliberate rejection, unless it wraps
// [errors.ErrUnsupported] or one of the errors below. A panic is [ErrFailed].
// Neither method may change its arguments, or use them after it returns.
type Evaluator interface {
	// Info declares what the evaluator can do. It is only given networks within that.
	Info() Info
	// Load prepares a network, which may be invalid.
	Load(ctx context.Context, m Model) (Program, error)
}

// A Program is a loaded network.
type Program interface {
	// Eval writes the outputs for each row of x into that row of y, which arrives with a NaN for each output.
	Eval(ctx context.Context, x, y [][]float64) error
	Close() error
}

// A Factory opens a fresh evaluator: one for each worker, and another after a crash.
type Factory func(ctx context.Context) (Evaluator, error)

// Errors that an evaluator wraps to say that it did not reject the network on purpose.
// A hang is [context.DeadlineExceeded].
var (
	// ErrFailed is an accident in the library: a panic, a bad index or key.
	ErrFailed = errors.New("failed")
	// ErrCrashed is the end of the evaluator's process.
	ErrCrashed = errors.New("crashed")
	// ErrMalformed is an answer that breaks the protocol, or has the wrong shape.
	ErrMalformed = errors.New("malformed reply")
)

// A Timer is a Program that times itself, as a harness does when [Info.Timing] is set.
type Timer interface {
	// Time evaluates every batch in turn, repeat times over, and returns each batch's last outputs.
	Time(ctx context.Context, batches [][][]float64, repeat int) (time.Duration, [][][]float64, error)
	// LoadTime returns how long the library took to load the network, if it said.
	LoadTime() (elapsed time.Duration, ok bool)
}

// A Model is what an evaluator loads.
type Model struct {
	// Form is one that the evaluator declared.
	Form Form
	// Network is a *Graph for FormGraph, Layers for FormLayers and FormMLP, a *Quantized for FormQuantized, and any for FormONNX.
	Network Network
	// Head, if set, is one that the evaluator declared. It is applied to each row of outputs.
	Head Head
	// Encoding says how to spell Network for FormONNX.
	Encoding Encoding
	// Batch, if positive, is the number of rows in every call.
	Batch int
	// File, if set, is the user's own ONNX file, to be loaded in place of an export of Network.
	File *ONNXFile
}

// An ONNXFile is a serialised model with the input and output to use. Rows travel flat.
type ONNXFile struct {
	Bytes         []byte
	Input, Output string
	// Shape is that of the input, with -1 for a dynamic batch.
	Shape []int
	// Inputs and Outputs are set for an evaluator that declares Tensors, which must go by them alone.
	// A row is the tensors' flat rows, joined in this order.
	Inputs, Outputs []ONNXTensor
	// Rewritten says that Bytes are not those of the user's file, though they have its nodes.
	Rewritten bool
	// HeldAxes are those that an input of the user's file leaves open, but that only get the size 1.
	HeldAxes []int
	// LeavesOut says that the user's converted file has further outputs, which are not judged.
	LeavesOut bool
}

// An ONNXTensor is an input or output of a model. A shape without -1 has a fixed batch, or holds one row.
type ONNXTensor struct {
	Name  string `json:"name"`
	Shape []int  `json:"shape"`
}

// An Encoding chooses among the spellings of a network in ONNX. The zero value is the plainest.
// A choice that needs an operator which the evaluator lacks gives way to one that does not.
type Encoding struct {
	// Opset is the operator set's version. Zero means the newest that the evaluator declares.
	Opset int `json:"opset,omitempty"`
	// MatMul uses MatMul and Add in place of Gemm.
	MatMul bool `json:"matmul,omitempty"`
	// TransB stores Gemm's weights with one row per neuron, and sets transB.
	TransB bool `json:"trans_b,omitempty"`
	// RowBias gives biases rank 2 in place of 1.
	RowBias bool `json:"row_bias,omitempty"`
	// ScalarBias gives rank 0 to biases that are all equal. It goes before RowBias.
	ScalarBias bool `json:"scalar_bias,omitempty"`
	// FixedBatch declares the batch size in the model, where every call has the same.
	FixedBatch bool `json:"fixed_batch,omitempty"`
	// Constants stores numbers in Constant nodes in place of initializers.
	Constants bool `json:"constants,omitempty"`
	// SpeltOut writes silu and gelu with simpler operators, even where the opset has them whole.
	SpeltOut bool `json:"spelt_out,omitempty"`
	// Elementwise sums a graph's vertices with Mul and Add in place of Concat and a product.
	Elementwise bool `json:"elementwise,omitempty"`
	// More names further spellings, with spaces between them. docs/onnx.md lists them.
	More string `json:"more,omitempty"`
	// Mix, if set, is the seed by which each node takes only some of the spellings.
	Mix int `json:"mix,omitempty"`
}
