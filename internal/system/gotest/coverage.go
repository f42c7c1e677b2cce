package gotest

import (
	"context"
	"reflect"
	"testing"
)

type resetKey struct{}

// WithCoverageReset returns a context in which [ResetCoverage] works for f's fuzzer. Package testing
// only resets the counters at the start of an input, and does not export the means, so this reaches into f.
// Under a Go that keeps them elsewhere, the fuzzer sees more than it needs, and a test here fails.
func WithCoverageReset(ctx context.Context, f *testing.F) context.Context {
	field := reflect.ValueOf(f)
	for _, name := range []string{"fstate", "deps"} {
		if field.Kind() != reflect.Pointer || field.IsNil() {
			return ctx
		}
		field = field.Elem().FieldByName(name)
	}
	if !field.CanAddr() {
		return ctx
	}
	return context.WithValue(ctx, resetKey{}, reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface())
}

// ResetCoverage makes the fuzzer forget the code that has run for this input so far, and reports whether it could.
func ResetCoverage(ctx context.Context) bool {
	fuzzer, ok := ctx.Value(resetKey{}).(interface{ ResetCoverage() })
	if ok {
		fuzzer.ResetCoverage()
	}
	return ok
}
