package bench

import "os"

func processorName() string { return os.Getenv("PROCESSOR_IDENTIFIER") }
