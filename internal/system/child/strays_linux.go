package child

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// A family recognises the descendants of a child, also those that left its group and lost their parent.
type family struct {
	leader task
	mark   []byte   // an environment variable that only they inherit
	pipes  []string // the child's standard streams, as /proc names them
}

// A task is a process as /proc/PID/stat describes it.
type task struct {
	pid, parent, group int
	started            uint64
	zombie             bool
}

// trackStrays returns a function that kills the descendants of the child pid, and waits until they are dead.
func trackStrays(pid int, mark string, pipes []*os.File) (kill func()) {
	leader, ok := readTask(pid)
	if !ok || leader.parent != os.Getpid() { // /proc is absent, or of another namespace
		return func() {}
	}
	f := family{leader: leader, mark: []byte(mark)}
	for _, pipe := range pipes {
		if info, err := pipe.Stat(); err == nil {
			f.pipes = append(f.pipes, fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino))
		}
	}
	return f.kill
}

func (f family) kill() {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		alive := false
		for _, t := range f.members() {
			if syscall.Kill(t.pid, syscall.SIGKILL) == nil && !t.zombie {
				alive = true
			}
		}
		if !alive {
			return
		}
	}
}

func (f family) members() (members []task) {
	others := map[int][]task{} // by parent
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		switch t, ok := readTask(pid); {
		case !ok || t.started < f.leader.started:
		case t.group == f.leader.group || f.marked(t) || f.holdsPipe(t):
			members = append(members, t)
		default:
			others[t.parent] = append(others[t.parent], t)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, others[members[i].pid]...)
	}
	return members
}

func (f family) marked(t task) bool {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", t.pid))
	return len(f.mark) > 0 && bytes.Contains(environment, f.mark)
}

func (f family) holdsPipe(t task) bool {
	if t.parent == f.leader.parent { // another child of ours holds all our pipes between its fork and its exec
		return false
	}
	dir := fmt.Sprintf("/proc/%d/fd/", t.pid)
	descriptors, _ := os.ReadDir(dir)
	return slices.ContainsFunc(descriptors, func(descriptor os.DirEntry) bool {
		target, _ := os.Readlink(dir + descriptor.Name())
		return slices.Contains(f.pipes, target)
	})
}

func readTask(pid int) (t task, ok bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]) // after the name, which may hold anything
	if len(fields) < 20 {
		return task{}, false
	}
	t = task{pid: pid, zombie: fields[0][0] == 'Z'}
	t.parent, _ = strconv.Atoi(string(fields[1]))
	t.group, _ = strconv.Atoi(string(fields[2]))
	t.started, _ = strconv.ParseUint(string(fields[19]), 10, 64)
	return t, true
}
