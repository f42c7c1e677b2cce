package result

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"

	"example.com/ffcheck/internal/files/jsonfile"
	"example.com/ffcheck/internal/files/limit"
	"example.com/ffcheck/internal/text/describe"
	"example.com/ffcheck/spec"
)

const (
	knownFormat   = "ffcheck-known/1"
	maxKnownBytes = 256 << 20
)

// A Known is an entry of a known-failures file. Only its Case is required.
type Known struct {
	Name string `json:"name,omitempty"`
	// Comment is the user's own.
	Comment string `json:"comment"`
	// Symptom and Needs say which other cases are the same bug. If they are missing, they are worked out from Case.
	Symptom Symptom `json:"symptom,omitempty"`
	Needs   []Need  `json:"needs,omitempty"`
	// Also lists further symptoms that the entry excuses.
	Also []Symptom `json:"also,omitempty"`
	// Error is how far a value is off, relative to the larger of 1 and the right value. The entry excuses errors of that order.
	// At 1 it excuses any, as it does at 0, which is what the first release wrote.
	Error float64 `json:"error,omitempty"`
	// Flaky says that Case does not fail every time. Such an entry is never stale.
	Flaky bool      `json:"flaky,omitempty"`
	Case  spec.Case `json:"case"`
}

// Label names entry i, counting from 0, as [Results.Stale] does.
func (k Known) Label(i int) string { return cmp.Or(k.Name, fmt.Sprintf("entry %d", i+1)) }

// ReadKnown reads a known-failures file.
func ReadKnown(r io.Reader) ([]Known, error) {
	return jsonfile.Read(r, maxKnownBytes, func(r *jsonfile.Reader) (entries []Known) {
		taken := map[string]bool{}
		r.Format(knownFormat)
		r.Fields(map[string]any{"format": new(string), "entries": func() {
			entries = jsonfile.List(r, limit.Entries, func(r *jsonfile.Reader) Known { return readEntry(r, taken) })
		}})
		return entries
	})
}

var symptoms = []Symptom{WrongValue, WrongGradient, Accepted, Refused, Unsupported, Failed, ChangedArguments, Crashed, Hung, Malformed}

func readEntry(r *jsonfile.Reader, taken map[string]bool) (k Known) {
	entry := r.Fields(map[string]any{
		"name": &k.Name, "comment": &k.Comment, "symptom": &k.Symptom, "also": &k.Also, "error": &k.Error, "flaky": &k.Flaky, "case": &k.Case,
		"needs": func() { k.Needs = jsonfile.List(r, limit.Entries, readNeed) },
	})
	if r.Require(entry, "case"); k.Symptom != "" && !slices.Contains(symptoms, k.Symptom) {
		r.FailAt(entry.Start, "symptom: %.40q is not one of %v", k.Symptom, symptoms)
	} else if i := slices.IndexFunc(k.Also, func(s Symptom) bool { return !slices.Contains(symptoms, s) }); i >= 0 {
		r.FailAt(entry.Start, "also: %.40q is not one of %v", k.Also[i], symptoms)
	} else if k.Error < 0 || k.Error > 1 {
		r.FailAt(entry.Start, "error: %v is not between 0 and 1", k.Error)
	} else if k.Name != "" && taken[k.Name] {
		r.FailAt(entry.Start, "name: %.80q is taken by an earlier entry", k.Name)
	}
	taken[k.Name] = true
	return k
}

func readNeed(r *jsonfile.Reader) (n Need) {
	r.Fields(map[string]any{"feature": &n.Feature, "from": &n.From, "to": &n.To, "mirrored": &n.Mirrored, "modulus": &n.Modulus, "residues": &n.Residues, "text": &n.Text})
	return n
}

// WriteKnown writes a known-failures file.
func WriteKnown(w io.Writer, entries []Known) error {
	text, err := jsonfile.Marshal(struct {
		Format  string  `json:"format"`
		Entries []Known `json:"entries"`
	}{knownFormat, append([]Known{}, entries...)})
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// Updated returns the entries that the run was given, without the stale and with the broad narrowed, and then one for each new finding.
func (r *Results) Updated(entries []Known) (updated []Known) {
	for i, k := range entries {
		if j := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Broad && reflect.DeepEqual(f.Case, k.Case) }); j >= 0 {
			k.Symptom, k.Needs, k.Error = r.Findings[j].Symptom, r.Findings[j].Needs, r.Findings[j].Error
		}
		if !slices.Contains(r.Stale, k.Label(i)) {
			updated = append(updated, k)
		}
	}
	for _, f := range r.Findings {
		name := describe.FreeName(f.Name, func(name string) bool {
			return !slices.ContainsFunc(updated, func(k Known) bool { return k.Name == name })
		})
		if !f.Known {
			updated = append(updated, Known{Name: name, Symptom: f.Symptom, Needs: f.Needs, Also: f.Also, Error: f.Error, Flaky: f.Flaky, Case: f.Case})
		}
	}
	return updated
}
