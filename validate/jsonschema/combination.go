package jsonschema

import "slices"

// combination applies several schemas to one value, reading it again for each.
type combination struct {
	all                   []*node
	unions                []union
	not                   *node
	conditions            []condition
	unevaluatedProperties *node
	unevaluatedItems      *node
	cyclic                bool // may be met again without moving into the value
}

// condition is if, then and else, or one of dependentSchemas. A branch may be nil.
type condition struct{ test, then, otherwise *node }

const (
	applyCost   = 16
	maxApplying = 20_000 // bounds the goroutine's stack
)

// apply is value for a schema whose evaluated members or items must be marked.
func (s *Scratch) apply(n *node, pos int, marks markSet) int {
	switch kind := kindStartedBy[at(s.data, pos)] & n.kinds; {
	case marks == unmarked || kind&(kindObject|kindArray) == 0:
		return s.value(n, pos)
	case n.combination != nil:
		return s.combine(n.combination, pos, marks)
	case kind == kindObject:
		return s.object(n.object, pos, marks)
	}
	return s.array(n.array, pos, marks)
}

// again checks a value that is read more than once, and pays for the reading.
func (s *Scratch) again(n *node, pos int) int { return s.attempt(n, pos, unmarked) }

// attempt is again, with marks. A failure leaves no mark, and nothing on the stacks but its trail.
func (s *Scratch) attempt(n *node, pos int, marks markSet) int {
	if !s.spend(applyCost, pos) {
		return failed
	}
	depthLeft, seen, others, top := s.depthLeft, len(s.seen), len(s.others), markSet(len(s.marks))
	own := unmarked
	if marks != unmarked {
		own = top
	}
	end := s.apply(n, pos, own)
	if end < 0 {
		s.depthLeft, s.seen, s.others, s.marks = depthLeft, s.seen[:seen], s.others[:others], s.marks[:top]
	} else if marks != unmarked {
		s.mergeMarks(marks, top)
	}
	s.spent += s.reached(end) - pos
	return end
}

// passes is attempt for a schema whose failure is no fault.
func (s *Scratch) passes(n *node, pos int, marks markSet) int {
	trail := len(s.trail)
	end := s.attempt(n, pos, marks)
	if !s.aborted {
		s.trail = s.trail[:trail]
	}
	return end
}

func (s *Scratch) reached(end int) int {
	if end < 0 {
		return s.failure.at
	}
	return end
}

func (s *Scratch) combine(c *combination, pos int, marks markSet) int {
	if s.applying >= maxApplying {
		return s.tooCostly(pos)
	}
	cycles := len(s.cycles)
	if c.cyclic {
		for i := cycles - 1; i >= 0 && s.cycles[i].pos == pos; i-- {
			if s.spent++; s.cycles[i].combination == c {
				return s.fail(pos, "cannot be checked: its schema refers to itself without end")
			}
		}
		s.cycles = append(s.cycles, visit{c, pos})
	}
	s.applying++
	var end int
	switch first := at(s.data, pos); {
	case first == '{' && c.unevaluatedProperties != nil:
		end = s.applyWithRest(c, c.unevaluatedProperties, pos, marks)
	case first == '[' && c.unevaluatedItems != nil:
		end = s.applyWithRest(c, c.unevaluatedItems, pos, marks)
	default:
		end = s.applyAll(c, pos, marks)
	}
	s.applying--
	s.cycles = s.cycles[:cycles]
	s.spent -= s.reached(end) - pos // one reading is the caller's to pay for
	return end
}

func (s *Scratch) applyWithRest(c *combination, rest *node, pos int, marks markSet) int {
	own := markSet(len(s.marks))
	if s.applyAll(c, pos, own) < 0 {
		return failed
	}
	end := s.unevaluated(rest, pos, own)
	s.mergeMarks(marks, own)
	return end
}

func (s *Scratch) applyAll(c *combination, pos int, marks markSet) int {
	end := pos
	for _, n := range c.all {
		if end = s.attempt(n, pos, marks); end < 0 {
			return failed
		}
	}
	for i := range c.unions {
		if end = s.union(&c.unions[i], pos, marks); end < 0 {
			return failed
		}
	}
	for _, condition := range c.conditions {
		branch := condition.otherwise
		if s.passes(condition.test, pos, marks) >= 0 {
			branch = condition.then
		}
		if s.aborted {
			return failed
		}
		if branch != nil {
			if end = s.attempt(branch, pos, marks); end < 0 {
				return failed
			}
		}
	}
	if c.not != nil {
		if end := s.passes(c.not, pos, unmarked); end >= 0 {
			return s.fail(end, "must not match the schema under not")
		}
		if s.aborted {
			return failed
		}
	}
	if end == pos { // no schema has vouched for the syntax
		return s.again(anything, pos)
	}
	return end
}

// parts lists the schemas that apply to the same value.
func (c *combination) parts() []*node {
	parts := append(slices.Clone(c.all), c.not)
	for _, u := range c.unions {
		parts = append(parts, u.branches...)
	}
	for _, condition := range c.conditions {
		parts = append(parts, condition.test, condition.then, condition.otherwise)
	}
	return slices.DeleteFunc(parts, func(n *node) bool { return n == nil })
}
