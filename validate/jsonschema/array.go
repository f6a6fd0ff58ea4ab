package jsonschema

import "math"

type arrayRules struct {
	prefix             []*node
	rest               *node
	minCount, maxCount int
	unique             bool
	contains           *contains
	enum               *enum
}

type contains struct {
	schema             *node
	minCount, maxCount int
	marks              bool // since 2020-12, a match counts as evaluated
}

var anyArray = &arrayRules{maxCount: math.MaxInt}

func (s *Scratch) array(rules *arrayRules, start int, marks markSet) int {
	if rules == nil {
		rules = anyArray
	}
	if s.depthLeft--; s.depthLeft < 0 {
		return s.tooDeep(start)
	}
	data, count, contained := s.data, 0, 0
	pos := skipSpace(data, start+1)
	for more := at(data, pos) != ']'; more; count++ {
		schema := rules.rest
		if count < len(rules.prefix) {
			schema = rules.prefix[count]
		}
		if schema == nil {
			schema = anything
		} else {
			s.mark(marks, count)
		}
		if c := rules.contains; c != nil {
			if s.passes(c.schema, pos, unmarked) >= 0 {
				if contained++; c.marks {
					s.mark(marks, count)
				}
			} else if s.aborted {
				return s.inItem(count)
			}
		}
		if pos = s.value(schema, pos); pos < 0 {
			return s.inItem(count)
		}
		pos = skipSpace(data, pos)
		if more = at(data, pos) == ','; more {
			pos = skipSpace(data, pos+1)
		}
	}
	if at(data, pos) != ']' {
		return s.malformed(pos, "is not JSON: a comma or ] must come at byte {count}")
	}
	s.depthLeft++
	return s.wholeArray(rules, count, contained, start, pos+1)
}

func (s *Scratch) wholeArray(rules *arrayRules, count, contained, start, end int) int {
	switch c := rules.contains; {
	case count < rules.minCount:
		return s.failCount(end, "must have an item count of at least {count}", rules.minCount)
	case count > rules.maxCount:
		return s.failCount(end, "must have an item count of at most {count}", rules.maxCount)
	case c != nil && contained < c.minCount:
		return s.failCount(end, "must have at least {count} of the items that contains describes", c.minCount)
	case c != nil && contained > c.maxCount:
		return s.failCount(end, "must have at most {count} of the items that contains describes", c.maxCount)
	case rules.unique && count > 1 && s.uniqueItems(count, start, end) < 0:
		return failed
	}
	return s.oneOfValues(rules.enum, start, end)
}
