package reports_test

import (
	"fmt"
	"log"
	"strings"

	"example.com/ffcheck/reports"
)

func ExampleCombine() {
	r, err := reports.Combine("testdata/v1/shard-1.json", "testdata/v1/shard-2.json")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range r.Findings {
		fmt.Println(f.Name, f.Symptom, f.Cases)
	}
	fmt.Println("exit status", r.ExitStatus())
	// Output:
	// sourceless-vertex-wrong-value wrong-value 3
	// cycle-accepted accepted 5
	// exit status 1
}

func ExampleJUnit() {
	r, err := reports.ReadFile("testdata/v1/shard-1.json")
	if err != nil {
		log.Fatal(err)
	}
	var page strings.Builder
	if err := reports.JUnit(&page, r); err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.Contains(page.String(), "<failure"))
	// Output: true
}
