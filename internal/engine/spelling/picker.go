package spelling

import (
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/spec"
)

// A Picker tells the exporter what an encoding asks of each node. No answer depends on
// another spelling, so that taking one out of a case leaves the others where they were.
type Picker struct {
	// Node counts the layer or vertex being written.
	Node int

	mix  int
	used map[*Spelling]bool
}

// NewPicker returns the picker of e.
func NewPicker(e spec.Encoding) Picker {
	p := Picker{mix: e.Mix, used: map[*Spelling]bool{}}
	for _, s := range All {
		if s.In(e) {
			p.used[s] = true
		}
	}
	return p
}

// Uses reports whether the model has s, for a spelling of the whole model.
func (p *Picker) Uses(s *Spelling) bool { return p.used[s] }

// Takes reports whether the node has s.
func (p *Picker) Takes(s *Spelling) bool { return p.TakesAt(s, 0) }

// TakesAt is like Takes, for one of several places in the node.
func (p *Picker) TakesAt(s *Spelling, place int) bool {
	return p.used[s] && (p.mix == 0 || p.hash(s, -1-place)%2 == 0)
}

// Vary returns the option for the node's i-th detail of s. Without Mix they come in turn, alike at every node.
// Each round then starts one later, so that no tile of channels repeats the one before.
func Vary[T any](p *Picker, s *Spelling, i int, options ...T) T {
	if p.mix == 0 {
		turn := 0
		for ; i > 0 && len(options) > 1; i /= len(options) {
			turn += i % len(options)
		}
		return options[turn%len(options)]
	}
	return options[p.hash(s, i)%uint64(len(options))]
}

func (p *Picker) hash(s *Spelling, i int) uint64 {
	h := choice.Mix(choice.Mix(choice.Mix(uint64(p.mix))+uint64(p.Node)) + uint64(i))
	for _, letter := range s.Name {
		h = choice.Mix(h + uint64(letter))
	}
	return h
}
