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

var anyObject = &objectRules{maxCount: math.MaxInt}

const repeatedKey = "appears twice in its object"

func (s *Scratch) object(rules *objectRules, start int, marks markSet) int {
	if rules == nil {
		rules = anyObject
	}
	if s.depthLeft--; s.depthLeft < 0 {
		return s.tooDeep(start)
	}
	seen, others := len(s.seen), len(s.others)
	for range rules.required {
		s.seen = append(s.seen, 0)
	}
	plain := marks == unmarked && rules.patterns == nil && rules.keys == nil
	data, count := s.data, 0
	pos := skipSpace(data, start+1)
	for more := at(data, pos) != '}'; more; count++ {
		key := pos
		if at(data, key) != '"' {
			return s.malformed(key, "is not JSON: a quoted name must start at byte {count}")
		}
		text, end := s.readString(key)
		if end < 0 {
			return s.inProperty(nil)
		}
		if pos = skipSpace(data, end); at(data, pos) != ':' {
			return s.malformed(pos, "is not JSON: a colon must come at byte {count}")
		}
		pos = skipSpace(data, pos+1)

		var schema *node
		i := rules.names.find(text)
		if i >= 0 {
			flags, bit := &s.seen[seen+i>>6], uint64(1)<<(i&63)
			if *flags&bit != 0 {
				s.abort(failure{at: key, reason: repeatedKey})
				return s.inProperty(rules.name(i))
			}
			*flags |= bit
			schema = rules.properties[i]
		} else {
			s.others = append(s.others, undeclared{uint32(key), scatter(fingerprint(text))})
		}
		if plain && schema != nil {
			pos = s.value(schema, pos)
		} else {
			pos = s.member(rules, schema, member{key, pos, count}, marks)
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
	if len(s.others) > others+1 && s.repeats(s.others[others:]) {
		s.abort(failure{at: pos, reason: repeatedKey})
		return s.inProperty(nil)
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

// member is where a name and its value start, and their place in the object.
type member struct{ key, value, index int }

// member checks a value against all that its name selects. Its schema in `properties` may be nil.
func (s *Scratch) member(rules *objectRules, schema *node, m member, marks markSet) int {
	if rules.keys != nil && s.again(rules.keys, m.key) < 0 {
		if s.aborted {
			return failed
		}
		return s.fail(m.value, "must have a name that propertyNames allows")
	}
	for _, p := range rules.patterns {
		text, end := s.readString(m.key) // anew, as checking a value may overwrite it
		if s.spent += end - m.key; s.matches(p.pattern, text, m.value) {
			if schema != nil && s.again(schema, m.value) < 0 {
				return failed
			}
			schema = p.schema
		}
		if s.aborted {
			return failed
		}
	}
	if schema == nil {
		if schema = rules.additional; schema == nil {
			return s.value(anything, m.value)
		}
	}
	s.mark(marks, m.index)
	return s.value(schema, m.value)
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
