package shipped

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/adapters/python"
	"example.com/ffcheck/internal/text/escape"
	"example.com/ffcheck/spec"
)

var (
	defaultPython = cmp.Or(map[string]string{"windows": "python"}[runtime.GOOS], "python3")
	missingModule = regexp.MustCompile(`(?m)^ModuleNotFoundError: (.*)`)
)

// Open starts the engine's harness, as [process.Command.Open] does. The trace may be nil.
func (e Engine) Open(ctx context.Context, trace io.Writer) (spec.Evaluator, error) {
	// The command that pip installs sets the variable, unless the user has.
	interpreter := cmp.Or(os.Getenv("FFCHECK_PYTHON"), defaultPython)
	if _, err := exec.LookPath(interpreter); err != nil {
		return nil, fmt.Errorf("%s needs Python: %w\n%s", e.name, err, e.advice(defaultPython))
	}
	file, err := os.CreateTemp("", "ffcheck-*.pyz")
	if err == nil {
		defer os.Remove(file.Name()) // a harness has imported all of it before it answers hello
		archive := zip.NewWriter(file)
		err = errors.Join(archive.AddFS(python.Source()), archive.Close(), file.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot unpack the harness of %s: %w", e.name, err)
	}
	opened, err := process.Command{Args: []string{interpreter, file.Name(), e.name, e.variant}, Trace: trace}.Open(ctx)
	if missing := missingModule.FindStringSubmatch(fmt.Sprint(err)); missing != nil {
		return nil, fmt.Errorf("%s is not installed (%s)\n%s", e.name, missing[1], e.advice(interpreter))
	}
	return opened, err
}

func (e Engine) advice(interpreter string) string {
	install := escape.Command(append([]string{interpreter, "-m", "pip", "install"}, e.packages...))
	return "Set FFCHECK_PYTHON to an interpreter that has it, or run:\n  " + install
}
