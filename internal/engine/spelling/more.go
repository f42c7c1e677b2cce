package spelling

import (
	"slices"
	"strings"

	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A trait says where a spelling is drawn, and what it needs beside it in order to show.
type trait uint

const (
	listed    trait = 1 << iota // in [spec.Encoding.More]
	addsNodes                   // to each layer or vertex
	rescales
	tensors  // must be declared
	heads    // one must be declared
	integers // is only for quantised networks
	onProduct
	onGemm
	onMatMul
	onFixedBatch
)

// The spellings that [spec.Encoding.More] names.
var (
	TransA            = named("trans-a", "Gemm with transA", onGemm|addsNodes)
	Beta              = named("gemm-beta", "Gemm with beta", onGemm)
	BareProduct       = named("bare-product", "a product without a bias of its own", onProduct|addsNodes)
	UnitBias          = named("unit-bias", "one bias for all neurons", onProduct)
	ColumnBias        = named("column-bias", "a bias of shape [batch, 1]", onFixedBatch)
	FullBias          = named("full-bias", "a bias of shape [batch, n]", onFixedBatch)
	WeightsLeft       = named("weights-left", "weights as the left factor", onProduct|addsNodes)
	WeightsTransposed = named("weights-transposed", "weights that a node transposes", onProduct|addsNodes)
	SharedWeights     = named("shared-weights", "a tensor that several nodes read", 0)
	WeightsAsInputs   = named("weights-as-inputs", "weights that are also listed as inputs", addsNodes)
	TypedData         = named("typed-data", "typed data, not raw bytes", 0)
	Swapped           = named("swapped-operands", "operands in the other order", onMatMul)
	Sub               = named("sub", "Sub, not Add", onMatMul)
	SharedNodes       = named("shared-nodes", "a node that several vertices share", addsNodes)
	NegativeAxes      = named("negative-axes", "axes counted from the end", 0)
	OmittedDefaults   = named("omitted-defaults", "attributes left at their defaults", 0)
	WrittenDefaults   = named("written-defaults", "default attributes written out", 0)
	LongNames         = named("long-names", "long names that only differ at the end", addsNodes)
	ValueInfo         = named("value-info", "declared shapes of inner values", addsNodes)
	UnusedHead        = named("unused-head", "a head whose result is cut off", heads)

	PRelu = named("prelu", "PRelu as an activation", 0)
	Clip  = named("clip", "Clip as relu", 0)
	Max   = named("max", "Max as an activation", 0)
	Where = named("where", "Where as an activation", addsNodes)

	ChannelSlopes = named("channel-slopes", "PRelu with a slope for each channel", addsNodes)
	EmptyInput    = named("empty-input", "an optional input whose name is empty", addsNodes)

	IdentityChain  = named("identity-chain", "an Identity that changes nothing", addsNodes)
	CastChain      = named("cast-chain", "a Cast that changes nothing", addsNodes)
	ReshapeChain   = named("reshape-chain", "Reshapes that cancel", addsNodes)
	FlattenChain   = named("flatten-chain", "a Flatten that changes nothing", addsNodes)
	SqueezeChain   = named("squeeze-chain", "Unsqueeze and Squeezes that cancel", addsNodes)
	TransposeChain = named("transpose-chain", "Transposes that cancel", addsNodes)
	TransposeCycle = named("transpose-cycle", "three Transposes that only cancel together", addsNodes)
	SplitChain     = named("split-chain", "uneven Splits that cancel", addsNodes)
	SliceChain     = named("slice-chain", "Slices that change nothing", addsNodes)
	TransposeFold  = named("transpose-fold", "a Transpose of three axes that one of two undoes", addsNodes)
	ReversedInputs = named("reversed-inputs", "a reversing Slice that the weights undo", onProduct|addsNodes)

	Alpha         = named("gemm-alpha", "Gemm with alpha", rescales|onGemm)
	ScaleBefore   = named("scale-before", "a scale before a product", rescales|onProduct|addsNodes)
	ScaleAfter    = named("scale-after", "a scale after a product", rescales|onProduct|addsNodes)
	ChannelScales = named("channel-scales", "a scale for each channel, beside a product", rescales|onProduct|addsNodes)
	Div           = named("div", "Div by a constant", rescales|addsNodes)
	ShiftBefore   = named("shift-before", "a shift before a product", rescales|onProduct|addsNodes)
	ShiftAfter    = named("shift-after", "a shift after a product", rescales|onProduct|addsNodes)
	NormBefore    = named("norm-before", "BatchNormalization before a product", rescales|onProduct|addsNodes)
	NormAfter     = named("norm-after", "BatchNormalization after a product", rescales|onProduct|addsNodes)
	Residual      = named("residual", "Add of a source whose weight is 1", rescales|onProduct|addsNodes)

	SeveralInputs  = named("several-inputs", "several input tensors", tensors)
	SeveralOutputs = named("several-outputs", "several output tensors", tensors)
	UnsortedNames  = named("unsorted-names", "tensors that are not in the order of their names", tensors)
	FoldedInput    = named("folded-input", "an input whose row has two axes", tensors)
	Rank1          = named("rank-1", "tensors of rank 1", tensors|onMatMul|onFixedBatch|addsNodes)
	Rank3          = named("rank-3", "tensors of rank 3", tensors|onMatMul|addsNodes)
	Rank4          = named("rank-4", "tensors of rank 4", tensors|onMatMul|addsNodes)

	QLinearMatMul = named("qlinear-matmul", "QLinearMatMul, not QDQ", integers)
	MatMulInteger = named("matmul-integer", "MatMulInteger, not QDQ", integers)

	more = []*Spelling{
		TransA, Beta, BareProduct, UnitBias, ColumnBias, FullBias, WeightsLeft, WeightsTransposed, SharedWeights, WeightsAsInputs,
		TypedData, Swapped, Sub, SharedNodes, NegativeAxes, OmittedDefaults, WrittenDefaults, LongNames, ValueInfo, UnusedHead,
		PRelu, Clip, Max, Where, ChannelSlopes, EmptyInput,
		IdentityChain, CastChain, ReshapeChain, FlattenChain, SqueezeChain, TransposeChain, TransposeCycle, SplitChain, SliceChain,
		TransposeFold, ReversedInputs,
		Alpha, ScaleBefore, ScaleAfter, ChannelScales, Div, ShiftBefore, ShiftAfter, NormBefore, NormAfter, Residual,
		SeveralInputs, SeveralOutputs, UnsortedNames, FoldedInput, Rank1, Rank3, Rank4,
		QLinearMatMul, MatMulInteger,
	}
)

// named returns a spelling that is a name in More. The names stay sorted, so that equal encodings compare equal.
func named(name, text string, traits trait) *Spelling {
	s := &Spelling{Name: name, Text: text, Rare: true, Rescales: traits&rescales != 0, traits: traits | listed}
	s.Apply = func(e *spec.Encoding) {
		names := append(strings.Fields(e.More), name)
		slices.Sort(names)
		e.More = strings.Join(slices.Compact(names), " ")
	}
	s.Simplify = func(e *spec.Encoding) {
		if lists(e.More, name) {
			e.More = strings.Join(slices.DeleteFunc(strings.Fields(e.More), func(other string) bool { return other == name }), " ")
		}
	}
	s.Draw = func(e *spec.Encoding, source *choice.Source, info spec.Info, share float64) {
		if s.Declared(info) && source.Chance(share) {
			s.Apply(e)
			traits.makeRoom(e, source)
		}
	}
	return s
}

// Further returns the spellings that [spec.Encoding.More] names.
func Further() []*Spelling { return slices.Clone(more) }

// Declared reports whether the evaluator may be sent the spelling.
func (s *Spelling) Declared(info spec.Info) bool {
	return (s.traits&tensors == 0 || info.Tensors) && (s.traits&heads == 0 || len(info.Heads) > 0) && s.suits(info)
}

// makeRoom mostly sets the flags without which a spelling would seldom show.
func (t trait) makeRoom(e *spec.Encoding, s *choice.Source) {
	if !s.Chance(0.8) {
		return
	}
	e.Elementwise = e.Elementwise && t&(onProduct|onGemm) == 0
	e.MatMul = e.MatMul && t&onGemm == 0 || t&onMatMul != 0
	e.FixedBatch = e.FixedBatch || t&onFixedBatch != 0
}

func lists(names, name string) bool {
	return strings.Contains(names, name) && slices.Contains(strings.Fields(names), name)
}
