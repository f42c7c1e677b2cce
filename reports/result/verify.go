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
