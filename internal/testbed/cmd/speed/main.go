// Command speed compares ffcheck's cases per CPU second with those of differential.py, and times
// default checks. It exits 1 if a target is missed. Run it by `make speed`, on an idle machine.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"example.com/ffcheck/reports/result"
)

var (
	ffcheck = flag.String("ffcheck", "bin/ffcheck", "the command to measure")
	python  = flag.String("python", "python3", "a Python that has numpy")
	cases   = flag.Int("cases", 100_000, "cases in each timed run")
	rounds  = flag.Int("rounds", 5, "times to run each command; figures are medians")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	dir, err := os.MkdirTemp("", "ffcheck-speed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err := execute(*ffcheck, "init", "python", dir); err != nil {
		return err
	}
	// The commands take turns, so that a change in the machine's speed falls on them all.
	series := map[string][]float64{}
	for range max(*rounds, 1) {
		figures, err := round(dir)
		if err != nil {
			return err
		}
		for name, value := range figures {
			series[name] = append(series[name], value)
		}
	}

	missed := 0
	fmt.Print("| Figure | Median | Range | Target |\n|---|---|---|---|\n")
	for _, f := range table {
		values := slices.Sorted(slices.Values(series[f.name]))
		median, target := values[len(values)/2], ""
		if f.atLeast > 0 {
			target = fmt.Sprint("at least ", f.atLeast)
		} else if f.under > 0 {
			target = fmt.Sprint("under ", f.under)
		}
		if median < f.atLeast || f.under > 0 && median >= f.under {
			missed, target = missed+1, target+": missed"
		}
		fmt.Printf("| %s | %.*f | %.*f to %.*f | %s |\n", f.name, f.decimals, median, f.decimals, values[0], f.decimals, values[len(values)-1], target)
	}
	if missed > 0 {
		return fmt.Errorf("targets missed: %d", missed)
	}
	return nil
}

const (
	baselineRate = "`differential.py loop`, cases per CPU second"
	ownRate      = "ffcheck, cases per CPU second"
	advantage    = "ffcheck over `differential.py`"
	scaling      = "`--jobs 2` over `--jobs 1`, in wall time"
	inProcess    = "A default check in process, seconds"
	viaHarness   = "A default check through the Python harness, seconds"
)

var table = []struct {
	name           string
	decimals       int
	atLeast, under float64
}{
	{name: baselineRate},
	{name: ownRate},
	{name: advantage, decimals: 2, atLeast: 2},
	{name: scaling, decimals: 2, atLeast: 1.7},
	{name: inProcess, decimals: 1, under: 10},
	{name: viaHarness, decimals: 1, under: 60},
}

func round(dir string) (map[string]float64, error) {
	count := strconv.Itoa(*cases)
	small := []string{*ffcheck, "check", "--evaluator", "gonum32", "--run", "value/layers", "--max-width", "8", "--max-depth", "4",
		"--cases", count, "--out", dir, "--jobs"}
	var runs []usage
	for _, command := range [][]string{
		{*python, "internal/testbed/cmd/speed/differential.py", "loop", count},
		slices.Concat(small, []string{"1"}),
		slices.Concat(small, []string{"2"}),
		{*ffcheck, "check"},
		{*ffcheck, "check", "--", *python, filepath.Join(dir, "harness.py")},
	} {
		u, err := execute(command...)
		if err != nil {
			return nil, err
		}
		runs = append(runs, u)
	}
	var alarms, total int
	var baseline float64
	if _, err := fmt.Sscanf(runs[0].output, "%d false alarms in %d cases\n%f cases", &alarms, &total, &baseline); err != nil {
		return nil, fmt.Errorf("differential.py printed %q: %w", runs[0].output, err)
	}
	done, err := casesRun(filepath.Join(dir, "results.json"))
	own := float64(done) / runs[1].cpu.Seconds()
	return map[string]float64{
		baselineRate: baseline,
		ownRate:      own,
		advantage:    own / baseline,
		scaling:      runs[1].wall.Seconds() / runs[2].wall.Seconds(),
		inProcess:    runs[3].wall.Seconds(),
		viaHarness:   runs[4].wall.Seconds(),
	}, err
}

type usage struct {
	output    string
	wall, cpu time.Duration
}

func execute(command ...string) (usage, error) {
	var output bytes.Buffer
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = &output, &output
	// Idle BLAS threads would spin, and count against the baseline.
	cmd.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1")
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return usage{}, fmt.Errorf("%v: %w\n%s", cmd, err, &output)
	}
	return usage{output.String(), time.Since(start), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

func casesRun(path string) (count int, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var results result.Results
	err = json.Unmarshal(data, &results)
	for _, p := range results.Properties {
		count += p.Cases
	}
	return count, err
}
