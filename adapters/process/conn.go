package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/ffcheck/internal/system/child"
	"example.com/ffcheck/spec"
)

const (
	// A reply may take replyBytes, and bytesPerNumber more for each output that was asked for.
	replyBytes     = 64 << 20
	bytesPerNumber = 64
	// exitGrace is how long a harness has to exit once its input or output is closed.
	exitGrace = 2 * time.Second
	// A request shorter than pipeBytes fits in any system's empty pipe.
	pipeBytes = 4096
	// More than floodLines of other output, and no reply, is called a flood.
	floodLines = 1000
)

// A conn is the exchange with one harness, from its start to its end.
type conn struct {
	child *child.Process
	trace tracer
	// traceEnd records how the harness ended, once.
	traceEnd func()

	mu      sync.Mutex // held while a request is in flight
	replies *lineReader
	seq     int
	broken  error // why the harness was ended
	badExit error // set if it exited by itself at the end of its input, but not with 0
	killed  atomic.Bool
}

func dial(c Command) (*conn, error) {
	for _, arg := range c.Args {
		_, _ = os.Stat(arg) // so that go test does not reuse a result once the harness has changed
	}
	p, err := child.Start(c.Args, c.Env...)
	if err != nil {
		return nil, err
	}
	trace := tracer{c.Trace, p.Pid()}
	trace.note(fmt.Sprintf("started %q", c.Args))
	return &conn{child: p, trace: trace, replies: newLineReader(p.Stdout, &p.Log), traceEnd: sync.OnceFunc(func() {
		status, _ := p.Wait(exitGrace)
		trace.note(p.Log.String())
		trace.note("ended: " + status)
	})}, nil
}

// call sends a request and returns the harness's refusal, or gives its reply to read.
// An error from read means that the reply is malformed.
func (c *conn) call(ctx context.Context, req *request, read func(reply) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := cmp.Or(c.broken, ctx.Err()); err != nil {
		return err
	}
	if req.err != nil {
		return unsendable(req.err)
	}
	c.seq++
	line, err := c.exchange(ctx, req)
	if err != nil {
		return c.abandon(err)
	}
	r, refusal, err := parseReply(line, c.seq)
	if err == nil && refusal == nil {
		err = read(r)
	}
	if err != nil {
		return c.abandon(fmt.Errorf("%w to %s: %v; the line was: %s", spec.ErrMalformed, req.op, err, excerpt(line, 200)))
	}
	return refusal
}

// exchange writes the request and returns the next line that starts with a brace.
func (c *conn) exchange(ctx context.Context, req *request) ([]byte, error) {
	sent := req.line(c.seq)
	c.trace.line('>', sent)
	c.child.Log.Mark()
	inTime := context.AfterFunc(ctx, c.child.Abort) // which unblocks both pipes
	defer inTime()

	written := make(chan error, 1)
	write := func() {
		_, err := c.child.Stdin.Write(sent)
		written <- err
	}
	if len(sent) < pipeBytes {
		write()
	} else {
		go write() // the harness may print a pipeful before it reads
	}
	line, err := c.replies.next(replyBytes + bytesPerNumber*req.numbersAsked)
	if len(line) > 0 {
		c.trace.line('<', line)
	}
	switch {
	case errors.Is(err, errTooLong):
		return nil, fmt.Errorf("%w to %s: %v; it starts: %s", spec.ErrMalformed, req.op, err, excerpt(line, 200))
	case err != nil && ctx.Err() == nil:
		return nil, c.crash(ctx, req.op)
	}
	unread := <-written != nil
	switch {
	case inTime() && err == nil:
		return line, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, hang(fmt.Sprintf("no reply to %s in time: %s", req.op, c.silence(unread, line)))
	}
	return nil, ctx.Err()
}

// crash explains the end of the harness's output.
func (c *conn) crash(ctx context.Context, op string) error {
	if status, exited := c.child.Wait(exitGrace); exited && ctx.Err() == nil { // else it was we who ended it
		return fmt.Errorf("%w: the harness ended (%s) before it answered %s", spec.ErrCrashed, status, op)
	}
	return fmt.Errorf("%w: the harness closed its standard output before it answered %s", spec.ErrCrashed, op)
}

// silence gives the likeliest cause of a missing reply, of which partial had arrived.
func (c *conn) silence(unread bool, partial []byte) string {
	switch skipped := c.replies.skipped; {
	case unread:
		return "the harness stopped reading its input"
	case len(partial) > 0:
		return "the harness began a line and never ended it; write a newline after each reply, then flush"
	case skipped.hasSeq:
		return `the harness printed "seq" on a line that does not start with {; a reply needs a line of its own`
	case skipped.lines > floodLines:
		return "the harness floods its standard output with lines that do not start with {"
	case skipped.unended:
		return "the harness printed a line that does not start with {, and never ended it; flush after each reply"
	}
	return "the harness hangs, has stopped reading, or did not flush its standard output after the reply"
}

// A hang is a [context.DeadlineExceeded] that says what was seen.
type hang string

func (h hang) Error() string { return string(h) }

func (hang) Unwrap() error { return context.DeadlineExceeded }

// abandon ends a harness that can no longer be trusted.
func (c *conn) abandon(cause error) error {
	c.broken = cause
	c.child.Kill()
	c.trace.note(cause.Error())
	c.traceEnd()
	return cause
}

// close lets an idle harness exit by itself, and kills a busy one.
func (c *conn) close() error {
	if !c.mu.TryLock() {
		c.child.Kill()
		c.mu.Lock()
	}
	defer c.mu.Unlock()
	if c.broken == nil {
		c.broken = fmt.Errorf("%w: the evaluator is closed", spec.ErrFailed)
		if status, failed := c.child.Stop(exitGrace); failed && !c.killed.Load() {
			c.badExit = errors.New(strings.TrimSpace(fmt.Sprintf("at the end of its input, the harness ended with %s\n%s", status, &c.child.Log)))
		}
		c.traceEnd()
	}
	return c.badExit
}
