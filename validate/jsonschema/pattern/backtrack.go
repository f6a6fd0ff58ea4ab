package pattern

import (
	"bytes"
	"regexp/syntax"
	"unicode/utf8"
)

const (
	stepCost     = 8      // a step here takes about as long as an automaton's eight
	maxRecursion = 20_000 // bounds the goroutine's stack
)

type backtracker struct {
	text      []byte
	left      int
	recursion int
	captures  [maxReferredGroups]struct{ start, end int32 }
}

// then is the rest of a match, from a position.
type then func(pos int) bool

func anywhere(int) bool { return true }

func backtrack(tree *syntax.Regexp, text []byte, budget int) (matched bool, cost int) {
	b := backtracker{text: text, left: budget}
	anchored := tree.Op == syntax.OpConcat && len(tree.Sub) > 0 && tree.Sub[0].Op == syntax.OpBeginText
	for pos := 0; pos <= len(text) && !matched && b.left >= 0 && (pos == 0 || !anchored); pos++ {
		matched = b.startsCharacter(pos) && b.match(tree, pos, anywhere)
	}
	return matched, budget - b.left
}

func (b *backtracker) startsCharacter(pos int) bool {
	return pos == len(b.text) || utf8.RuneStart(b.text[pos])
}

func (b *backtracker) match(re *syntax.Regexp, pos int, next then) bool {
	if b.recursion > maxRecursion {
		b.left = min(b.left, 0)
	}
	if b.left -= stepCost; b.left < 0 {
		return false
	}
	b.recursion++
	matched := b.step(re, pos, next)
	b.recursion--
	return matched
}

func (b *backtracker) step(re *syntax.Regexp, pos int, next then) bool {
	switch re.Op {
	case syntax.OpCharClass:
		end := b.character(re, pos)
		return end > pos && next(end)
	case syntax.OpConcat:
		return b.sequence(re.Sub, pos, next)
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			if b.match(choice, pos, next) {
				return true
			}
		}
		return false
	case syntax.OpRepeat:
		if re.Flags&isRun != 0 {
			return b.run(re, pos, next)
		}
		return b.repeat(re, 0, pos, next)
	case syntax.OpCapture:
		return b.capture(re, pos, next)
	case opBackreference:
		earlier := b.text[b.captures[re.Cap].start:b.captures[re.Cap].end]
		b.left -= len(earlier) / stepCost
		return bytes.HasPrefix(b.text[pos:], earlier) && next(pos+len(earlier))
	case opAtomic:
		return b.match(re.Sub[0], pos, func(end int) bool { pos = end; return true }) && next(pos)
	case opAhead, opNotAhead:
		return b.match(re.Sub[0], pos, anywhere) == (re.Op == opAhead) && next(pos)
	case opBehind, opNotBehind:
		return b.behind(re, pos) == (re.Op == opBehind) && next(pos)
	default:
		return b.holds(re.Op, pos) && next(pos)
	}
}

// character returns the position after the character at pos if re takes it, and else pos.
func (b *backtracker) character(re *syntax.Regexp, pos int) int {
	r, length := utf8.DecodeRune(b.text[pos:])
	if contains(re.Rune, r) || re.Op != syntax.OpCharClass && b.match(re, pos, anywhere) {
		return pos + length
	}
	return pos
}

func (b *backtracker) sequence(parts []*syntax.Regexp, pos int, next then) bool {
	if len(parts) == 0 {
		return next(pos)
	}
	return b.match(parts[0], pos, func(end int) bool { return b.sequence(parts[1:], end, next) })
}

// isRun flags a repeat that takes exactly one character each time round, like [a-z]* or ((?!--).)*.
const isRun = syntax.Simple

// markRuns looks inside groups only if what they capture does not matter.
func markRuns(re *syntax.Regexp, inGroups bool) {
	if re.Op == syntax.OpRepeat && re.Flags&syntax.NonGreedy == 0 &&
		(re.Sub[0].Op == syntax.OpCharClass || inGroups && width(re.Sub[0]) == 1) {
		re.Flags |= isRun
	}
	for _, sub := range re.Sub {
		markRuns(sub, inGroups)
	}
}

// width is how many characters every match takes, if that is 0 or 1, and else more.
func width(re *syntax.Regexp) (characters int) {
	switch re.Op {
	case syntax.OpCharClass:
		return 1
	case syntax.OpRepeat, opBackreference:
		return 2
	case syntax.OpConcat, syntax.OpCapture, opAtomic:
		for _, sub := range re.Sub {
			characters += width(sub)
		}
	case syntax.OpAlternate:
		characters = width(re.Sub[0])
		for _, sub := range re.Sub[1:] {
			if width(sub) != characters {
				return 2
			}
		}
	}
	return characters
}

// run needs no recursion, however long the text.
func (b *backtracker) run(re *syntax.Regexp, pos int, next then) bool {
	taken := 0
	for ; taken != re.Max; taken++ {
		end := b.character(re.Sub[0], pos)
		if end == pos {
			break
		}
		pos = end
	}
	for b.left -= taken * stepCost; taken >= re.Min && b.left >= 0; taken-- {
		if next(pos) {
			return true
		}
		_, length := utf8.DecodeLastRune(b.text[:pos])
		pos -= length
	}
	return false
}

func (b *backtracker) repeat(re *syntax.Regexp, taken, pos int, next then) bool {
	enough, lazy := taken >= re.Min, re.Flags&syntax.NonGreedy != 0
	if enough && lazy && next(pos) {
		return true
	}
	again := func(end int) bool { return (end > pos || !enough) && b.repeat(re, taken+1, end, next) }
	if taken != re.Max && b.match(re.Sub[0], pos, again) {
		return true
	}
	return enough && !lazy && b.left >= 0 && next(pos)
}

func (b *backtracker) capture(re *syntax.Regexp, pos int, next then) bool {
	if re.Cap >= maxReferredGroups {
		return b.match(re.Sub[0], pos, next)
	}
	return b.match(re.Sub[0], pos, func(end int) bool {
		before := b.captures[re.Cap]
		b.captures[re.Cap].start, b.captures[re.Cap].end = int32(pos), int32(end)
		if next(end) {
			return true
		}
		b.captures[re.Cap] = before
		return false
	})
}

func (b *backtracker) behind(re *syntax.Regexp, pos int) bool {
	for start := pos; start >= 0 && (pos-start)/utf8.UTFMax <= re.Max && b.left >= 0; start-- {
		if b.startsCharacter(start) && b.match(re.Sub[0], start, func(end int) bool { return end == pos }) {
			return true
		}
	}
	return false
}

var contexts = [...]syntax.EmptyOp{
	syntax.OpBeginText: syntax.EmptyBeginText, syntax.OpEndText: syntax.EmptyEndText,
	syntax.OpBeginLine: syntax.EmptyBeginLine, syntax.OpEndLine: syntax.EmptyEndLine,
	syntax.OpWordBoundary: syntax.EmptyWordBoundary, syntax.OpNoWordBoundary: syntax.EmptyNoWordBoundary,
}

func (b *backtracker) holds(assertion syntax.Op, pos int) bool {
	before, after := rune(-1), rune(-1)
	if pos > 0 {
		before = rune(b.text[pos-1])
	}
	if pos < len(b.text) {
		after = rune(b.text[pos])
	}
	return syntax.EmptyOpContext(before, after)&contexts[assertion] != 0
}
