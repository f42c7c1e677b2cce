package main

import (
	"os"
	"strings"

	"example.com/ffcheck/internal/testbed/faults"
)

// `faulty NAME,NAME... ARG...` is ffcheck, with a default evaluator that has those faults of the catalogue.
func init() {
	programs["faulty"] = func() {
		var planted []faults.Instance
		for name := range strings.SplitSeq(os.Args[1], ",") {
			planted = append(planted, faults.Named(name).Draw(1))
		}
		builtIns[defaultEvaluator] = faults.Combine(planted[0], planted[1:]...)
		os.Args = append(os.Args[:1], os.Args[2:]...)
		main()
	}
}
