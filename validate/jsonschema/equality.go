package jsonschema

import (
	"bytes"
	"math/bits"
	"slices"
)

// enum lists the values of one kind: strings as their content, and others in canonical form.
type enum struct {
	values nameTable
	shown  []string // the first few, as JSON
	reason string
}

// span is a part of s.canonical.
type span struct{ start, end uint32 }

const (
	endOfString   = 0xFF // is not in UTF-8
	canonicalCost = 8    // for each byte
)

// oneOfValues checks an array or object that has been read already.
func (s *Scratch) oneOfValues(e *enum, start, end int) int {
	if e == nil {
		return end
	}
	return s.findValue(e, start, end)
}

func (s *Scratch) findValue(e *enum, start, end int) int {
	s.canonical, s.spans = s.canonical[:0], s.spans[:0]
	s.appendCanonical(start)
	if !s.spend(canonicalCost*(end-start), end) {
		return failed
	}
	if e.values.find(s.canonical) < 0 {
		return s.fail(end, e.reason)
	}
	return end
}

func (s *Scratch) uniqueItems(count, start, end int) int {
	s.canonical, s.spans = s.canonical[:0], slices.Grow(s.spans[:0], count)
	s.appendEntries(start)
	s.sortSpans(s.spans)
	if !s.spend(canonicalCost*(end-start), end) {
		return failed
	}
	for i := 1; i < len(s.spans); i++ {
		if s.compareSpans(s.spans[i-1], s.spans[i]) == 0 {
			return s.fail(end, "must not hold the same item twice")
		}
	}
	return end
}

// appendCanonical spells a well-formed value so that equal values, and no others, have equal bytes.
func (s *Scratch) appendCanonical(pos int) (end int) {
	first := s.data[pos]
	switch kind := kindStartedBy[first]; kind {
	case kindString:
		text, end := s.readString(pos)
		s.canonical = append(append(append(s.canonical, first), text...), endOfString)
		return end
	case kindNumber:
		end = skipValue(s.data, pos)
		s.canonical = s.decimal(pos, end).AppendKey(s.canonical)
		return end
	case kindObject, kindArray:
		s.canonical = append(s.canonical, first)
		spans := len(s.spans)
		end = s.appendEntries(pos)
		if kind == kindObject && len(s.spans) > spans+1 {
			s.orderMembers(s.spans[spans:])
		}
		s.canonical, s.spans = append(s.canonical, ')'), s.spans[:spans]
		return end
	}
	s.canonical = append(s.canonical, first)
	return skipValue(s.data, pos)
}

// appendEntries also leaves a span for each member or item.
func (s *Scratch) appendEntries(container int) (end int) {
	pos, found := nextEntry(s.data, container, true)
	for ; found; pos, found = nextEntry(s.data, pos, false) {
		start := len(s.canonical)
		if s.data[container] == '{' {
			s.appendCanonical(pos)
			pos = valueOf(s.data, pos)
		}
		pos = s.appendCanonical(pos)
		s.spans = append(s.spans, span{uint32(start), uint32(len(s.canonical))})
	}
	return pos
}

func (s *Scratch) orderMembers(members []span) {
	start, end := members[0].start, len(s.canonical)
	s.sortSpans(members)
	for _, m := range members {
		s.canonical = append(s.canonical, s.canonical[m.start:m.end]...)
	}
	s.spent += copy(s.canonical[start:], s.canonical[end:]) / 16
	s.canonical = s.canonical[:end]
}

func (s *Scratch) sortSpans(spans []span) {
	s.spent += canonicalCost * len(spans) * bits.Len(uint(len(spans)))
	slices.SortFunc(spans, s.compareSpans)
}

func (s *Scratch) compareSpans(a, b span) int {
	return bytes.Compare(s.canonical[a.start:a.end], s.canonical[b.start:b.end])
}
