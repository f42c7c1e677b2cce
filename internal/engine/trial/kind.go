package trial

import (
	"errors"
	"slices"

	"example.com/ffcheck/spec"
)

// A Kind is the set of ways in which a call is not a plain, valid one. It chooses the row of the verdict table.
type Kind uint32

// The kinds. From Cycle on there is a bit for each of [spec.Reasons].
const (
	Valid       Kind = 0
	Overflow    Kind = 1 << 0
	WrongLength Kind = 1 << 1
	Cycle       Kind = 1 << 2
	WrongOrder  Kind = 1 << 3
	Malformed        = ^(Overflow | WrongLength | Cycle | WrongOrder)
	Invalid          = ^Overflow
)

var reasons = spec.Reasons()

// KindOf returns the bit of a reason.
func KindOf(r spec.Reason) Kind { return Cycle << slices.Index(reasons, r) }

func kindOfError(err error) (k Kind) {
	if invalid, ok := errors.AsType[*spec.InvalidError](err); ok {
		for _, p := range invalid.Problems {
			k |= KindOf(p.Reason)
		}
	}
	return k
}

// String says what was sent.
func (k Kind) String() string {
	for _, r := range reasons[2:] {
		if k&KindOf(r) != 0 {
			return "an invalid network (" + string(r) + ")"
		}
	}
	switch {
	case k&Cycle != 0:
		return "a graph with a cycle"
	case k&WrongLength != 0:
		return "a row of the wrong length"
	case k&WrongOrder != 0:
		return "a graph in a wrong order"
	case k&Overflow != 0:
		return "a call with a row that may overflow"
	}
	return "a valid network"
}
