package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/ffcheck/internal/testbed/broken"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

func init() { programs["broken"] = broken.Main }

// A brokenRun is ffcheck check, run on a harness with one bad habit.
type brokenRun struct {
	*exec.Cmd
	dir    string
	output bytes.Buffer
}

func startBroken(t *testing.T, habit, op string, flags ...string) *brokenRun {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	args := slices.Concat([]string{"check", "--out", "out"}, flags, []string{"--", "broken", habit, op})
	r := &brokenRun{Cmd: exec.CommandContext(ctx, "ffcheck", args...), dir: t.TempDir()}
	r.Dir, r.Stdout, r.Stderr = r.dir, &r.output, &r.output
	r.Env = append(os.Environ(), "BROKEN_PIDS=pids", "GORACE=atexit_sleep_ms=0")
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

// finish checks the exit status, and that no process is left. It returns what was printed, as one line.
func (r *brokenRun) finish(t *testing.T, status int) string {
	t.Helper()
	r.Wait()
	if err := broken.AwaitEnd(filepath.Join(r.dir, "pids")); err != nil {
		t.Error(err)
	}
	if r.ProcessState.ExitCode() != status {
		t.Fatalf("%v, want exit status %d\n%s", r.ProcessState, status, &r.output)
	}
	return strings.Join(strings.Fields(r.output.String()), " ")
}

func (r *brokenRun) results(t *testing.T) (results result.Results) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, "out", "results.json"))
	if err == nil {
		err = json.Unmarshal(text, &results)
	}
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// await returns once the harness has noted its process id, and the trace holds text.
func (r *brokenRun) await(t *testing.T, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		pids, _ := os.ReadFile(filepath.Join(r.dir, "pids"))
		if trace, _ := os.ReadFile(filepath.Join(r.dir, "trace")); len(pids) > 0 && bytes.Contains(trace, []byte(text)) {
			return
		}
	}
	t.Fatalf("the trace never had %s", text)
}

func TestABrokenHarnessGetsAVerdict(t *testing.T) {
	symptoms := map[error]result.Symptom{
		spec.ErrCrashed: result.Crashed, spec.ErrMalformed: result.Malformed, context.DeadlineExceeded: result.Hung,
	}
	check := func(habit, op string, symptom result.Symptom, cause string) {
		timeout := "1m"
		if symptom == result.Hung {
			// On a busy machine, the time may pass before the habit shows. The adapter's tests tell these causes apart.
			timeout, cause = "100ms", "no reply to"
		}
		t.Run(habit+"/"+op, func(t *testing.T) {
			t.Parallel()
			r := startBroken(t, habit, op, "--run", "value/exact", "--fail-fast", "--shrink-time", "1ms", "--timeout", timeout)
			printed := r.finish(t, 1)
			if findings := r.results(t).Findings; len(findings) != 1 || findings[0].Symptom != symptom || !strings.Contains(printed, cause) {
				t.Errorf("want one finding, %s, with %q; got:\n%s", symptom, cause, &r.output)
			}
		})
	}
	for _, fault := range broken.Faults {
		check(fault.Habit, "eval", symptoms[fault.Class], fault.Cause)
	}
	check("exit", "load", result.Crashed, "last words")
	check("exit", "close", result.Crashed, "before it answered close")
	check("hang", "close", result.Hung, "")
	check("stop-reading", "load", result.Hung, "")
	check("nan", "eval", result.WrongValue, "NaN")
	check("refuse", "load", result.Refused, "not today")
}

func TestRepeatedHangsAndCrashesEndAPropertyEarly(t *testing.T) {
	t.Parallel() // it mostly waits
	for _, habit := range []string{"hang", "exit"} {
		r := startBroken(t, habit, "eval", "--run", "value/graph", "--cases", "1000", "--timeout", "100ms", "--shrink-time", "1ms")
		r.finish(t, 1)
		if p := r.results(t).Properties[0]; p.Cases > 20 || !strings.Contains(p.Reason, "ended early") {
			t.Errorf("%s: got %+v", habit, p)
		}
	}
}

func TestAHarnessThatNeverWorksIsInvestigatedOnce(t *testing.T) {
	starts := func(cases string) int {
		r := startBroken(t, "nan", "eval", "--run", "value/layers", "--cases", cases, "--trace", "trace")
		r.finish(t, 1)
		trace, _ := os.ReadFile(filepath.Join(r.dir, "trace"))
		return bytes.Count(trace, []byte(`"op":"hello"`))
	}
	if one, many := starts("1"), starts("20"); one == 0 || many != one {
		t.Errorf("one case took %d starts, and 20 took %d", one, many)
	}
}

func TestAClosedOutputIsNamedUnderAShortTimeout(t *testing.T) {
	t.Parallel() // it mostly waits
	r := startBroken(t, "close-stdout", "eval", "--run", "value/exact", "--fail-fast", "--shrink-time", "1ms", "--timeout", "1500ms")
	if printed := r.finish(t, 1); !strings.Contains(printed, "closed its standard output") {
		t.Errorf("got:\n%s", &r.output)
	}
}

func TestAFailureAtExitIsShown(t *testing.T) {
	printed := startBroken(t, "leak", "eval", "--run", "value/exact", "--cases", "3").finish(t, 0)
	if !strings.Contains(printed, "exit status 1") || !strings.Contains(printed, "a leak") {
		t.Errorf("got %s", printed)
	}
}

func TestNoiseAndChildrenDoNotFailAHarness(t *testing.T) {
	for _, habit := range []string{"chatter", "leave-child"} {
		startBroken(t, habit, "hello", "--run", "value/exact", "--cases", "3").finish(t, 0)
	}
}

func TestASignalKeepsTheResultsSoFar(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			r := startBroken(t, "leave-child", "hello", "--run", "value/exact", "--duration", "1h", "--trace", "trace")
			r.await(t, `"op":"close","id":20}`)
			r.Process.Signal(signal)
			r.finish(t, 2)
			results := r.results(t)
			if results.Incomplete == "" || len(results.Findings) > 0 || results.Properties[0].Cases == 0 {
				t.Errorf("got %+v", results)
			}
		})
		for _, op := range []string{"hello", "eval"} {
			t.Run(signal.String()+" in "+op, func(t *testing.T) {
				r := startBroken(t, "hang", op, "--timeout", "1h", "--trace", "trace", "--seed", "7", "--shard", "2/3")
				r.await(t, `"op":"`+op)
				r.Process.Signal(signal)
				r.finish(t, 2)
				if results := r.results(t); results.Incomplete == "" || len(results.Findings) > 0 || results.Seed != 7 || results.Shard.Index != 2 {
					t.Errorf("got %+v", results)
				}
			})
		}
	}
}

func TestAHungHarnessDoesNotOutliveAKilledRun(t *testing.T) {
	r := startBroken(t, "hang", "eval", "--timeout", "1h", "--trace", "trace")
	r.await(t, `"op":"eval"`)
	r.Process.Kill()
	r.Wait()
	if err := broken.AwaitEnd(filepath.Join(r.dir, "pids")); err != nil {
		t.Error(err)
	}
}
