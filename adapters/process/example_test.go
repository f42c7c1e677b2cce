package process_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"time"

	"example.com/ffcheck/adapters/process"
	"example.com/ffcheck/spec"
)

// The Open method goes wherever a factory is wanted: to props, fuzz or bench.
func ExampleCommand_Open() {
	var open spec.Factory = process.Command{Args: []string{"python3", "harness.py"}}.Open

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	evaluator, err := open(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer evaluator.(io.Closer).Close()
	fmt.Println(evaluator.Info().Name)
}
