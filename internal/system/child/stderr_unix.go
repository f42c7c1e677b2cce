//go:build unix

package child

import (
	"io"
	"os"
	"sync"
	"syscall"
)

// pipeBytes is what a pipe holds, so one read empties it.
const pipeBytes = 64 << 10

// relay returns a function that copies the pipe to w until it ends,
// and one that returns once w has what is in the pipe now.
func relay(w io.Writer, pipe *os.File) (run, catchUp func()) {
	conn, _ := pipe.SyscallConn() // which fails only for a nil file
	var mu sync.Mutex
	buffer := make([]byte, pipeBytes)
	move := func(fd uintptr) (int, error) {
		mu.Lock()
		defer mu.Unlock()
		n, err := syscall.Read(int(fd), buffer)
		w.Write(buffer[:max(n, 0)])
		return n, err
	}
	run = func() {
		for open := true; open; {
			err := conn.Read(func(fd uintptr) bool {
				n, err := move(fd)
				open = n > 0 || err == syscall.EINTR
				return err != syscall.EAGAIN
			})
			open = open && err == nil
		}
	}
	return run, func() { conn.Control(func(fd uintptr) { move(fd) }) }
}
