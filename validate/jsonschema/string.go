package jsonschema

import (
	"unicode/utf8"

	"weir/validate/jsonschema/format"
	"weir/validate/jsonschema/pattern"
)

type stringRules struct {
	minLength, maxLength int
	enum                 *enum
	pattern              *pattern.Pattern
	format               format.Check
	formatCost           int // for each byte
	patternReason        string
	formatReason         string
}

func (s *Scratch) string(rules *stringRules, pos int) int {
	text, end := s.readString(pos)
	if rules == nil || end < 0 {
		return end
	}
	// Characters are counted only if the number of bytes leaves doubt.
	if len(text) > rules.maxLength || (len(text)+utf8.UTFMax-1)/utf8.UTFMax < rules.minLength {
		switch length := characters(text); {
		case length > rules.maxLength:
			return s.failCount(end, "must have a length of at most {count}", rules.maxLength)
		case length < rules.minLength:
			return s.failCount(end, "must have a length of at least {count}", rules.minLength)
		}
	}
	if rules.enum != nil && rules.enum.values.find(text) < 0 {
		return s.fail(end, rules.enum.reason)
	}
	if rules.format != nil {
		if !s.spend(rules.formatCost*len(text), end) {
			return failed
		}
		if !rules.format(text) {
			return s.fail(end, rules.formatReason)
		}
	}
	if rules.pattern != nil && !s.matches(rules.pattern, text, end) {
		if s.aborted {
			return failed
		}
		return s.fail(end, rules.patternReason)
	}
	return end
}

// characters counts those of valid UTF-8.
func characters(text []byte) (count int) {
	for _, c := range text {
		if utf8.RuneStart(c) {
			count++
		}
	}
	return count
}

// matches is also false if the check was aborted.
func (s *Scratch) matches(p *pattern.Pattern, text []byte, pos int) bool {
	matched, cost := p.Match(text, s.workLeft())
	return s.spend(cost+1, pos) && matched
}
