//go:build !amd64

package interval

func addVectors(_, _, _, _, _ []float64, _ *[4]float64) int { return 0 }
