package props_test

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/ffcheck/internal/system/gotest"
	"example.com/ffcheck/props"
	"example.com/ffcheck/reference"
	"example.com/ffcheck/spec"
)

// casesDigest is a hash of every network and row that a short run sends.
func casesDigest(t *testing.T) string {
	hash := sha256.New()
	recording := hooked{eval: func(_ context.Context, m spec.Model, x, _ [][]float64) error {
		return binary.Write(hash, binary.LittleEndian, append(m.Network.Theta(), slices.Concat(x...)...))
	}}
	e, _ := reference.Open(t.Context())
	inTurn := e.Info()
	inTurn.Concurrent, recording.info = false, &inTurn
	check(t, props.Config{Cases: 100, Skip: []string{"value/large", "compose/layers"}}, recording.open) // the last passes answers on
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// math.Exp gives other last bits without fused multiply-add.
func TestASeedGivesTheSameCasesOnEveryProcessor(t *testing.T) {
	t.Parallel()
	const plain = "cpu.fma=off"
	if os.Getenv("GODEBUG") == plain {
		fmt.Println(casesDigest(t))
		return
	} else if err := gotest.CanIsolate(); err != nil {
		t.Skip("the test binary cannot run itself:", err)
	}
	cmd := exec.Command(os.Args[0], "-test.run="+gotest.RunPattern(t.Name()))
	cmd.Env = append(os.Environ(), "GODEBUG="+plain)
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), casesDigest(t)) {
		t.Errorf("without FMA, the cases differ: %v\n%s", err, output)
	}
}
