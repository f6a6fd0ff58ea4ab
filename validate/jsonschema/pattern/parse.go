package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// The tree is regexp/syntax's, with every character as a class, and these operators added.
const (
	opAhead syntax.Op = 64 + iota
	opNotAhead
	opBehind // Max is the most characters that it can span
	opNotBehind
	opAtomic
	opBackreference
)

const (
	maxLength         = 64 << 10
	maxRanges         = 100_000 // in all of its sets of characters
	maxNesting        = 200
	maxReferredGroups = 32
	unbounded         = 1 << 30
)

var (
	counts     = regexp.MustCompile(`^\{(\d+)(,(\d*))?\}`)
	groupName  = regexp.MustCompile(`^\?P?<([\pL_$][\pL\d_$]*)>`)
	groupFlags = regexp.MustCompile(`^\?([imsu]*)(?:-([imsu]+))?([:)])`)
	reference  = regexp.MustCompile(`^\\(?:([1-9]\d?)|k<([^>]+)>)`)
)

type token struct {
	text string
	op   syntax.Op
}

var lookarounds = []token{{"?=", opAhead}, {"?!", opNotAhead}, {"?<=", opBehind}, {"?<!", opNotBehind}, {"?>", opAtomic}}

var assertions = []token{
	{"^", syntax.OpBeginText}, {"$", syntax.OpEndText},
	{`\A`, syntax.OpBeginText}, {`\z`, syntax.OpEndText}, {`\Z`, syntax.OpEndText},
	{`\b`, syntax.OpWordBoundary}, {`\B`, syntax.OpNoWordBoundary},
}

type mode struct{ foldCase, dotAll, multiline bool }

type parser struct {
	mode
	rest       string
	groups     []string // the name of each capturing group so far
	referred   int      // the highest group that a backreference names
	nesting    int
	irregular  bool // needs more than an automaton
	syntaxOnly bool // the tree will not be used
	sets       map[string]*syntax.Regexp
	ranges     int
	err        error
}

func (p *parser) parse() (*syntax.Regexp, error) {
	if len(p.rest) > maxLength {
		return nil, fmt.Errorf("it is longer than %d bytes", maxLength)
	}
	p.sets = map[string]*syntax.Regexp{}
	tree := p.alternation()
	if p.rest != "" {
		p.fail("a ) has no (")
	}
	if p.referred > len(p.groups) {
		p.fail("a backreference names no group")
	}
	return tree, p.err
}

// fail keeps the first error and ends the input, so that callers need not check.
func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
	p.rest = ""
}

func (p *parser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) takeMatch(form *regexp.Regexp) []string {
	parts := form.FindStringSubmatch(p.rest)
	if parts != nil {
		p.take(parts[0])
	}
	return parts
}

func join(op syntax.Op, parts ...*syntax.Regexp) *syntax.Regexp {
	return &syntax.Regexp{Op: op, Sub: parts}
}

func (p *parser) alternation() *syntax.Regexp {
	choices := []*syntax.Regexp{p.sequence()}
	for p.take("|") {
		choices = append(choices, p.sequence())
	}
	if len(choices) == 1 {
		return choices[0]
	}
	return join(syntax.OpAlternate, choices...)
}

func (p *parser) sequence() *syntax.Regexp {
	var parts []*syntax.Regexp
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		parts = append(parts, p.quantified(p.atom()))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return join(syntax.OpConcat, parts...)
}

func (p *parser) quantified(atom *syntax.Regexp) *syntax.Regexp {
	repeat := join(syntax.OpRepeat, atom)
	switch {
	case p.take("*"):
		repeat.Max = -1
	case p.take("+"):
		repeat.Min, repeat.Max = 1, -1
	case p.take("?"):
		repeat.Max = 1
	default:
		parts := p.takeMatch(counts)
		if parts == nil {
			return atom
		}
		repeat.Min, repeat.Max = count(parts[1]), count(parts[3])
		if parts[2] == "" {
			repeat.Max = repeat.Min
		}
		if repeat.Max >= 0 && repeat.Max < repeat.Min {
			p.fail("the counts in {} are out of order")
		}
	}
	if p.take("?") {
		repeat.Flags = syntax.NonGreedy
	} else if p.take("+") {
		p.irregular = true
		return join(opAtomic, repeat)
	}
	return repeat
}

func count(digits string) int {
	if digits == "" {
		return -1
	}
	n, _ := strconv.Atoi(digits) // saturates
	return min(n, unbounded)
}

func (p *parser) atom() *syntax.Regexp {
	for _, assertion := range assertions {
		if p.take(assertion.text) {
			return p.assertion(assertion)
		}
	}
	if parts := p.takeMatch(reference); parts != nil {
		return p.backreference(parts[1], parts[2])
	}
	switch {
	case p.take("("):
		return p.group()
	case p.take("["):
		return p.class()
	case p.take(`\Q`):
		return p.quoted()
	case p.take("."):
		if p.dotAll {
			return p.set(everything)
		}
		return p.set(`^\n\r\x{2028}\x{2029}`)
	case strings.ContainsAny(p.rest[:1], "*+?"):
		p.fail(fmt.Sprintf("%c has nothing to repeat", p.rest[0]))
		return join(syntax.OpConcat)
	}
	members, _ := p.member()
	return p.set(members)
}

func (p *parser) assertion(t token) *syntax.Regexp {
	switch {
	case p.multiline && t.text == "^":
		t.op = syntax.OpBeginLine
	case p.multiline && t.text == "$":
		t.op = syntax.OpEndLine
	}
	p.irregular = p.irregular || t.op != syntax.OpBeginText && t.op != syntax.OpEndText
	return join(t.op)
}

func (p *parser) backreference(number, name string) *syntax.Regexp {
	group := count(number)
	if name != "" {
		group = slices.Index(p.groups, name) + 1
	}
	if group < 1 || group >= maxReferredGroups {
		p.fail(fmt.Sprintf("a backreference must name one of the first %d groups", maxReferredGroups-1))
	}
	p.irregular, p.referred = true, max(p.referred, group)
	return &syntax.Regexp{Op: opBackreference, Cap: group}
}

func (p *parser) quoted() *syntax.Regexp {
	var text string
	text, p.rest, _ = strings.Cut(p.rest, `\E`)
	sequence := join(syntax.OpConcat)
	for _, r := range text {
		sequence.Sub = append(sequence.Sub, p.set(spell(r)))
	}
	return sequence
}

func (p *parser) group() *syntax.Regexp {
	outer := p.mode
	group := join(syntax.OpConcat)
	if flags := p.takeMatch(groupFlags); flags != nil {
		p.setFlags(flags[1], flags[2])
		if flags[3] == ")" {
			return group
		}
	} else if i := slices.IndexFunc(lookarounds, func(t token) bool { return p.take(t.text) }); i >= 0 {
		group.Op, p.irregular = lookarounds[i].op, true
	} else {
		if name := p.takeMatch(groupName); name != nil {
			group.Name = name[1]
		}
		p.groups = append(p.groups, group.Name)
		group.Op, group.Cap = syntax.OpCapture, len(p.groups)
	}
	if p.nesting++; p.nesting > maxNesting {
		p.fail(fmt.Sprintf("groups nest more than %d deep", maxNesting))
	}
	group.Sub = []*syntax.Regexp{p.alternation()}
	p.nesting--
	p.mode = outer
	if !p.take(")") {
		p.fail("a ( has no )")
	}
	if group.Op == opBehind || group.Op == opNotBehind {
		group.Max = size(group.Sub[0], unbounded)
	}
	return group
}

func (p *parser) setFlags(on, off string) {
	for letter, flag := range map[string]*bool{"i": &p.foldCase, "s": &p.dotAll, "m": &p.multiline} {
		*flag = (*flag || strings.Contains(on, letter)) && !strings.Contains(off, letter)
	}
}

// size counts the tree's nodes with every repeat written out, an endless one so many more times.
func size(tree *syntax.Regexp, endless int) int {
	if tree.Op == opBackreference {
		return unbounded
	}
	total := int64(1)
	for _, sub := range tree.Sub {
		total = min(total+int64(size(sub, endless)), unbounded)
	}
	if tree.Op == syntax.OpRepeat {
		times := int64(max(tree.Max, 1))
		if tree.Max < 0 {
			times = int64(tree.Min) + int64(endless)
		}
		total *= times
	}
	return int(min(total, unbounded))
}
