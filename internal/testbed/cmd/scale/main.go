// Scale measures the time and memory that large networks take to read, validate, evaluate and judge.
// It prints the table in docs/limits.md.
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/reference/interval"
	"example.com/ffcheck/spec"
)

func main() {
	log.SetFlags(0)
	file := flag.String("file", "", "measure only this network file")
	flag.Parse()
	var err error
	if *file != "" {
		err = measure(os.Stdout, *file)
	} else {
		err = measureAll()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measureAll() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "ffcheck-scale")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "network.json")

	fmt.Println("| Network | File | Read | Validate | Evaluate | Judge | Peak memory |\n|---|--:|--:|--:|--:|--:|--:|")
	for _, w := range []struct {
		name         string
		width, depth int
		graph        bool
	}{
		{"Layers, 1 million weights", 500, 4, false},
		{"Layers, 10 million weights", 1000, 10, false},
		{"Graph, 1 million edges", 500, 4, true},
		{"Graph, 10 million edges", 1000, 10, true},
		{"Chain, 100,000 vertices", 1, 100_000 - 1, true},
		{"Chain, 1 million vertices", 1, 1_000_000 - 1, true},
	} {
		if err := write(file, w.width, w.depth, w.graph); err != nil {
			return err
		}
		debug.FreeOSMemory()
		fmt.Printf("| %s ", w.name)
		child := exec.Command(self, "-file", file) // a process of its own has a peak of its own
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		if err := child.Run(); err != nil {
			return err
		}
	}
	return nil
}

// write stores a random dense network. A graph's edges are shuffled, which is hardest on caches.
func write(file string, width, depth int, graph bool) error {
	r := rand.New(rand.NewPCG(1, 2))
	row := func() []float64 {
		row := make([]float64, width)
		for i := range row {
			row[i] = r.NormFloat64() / math.Sqrt(float64(width))
		}
		return row
	}
	ls := make(spec.Layers, depth)
	for i := range ls {
		ls[i] = spec.Layer{Biases: row(), Activation: spec.Named(spec.Tanh)}
		for range width {
			ls[i].Weights = append(ls[i].Weights, row())
		}
	}
	marshal := ls.MarshalJSON
	if graph {
		g := ls.Graph()
		r.Shuffle(len(g.Edges), func(i, j int) { g.Edges[i], g.Edges[j] = g.Edges[j], g.Edges[i] })
		marshal = g.MarshalJSON
	}
	text, err := marshal()
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}

// measure prints the cells of one row of the table. Evaluating and judging each validate again.
func measure(w io.Writer, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	var (
		n    spec.Network
		x, y []float64
	)
	fmt.Fprintf(w, "| %d MB ", stat.Size()/1e6)
	for _, step := range []func() error{
		func() (err error) { n, err = spec.ReadNetwork(file); return err },
		func() error { return n.Validate() },
		func() (err error) {
			d, _ := n.Dims()
			x = slices.Repeat([]float64{0.5}, d)
			y, err = reference.Eval(n, x)
			return err
		},
		func() error { return judge(n, x, y) },
	} {
		start := time.Now()
		if err := step(); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		fmt.Fprintf(w, "| %.3f s ", time.Since(start).Seconds())
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	_, err = fmt.Fprintf(w, "| %d MB |\n", memory.Sys/1e6) // Sys never falls
	return err
}

func judge(n spec.Network, x, y []float64) error {
	j, err := interval.New(n, interval.Arithmetic{Precision: spec.Float64})
	if err != nil {
		return err
	}
	for i, in := range j.Forward(x) {
		if !in.Contains(y[i]) {
			return fmt.Errorf("output %d is %v, outside %v", i+1, y[i], in)
		}
	}
	return nil
}
