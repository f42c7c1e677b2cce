package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/engine/judge"
	"example.com/ffcheck/props"
	"example.com/ffcheck/spec"
)

// A score is what one run makes of the slips that have a witness.
type score struct {
	info      spec.Info
	witnessed int
	missed    []slip
}

func scoreOf(ctx context.Context, info spec.Info, config props.Config) (score, error) {
	slips, err := witnessed(ctx, info)
	if err != nil {
		return score{}, fmt.Errorf("%s: %w", info.Name, err)
	}
	return scoreAmong(ctx, slips, info, config)
}

func scoreAmong(ctx context.Context, slips []slip, info spec.Info, config props.Config) (score, error) {
	s := &shadow{info, judge.Declared(info), slices.Clone(slips)}
	config.Jobs, config.Timeout = 1, time.Hour // one call is made with every slip
	results, err := config.Check(ctx, s.open)
	if err != nil {
		return score{}, fmt.Errorf("%s: %w", info.Name, err)
	} else if results.ExitStatus() != 0 {
		return score{}, fmt.Errorf("%s: without a slip, the status is %d: %v", info.Name, results.ExitStatus(), results.Findings)
	}
	return score{info, len(slips), s.hidden}, nil
}

func markdown(title string, scores []score) string {
	const examples = 2
	var rows string
	witnessed, missed, clean := 0, 0, 0
	for _, s := range scores {
		if witnessed, missed = witnessed+s.witnessed, missed+len(s.missed); len(s.missed) == 0 {
			clean++
			continue
		}
		var some []string
		for _, slip := range s.missed[:min(examples, len(s.missed))] {
			some = append(some, slip.String())
		}
		declaration, _ := json.Marshal(s.info)
		rows += fmt.Sprintf("| `%s` | %d of %d | %s |\n", declaration, len(s.missed), s.witnessed, strings.Join(some, "; "))
	}
	text := fmt.Sprintf("\n## %s\n\nFound %d of %d slips, and all of them under %d of %d declarations.\n", title, witnessed-missed, witnessed, clean, len(scores))
	if rows == "" {
		return text
	}
	return text + "\n| Declaration | Missed | For example |\n|---|--:|---|\n" + rows
}
