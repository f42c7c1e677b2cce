package onnx

import (
	"fmt"
	"io/fs"
	"slices"
)

// An ending is how one of a file's outputs is made, as far as its last nodes show.
type ending struct {
	name string
	// operator is Softmax, LogSoftmax or ArgMax, or empty for the network's own values.
	operator string
	// tables has the classes of each look-up after it.
	tables []string
}

// Compare refuses a conversion whose outputs stand for other things than its source's: probabilities in place of
// logits, or other classes. Logits are judged wherever they are, so that would not show. The notices name outputs that it lacks.
func (c *Converted) Compare(source *Imported) (notices []string, err error) {
	wanted, got := source.endings(), c.endings()
	has := func(endings []ending, operator string) bool {
		return slices.ContainsFunc(endings, func(e ending) bool { return e.operator == operator })
	}
	// A file that is not imported may compute its outputs in any way, and they are judged, but for a head beside the logits.
	imported := c.Narrow != nil
	for i, own := range got {
		k := slices.IndexFunc(wanted, func(e ending) bool { return e.name == own.name })
		if k < 0 && len(got) == len(wanted) {
			k = i
		}
		switch {
		case k < 0:
		case own.operator != wanted[k].operator && own.operator == "" && imported:
			return nil, fmt.Errorf("it lacks the network's final %s, at its output %.80q", wanted[k].operator, own.name)
		case own.operator != wanted[k].operator && own.operator != "" && (imported || has(got, "")):
			return nil, fmt.Errorf("its output %.80q ends in %s, and the network's %.80q does not", own.name, own.operator, wanted[k].name)
		case len(own.tables) == len(wanted[k].tables) && !slices.Equal(own.tables, wanted[k].tables):
			return nil, fmt.Errorf("its output %.80q has other classes than the network's %.80q", own.name, wanted[k].name)
		}
	}
	for _, lost := range wanted {
		if !imported || has(got, lost.operator) {
			continue
		} else if !has(wanted, "") {
			return nil, fmt.Errorf("it lacks the network's final %s", lost.operator)
		}
		notices = append(notices, fmt.Sprintf("it lacks the network's output %.80q", lost.name))
	}
	return notices, nil
}

// endings returns a function for those of the outputs that the model has now, before its ends are trimmed.
func (m *modelProto) endings(dir fs.FS) func() []ending {
	names := m.outputNames()
	return func() (endings []ending) {
		im, producers := newImporter(m, dir, nil), map[string]*nodeProto{}
		for _, n := range m.nodes {
			for _, name := range n.outputs {
				producers[name] = n
			}
		}
		for _, name := range names {
			endings = append(endings, im.endingOf(name, producers))
		}
		return endings
	}
}

func (im *importer) endingOf(output string, producers map[string]*nodeProto) ending {
	const longestTail = 64 // the nodes may form a cycle
	e, name := ending{name: output}, output
	for range longestTail {
		n := producers[name]
		if n == nil || len(n.inputs) == 0 {
			break
		} else if e.operator = headOperators[headsByOperator[n.operator]]; e.operator != "" {
			return e
		}
		switch name = n.inputs[0]; {
		case n.operator == "ArgMax":
			e.operator = n.operator
			return e
		case slices.Contains(labelLookUps, n.operator) && len(n.inputs) > 1:
			e.tables, name = append(e.tables, im.classesIn(n.inputs[0], producers[n.inputs[0]])), n.inputs[1]
		case n.domain == "ai.onnx.ml" && slices.Contains(tailContinues, n.operator):
			e.tables = append(e.tables, classesOf(n))
		case !slices.Contains(tailContinues, n.operator):
			return ending{name: output}
		}
	}
	return ending{name: output}
}

// classesIn lists an initializer or the tensor of a Constant, whatever type holds its numbers.
func (im *importer) classesIn(name string, producer *nodeProto) (classes string) {
	t := im.initializers[name]
	if producer != nil && len(producer.attributes) == 1 {
		a := producer.attributes[0]
		if t = a.tensor; t == nil {
			return fmt.Sprintf("%v %q", a.numbers, a.texts)
		}
	}
	if t != nil {
		_ = catch(func() { classes = fmt.Sprintf("%v %q", im.read(t).numbers, t.texts) }) // import says what is wrong with one
	}
	return classes
}

// classesOf lists the keys and values of a LabelEncoder or a ZipMap.
func classesOf(n *nodeProto) string {
	var lists []string
	for _, a := range n.attributes {
		if len(a.numbers)+len(a.texts) > 1 {
			lists = append(lists, fmt.Sprintf("%s %v %q", a.name, a.numbers, a.texts))
		}
	}
	slices.Sort(lists)
	return fmt.Sprint(lists)
}
