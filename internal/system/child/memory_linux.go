package child

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
)

var peakResident = regexp.MustCompile(`(?m)^VmHWM:\s*(\d+) kB`)

// PeakMemory adds up the largest resident sizes, in bytes, of the child and its living descendants. It is 0 if unknown.
// The usage that comes with an exit status would not do: it starts from the parent's size.
func (p *Process) PeakMemory() (bytes int64) {
	leader, ok := readTask(p.Pid())
	if !ok || leader.parent != os.Getpid() {
		return 0
	}
	for _, t := range (family{leader: leader}).members() {
		if t.parent == os.Getpid() && t.pid != leader.pid { // the group's guard
			continue
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", t.pid))
		if peak := peakResident.FindSubmatch(status); peak != nil {
			kib, _ := strconv.ParseInt(string(peak[1]), 10, 64)
			bytes += kib << 10
		}
	}
	return bytes
}
