// Package shipped runs the harnesses that ship inside the command, on the user's own install of each library.
package shipped

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// A library has its harness in adapters/python/ffcheck/engines, and its pinned versions in adapters/thirdparty.
type library struct {
	name string
	// variants start with the default.
	variants []string
	// packages are what pip installs.
	packages []string
}

var libraries = []library{
	{"hls4ml", []string{"q6.10"}, []string{"hls4ml"}},
	{"litert", []string{"float32", "int8", "int8-builtin"}, []string{"ai-edge-litert"}},
	{"ncnn", []string{"float32", "bfloat16", "int8"}, []string{"ncnn"}},
	{"neat-python", []string{"float64"}, []string{"neat-python"}},
	{"onnx-reference", []string{"float32"}, []string{"onnx"}},
	{"onnxoptimizer", []string{"float32"}, []string{"onnxoptimizer", "onnxruntime"}},
	{"onnxruntime", []string{"float32", "float64", "float16", "int8", "uint8"}, []string{"onnxruntime"}},
	{"onnxscript", []string{"float32"}, []string{"onnxscript", "onnxruntime"}},
	{"onnxsim", []string{"float32"}, []string{"onnxsim", "onnxruntime"}},
	{"onnxslim", []string{"float32"}, []string{"onnxslim", "onnxruntime"}},
	{"opencv", []string{"float32"}, []string{"opencv-python-headless"}},
	{"openvino", []string{"float32", "bfloat16", "int8", "int8-avx2"}, []string{"openvino"}},
	{"pytorch", []string{"float32", "float64"}, []string{"torch", "numpy"}},
	{"tinygrad", []string{"float32"}, []string{"tinygrad", "numpy"}},
	{"tract", []string{"float32"}, []string{"tract"}},
}

// An Engine is one variant of a library.
type Engine struct {
	library
	variant string
}

// Find returns the engine that ENGINE or ENGINE:VARIANT names.
func Find(name string) (e Engine, ok bool) {
	name, variant, given := strings.Cut(name, ":")
	i := slices.IndexFunc(libraries, func(l library) bool { return l.name == name })
	if i < 0 {
		return Engine{}, false
	}
	if !given {
		variant = libraries[i].variants[0]
	}
	return Engine{libraries[i], variant}, slices.Contains(libraries[i].variants, variant)
}

// Names returns one name for each engine: the library's alone for its default variant.
func Names() (names []string) {
	for _, l := range libraries {
		names = append(names, l.name)
		for _, variant := range l.variants[1:] {
			names = append(names, l.name+":"+variant)
		}
	}
	return names
}

// Help returns the table, for the command's help.
func Help() string {
	var b strings.Builder
	b.WriteString("Engines, as ENGINE or ENGINE:VARIANT. They run in the Python that FFCHECK_PYTHON\n" +
		"names, or else the one that pip installed ffcheck into, or else " + defaultPython + ".\n")
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, l := range libraries {
		fmt.Fprintf(table, "  %s\t%s\tpip install %s\n", l.name, strings.Join(l.variants, ", "), strings.Join(l.packages, " "))
	}
	table.Flush()
	return b.String()
}
