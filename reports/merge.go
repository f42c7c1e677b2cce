package reports

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A source is one run, with the file that it came from.
type source struct {
	path string
	*result.Results
}

// Combine reads results files. It merges the shards of each run, and returns the one run that remains, or else a
// comparison of them all. It refuses shards that do not belong together, and marks a run that lacks some as incomplete.
// Findings lose their replay commands, which name the files of the folder that they came from.
func Combine(paths ...string) (*result.Results, error) {
	sources, err := readSources(paths)
	if err != nil {
		return nil, err
	}
	placeUnstarted(sources)
	groups := groupBy(sources, runKey)
	var runs []*result.Results
	for i, g := range groups {
		if err := checkBelong(g.Items); err != nil {
			return nil, err
		}
		missing := missingShards(g.Items)
		if err := checkUnmerged(g.Items, sources, missing != ""); err != nil {
			return nil, err
		}
		if missing != "" && len(groups) > 1 {
			return nil, fmt.Errorf("%s and %s are from different runs, and the run of %s is not whole: %s",
				g.Items[0].path, groups[(i+1)%len(groups)].Items[0].path, subject(g.Items[0].Results), missing)
		}
		runs = append(runs, mergeShards(g.Items, missing))
	}
	if len(runs) == 1 {
		return runs[0], nil
	}
	return &result.Results{Format: result.Format, Command: "report", Started: earliest(runs), Runs: runs}, nil
}

func readSources(paths []string) (sources []source, err error) {
	for _, path := range paths {
		r, err := ReadFile(path)
		if err != nil {
			return nil, err
		}
		_, unmarked := os.Stat(filepath.Join(filepath.Dir(path), results.UnfinishedFile))
		for _, run := range results.Runs(r) {
			if unmarked == nil && filepath.Base(path) == "results.json" {
				run.Incomplete = path + " is from an earlier run: the latest did not finish writing that folder"
			}
			for i := range run.Findings {
				run.Findings[i].Replay = ""
			}
			sources = append(sources, source{path, run})
		}
	}
	if len(sources) == 0 {
		return nil, errors.New("there are no results to combine")
	}
	return sources, nil
}

// placeUnstarted gives a shard that was interrupted before hello the declaration of a run that lacks that shard.
func placeUnstarted(sources []source) {
	declared := func(s source) bool { return s.Evaluator.Precision != "" }
	for _, s := range filtered(sources, func(s source) bool { return s.Shard.Count > 0 && s.Incomplete != "" && !declared(s) }) {
		for _, g := range groupBy(filtered(sources, declared), runKey) {
			s.Evaluator = g.Items[0].Evaluator
			if checkBelong(append(g.Items, s)) == nil {
				break
			}
			s.Evaluator = spec.Info{}
		}
	}
}

// checkUnmerged refuses a merge of the run that these shards belong to. A merge keeps the time at which its first shard
// started; a partial one may have been given in place of those that are missing.
func checkUnmerged(shards, all []source, someMissing bool) error {
	for _, merge := range filtered(all, func(s source) bool { return s.Shard.Count == 0 }) {
		standsIn := someMissing && missingReason.MatchString(merge.Incomplete)
		for _, s := range shards {
			alike := s.Shard.Count > 0 && s.Seed == merge.Seed && s.Settings == merge.Settings && reflect.DeepEqual(s.Evaluator, merge.Evaluator)
			if alike && (standsIn || s.Started.Equal(merge.Started)) {
				return fmt.Errorf("%s is a merge, which cannot be merged with a shard such as %s: give only the shards, or only the merge", merge.path, s.path)
			}
		}
	}
	return nil
}

// runKey is the same for the shards of one evaluator, and for copies of one whole run.
func runKey(s source) string {
	key := fmt.Sprintf("%q %q %q %q", s.Command, s.Evaluator.Name, s.Evaluator.Version, s.Evaluator.Precision)
	if s.Shard.Count == 0 {
		key += fmt.Sprint(s.Started.UnixNano(), s.Seconds, s.Seed, s.Settings)
	}
	return key
}

// checkBelong checks that shards are distinct parts of one run.
func checkBelong(shards []source) error {
	first, seen := shards[0], map[result.Shard]string{}
	for _, s := range shards {
		difference := ""
		switch {
		case s.Seed != first.Seed:
			difference = fmt.Sprintf("their seeds are %d and %d (give every shard the same --seed)", first.Seed, s.Seed)
		case s.Shard.Count != first.Shard.Count:
			difference = fmt.Sprintf("they are one of %d and one of %d", first.Shard.Count, s.Shard.Count)
		case s.Settings != first.Settings:
			difference = fmt.Sprintf("their settings are %q and %q", first.Settings, s.Settings)
		case s.KnownDigest != first.KnownDigest:
			difference = "they were given different known failures"
		case s.Strict != first.Strict:
			difference = "only one was --strict"
		case !reflect.DeepEqual(s.Evaluator, first.Evaluator):
			difference = "the evaluator's declaration differs"
		}
		switch path, twice := seen[s.Shard]; {
		case difference != "":
			return fmt.Errorf("%s and %s are shards of different runs: %s", first.path, s.path, difference)
		case twice && s.Shard.Count == 0:
			return fmt.Errorf("%s and %s hold the same run", path, s.path)
		case twice:
			return fmt.Errorf("%s and %s are both shard %d/%d", path, s.path, s.Shard.Index, s.Shard.Count)
		}
		seen[s.Shard] = s.path
	}
	return nil
}

// missingReason matches what missingShards returns.
var missingReason = regexp.MustCompile(`^shards? [^:]* missing`)

// missingShards names the first of those that a run lacks.
func missingShards(shards []source) string {
	count := shards[0].Shard.Count
	var names []string
	for i := 1; i <= count && len(names) < 50; i++ {
		if !slices.ContainsFunc(shards, func(s source) bool { return s.Shard.Index == i }) {
			names = append(names, fmt.Sprintf("%d/%d", i, count))
		}
	}
	switch more := count - len(shards) - len(names); {
	case len(names) == 0:
		return ""
	case len(names) == 1:
		return "shard " + names[0] + " is missing"
	case more > 0:
		names = append(names, "and "+describe.Integer(more)+" more")
	}
	return "shards " + strings.Join(names, ", ") + " are missing"
}

func earliest(runs []*result.Results) time.Time {
	return slices.MinFunc(runs, func(a, b *result.Results) int { return a.Started.Compare(b.Started) }).Started
}

func mergeShards(sources []source, missing string) *result.Results {
	if sources[0].Shard.Count == 0 {
		return sources[0].Results
	}
	shards := mapped(sources, func(s source) *result.Results { return s.Results })
	slices.SortFunc(shards, func(a, b *result.Results) int { return cmp.Compare(a.Shard.Index, b.Shard.Index) })
	merged := *shards[0]
	merged.Findings = mergeFindings(shards)
	merged.Shard, merged.Started, merged.Seconds, merged.Stale, merged.Coverage = result.Shard{}, earliest(shards), 0, nil, result.Coverage{}
	var properties []result.Property
	reasons := []string{missing}
	for _, s := range shards {
		merged.Seconds += s.Seconds
		merged.Stale, properties = union(merged.Stale, s.Stale), append(properties, s.Properties...)
		addCoverage(&merged.Coverage, s.Coverage)
		if s.Incomplete != "" {
			reasons = append(reasons, fmt.Sprintf("shard %d/%d: %s", s.Shard.Index, s.Shard.Count, s.Incomplete))
		}
	}
	merged.Incomplete = strings.TrimPrefix(strings.Join(reasons, "; "), "; ")
	merged.Properties = mapped(groupBy(properties, func(p result.Property) string { return p.Name }), mergeProperty)
	return &merged
}

// precedence gives a merged property the status that one run over all its cases would: any judged case makes it conclusive.
var precedence = []result.Status{result.Fail, result.KnownFailure, result.Pass, result.Inconclusive, result.NotApplicable, result.NotRun}

func mergeProperty(parts group[result.Property]) result.Property {
	merged := result.Property{Name: parts.Key, Status: result.NotRun}
	for _, p := range parts.Items {
		if slices.Index(precedence, p.Status) < slices.Index(precedence, merged.Status) {
			merged.Status, merged.Reason = p.Status, p.Reason
		} else if p.Status == merged.Status {
			merged.Reason = cmp.Or(merged.Reason, p.Reason)
		}
		if merged.FirstFailure == 0 || p.FirstFailure > 0 && p.FirstFailure < merged.FirstFailure {
			merged.FirstFailure = p.FirstFailure
		}
		merged.Cases += p.Cases
		merged.Failures += p.Failures
		merged.SetAside += p.SetAside
		merged.Without += p.Without
		merged.Seconds += p.Seconds
		merged.Outputs.Add(p.Outputs)
		merged.Findings, merged.Notes = union(merged.Findings, p.Findings), union(merged.Notes, p.Notes)
	}
	return merged
}

func addCoverage(sum *result.Coverage, c result.Coverage) {
	if sum.Features == nil && len(c.Features)+len(c.Sizes) > 0 {
		sum.Features, sum.Sizes = map[string]int{}, map[string][]int{}
	}
	for name, cases := range c.Features {
		sum.Features[name] += cases
	}
	for name, sizes := range c.Sizes {
		sum.Sizes[name] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sum.Sizes[name], sizes))))
	}
	for _, curve := range c.Curves {
		i := slices.IndexFunc(sum.Curves, func(other result.Curve) bool { return other.Activation == curve.Activation })
		if i < 0 {
			i, sum.Curves = len(sum.Curves), append(sum.Curves, result.Curve{Activation: curve.Activation})
		}
		if curve.ULPs > sum.Curves[i].ULPs {
			sum.Curves[i].ULPs, sum.Curves[i].WorstAt = curve.ULPs, curve.WorstAt
		}
		points := append(list(sum.Curves[i].Points), curve.Points...)
		slices.SortStableFunc(points, func(a, b result.Point) int { return cmp.Compare(a.X, b.X) })
		sum.Curves[i].Points = slices.Compact(points)
	}
}
