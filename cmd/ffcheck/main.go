// Command ffcheck tells whether an evaluator of feedforward networks computes what the definition says, and how fast.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.com/ffcheck/internal/text/escape"
)

// version is set by the linker in a release archive.
var version string

// exitStatus ends a command that has already said what it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go func() {
		<-ctx.Done()
		if time.Sleep(windDown); !hasResults.Load() {
			fmt.Fprintln(os.Stderr, "ffcheck: interrupted")
			os.Exit(2)
		}
	}()
	status := run(ctx)
	stop()
	os.Exit(status)
}

// An interrupted command has this long to come to its results. Reading or judging a huge model cannot stop halfway.
const windDown = 600 * time.Millisecond

// hasResults says that the command has results to write, and must not be cut off.
var hasResults atomic.Bool

func run(ctx context.Context) int {
	root := &cobra.Command{
		Use:           "ffcheck",
		Short:         "Check and time evaluators of feedforward neural networks",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: refuseEmptyFlags,
	}
	root.AddCommand(benchCommand(), checkCommand(), convertCommand(), evalCommand(), initCommand(),
		listCommand(), replayCommand(), reportCommand(), validateCommand(), verifyCommand())
	addHelpAndCompletion(root)
	var status exitStatus
	switch cmd, err := root.ExecuteContextC(ctx); {
	case errors.As(err, &status):
		return int(status)
	case err != nil:
		fmt.Fprintln(os.Stderr, "ffcheck:", escape.Lines(err.Error()))
		outdateResults(cmd)
		return 2
	}
	return 0
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
