package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"example.com/ffcheck/internal/faults"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func TestWitnesses(t *testing.T) {
	for _, f := range faults.All() {
		t.Run(f.Name, func(t *testing.T) {
			for seed := range uint64(20) {
				i := f.Draw(seed)
				if size := i.Size(i.Witness); size != i.Minimum {
					t.Errorf("%s: the witness has %d vertices, but the minimum is %d", i.Parameters, size, i.Minimum)
				}
				if err := run(i, faults.Correct(i.Precision, i.Form)); err != nil {
					t.Errorf("%s: without the fault: %v", i.Parameters, err)
				}
				if run(i, i.Open) == nil {
					t.Errorf("%s: the witness passes", i.Parameters)
				}
				if i.Parameters == "" {
					break
				}
			}
		})
	}
}

func run(i faults.Instance, open spec.Factory) error {
	c, ctx := i.Witness, context.Background()
	if i.Hangs {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Millisecond)
		defer cancel()
	}
	e, _ := open(ctx)
	networks := []spec.Other{{Network: c.Network}}
	networks = append(networks, c.Others...)
	programs := map[int]spec.Program{}
	call := func(step spec.Call) error {
		n := networks[step.Network].Network
		if err := e.Info().Admits(i.Form, n); err != nil {
			panic(err)
		}
		judge, invalid := interval.New(n, interval.Arithmetic{Precision: i.Precision})
		d, r := n.Dims()
		bad := invalid != nil || slices.ContainsFunc(step.Inputs, func(x []float64) bool { return len(x) != d })
		verdict := func(err error) error {
			if bad && !errors.Is(err, spec.ErrCrashed) && !errors.Is(err, context.DeadlineExceeded) {
				return nil
			}
			return err
		}
		if programs[step.Network] == nil {
			given := n.Clone()
			p, err := e.Load(ctx, spec.Model{Form: i.Form, Network: given})
			if err != nil {
				return verdict(err)
			}
			if programs[step.Network] = p; c.OverwriteArguments {
				if !reflect.DeepEqual(given, n) {
					return errors.New("changed")
				}
				given.SetTheta(make([]float64, len(n.Theta())))
			}
		}
		if step.Close {
			defer programs[step.Network].Close()
		}
		if step.Inputs == nil {
			return nil
		}
		var x, y [][]float64
		for _, row := range step.Inputs {
			x, y = append(x, slices.Clone(row)), append(y, slices.Repeat([]float64{math.NaN()}, r))
		}
		if err := programs[step.Network].Eval(ctx, x, y); err != nil {
			return verdict(err)
		}
		if bad || !reflect.DeepEqual(x, step.Inputs) {
			return errors.New("accepted or changed")
		}
		for k, row := range x {
			for o, v := range judge.Forward(row) {
				if !v.Contains(y[k][o]) {
					return fmt.Errorf("got %v, want %v", y[k][o], v)
				}
			}
		}
		return nil
	}
	steps := append(slices.Clone(c.Steps), spec.Call{Inputs: c.Inputs})
	for _, step := range steps {
		if err := call(step); err != nil {
			return err
		}
	}
	errs := make([]error, c.Callers)
	var wg sync.WaitGroup
	for k := range errs {
		wg.Go(func() {
			for n := 0; n < 1000 && errs[k] == nil; n++ {
				errs[k] = call(steps[n%len(steps)])
			}
		})
	}
	wg.Wait()
	return errors.Join(errs...)
}

func TestCatalogue(t *testing.T) {
	all, names, blind := faults.All(), map[string]bool{}, 0
	for _, f := range all {
		if names[f.Name] {
			t.Errorf("two faults are named %s", f.Name)
		}
		if names[f.Name] = true; f.Blind {
			blind++
		}
	}
	if len(all) < 72 || 3*blind < len(all) {
		t.Errorf("%d faults, %d of them blind: want at least 72, and a third", len(all), blind)
	}
	t.Logf("%d faults, %d of them blind", len(all), blind)
}
