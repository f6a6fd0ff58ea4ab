package jsonschema

import (
	"math"
	"math/bits"

	"weir/validate/jsonschema/pattern"
)

type objectRules struct {
	names        nameTable // every name that a keyword mentions
	properties   []*node   // by name; nil if `properties` lacks it
	required     []uint64  // a bit for each name
	additional   *node
	patterns     []patternProperty
	keys         *node // propertyNames
	dependencies []dependency
	minCount     int
	maxCount     int
	enum         *enum
	guessable    int    // how many names may be compared with the record's bytes: none if one needs escapes
	salt         uint16 // where in Scratch.successors these rules start
}

type patternProperty struct {
	pattern *pattern.Pattern
	schema  *node
}

// dependency requires one name where another is present.
type dependency struct {
	present, required int
	reason            string
}

// anyObject stands in for a schema with no rules for objects.
var anyObject = &objectRules{additional: anything, maxCount: math.MaxInt}

func (s *Scratch) object(rules *objectRules, start int, marks markSet) int {
	if rules == nil {
		rules, marks = anyObject, unmarked
	}
	if s.depthLeft--; s.depthLeft < 0 {
		return s.tooDeep(start)
	}
	seen, others := len(s.seen), len(s.others)
	for range rules.required {
		s.seen = append(s.seen, 0)
	}
	plain := marks == unmarked && rules.patterns == nil && rules.keys == nil
	data, count, i := s.data, 0, -1
	pos := skipSpace(data, start+1)
	noting := start == s.noteAt-1
	if noting {
		s.noted = s.noted[:0]
	}
	for more := at(data, pos) != '}'; more; count++ {
		key := pos
		if noting {
			s.noted = append(s.noted, key)
		}
		if at(data, key) != '"' {
			return s.malformed(key, "is not JSON: a quoted name must start at byte {count}")
		}
		// A producer writes names in the same order each time, so try the one that came next before.
		guess := &s.successors[(int(rules.salt)+i)&(len(s.successors)-1)]
		if i = int(*guess); i < rules.guessable && rules.names.names[i].isAt(data, key+1) {
			pos += len(rules.names.names[i].text) + len(`""`)
		} else if i, pos = s.readName(rules, key); pos < 0 {
			return s.inProperty(nil)
		} else if i >= 0 {
			*guess = uint16(i)
		}
		if pos = skipSpace(data, pos); at(data, pos) != ':' {
			return s.malformed(pos, "is not JSON: a colon must come at byte {count}")
		}
		pos = skipSpace(data, pos+1)

		schema := rules.additional
		if i >= 0 {
			flags, bit := &s.seen[seen+i>>6], uint64(1)<<(i&63)
			if *flags&bit != 0 {
				return s.repeated(rules.name(i), key)
			}
			*flags |= bit
			schema = rules.properties[i]
		}
		switch {
		case !plain || schema == nil:
			pos = s.member(rules, member{i, key, pos, count}, marks)
		case at(data, pos) == '"' && schema.kinds&kindString != 0 && schema.combination == nil:
			pos = s.string(schema.text, pos) // the commonest case saves a call
		default:
			pos = s.value(schema, pos)
		}
		if pos < 0 {
			return s.inProperty(rules.name(i))
		}
		pos = skipSpace(data, pos)
		if more = at(data, pos) == ','; more {
			pos = skipSpace(data, pos+1)
		}
	}
	if at(data, pos) != '}' {
		return s.malformed(pos, "is not JSON: a comma or } must come at byte {count}")
	}
	pos++
	if noting {
		s.noteAt = 0
	}
	if len(s.others) > others+1 && s.repeats(s.others[others:]) {
		return s.repeated(nil, pos)
	}
	present := s.seen[seen:]
	s.seen, s.others = s.seen[:seen], s.others[:others]
	s.depthLeft++
	return s.wholeObject(rules, present, count, start, pos)
}

func (rules *objectRules) name(i int) *string {
	if i < 0 {
		return nil
	}
	return &rules.names.names[i].text
}

func (s *Scratch) wholeObject(rules *objectRules, present []uint64, count, start, end int) int {
	for i, required := range rules.required {
		if missing := required &^ present[i]; missing != 0 {
			s.fail(end, "is required")
			return s.inProperty(rules.name(i<<6 + bits.TrailingZeros64(missing)))
		}
	}
	s.spent += len(rules.dependencies) + len(rules.required)
	for _, d := range rules.dependencies {
		if hasBit(present, d.present) && !hasBit(present, d.required) {
			s.fail(end, d.reason)
			return s.inProperty(rules.name(d.required))
		}
	}
	switch {
	case count < rules.minCount:
		return s.failCount(end, "must have a property count of at least {count}", rules.minCount)
	case count > rules.maxCount:
		return s.failCount(end, "must have a property count of at most {count}", rules.maxCount)
	}
	return s.oneOfValues(rules.enum, start, end)
}

func hasBit(set []uint64, i int) bool { return i>>6 < len(set) && set[i>>6]>>(i&63)&1 != 0 }
