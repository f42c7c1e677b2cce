package interval

// combine sets sum to a weighted sum of the first columns of a matrix's rows. Taking four rows at once saves stores.
func combine(sum []float64, terms []term, matrix []float64, stride int) {
	clear(sum)
	row := func(t term) []float64 { return matrix[t.axis*stride:][:len(sum)] }
	for ; len(terms) >= 4; terms = terms[4:] {
		a, b, c, d := row(terms[0]), row(terms[1]), row(terms[2]), row(terms[3])
		w := [4]float64{terms[0].weight, terms[1].weight, terms[2].weight, terms[3].weight}
		for i := addVectors(sum, a, b, c, d, &w); i < len(sum); i++ {
			sum[i] += (w[0]*a[i] + w[1]*b[i]) + (w[2]*c[i] + w[3]*d[i])
		}
	}
	for _, t := range terms {
		for i, x := range row(t) {
			sum[i] += t.weight * x
		}
	}
}
