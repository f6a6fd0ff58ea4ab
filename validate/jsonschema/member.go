package jsonschema

// readName returns the name's index in the rules, or else notes it down and returns -1.
func (s *Scratch) readName(rules *objectRules, key int) (index, end int) {
	text, end := s.readString(key)
	hash := fingerprint(text)
	if index = rules.names.lookup(text, hash); index < 0 {
		s.others = append(s.others, undeclared{uint32(key), scatter(hash)})
	}
	return index, end
}

type member struct {
	name       int // its index in the rules, or -1
	key, value int // where they start
	index      int // in the object
}

// member checks a value against all that its name selects.
func (s *Scratch) member(rules *objectRules, m member, marks markSet) int {
	if rules.keys != nil && s.again(rules.keys, m.key) < 0 {
		if s.aborted {
			return failed
		}
		return s.fail(m.value, "must have a name that propertyNames allows")
	}
	var schema *node
	if m.name >= 0 {
		schema = rules.properties[m.name]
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
