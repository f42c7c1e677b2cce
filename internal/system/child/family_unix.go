//go:build unix

package child

import (
	"crypto/rand"
	"os"
	"os/exec"
	"syscall"
)

// startFamily starts cmd, and returns a function that kills it and its descendants.
func startFamily(cmd *exec.Cmd, pipes ...*os.File) (end func(), err error) {
	mark := "FFCHECK_CHILD_" + rand.Text() + "=1"
	cmd.Env = append(cmd.Env, mark)
	if err := startInGroup(cmd, 0); err != nil {
		return nil, err
	}
	group := cmd.Process.Pid
	killStrays := trackStrays(group, mark, pipes)
	dismissGuard := startGuard(group)
	return func() {
		killStrays() // first, while parents still lead to their children
		syscall.Kill(-group, syscall.SIGKILL)
		cmd.Process.Kill()
		dismissGuard()
	}, nil
}

// startInGroup starts cmd in that process group, or in a new one for 0.
func startInGroup(cmd *exec.Cmd, group int) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	// A worker of go test -fuzz has descriptors 3 to 5 open, and its coordinator waits for all their holders.
	cmd.ExtraFiles = []*os.File{nil, nil, nil}
	return cmd.Start()
}

// startGuard adds a process to the group that kills it when we die, even by SIGKILL.
// It also keeps the group's id from being reused. A system without a shell has no guard.
func startGuard(group int) (dismiss func()) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	if _, err := guard.StdinPipe(); err != nil || startInGroup(guard, group) != nil {
		return func() {}
	}
	return func() {
		guard.Process.Kill()
		guard.Wait()
	}
}
