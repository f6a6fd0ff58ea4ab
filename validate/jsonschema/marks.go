package jsonschema

// markSet is where in s.marks the bits start that say which members or items
// have been evaluated. The set in use is on top of that stack, so it can grow.
type markSet int

// unmarked stands in where no unevaluatedProperties or unevaluatedItems is waiting.
const unmarked markSet = -1

func (s *Scratch) mark(marks markSet, index int) {
	if marks == unmarked {
		return
	}
	for int(marks)+index>>6 >= len(s.marks) {
		s.marks = append(s.marks, 0)
	}
	s.marks[int(marks)+index>>6] |= 1 << (index & 63)
}

// mergeMarks moves the top set into the one below it.
func (s *Scratch) mergeMarks(below, top markSet) {
	if below == unmarked {
		s.marks = s.marks[:top]
		return
	}
	for i, flags := range s.marks[top:] {
		if below+markSet(i) < top {
			flags |= s.marks[int(below)+i]
		}
		s.marks[int(below)+i] = flags
	}
	s.marks = s.marks[:max(int(top), len(s.marks)-int(top-below))]
}

// unevaluated checks the members or items of a well-formed container that have no mark yet.
func (s *Scratch) unevaluated(schema *node, container int, marks markSet) int {
	data, index := s.data, 0
	s.depthLeft--
	pos, found := nextEntry(data, container, true)
	for ; found; pos, found = nextEntry(data, pos, false) {
		if data[container] == '{' {
			pos = valueOf(data, pos)
		}
		if hasBit(s.marks[marks:], index) {
			pos = skipValue(data, pos)
		} else if pos = s.value(schema, pos); pos < 0 {
			s.spent += s.failure.at - container
			if data[container] == '{' {
				return s.inProperty(nil)
			}
			return s.inItem(index)
		}
		s.mark(marks, index)
		index++
	}
	s.depthLeft++
	s.spent += pos - container
	return pos
}
