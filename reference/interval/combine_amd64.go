package interval

import "golang.org/x/sys/cpu"

// addVectors does the first steps of combine's inner loop four at a time, and returns how many. Deep models spend most of their time there.
func addVectors(sum, a, b, c, d []float64, w *[4]float64) int {
	n := len(sum) &^ 3
	if n == 0 || !cpu.X86.HasAVX {
		return 0
	}
	addAVX(&sum[0], &a[0], &b[0], &c[0], &d[0], w, n)
	return n
}

//go:noescape
func addAVX(sum, a, b, c, d *float64, w *[4]float64, n int)
