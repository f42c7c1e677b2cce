package bench

import (
	"runtime"
	"runtime/debug"

	"example.com/ffcheck/reports/result"
)

func thisMachine() result.Machine {
	m := result.Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: processorName(), Cores: runtime.NumCPU(), Go: runtime.Version()}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "example.com/ffcheck" {
				m.Version = module.Version
			}
		}
	}
	return m
}
