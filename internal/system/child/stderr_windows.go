package child

import (
	"io"
	"os"
)

// relay cannot catch up here, where reading an empty pipe blocks.
func relay(w io.Writer, pipe *os.File) (run, catchUp func()) {
	return func() { io.Copy(w, pipe) }, func() {}
}
