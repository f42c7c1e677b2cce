package model

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// KeepTails takes back the notice that the tails were left off, for a caller that deals with them.
func (m *Model) KeepTails() {
	m.Notices = slices.DeleteFunc(m.Notices, func(notice string) bool { return strings.HasPrefix(notice, "left off the final ") })
}

// Head returns the head that the model ends in, or says why there is none.
func (m *Model) Head() (spec.Head, error) {
	for _, tail := range m.Tails {
		if tail.Head != "" {
			return tail.Head, nil
		} else if tail.Labels == nil {
			_, err := tail.File(spec.Info{})
			return "", fmt.Errorf("its final %s is not a head: %w", tail.Operator, err)
		}
	}
	return "", errors.New("it does not end in Softmax or LogSoftmax")
}
