package result

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"example.com/ffcheck/internal/files/jsonfile"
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
	// Flaky says that Case does not fail every time. Such an entry is never stale.
	Flaky bool      `json:"flaky,omitempty"`
	Case  spec.Case `json:"case"`
}

// Label names entry i, counting from 0, as [Results.Stale] does.
func (k Known) Label(i int) string { return cmp.Or(k.Name, fmt.Sprintf("entry %d", i+1)) }

// ReadKnown reads a known-failures file.
func ReadKnown(r io.Reader) ([]Known, error) {
	text, err := jsonfile.Read(r, knownFormat, maxKnownBytes)
	if err != nil {
		return nil, err
	}
	var entries []json.RawMessage
	if err := jsonfile.Object(text, jsonfile.Fields{"format": new(string), "entries": &entries}); err != nil {
		return nil, err
	}
	names := map[string]bool{}
	return jsonfile.Each("entries", entries, func(text []byte, k *Known) error {
		if err := readEntry(text, k); err != nil || k.Name == "" || !names[k.Name] {
			names[k.Name] = true
			return err
		}
		return fmt.Errorf("name: %.80q is taken by an earlier entry", k.Name)
	})
}

var symptoms = []Symptom{WrongValue, Accepted, Refused, Unsupported, Failed, ChangedArguments, Crashed, Hung, Malformed}

func readEntry(text []byte, k *Known) error {
	var needs []json.RawMessage
	err := jsonfile.Object(text, jsonfile.Fields{
		"name": &k.Name, "comment": &k.Comment, "symptom": &k.Symptom, "needs": &needs, "flaky": &k.Flaky, "case": &k.Case,
	})
	switch {
	case err != nil:
	case k.Case.Network == nil:
		err = errors.New(`the key "case" is missing`)
	case k.Symptom != "" && !slices.Contains(symptoms, k.Symptom):
		err = fmt.Errorf("symptom: %.40q is not one of %v", k.Symptom, symptoms)
	case needs != nil:
		k.Needs, err = jsonfile.Each("needs", needs, func(text []byte, n *Need) error {
			return jsonfile.Object(text, jsonfile.Fields{
				"feature": &n.Feature, "from": &n.From, "to": &n.To, "modulus": &n.Modulus, "residues": &n.Residues, "text": &n.Text,
			})
		})
	}
	return err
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

// Updated returns the entries that the run was given, but for the stale, and then one for each new finding.
func (r *Results) Updated(entries []Known) (updated []Known) {
	for i, k := range entries {
		if !slices.Contains(r.Stale, k.Label(i)) {
			updated = append(updated, k)
		}
	}
	for _, f := range r.Findings {
		name := f.Name
		for n := 2; slices.ContainsFunc(updated, func(k Known) bool { return k.Name == name }); n++ {
			name = fmt.Sprintf("%s-%d", f.Name, n)
		}
		if !f.Known {
			updated = append(updated, Known{Name: name, Symptom: f.Symptom, Needs: f.Needs, Flaky: f.Flaky, Case: f.Case})
		}
	}
	return updated
}
