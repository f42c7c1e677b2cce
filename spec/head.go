package spec

// A Head is a function of a whole row of outputs, as a classifier ends in. The zero Head leaves the row as it is.
type Head string

// The heads, of clauses 8.1 and 8.2.
const (
	Softmax    Head = "softmax"
	LogSoftmax Head = "log_softmax"
)

var heads = []Head{Softmax, LogSoftmax}
