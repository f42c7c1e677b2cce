// Command benchtrust measures how far bench can be trusted on this machine: its agreement with a plain
// testing.B loop, the length of a default run, false regressions, and missed ones. It exits 1 on a missed target.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/adapters/gonum"
	"example.com/ffcheck/bench"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

var missed bool

func main() {
	testing.Init()
	flags := flag.NewFlagSet("benchtrust", flag.ExitOnError)
	names := flags.String("workloads", "xor/batch=1,acas/batch=32,mnist/batch=32,sparse-1000/batch=1", "the workloads' `names`")
	trials := flags.Int("trials", 20, "comparisons of each kind")
	whole := flags.Bool("whole", false, "compare whole default runs, which takes about 15 minutes")
	python := flags.String("python", "", "measure only a harness that does its work twice, with this `interpreter`, which has NumPy")
	must(flags.Parse(os.Args[1:]))
	must(flag.Set("test.benchtime", "100ms"))

	if *python != "" {
		twice(*python)
	} else {
		inProcess(bench.Config{Run: strings.Split(*names, ",")}, *trials, *whole)
	}
	if missed {
		os.Exit(1)
	}
}

func inProcess(c bench.Config, trials int, whole bool) {
	for _, w := range bench.Workloads() {
		if slices.Contains(c.Run, w.Name) {
			ratio := agreement(w)
			report(math.Abs(ratio-1) <= 0.1, "%s: %.3f times a plain testing.B loop (target: 0.9 to 1.1)", w.Name, ratio)
		}
	}
	r := measure(bench.Config{}, gonum.Open)
	report(r.Seconds < 60, "a default run: %.0f s (target: under 60)", r.Seconds)
	if whole {
		c.Run = nil
	}
	alarms, caught := regressions(c, trials)
	report(20*alarms <= trials, "against itself: a regression in %d of %d runs (target: at most 1 in 20)", alarms, trials)
	report(20*caught >= 19*trials, "25%% slower: a regression in %d of %d runs (target: at least 19 in 20)", caught, trials)
	m := r.Benchmark.Machine
	fmt.Printf("on %s, %d cores, %s/%s, %s\n", m.CPU, m.Cores, m.OS, m.Arch, m.Go)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func report(met bool, format string, args ...any) {
	verdict := "ok    "
	if !met {
		verdict, missed = "MISSED", true
	}
	fmt.Println(verdict, fmt.Sprintf(format, args...))
}

func measure(c bench.Config, open spec.Factory) *result.Results {
	r, err := c.Time(context.Background(), bench.Evaluator{Open: open})
	must(err)
	for _, t := range r.Benchmark.Timings {
		if t.Status != result.Pass {
			log.Fatalf("%s: %s", t.Workload, t.Reason)
		}
	}
	return r
}

// agreement returns the median ratio of our time to a plain loop's, over runs that take turns.
func agreement(w bench.Workload) float64 {
	ctx := context.Background()
	n, batches := w.Build()
	e, err := gonum.Open(ctx)
	must(err)
	p, err := e.Load(ctx, spec.Model{Network: n})
	must(err)
	_, r := n.Dims()
	y := slices.Collect(slices.Chunk(make([]float64, w.Batch*r), r))
	var ratios []float64
	for range 15 {
		plain := testing.Benchmark(func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				must(p.Eval(ctx, batches[i%len(batches)], y))
			}
		})
		ours := measure(bench.Config{Run: []string{w.Name}, Rounds: 10}, gonum.Open).Benchmark.Timings[0].Call.Median
		ratios = append(ratios, ours*float64(plain.N)/float64(plain.T))
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

// regressions counts the runs that fail against a baseline, which is a fresh one each time.
func regressions(c bench.Config, trials int) (alarms, caught int) {
	c.Baseline = measure(c, wrap(false))
	for range trials {
		caught += measure(c, wrap(true)).ExitStatus()
		c.Baseline = measure(c, wrap(false))
		alarms += c.Baseline.ExitStatus()
	}
	return alarms, caught
}

// wrap returns gonum, which does a quarter of its work twice if it is to be slower.
func wrap(slower bool) spec.Factory {
	return func(ctx context.Context) (spec.Evaluator, error) {
		e, err := gonum.Open(ctx)
		return evaluator{e, slower}, err
	}
}

type evaluator struct {
	spec.Evaluator
	slower bool
}

func (e evaluator) Load(ctx context.Context, m spec.Model) (spec.Program, error) {
	p, err := e.Evaluator.Load(ctx, m)
	return &program{Program: p, slower: e.slower}, err
}

type program struct {
	spec.Program
	slower bool
	calls  int
}

func (p *program) Eval(ctx context.Context, x, y [][]float64) error {
	p.calls++
	if again := (len(x) + p.calls%4) / 4; p.slower && again > 0 { // for one row, every fourth call
		must(p.Program.Eval(ctx, x[:again], y[:again]))
	}
	return p.Program.Eval(ctx, x, y)
}
