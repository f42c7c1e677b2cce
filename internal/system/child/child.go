// Package child runs a program that cannot be trusted to end, and ends it with all that it started.
package child

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

// patience bounds the wait for a process that may be beyond our reach.
const patience = 2 * time.Second

// A Process is a running child. Its user must call Kill or Stop. Its methods may be called concurrently.
type Process struct {
	// Stdin and Stdout are our ends of its pipes. Once it has exited or been killed, neither blocks for long.
	Stdin, Stdout *os.File
	// Log receives its standard error.
	Log Tail

	cmd       *exec.Cmd
	endFamily func()
	catchUp   func()
	exited    chan struct{}
	settled   chan struct{} // its descendants are gone too, and Log is complete
}

// Start runs args[0] with no shell, in a process group of its own, adding env (KEY=value) to our environment.
// When the child exits, whatever it left behind is killed.
func Start(args []string, env ...string) (*Process, error) {
	if len(args) == 0 {
		return nil, errors.New("the command is empty")
	}
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	var end func()
	err := errors.Join(errIn, errOut, errErr)
	if err == nil {
		end, err = startFamily(cmd, childIn, childOut, childErr)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	p := &Process{Stdin: stdin, Stdout: stdout, cmd: cmd, endFamily: sync.OnceFunc(end)}
	p.exited, p.settled = make(chan struct{}), make(chan struct{})
	var copyLog func()
	copyLog, p.catchUp = relay(&p.Log, stderr)
	go p.watch(stderr, copyLog)
	return p, nil
}

func (p *Process) watch(stderr *os.File, copyLog func()) {
	drained := make(chan struct{})
	go func() {
		copyLog()
		close(drained)
	}()
	p.cmd.Wait()
	close(p.exited)
	p.Abort()
	stderr.SetDeadline(time.Now().Add(patience))
	<-drained
	stderr.Close()
	close(p.settled)
}

// Said returns the text of Log, with all that the child has written by now. A reply can overtake what was written before it.
func (p *Process) Said() string {
	p.catchUp()
	return p.Log.String()
}

// Pid returns the child's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Wait waits at most that long for the child to exit, and says how it did: "exit status 3", "signal: aborted".
// If it has exited, Log is complete.
func (p *Process) Wait(limit time.Duration) (status string, exited bool) {
	select {
	case <-p.exited:
		<-p.settled
		return p.cmd.ProcessState.String(), true
	case <-time.After(limit):
		return "", false
	}
}

// Stop closes the child's input, gives it that long to exit, and then calls Kill.
// It reports whether the child ended by itself without success, and how.
func (p *Process) Stop(grace time.Duration) (status string, failed bool) {
	p.Stdin.Close()
	status, exited := p.Wait(grace)
	p.Kill()
	return status, exited && !p.cmd.ProcessState.Success()
}

// Abort ends the child and its descendants, but leaves what they wrote to be read.
func (p *Process) Abort() {
	p.endFamily()
	// A descendant that could not be found may still hold the pipes.
	p.Stdin.SetDeadline(time.Now())
	p.Stdout.SetDeadline(time.Now().Add(patience))
}

// Kill ends the child and its descendants, and closes the pipes.
func (p *Process) Kill() {
	p.endFamily()
	closeAll(p.Stdin, p.Stdout)
	p.Wait(2 * patience)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}
