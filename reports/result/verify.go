package result

import "example.com/ffcheck/spec"

// Verification describes the model that verify ran, and how closely its outputs were judged.
type Verification struct {
	// Model is the name of the user's file, and Size says what kind of network it holds, and how large.
	Model string `json:"model"`
	Size  string `json:"size"`
	// Form is how the network travelled. OwnFile says that it was the user's ONNX file, and not an export.
	Form    spec.Form `json:"form"`
	OwnFile bool      `json:"own_file,omitempty"`
	// Rewritten says that the file had to be changed to be sent, as by cutting it off at the logits.
	Rewritten bool `json:"rewritten,omitempty"`
	// Converted names the file that was sent in place of the model, if there was one.
	Converted string `json:"converted,omitempty"`
	// Departure is set if that file is in a narrower arithmetic. The evaluator was then judged against the file's own network.
	Departure *Departure `json:"departure,omitempty"`
	// Judged lists what was judged of a classifier: any of "logits", a head's name and "labels".
	Judged []string `json:"judged,omitempty"`
	// OnlyOwnFile says that no export of the network showed the last finding, so that only verify can repeat it.
	OnlyOwnFile bool `json:"only_own_file,omitempty"`
	// Rows counts the input rows, and WrongRows those with an output outside its interval.
	Rows      int `json:"rows"`
	WrongRows int `json:"wrong_rows"`
	// Generated says that the inputs were generated, since the user gave none.
	Generated bool `json:"generated,omitempty"`
	// MedianRadius and MaxRadius are those of the bounded intervals, each over max(1, |value|).
	// Above 0.01, an interval is too wide to pass an answer.
	MedianRadius float64 `json:"median_radius"`
	MaxRadius    float64 `json:"max_radius"`
	// Notices say what was changed or left off to judge the model.
	Notices []string `json:"notices,omitempty"`
}

// Departure is how far a conversion to a narrower arithmetic moved a network's outputs, which for a classifier are its logits.
// It compares the definition's values of the two networks, and is no verdict.
type Departure struct {
	// Largest is the largest absolute difference over the Rows. It is at that Row and Output, which count from 1.
	Largest float64 `json:"largest"`
	Row     int     `json:"row"`
	Output  int     `json:"output"`
	Rows    int     `json:"rows"`
	// Labels counts the rows that have several outputs, and LabelsAgree those on which the same output is the first of the largest.
	Labels      int `json:"labels"`
	LabelsAgree int `json:"labels_agree"`
}
