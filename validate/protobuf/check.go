package protobuf

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/validate/payload"
)

// DefaultMaxDepth applies where Options.MaxDepth is not set.
const DefaultMaxDepth = 200

// Options are the limits and allowances of a check.
type Options struct {
	// MaxDepth is how deep messages, groups and map entries may nest. The payload itself is level 1.
	MaxDepth int
	// AllowUnknownFields passes well-formed fields whose numbers the schema lacks.
	AllowUnknownFields bool
}

// Scratch is the memory that checks reuse. The zero value is ready; it serves one goroutine at a time.
type Scratch struct {
	options   Options
	watch     *Watch
	frames    []frame
	seen      []uint64 // a bit for each required field of each message that is open
	lastFound int      // writers keep to the order of the numbers, so a search tries the field after this one first
}

// frame is a message whose walk waits for that of one of its fields.
type frame struct {
	message *Message
	end     int
	tagAt   int    // where the field begins
	endTag  uint64 // what closes the field, if it is a group
}

// Check returns nil if data is a valid encoding of the message.
func (m *Message) Check(data []byte, o Options, s *Scratch) *payload.Fault {
	_, fault := m.Match(data, o, s)
	return fault
}

// Match is Check, and also says which message data is: m, or else its Other.
func (m *Message) Match(data []byte, o Options, s *Scratch) (*Message, *payload.Fault) {
	if o.MaxDepth <= 0 {
		o.MaxDepth = DefaultMaxDepth
	}
	s.options = o
	fault := s.walk(m, data)
	if fault != nil && m.other != nil && s.walk(m.other, data) == nil {
		return m.other, nil
	}
	return m, fault
}

// walk is one loop with a stack of its own, since a call costs more than most fields do.
// The length of data is the end of the innermost message, and its capacity is the end of the payload.
func (s *Scratch) walk(m *Message, data []byte) *payload.Fault {
	data = slices.Clip(data)
	s.frames, s.seen = s.frames[:0], s.seen[:0]
	s.expectRequired(m)
	pos := passPlain(m.steps, data, 0)
	for {
		if uint(pos) >= uint(len(data)) {
			depth := len(s.frames)
			if depth > 0 && s.frames[depth-1].endTag != 0 {
				return s.fault(groupNotClosed, m, data, pos, pos)
			}
			if m.required > 0 && !s.settleRequired(m) {
				return s.fault(requiredMissing, m, data, pos, pos)
			}
			if depth == 0 {
				return nil
			}
			outer := &s.frames[depth-1]
			m, data, s.frames = outer.message, data[:outer.end], s.frames[:depth-1]
			continue
		}

		tagAt := pos
		tag := uint64(data[pos])
		pos++
		if tag >= 0x80 {
			if uint(pos) < uint(len(data)) && data[pos] < 0x80 {
				tag = tag&0x7f | uint64(data[pos])<<7
				pos++
			} else if tag, pos = readVarint(data, tagAt); pos < 0 {
				return s.fault(badTag, m, data, tagAt, tagAt)
			}
		}
		var next step
		if tag < uint64(len(m.steps)) {
			next = step(m.steps[tag])
		}
		if next.op() <= opRequired {
			next = s.decide(m, tag, tagAt, next)
		} else if next.op() <= opFixed32 { // a number, which may well begin a run
			if passed := passPlain(m.steps, data, tagAt); passed > tagAt {
				pos = passed
				continue
			}
		}

		if next.op() >= opText {
			var length uint64
			start := pos
			if uint(pos) < uint(len(data)) && data[pos] < 0x80 {
				length = uint64(data[pos])
				start++
			} else if length, start = readVarint(data, pos); start < 0 {
				return s.fault(badVarint, m, data, tagAt, pos)
			}
			if length > uint64(len(data)-start) {
				return s.fault(cutShort, m, data, tagAt, pos)
			}
			pos = start + int(length)

			switch next.op() {
			case opText:
				if !payload.IsText(data[:cap(data)], start, pos) {
					return s.fault(notText, m, data, tagAt, start)
				}
			case opMessage:
				if s.isFull() {
					return s.fault(tooDeep, m, data, tagAt, start)
				}
				// A message of plain fields alone needs no frame.
				inner := m.fields[next.field()].message
				if passed := passPlain(inner.steps, data[:pos], start); passed < pos || inner.required > 0 {
					s.frames = append(s.frames, frame{message: m, end: len(data), tagAt: tagAt})
					m, data, pos = inner, data[:pos], passed
					s.expectRequired(m)
				}
			case opBytes:
			default:
				if problem, at := checkPacked(next.op(), m.fields[next.field()].enum, data[:pos], start); problem != none {
					return s.fault(problem, m, data[:pos], tagAt, at)
				}
			}
			continue
		}

		switch next.op() {
		case opVarint:
			_, end := readVarint(data, pos)
			if end < 0 {
				return s.fault(badVarint, m, data, tagAt, pos)
			}
			pos = end
		case opFixed64:
			if pos += 8; pos > len(data) {
				return s.fault(cutShort, m, data, tagAt, tagAt)
			}
		case opFixed32:
			if pos += 4; pos > len(data) {
				return s.fault(cutShort, m, data, tagAt, tagAt)
			}
		case opEnum:
			problem, end := checkEnum(m.fields[next.field()].enum, data, pos)
			if problem != none {
				return s.fault(problem, m, data, tagAt, pos)
			}
			pos = end
		case opGroup, opUnknownGroup:
			endTag := tag&^7 | uint64(protowire.EndGroupType)
			if s.isFull() {
				return s.fault(tooDeep, m, data, tagAt, pos)
			}
			s.frames = append(s.frames, frame{message: m, end: len(data), tagAt: tagAt, endTag: endTag})
			if next.op() == opGroup {
				m = m.fields[next.field()].message
			} else {
				m = anything
			}
			s.expectRequired(m)
		case opEndGroup:
			depth := len(s.frames)
			if depth == 0 || s.frames[depth-1].endTag != tag {
				return s.fault(strayEndGroup, m, data, tagAt, pos)
			}
			// The group is now a message that ends here.
			s.frames[depth-1].endTag, data = 0, data[:pos]
		case opWrongWireType:
			return s.fault(wrongWireType, m, data, tagAt, pos)
		case opUnknownField:
			return s.fault(unknownField, m, data, tagAt, pos)
		default:
			return s.fault(badTag, m, data, tagAt, tagAt)
		}
	}
}

// decide is for a tag that is not in the table, or whose field is required.
func (s *Scratch) decide(m *Message, tag uint64, tagAt int, next step) step {
	if w := s.watch; w != nil && m == &w.copy {
		w.note(int32(tag>>3), tagAt)
	}
	if next.op() == opLookUp {
		next = m.lookUp(tag, s.lastFound+1, s.options.AllowUnknownFields)
		s.lastFound = next.field()
	}
	if next.op() == opRequired {
		f := &m.fields[next.field()]
		s.sawRequired(m, f)
		next = newStep(f.opFor(protowire.Type(tag&7)), next.field())
	}
	return next
}

// isFull reports whether one more level would be too deep.
func (s *Scratch) isFull() bool { return len(s.frames)+1 >= s.options.MaxDepth }
