package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/ffcheck/internal/testbed/broken"
)

// TestMain lets this binary stand for ffcheck: it runs a script as its child, and passes its output on.
func TestMain(m *testing.M) {
	if script := os.Getenv("CHILD_TEST_SCRIPT"); script != "" {
		if p, err := Start([]string{"sh", "-c", script}); err == nil {
			io.Copy(os.Stdout, p.Stdout)
			p.Kill()
		}
		return
	}
	m.Run()
}

func start(t *testing.T, script string, env ...string) *Process {
	t.Helper()
	p, err := Start([]string{"sh", "-c", script}, env...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

func TestStreamsAndStatus(t *testing.T) {
	p := start(t, `read line; echo "$line $WORD"; echo aside >&2; exit 3`, "WORD=there")
	fmt.Fprintln(p.Stdin, "hello")
	out, _ := io.ReadAll(p.Stdout)
	status, _ := p.Wait(time.Minute)
	if got, want := fmt.Sprint(string(out), p.Log.String(), ", ", status), "hello there\naside, exit status 3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhatWasSaidBeforeAReplyIsInTheLog(t *testing.T) {
	p := start(t, `while read line; do echo "before $line" >&2; echo done; done`)
	replies := bufio.NewScanner(p.Stdout)
	for i := range 2000 {
		fmt.Fprintln(p.Stdin, i)
		replies.Scan()
		if said, want := p.Said(), fmt.Sprint("before ", i); !strings.HasSuffix(said, want) {
			t.Fatalf("the log does not end in %q:\n%s", want, said)
		}
	}
}

func TestStopClosesTheInputAndThenKills(t *testing.T) {
	for _, c := range []struct {
		script, want string
		grace        time.Duration
	}{{"cat", "exit status 0", time.Minute}, {"trap '' TERM; sleep 600", "signal: killed", time.Millisecond}} {
		p := start(t, c.script)
		p.Stop(c.grace)
		if status, _ := p.Wait(time.Minute); status != c.want {
			t.Errorf("%s: got %q, want %q", c.script, status, c.want)
		}
	}
}

func TestDescendantsEnd(t *testing.T) {
	const sleeper, closed = `sh -c "echo \$\$ >$PIDS; exec sleep 600"`, ` <&- >&- 2>&-`
	const leaves = `; until [ -s "$PIDS" ]; do sleep 0.01; done; echo ready; read line`
	for name, script := range map[string]string{
		"in the group":          `(env -i ` + sleeper + closed + ` &)` + leaves,
		"a daemon":              `(setsid ` + sleeper + closed + ` &)` + leaves,
		"known by its pipes":    `(env -i setsid ` + sleeper + ` &)` + leaves,
		"known by its ancestor": `(sh -c 'env -i setsid ` + sleeper + closed + `; :' &)` + leaves,
	} {
		for _, ending := range []string{"killed", "exits"} {
			t.Run(name+"/"+ending, func(t *testing.T) {
				pids := filepath.Join(t.TempDir(), "pids")
				p, bystander := start(t, script, "PIDS="+pids), start(t, "cat")
				bufio.NewReader(p.Stdout).ReadString('\n')
				if ending == "killed" {
					p.Kill()
				} else {
					p.Stdin.Close()
				}
				if err := broken.AwaitEnd(pids); err != nil {
					t.Error(err)
				}
				fmt.Fprintln(bystander.Stdin, "alive")
				if line, err := bufio.NewReader(bystander.Stdout).ReadString('\n'); line != "alive\n" {
					t.Errorf("another child was ended too: %v", err)
				}
			})
		}
	}
}

func parentOf(script string) *exec.Cmd {
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "CHILD_TEST_SCRIPT="+script)
	return parent
}

func TestTheGroupEndsWhenWeAreKilled(t *testing.T) {
	pids := filepath.Join(t.TempDir(), "pids")
	parent := parentOf(`sleep 600 & echo $$ $! >` + pids + `; echo ready; wait`)
	out, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	bufio.NewReader(out).ReadString('\n')
	parent.Process.Kill()
	parent.Wait()
	if err := broken.AwaitEnd(pids); err != nil {
		t.Error(err)
	}
}

func TestAFuzzWorkersDescriptorsAreNotInherited(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "coordinator"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	parent := parentOf("ls -l /proc/self/fd/")
	parent.ExtraFiles = []*os.File{file, file, file}
	if out, err := parent.Output(); !strings.Contains(string(out), "pipe:") || strings.Contains(string(out), file.Name()) {
		t.Errorf("%v, with these descriptors:\n%s", err, out)
	}
}
