package interval

import (
	"slices"
	"testing"
)

func TestCombineAtEveryRemainder(t *testing.T) {
	const stride = 15
	matrix := make([]float64, 10*stride)
	for i := range matrix {
		matrix[i] = float64(i * i % 97)
	}
	for columns := range stride {
		for rows := range 10 {
			var terms []term
			want, got := make([]float64, stride), make([]float64, stride)
			for k := range rows {
				terms = append(terms, term{9 - k, float64(k*k - 7)})
				for i := range columns {
					want[i] += terms[k].weight * matrix[(9-k)*stride+i]
				}
			}
			if combine(got[:columns], terms, matrix, stride); !slices.Equal(got, want) {
				t.Fatalf("%d rows of %d: got %v, want %v", rows, columns, got, want)
			}
		}
	}
}
