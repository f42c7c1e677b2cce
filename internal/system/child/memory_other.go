//go:build !linux

package child

// PeakMemory is known only on Linux.
func (p *Process) PeakMemory() (bytes int64) { return 0 }
