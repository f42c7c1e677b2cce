package gotest

import (
	"flag"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

var _ = flag.String("kernel", "", "a flag of the test's own")

func TestAReplayIsBuiltAndRunAsItsFindingWas(t *testing.T) {
	settings := []debug.BuildSetting{{Key: "-compiler", Value: "gc"}, {Key: "-race", Value: "true"}, {Key: "-tags", Value: "avx2,cgo"}}
	if got := buildFlags(settings); !slices.Equal(got, []string{"-race=true", "-tags=avx2,cgo"}) {
		t.Errorf("got %q", got)
	}
	if err := flag.Set("kernel", "unrolled"); err != nil {
		t.Fatal(err)
	}
	if got := (&Reporter{Test: "TestA"}).replayCommand("case.json"); !strings.Contains(got, "-args -kernel=unrolled") {
		t.Errorf("got %s", got)
	}
}
