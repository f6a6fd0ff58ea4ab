package jsonschema

// union is anyOf, or oneOf if it is exclusive.
type union struct {
	branches  []*node
	exclusive bool
	tag       *tag
}

// tag is a property whose string value tells which branches an object can match.
type tag struct {
	name     string
	values   *enum
	branches [][]*node // by value
	untagged []*node   // those that any value may match
}

func (s *Scratch) union(u *union, pos int, marks markSet) int {
	kind, branches := kindStartedBy[at(s.data, pos)], u.branches
	if u.tag != nil && kind == kindObject {
		if branches = s.selectBranches(u, pos); len(branches) == 0 {
			return failed
		}
	}
	end, trail := failed, len(s.trail)
	best, bestTrail := failure{at: -1}, trail
	for _, branch := range branches {
		if s.spent++; branch.kinds&kind == 0 {
			continue
		}
		branchEnd := s.attempt(branch, pos, marks)
		switch {
		case branchEnd >= 0 && end >= 0 && u.exclusive:
			s.trail = s.trail[:trail]
			return s.fail(end, "must match only one of the schemas under oneOf")
		case branchEnd >= 0 && !u.exclusive && marks == unmarked:
			s.trail = s.trail[:trail]
			return branchEnd
		case branchEnd >= 0:
			end = branchEnd
		case s.aborted || s.failure.at > best.at: // the branch that got furthest is likeliest the one meant
			best, bestTrail = s.failure, trail+copy(s.trail[trail:], s.trail[bestTrail:])
		}
		if s.trail = s.trail[:bestTrail]; s.aborted {
			return failed
		}
	}
	switch {
	case end >= 0:
		s.trail = s.trail[:trail]
	case best.at >= 0:
		s.failure = best
	default:
		s.fail(pos, "must match one of its schema's alternatives")
	}
	return end
}

// selectBranches looks ahead for the tag. If no branch can match, it has set the failure.
func (s *Scratch) selectBranches(u *union, object int) []*node {
	data, t := s.data, u.tag
	pos, found := nextEntry(data, object, true)
	for ; found; pos, found = nextEntry(data, skipValue(data, valueOf(data, pos)), false) {
		if name, ok := s.peekString(pos); ok && string(name) == t.name {
			break
		}
	}
	if s.spent += pos - object; !found {
		return u.branches
	}
	pos = valueOf(data, pos)
	text, ok := s.peekString(pos)
	if s.spent += len(text); !ok {
		return u.branches
	}
	if i := t.values.values.find(text); i >= 0 {
		return t.branches[i]
	}
	if len(t.untagged) == 0 {
		s.spent += pos - object
		s.fail(pos, t.values.reason)
		s.inProperty(&t.name)
	}
	return t.untagged
}

// peekString leaves a malformed string for the evaluator to report at its place.
func (s *Scratch) peekString(pos int) (text []byte, ok bool) {
	if at(s.data, pos) != '"' {
		return nil, false
	}
	text, end := s.readString(pos)
	s.aborted = false
	return text, end >= 0
}
