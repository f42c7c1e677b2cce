package main

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

func named(name string) spec.Info {
	all := chosen()
	return all[slices.IndexFunc(all, func(info spec.Info) bool { return info.Name == name })]
}

func TestADefaultRunFindsEverySlip(t *testing.T) {
	for name, run := range map[string]string{
		"layers": "value", "tanh-mlp": "value", "tiny": "value", "small-sums": "value", "bfloat16-silu": "value", "q8.8-relu": "value",
		"int8-tiny": "value", "softmax": "value/head", "gradient-tanh": "gradient",
	} {
		t.Run(name, func(t *testing.T) {
			s, err := scoreOf(t.Context(), named(name), props.Config{Run: []string{run}})
			if err != nil || s.witnessed < 400 || len(s.missed) > 0 {
				t.Errorf("of %d slips, missed %v; %v", s.witnessed, s.missed, err)
			}
		})
	}
}

func TestALongBatchMeetsLargeLayers(t *testing.T) {
	long := &size{name: "in the last of 513 rows", shape: shape{rows: 513, fanIn: 65, width: 65}, lastRow: true}
	for name, run := range map[string]string{"layers": "value/large", "sigmoid-table": "value/large", "int8": "value/large", "gradient-relu": "gradient/large"} {
		var slips []slip
		for _, position := range []position{first, middle, last} {
			slips = append(slips, slip{stagesOf(named(name))[1], damages[2], position, long})
		}
		if s, err := scoreAmong(t.Context(), slips, named(name), props.Config{Run: []string{run}}); err != nil || len(s.missed) > 0 {
			t.Errorf("%s: missed %v; %v", name, s.missed, err)
		}
	}
}

// slipping answers with one slip, as a faulty evaluator does.
type slipping struct {
	*shadow
	slip slip
}

type slippingProgram struct {
	*program
	slip slip
}

func (e slipping) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.shadow.Load(ctx, m)
	if err != nil {
		return nil, err
	}
	return slippingProgram{p.(*program), e.slip}, nil
}

func (p slippingProgram) Eval(_ context.Context, x, y [][]float64) error {
	for r, row := range x {
		copy(y[r], pass{p.network, &p.slip, r, len(x)}.forward(row))
	}
	return nil
}

func TestTheShadowAgreesWithARunForEachSlip(t *testing.T) {
	info, config := named("tanh-mlp"), props.Config{Run: []string{"value/layers"}, Cases: 40, FailFast: true, ShrinkTime: time.Millisecond}
	s, err := scoreOf(t.Context(), info, config)
	if err != nil || len(s.missed) == 0 || len(s.missed) == s.witnessed {
		t.Fatalf("so short a run missed %d of %d; %v", len(s.missed), s.witnessed, err)
	}
	slips, _ := witnessed(t.Context(), info)
	for i := 0; i < len(slips); i += 37 {
		open := func(context.Context) (spec.Evaluator, error) {
			return slipping{&shadow{info: info, standard: judge.Declared(info)}, slips[i]}, nil
		}
		missed := slices.ContainsFunc(s.missed, func(m slip) bool { return m.String() == slips[i].String() })
		if results, err := config.Check(t.Context(), open); err != nil || missed != (results.ExitStatus() == 0) {
			t.Errorf("%v: the shadow missed it: %v; its own run gave %v, %v", slips[i], missed, results.ExitStatus(), err)
		}
	}
	if page := markdown("Short", []score{s}); !strings.Contains(page, "under 0 of 1 declarations") || !strings.Contains(page, s.missed[0].String()) {
		t.Errorf("got %s", page)
	}
}

func TestDrawnDeclarationsAreValid(t *testing.T) {
	for number := range uint64(2000) {
		if err := drawn(number).Validate(); err != nil {
			t.Errorf("%d: %v", number, err)
		}
	}
}
