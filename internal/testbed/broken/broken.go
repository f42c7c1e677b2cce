// Package broken is a harness for tests. It is correct, but for one habit that harnesses in the making have.
package broken

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// Stuck is what the harness prints once it will do nothing new.
const Stuck = "broken: stuck"

// A Fault is a habit that must end the harness.
type Fault struct {
	Habit string
	// Class is what the error wraps, and Cause a part of its text.
	Class error
	Cause string
}

// Faults lists them.
var Faults = []Fault{
	{"exit", spec.ErrCrashed, "exit status 3"},
	{"exit-mid-line", spec.ErrCrashed, "exit status 3"},
	{"exit-leaving-child", spec.ErrCrashed, "exit status 3"},
	{"close-stdout", spec.ErrCrashed, "closed its standard output"},
	{"hang", context.DeadlineExceeded, "hangs"},
	{"no-flush", context.DeadlineExceeded, "flush"},
	{"no-newline", context.DeadlineExceeded, "never ended it"},
	{"prefix", context.DeadlineExceeded, "a line of its own"},
	{"flood-stdout", context.DeadlineExceeded, "floods its standard output"},
	{"flood-stderr", context.DeadlineExceeded, "hangs"},
	{"endless-banner", context.DeadlineExceeded, "never ended it"},
	{"endless-reply", spec.ErrMalformed, "limit of 64 MiB"},
	{"broken-json", spec.ErrMalformed, "broken JSON"},
	{"indented", spec.ErrMalformed, "must be on one line"},
	{"wrong-seq", spec.ErrMalformed, `wrong "seq"`},
	{"extra-row", spec.ErrMalformed, "wrong shape"},
	{"extra-number", spec.ErrMalformed, "wrong shape"},
}

// Each habit sends the right reply, which ends with a newline, in its own way.
var habits = map[string]func(reply string){
	"correct":            send,
	"exit":               func(string) { fmt.Fprintln(os.Stderr, "last words"); os.Exit(3) },
	"exit-mid-line":      func(reply string) { send(reply[:5]); os.Exit(3) },
	"exit-leaving-child": func(string) { leaveChild(); os.Exit(3) },
	"leave-child":        func(reply string) { leaveChild(); send(reply) },
	"close-stdout":       func(string) { os.Stdout.Close(); stick() },
	"hang":               func(string) { stick() },
	"stop-reading":       func(reply string) { send(reply); stick() },
	"no-flush":           func(string) { fmt.Fprintln(os.Stderr, Stuck) },
	"no-newline":         func(reply string) { send(strings.TrimSpace(reply)); stick() },
	"prefix":             func(reply string) { send("Loading..." + reply); stick() },
	"flood-stdout":       func(string) { send(strings.Repeat("noise\n", 2000)); flood(os.Stdout, Stuck+"\n", breather) },
	"flood-stderr":       func(string) { flood(os.Stderr, Stuck+"\n", breather) },
	"endless-banner":     func(string) { flood(os.Stdout, Stuck, breather) },
	"endless-reply":      func(string) { send(`{"outputs":[[`); flood(os.Stdout, "0.0,", 0) },
	"broken-json":        func(reply string) { send(strings.ReplaceAll(reply, `"`, "'")) },
	"indented":           rewrite(`^\{`, "{\n  "),
	"wrong-seq":          rewrite(`"seq":`, `"seq":9`),
	"extra-row":          rewrite(`\[\[`, "[[0.0],["),
	"extra-number":       rewrite(`\[\[`, "[[0.0,"),
	"leak":               func(reply string) { send(reply); leaks = true },
	"twice":              func(reply string) { send(reply + reply) },
	"nan":                rewrite(`\[\[[^],]+`, "[[NaN"),
	"refuse":             rewrite(`("seq":\d+).*`, `$1,"error":{"kind":"invalid","message":"not today"}}`),
	"chatter": func(reply string) { // more than a pipe holds, on both streams, and after the reply too
		noise := strings.Repeat("a banner {with braces}\r\n", 4000)
		fmt.Fprint(os.Stderr, noise)
		send(noise + strings.Replace(reply, "}\n", `,"Error":1,"extra":{"outputs":[]}}`+"\r\n", 1) + noise)
	},
}

// leaks makes the harness fail at the end of its input.
var leaks bool

// Main runs the harness. Its arguments are a habit, and the op whose replies have it.
// If $BROKEN_PIDS names a file, the harness and its children append their process ids to it.
func Main() {
	if len(os.Args) == 1 { // a child left behind
		stick()
	}
	notePid(os.Getpid())
	habit, op := habits[os.Args[1]], os.Args[2]
	h := harness{}
	for requests := bufio.NewReader(os.Stdin); ; {
		line, err := requests.ReadBytes('\n')
		if err != nil && leaks {
			log.Fatal("a leak")
		} else if err != nil {
			return
		}
		var r request
		if err := json.Unmarshal(line, &r); err != nil {
			log.Fatal(err)
		}
		fields, err := h.answer(r)
		if err != nil {
			message, _ := json.Marshal(err.Error())
			fields = fmt.Sprintf(`,"error":{"kind":"invalid","message":%s}`, message)
		}
		if reply := fmt.Sprintf(`{"seq":%d%s}`+"\n", r.Seq, fields); r.Op == op {
			habit(reply)
		} else {
			send(reply)
		}
	}
}

type request struct {
	Seq, ID int
	Op      string
	Network json.RawMessage
	Inputs  [][]float64
}

type harness map[int]spec.Network

func (h harness) answer(r request) (fields string, err error) {
	switch r.Op {
	case "hello":
		names, _ := json.Marshal(spec.ActivationNames())
		return fmt.Sprintf(`,"protocol":1,"name":"broken","forms":["graph","layers"],"precision":"float64","activations":%s`, names), nil
	case "load":
		if h[r.ID], err = spec.ReadNetwork(bytes.NewReader(r.Network)); err != nil {
			return "", err
		}
		return "", h[r.ID].Validate()
	case "eval":
		outputs := make(spec.Rows, len(r.Inputs))
		for i, x := range r.Inputs {
			if outputs[i], err = reference.Eval(h[r.ID], x); err != nil {
				return "", err
			}
		}
		text, err := outputs.MarshalJSON()
		return `,"outputs":` + string(text), err
	}
	delete(h, r.ID)
	return "", nil
}

func send(text string) { io.WriteString(os.Stdout, text) }

func rewrite(pattern, replacement string) func(string) {
	return func(reply string) { send(regexp.MustCompile(pattern).ReplaceAllString(reply, replacement)) }
}

// stick does nothing for longer than any test, but not for ever, in case a test fails to end it.
func stick() {
	fmt.Fprintln(os.Stderr, Stuck)
	time.Sleep(10 * time.Minute)
	os.Exit(4)
}

// breather keeps a flood that only a timeout ends from taking a whole core.
const breather = 2 * time.Millisecond

func flood(w io.Writer, text string, pause time.Duration) {
	block := bytes.Repeat([]byte(text), 64<<10/len(text))
	for {
		w.Write(block)
		time.Sleep(pause)
	}
}

// leaveChild starts a process that holds both output pipes.
func leaveChild() {
	cmd := exec.Command(os.Args[0])
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		log.Fatal(err)
	}
	notePid(cmd.Process.Pid)
}

func notePid(pid int) {
	if file, err := os.OpenFile(os.Getenv("BROKEN_PIDS"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		fmt.Fprintln(file, pid)
		file.Close()
	}
}

// AwaitEnd waits for the end of every process whose id is in that file, and fails if one lives on.
// Where there is no /proc, it sees none.
func AwaitEnd(pidFile string) error {
	text, err := os.ReadFile(pidFile)
	if len(text) == 0 {
		return errors.Join(errors.New("no process has noted its id"), err)
	}
	deadline := time.Now().Add(20 * time.Second)
	for _, pid := range strings.Fields(string(text)) {
		for ; ; time.Sleep(5 * time.Millisecond) {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			if err != nil || bytes.Contains(stat, []byte(") Z ")) {
				break
			}
			if time.Now().After(deadline) {
				return fmt.Errorf("a process lives on: %s", stat)
			}
		}
	}
	return nil
}
