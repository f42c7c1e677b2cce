package correct_test

import "runtime/debug"

// As in the check command: a run makes much garbage, and keeps little.
func init() { debug.SetGCPercent(400) }
