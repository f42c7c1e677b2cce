package bench

import (
	"fmt"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/pattern"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// ownName is that of a user's network.
const ownName = "model"

var batchSizes = []int{1, 32, 1024}

// A Workload is a network at one batch size. Its name always stands for the same numbers, on every machine.
type Workload struct {
	result.Workload
	recipe *recipe
	// gradient says that its calls are of vjp.
	gradient bool
}

// Workloads returns the standard workloads, then the sweeps. Those of gradients, which use some of the same networks, are not among them.
func Workloads() []Workload {
	mnist := layered("mnist", spec.ReLU, 784, 256, 256, 10)
	acas := layered("acas", spec.ReLU, stack(5, 50, 6, 5)...)
	var all []Workload
	for _, r := range []*recipe{
		layered("xor", spec.Sigmoid, 2, 2, 1),
		layered("controller", spec.Tanh, 8, 16, 16, 4),
		acas,
		mnist,
		layered("deep", spec.ReLU, stack(16, 16, 32, 4)...),
		layered("wide", spec.ReLU, 32, 2048, 8),
		evolved("sparse-100", 100),
		evolved("sparse-1000", 1000),
		evolved("sparse-10000", 10000),
	} {
		all = append(all, r.atBatchSizes(batchSizes)...)
	}
	sweep := func(what string, size, batch int, r *recipe) {
		w := r.at(batch)
		w.Name, w.Sweep, w.Size = fmt.Sprintf("sweep/%s/%d", what, size), what, size
		all = append(all, w)
	}
	for width := 8; width <= 256; width *= 2 {
		sweep("width", width, 32, layered(fmt.Sprint("width-", width), spec.ReLU, width, width, width))
	}
	for depth := 1; depth <= 32; depth *= 2 {
		sweep("depth", depth, 32, layered(fmt.Sprint("depth-", depth), spec.ReLU, stack(16, 16, depth-1, 16)...))
	}
	for edges := 32; edges <= 8192; edges *= 4 {
		sweep("edges", edges, 32, evolved(fmt.Sprint("edges-", edges), edges))
	}
	for batch := 1; batch <= 1024; batch *= 4 {
		sweep("batch", batch, batch, acas)
	}
	return all
}

// stack returns the widths of a network with equal hidden layers.
func stack(inputs, width, hidden, outputs int) []int {
	return slices.Concat([]int{inputs}, slices.Repeat([]int{width}, hidden), []int{outputs})
}

// Build returns the workload's network, and the batches that its calls take in turn.
// Every number is exact in float32. The workload must come from [Workloads].
func (w Workload) Build() (spec.Network, [][][]float64) {
	n := w.recipe.build()
	pool := inputPool(n)
	var batches [][][]float64
	for _, picks := range pickRows(len(pool), w.Batch) {
		batches = append(batches, gather(pool, picks, true))
	}
	return n, batches
}

func (r *recipe) at(batch int) Workload {
	name := fmt.Sprintf("%s/batch=%d", r.name, batch)
	return Workload{Workload: result.Workload{Name: name, Network: r.name, Shape: r.shape(), Batch: batch}, recipe: r}
}

func (r *recipe) atBatchSizes(sizes []int) (workloads []Workload) {
	for _, batch := range sizes {
		workloads = append(workloads, r.at(batch))
	}
	return workloads
}

// workloads returns those that c selects.
func (c Config) workloads() ([]Workload, error) {
	all := Workloads()
	if c.Network != nil {
		if err := c.Network.Validate(); err != nil {
			return nil, err
		}
		r, sizes := &recipe{name: ownName, own: c.Network, file: c.File, folds: c.Folds}, batchSizes
		if c.File != nil { // a file may take just one size of batch
			file, _ := c.File(spec.Info{Precision: spec.Float32, Tensors: true})
			if rows := edit.FileBatch(file, c.Network); rows > 0 && !slices.Contains(sizes, rows) {
				sizes = slices.Sorted(slices.Values(append([]int{rows}, sizes...)))
			}
		}
		all = r.atBatchSizes(sizes)
	}
	all = append(all, gradientWorkloads(all)...)
	for _, p := range c.Run {
		if !slices.ContainsFunc(all, func(w Workload) bool { return pattern.Matches(p, w.Name) }) {
			return nil, fmt.Errorf("the pattern %q matches no workload; names look like %q", p, all[0].Name)
		}
	}
	return slices.DeleteFunc(all, func(w Workload) bool { return !c.selects(w.Name) }), nil
}

func (c Config) selects(workload string) bool {
	return len(c.Run) == 0 || slices.ContainsFunc(c.Run, func(p string) bool { return pattern.Matches(p, workload) })
}
