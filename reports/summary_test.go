package reports

import (
	"testing"

	"example.com/ffcheck/reports/result"
)

func TestAKnownFailureThatMostCasesFitGetsAWarning(t *testing.T) {
	common, distinctive := []result.Need{{Feature: "gradient"}}, []result.Need{{Feature: "tanh"}, {Feature: "gradient"}}
	for name, c := range map[string]struct {
		finding result.Finding
		want    int
	}{
		"common needs":       {result.Finding{Known: true, Cases: 1, Error: 1, Needs: common}, 1},
		"no needs":           {result.Finding{Known: true, Cases: 1, Error: 1}, 1},
		"a distinctive need": {result.Finding{Known: true, Cases: 1, Error: 1, Needs: distinctive}, 0},
		"an unknown need":    {result.Finding{Known: true, Cases: 1, Error: 1, Needs: []result.Need{{Feature: "unheard-of"}}}, 0},
		"a slight error":     {result.Finding{Known: true, Cases: 1, Error: 1e-9, Needs: common}, 0},
		"nothing excused":    {result.Finding{Known: true, Error: 1, Needs: common}, 0},
		"a new finding":      {result.Finding{Cases: 1, Error: 1, Needs: common}, 0},
	} {
		if got := warnings(&result.Results{Findings: []result.Finding{c.finding}}); len(got) != c.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
