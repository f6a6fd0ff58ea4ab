// Package pattern matches the regular expressions of JSON Schema: ECMA-262's,
// with the Java extras that registries let through.
//
// Go's regexp lacks lookaround, backreferences and counts over 1000, and the
// engines that have them can be bounded only by the clock.
package pattern

import "regexp/syntax"

// Pattern is immutable. Most become an automaton; the rest backtrack under a budget.
type Pattern struct {
	source    string
	automaton *automaton
	tree      *syntax.Regexp
}

// Compile prepares a pattern, which matches anywhere in a text unless it is anchored.
func Compile(source string) (*Pattern, error) {
	p := parser{rest: source}
	tree, err := p.parse()
	if err != nil {
		return nil, err
	}
	if !p.irregular {
		if a := newAutomaton(tree); a != nil {
			return &Pattern{source: source, automaton: a}, nil
		}
	}
	markRuns(tree, p.referred == 0)
	return &Pattern{source: source, tree: tree}, nil
}

// Check says why source is not a pattern, at less cost than Compile.
func Check(source string) error {
	p := parser{rest: source, syntaxOnly: true}
	_, err := p.parse()
	return err
}

func (p *Pattern) String() string { return p.source }

// Match looks for the pattern in UTF-8 text. A cost over the budget means that it gave up.
func (p *Pattern) Match(text []byte, budget int) (matched bool, cost int) {
	if p.automaton != nil {
		return p.automaton.match(text), len(text)
	}
	return backtrack(p.tree, text, budget)
}
