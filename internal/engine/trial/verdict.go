package trial

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/ffcheck/internal/arithmetic"
	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// An Outcome is the verdict on one case.
type Outcome struct {
	Failure *Failure
	Tally
}

// A Tally is what the calls of a case came to, up to any failure.
type Tally struct {
	Outputs result.Outputs
	// Handled counts the invalid calls that passed, and Unsupported those that the library could not be handed.
	Handled, Unsupported int
	Notes                []string
	// Answers has each call's outputs, if the rules ask for them.
	Answers [][][]float64
}

// A Failure is the first call of a case that broke a rule.
type Failure struct {
	Symptom      result.Symptom
	Message, Log string
	Got          [][]float64
	Row, Output  int
	// Gradient is set for the symptom of that name.
	Gradient *WrongGradient
	// Backward is what the same call's vjp got wrong, if its evaluation failed too.
	Backward *Failure
	// AtLoad says that the error came from loading the network.
	AtLoad bool
	// Trace, if set, is the calls up to the failing one, with the inputs that they really had.
	Trace *spec.Case
	// Unconfirmed marks a hang that was seen under shorter time limits than its Plan has.
	Unconfirmed bool
	// A [Runner] sets Plan, which ends in the failing call, and Earlier, which returns the last cases that the evaluator saw.
	Plan    *Plan
	Earlier func(count int) []spec.Case
}

// Fatal reports whether an evaluator that showed the symptom must be replaced.
func Fatal(s result.Symptom) bool {
	return s == result.Crashed || s == result.Hung || s == result.Malformed
}

// SymptomOf classes an error from an evaluator.
func SymptomOf(err error) result.Symptom {
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return result.Hung
	case errors.Is(err, spec.ErrCrashed):
		return result.Crashed
	case errors.Is(err, spec.ErrMalformed):
		return result.Malformed
	case errors.Is(err, spec.ErrFailed):
		return result.Failed
	case errors.Is(err, errors.ErrUnsupported):
		return result.Unsupported
	}
	return result.Refused
}

// judgeError applies the verdict table to an error from that operation.
func (o *Outcome) judgeError(op string, k Kind, err error) *Failure {
	switch symptom := SymptomOf(err); {
	case Fatal(symptom) || k == Valid:
		return errorFailure(op, k, err)
	case k == Overflow:
	case symptom == result.Unsupported:
		o.Unsupported++
	case symptom == result.Refused:
		o.Handled++
	case k&Malformed != 0:
		o.Handled++
		o.note("fails by accident on " + k.String() + ", and does not reject it")
	case k&Overflow == 0:
		return errorFailure(op, k, err)
	}
	return nil
}

func errorFailure(op string, k Kind, err error) *Failure {
	return &Failure{Symptom: SymptomOf(err), Message: fmt.Sprintf("%s of %v: %.500s", op, k, err.Error()), Log: LogOf(err, nil), AtLoad: op == "load"}
}

// judgeValues applies the verdict table to an answer.
func (o *Outcome) judgeValues(call Call, got [][]float64, format *arithmetic.Format) *Failure {
	switch {
	case call.Kind&Malformed != 0:
		o.Handled++
		o.note("accepts " + call.Kind.String())
		return nil
	case call.Want == nil:
		return &Failure{Symptom: result.Accepted, Message: "returned values for " + call.Kind.String(), Got: got}
	case call.Kind&WrongOrder != 0:
		o.Handled++
	}
	var first *Failure
	for i, want := range call.Want {
		if len(got[i]) != len(want) {
			message := fmt.Sprintf("row %d has %d outputs, want %d", i+1, len(got[i]), len(want))
			return &Failure{Symptom: result.Malformed, Message: message, Row: i}
		}
		for j, v := range want {
			answer := format.Answer(got[i][j])
			if !math.IsNaN(answer) {
				got[i][j] = answer
			}
			if !o.count(call.Judge, v, answer) && first == nil {
				message := fmt.Sprintf("output %d of row %d is %v, want %v", j+1, i+1, format.Text(got[i][j]), wantText(v, format))
				first = &Failure{Symptom: result.WrongValue, Message: message, Got: got, Row: i, Output: j}
			}
		}
	}
	return first
}

func wantText(v judge.Interval, format *arithmetic.Format) string {
	if lower, upper := v.Ends(); format.Kind == arithmetic.Integer && lower < upper {
		return fmt.Sprintf("from %v to %v", lower, upper)
	}
	return format.Text(v.Mid)
}

// count tallies one output, and reports whether it is acceptable.
func (o *Outcome) count(j judge.Judge, want judge.Interval, got float64) bool {
	inside := want.Contains(got)
	switch {
	case !want.Bounded():
		o.Outputs.Unjudged++
	case inside && !j.Conclusive(want):
		o.Outputs.Inconclusive++
	default:
		o.Outputs.Judged++
		if want.Radius == 0 {
			o.Outputs.Exact++
		}
	}
	return inside
}

func (o *Outcome) note(text string) {
	if !slices.Contains(o.Notes, text) {
		o.Notes = append(o.Notes, text)
	}
}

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
