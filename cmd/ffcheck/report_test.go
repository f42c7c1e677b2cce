package main

import "example.com/ffcheck/internal/testbed/faults"

// In a script, ffcheck-faulty is ffcheck with one more evaluator, "two bugs", whose name needs quotes.
func init() {
	programs["ffcheck-faulty"] = func() {
		builtIns["two bugs"] = faults.Combine(faults.Named("sourceless").Draw(1), faults.Named("self-loop").Draw(1))
		main()
	}
}
