package reports

import (
	"fmt"
	"slices"

	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/internal/files/results"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/reports/result"
)

// A sighting is a finding in one shard.
type sighting struct {
	result.Finding
	shard int
}

// mergeFindings returns each bug once, with its smallest case, and makes the shards' properties use its name.
func mergeFindings(shards []*result.Results) []result.Finding {
	var bugs [][]sighting
	var all []sighting
	for i, s := range shards {
		all = append(all, mapped(s.Findings, func(f result.Finding) sighting { return sighting{f, i} })...)
	}
	for _, alike := range groupBy(all, exactKey) {
		bugs = append(bugs, alike.Items)
	}
	for i := 0; i < len(bugs); i++ {
		for j := i + 1; j < len(bugs); j++ {
			if oneBug(bugs[i], bugs[j]) {
				bugs[i] = append(bugs[i], bugs[j]...)
				bugs, j = slices.Delete(bugs, j, j+1), i // its wider range may reach one that was passed over
			}
		}
	}
	renamed, taken := mapped(shards, func(*result.Results) map[string]string { return map[string]string{} }), map[string]bool{}
	merged := mapped(bugs, func(bug []sighting) result.Finding {
		f := slices.MinFunc(bug, simpler).Finding
		f.Name, f.Cases, f.Properties = describe.FreeName(f.Name, func(name string) bool { return !taken[name] }), 0, nil
		taken[f.Name] = true
		for _, s := range bug {
			f.Cases, f.Properties, renamed[s.shard][s.Name] = f.Cases+s.Cases, union(f.Properties, s.Properties), f.Name
			f.Also, f.Error = union(f.Also, symptomsOf(s)), max(f.Error, s.Error)
		}
		f.Also = filtered(f.Also, func(s result.Symptom) bool { return s != f.Symptom })
		return f
	})
	for i, s := range shards {
		results.RenameFindings(s, renamed[i])
	}
	return merged
}

// exactKey is the same for findings with the same symptom, needs and error, and for the same entry of a known-failures file.
func exactKey(s sighting) string {
	needs := mapped(s.Needs, func(n result.Need) string {
		low, high := feature.Ends(n)
		return fmt.Sprintf("%q %v %v %v %v %v", n.Feature, low, high, n.Mirrored, n.Modulus, n.Residues)
	})
	slices.Sort(needs)
	if s.Known {
		text, _ := s.Case.MarshalJSON() // a case that was read can be written
		return string(text)
	}
	return fmt.Sprintf("%q %q %v", s.Symptom, needs, s.Error)
}

// oneBug reports whether two sets of findings overlap, and no shard that saw both could tell them apart.
func oneBug(a, b []sighting) bool {
	overlap := false
	for _, x := range a {
		for _, y := range b {
			if x.shard == y.shard || x.Known || y.Known {
				return false
			}
			alike := slices.ContainsFunc(symptomsOf(x), func(s result.Symptom) bool { return slices.Contains(symptomsOf(y), s) })
			overlap = overlap || alike && trial.SameOrder(x.Error, y.Error) && covered(x.Needs, y.Needs) && covered(y.Needs, x.Needs)
		}
	}
	return overlap
}

func symptomsOf(s sighting) []result.Symptom { return append([]result.Symptom{s.Symptom}, s.Also...) }

// covered reports whether each of needs overlaps one of others.
func covered(needs, others []result.Need) bool {
	return !slices.ContainsFunc(needs, func(n result.Need) bool {
		return !slices.ContainsFunc(others, func(other result.Need) bool { return feature.Overlap(n, other) })
	})
}

// simpler prefers a case that always fails, then the one with the fewest vertices, then the shortest file.
func simpler(a, b sighting) int { return slices.Compare(size(a.Finding), size(b.Finding)) }

func size(f result.Finding) []int {
	flaky, vertices := 0, 0
	if f.Flaky {
		flaky = 1
	}
	for _, other := range edit.Networks(f.Case) {
		count, _ := edit.Size(other.Network)
		vertices += count
	}
	text, _ := f.Case.MarshalJSON() // a case that was read can be written
	return []int{flaky, vertices, len(f.Case.Network.Theta()), len(f.Case.Steps), len(f.Case.Inputs), len(text)}
}
