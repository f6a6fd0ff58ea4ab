package jsonschema

import (
	"strconv"
	"strings"

	"weir/validate/payload"
)

// failed is what the evaluator returns in place of the position after a value.
const failed = -1

// failure costs no allocation, because a clean record may fail in many branches.
type failure struct {
	at     int    // how far the record was read
	reason string // may hold {count} or {kinds}
	count  int
}

// noCount keeps a reason as it is: it may quote the schema.
const noCount = -1

// step leads from a container to a declared property, an item, or else an undeclared property.
type step struct {
	name  *string
	index int // from 1
}

// fail refuses the value under this schema; another branch may yet accept it.
func (s *Scratch) fail(at int, reason string) int { return s.failCount(at, reason, noCount) }

func (s *Scratch) failCount(at int, reason string, count int) int {
	s.failure = failure{at, reason, count}
	return failed
}

const (
	wrongKind = "must be {kinds}"
	noValue   = "is not JSON: a value must start at byte {count}"
)

func (s *Scratch) failKind(n *node, pos int) int {
	switch {
	case kindStartedBy[at(s.data, pos)] == 0:
		return s.malformed(pos, noValue)
	case n.kinds == 0:
		return s.fail(pos, "is not allowed")
	}
	return s.failCount(pos, wrongKind, int(n.kinds))
}

// abort refuses the whole record.
func (s *Scratch) abort(f failure) int {
	s.failure, s.aborted = f, true
	return failed
}

func (s *Scratch) malformed(pos int, reason string) int {
	if pos >= len(s.data) {
		reason = "is not JSON: the text ends too soon"
	}
	return s.abort(failure{pos, reason, pos})
}

func (s *Scratch) tooDeep(pos int) int {
	return s.abort(failure{pos, "is nested more than {count} deep", s.maxDepth})
}

func (s *Scratch) tooCostly(pos int) int {
	return s.abort(failure{at: pos, reason: "takes too much work to check: simplify the schema's patterns or alternatives"})
}

// inProperty adds a step to the failure's path. The name is nil if the schema does not declare it.
func (s *Scratch) inProperty(name *string) int {
	s.trail = append(s.trail, step{name: name})
	return failed
}

func (s *Scratch) inItem(index int) int {
	s.trail = append(s.trail, step{index: index + 1})
	return failed
}

func (s *Scratch) fault() *payload.Fault {
	fault := &payload.Fault{Reason: s.failure.reason}
	if fault.Reason == wrongKind {
		fault.Reason = "must be " + kinds(s.failure.count).String()
	} else if s.failure.count != noCount {
		fault.Reason = strings.Replace(fault.Reason, "{count}", strconv.Itoa(s.failure.count), 1)
	}
	for _, step := range s.trail {
		switch {
		case step.name != nil:
			fault.InField(*step.name)
		case step.index > 0:
			fault.InIndex(step.index - 1)
		default:
			fault.InEntry()
		}
	}
	return fault
}
