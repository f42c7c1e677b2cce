package props

import (
	"errors"
	"fmt"
	"slices"

	"example.com/ffcheck/internal/engine/build"
	"example.com/ffcheck/internal/engine/choice"
	"example.com/ffcheck/internal/engine/edit"
	"example.com/ffcheck/internal/engine/feature"
	"example.com/ffcheck/internal/engine/pattern"
	"example.com/ffcheck/internal/engine/spelling"
	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// A builder makes a property's i-th case.
type builder func(b *build.Builder, i int) (spec.Case, error)

// A property is a way to make cases. Every call of a case is judged against the reference,
// so a relation is a case that makes the calls on both of its sides.
type property struct {
	name string
	// cases is how many a default run has.
	cases int
	// forms are those that its cases can travel in.
	forms []spec.Form
	// notApplicable, if set, says why the property is not applicable.
	notApplicable string
	// optIn says that it came after the first release, so a report only mentions it if it applies or was asked for.
	optIn bool
	// about names a feature that all its cases have, and near the others that it is there to try.
	about string
	near  []string
	// general says that its networks are of no special kind, and gradient that its calls ask for gradients.
	general, gradient bool
	// rejects says that its verdict rests on invalid calls, and not on values.
	rejects bool
	// sharp says that it lives on exact cases, so that no spelling may widen their intervals.
	sharp bool
	// activation is set if its cases are single neurons.
	activation string
	// build makes case i. If accepts is set, the result must pass it.
	build   builder
	accepts func(*trial.Plan) bool
	// schedule, if set, has the sizes that build goes through.
	schedule *[]build.Size
	// placed, if set, takes the place of build for a fuzzer.
	placed *placing
}

func properties(info spec.Info) []*property {
	all := slices.Concat(valueProperties(info), orderProperties(info), composeProperties(info), stateProperties(info), rejectProperties(info), gradientProperties(info))
	if build.Quantizes(info) {
		return forQuantized(all)
	}
	return all
}

// turnAfter reports whether case i is one of the turns that follow each round of everyday cases, and which.
func turnAfter(everyday, turns, i int) (turn int, ok bool) {
	turn = i%(everyday+turns) - everyday
	return turn, turn >= 0
}

// followedBy adds so many cases after p's default ones. They hardly depend on the seed, so a longer run does not repeat them.
func (p *property) followedBy(turns int, more builder) *property {
	first, others := p.cases, p.build
	p.cases += turns
	p.build = func(b *build.Builder, i int) (spec.Case, error) {
		if i < first || i >= first+turns {
			return others(b, i)
		}
		return more(b, i-first)
	}
	return p
}

const noGraphs = "the evaluator takes no graphs"

func when(condition bool, reason string) string {
	if condition {
		return reason
	}
	return ""
}

// selects reports whether the patterns choose the named property.
func (c Config) selects(name string) bool {
	matching := func(text string) bool { return pattern.Matches(text, name) }
	return (len(c.Run) == 0 || slices.ContainsFunc(c.Run, matching)) && !slices.ContainsFunc(c.Skip, matching)
}

// reported returns the selected properties, but for the opt-in ones that are not declared, unless a pattern selects only such.
func (c Config) reported(all []*property) []*property {
	unasked := func(p *property) bool { return p.optIn && p.notApplicable != "" }
	return slices.DeleteFunc(slices.Clone(all), func(p *property) bool {
		return !c.selects(p.name) || unasked(p) && !slices.ContainsFunc(c.Run, func(text string) bool {
			return pattern.Matches(text, p.name) && !slices.ContainsFunc(all, func(p *property) bool { return !unasked(p) && pattern.Matches(text, p.name) })
		})
	})
}

func (c Config) checkPatterns() error {
	all := properties(spec.Info{})
	for _, text := range slices.Concat(c.Run, c.Skip) {
		if !slices.ContainsFunc(all, func(p *property) bool { return pattern.Matches(text, p.name) }) {
			return fmt.Errorf("the pattern %q matches no property: ffcheck list prints them", text)
		}
	}
	if !slices.ContainsFunc(all, func(p *property) bool { return c.selects(p.name) }) {
		return errors.New("every selected property is skipped")
	}
	return nil
}

// plan makes case i of the property from a source of choices.
func (p *property) plan(rules *trial.Rules, source *choice.Source, i int) (plan *trial.Plan, err error) {
	err = build.Until(source, rules.Info, p.forms, func(b *build.Builder) error {
		c, err := p.build(b, i)
		if err != nil {
			return err
		}
		if c = b.Representable(c); rules.Info.Limits.Live == 1 {
			c = oneAtATime(c)
		}
		c.Property, c.Encoding = p.name, b.Encoding(c, p.activation == "" && !p.sharp)
		plan, err = rules.Plan(c)
		if basic := spelling.Basic(c.Encoding); basic != c.Encoding && (err != nil || !affordsSpellings(plan)) {
			c.Encoding = basic
			plan, err = rules.Plan(c)
		}
		if err == nil && p.accepts != nil && !p.accepts(plan) {
			return build.ErrUnsuitable
		}
		return err
	})
	return plan, err
}

// affordsSpellings reports whether p may keep more than the basic spellings: its calls are valid, and rescaling has left most outputs conclusive.
func affordsSpellings(p *trial.Plan) bool {
	if p.Kinds != trial.Valid || !spelling.Rescales(p.Case.Encoding) {
		return p.Kinds == trial.Valid
	}
	lead := 0
	for _, call := range p.Calls {
		for _, want := range slices.Concat(call.Want...) {
			if call.Judge.Conclusive(want) {
				lead++
			} else {
				lead--
			}
		}
	}
	return lead > 0
}

// whyNot says why the property is not applicable, if it is not.
func (p *property) whyNot(rules *trial.Rules, without []result.Need) string {
	switch {
	case leavesOut(without, p.about):
		return "it is about " + p.about + ", which is left out"
	case p.notApplicable != "":
		return p.notApplicable
	case len(p.forms) == 0:
		return noGraphs
	}
	var err error
	for i := range 8 {
		if _, err = p.plan(rules, choice.Seeded(0, p.name, i), i); err == nil {
			return ""
		}
	}
	return "no case fits the declaration: " + err.Error()
}

// stripped returns p without the features, or nil if they cannot be taken out.
func stripped(p *trial.Plan, without []result.Need) *trial.Plan {
	if len(without) == 0 {
		return p
	}
	for range 2*len(without) + 1 { // one rewrite can bring back what another took out
		survey := feature.SurveyOf(p)
		i := slices.IndexFunc(without, func(need result.Need) bool { return survey.Has(need) })
		if i < 0 {
			return p
		}
		if p = feature.Remove(p, without[i]); p == nil {
			break
		}
	}
	return nil
}

// A callList collects the networks and calls of a case. The last call becomes the final one.
type callList struct {
	networks []spec.OtherNetwork
	calls    []spec.Call
}

// add returns the number of a new network.
func (s *callList) add(n spec.Network, form spec.Form) int {
	s.networks = append(s.networks, spec.OtherNetwork{Network: n, Form: form})
	return len(s.networks) - 1
}

func (s *callList) call(network int, rows [][]float64) {
	s.calls = append(s.calls, spec.Call{Network: network, Inputs: rows})
}

// once loads a network, calls it and closes it.
func (s *callList) once(n spec.Network, form spec.Form, rows [][]float64) {
	s.calls = append(s.calls, spec.Call{Network: s.add(n, form), Inputs: rows, Close: true})
}

func (s *callList) done() (spec.Case, error) {
	return edit.Assemble(spec.Case{}, s.networks, s.calls), nil
}

func single(b *build.Builder, s build.Sample) (spec.Case, error) {
	return spec.Case{Network: s.Network, Inputs: s.Rows, Form: b.Form}, nil
}
