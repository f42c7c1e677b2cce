//go:build unix && !linux

package child

import "os"

// trackStrays finds nothing where there is no /proc: a descendant that leaves the group is out of reach.
func trackStrays(int, string, []*os.File) (kill func()) { return func() {} }
