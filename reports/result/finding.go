package result

import "example.com/ffcheck/spec"

// A Symptom is the way in which an evaluator failed.
type Symptom string

// The symptoms.
const (
	WrongValue       Symptom = "wrong-value"       // an output outside its interval
	WrongGradient    Symptom = "wrong-gradient"    // a gradient outside its interval
	Accepted         Symptom = "accepted"          // values for a cycle, or for a row of the wrong length
	Refused          Symptom = "refused"           // a valid network called invalid
	Unsupported      Symptom = "unsupported"       // a declared network called unsupported
	Failed           Symptom = "failed"            // an accident in the library, such as a panic
	ChangedArguments Symptom = "changed-arguments" // in process only
	Crashed          Symptom = "crashed"
	Hung             Symptom = "hung"
	Malformed        Symptom = "malformed-reply"
)

// A Finding is one bug, shown by its smallest case. The failing call is the case's last.
type Finding struct {
	// Name is unique within the results, and safe as a file name.
	Name    string  `json:"name"`
	Symptom Symptom `json:"symptom"`
	// Also lists the further symptoms of one missing check on invalid calls.
	Also []Symptom `json:"also,omitempty"`
	// Message says what happened, in one line. It may quote the evaluator.
	Message string `json:"message"`
	// Clause is the number of the clause of the definition that was broken, and Rule is what it says.
	Clause string `json:"clause"`
	Rule   string `json:"rule"`
	// Needs are the features without which the case passes.
	Needs []Need `json:"needs"`
	// Error is the size of the bug, as in [Known].
	Error float64   `json:"error,omitempty"`
	Case  spec.Case `json:"case"`
	// Got is what the failing call returned, and Want, Lower and Upper what it should have, where there are such values.
	Got   spec.Rows `json:"got,omitempty"`
	Want  spec.Rows `json:"want,omitempty"`
	Lower spec.Rows `json:"lower,omitempty"`
	Upper spec.Rows `json:"upper,omitempty"`
	// Row and Output locate the first wrong value, counting from 0.
	Row    int `json:"row"`
	Output int `json:"output"`
	// Gradient says what a wrong gradient is by. Got, Want, Lower and Upper then hold that one number.
	Gradient *Place `json:"gradient,omitempty"`
	// Hints suggest a cause, or qualify the finding.
	Hints []string `json:"hints,omitempty"`
	// Log is the last of what the evaluator printed, or the stack of its panic.
	Log string `json:"log,omitempty"`
	// Flaky says that the case does not fail every time.
	Flaky bool `json:"flaky,omitempty"`
	// Known says that a known-failures file lists it, with this Comment.
	Known   bool   `json:"known,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Broad says that the entry excuses more than these Needs and this Error, to which [Results.Updated] narrows it.
	Broad bool `json:"broad,omitempty"`
	// Properties lists those that it fails, and Cases counts the failing cases that it accounts for, in any property.
	Properties []string `json:"properties"`
	Cases      int      `json:"cases"`
	// Replay is the shell command that replays the case.
	Replay string `json:"replay,omitempty"`
}

// A Place is a weight, a bias or an input, by the names of [spec.Network.Graph].
type Place struct {
	Vertex string `json:"vertex"`
	// From is the tail of the edge into Vertex, for a weight.
	From string `json:"from,omitempty"`
	// Input says that Vertex is one, in that Row, counting from 0.
	Input bool `json:"input,omitempty"`
	Row   int  `json:"row,omitempty"`
}

// A Need is a feature that a bug depends on, as narrow as could be found.
// A feature with a measure, such as a size or an activation's argument, may be limited to some values.
type Need struct {
	Feature string `json:"feature"`
	// From and To, where set, are the least and greatest values.
	// If From is above To, the values lie outside them: From or more, or To or less.
	From *float64 `json:"from,omitempty"`
	To   *float64 `json:"to,omitempty"`
	// Mirrored adds the negatives of the values.
	Mirrored bool `json:"mirrored,omitempty"`
	// Modulus, if set, limits a size to these Residues.
	Modulus  int   `json:"modulus,omitempty"`
	Residues []int `json:"residues,omitempty"`
	// Text says the same in plain words: "a batch of 33 or more".
	Text string `json:"text"`
}
