package protobuf

import (
	"encoding/binary"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/validate/payload"
)

// problem is why a walk stopped. The walk keeps only positions; words and paths are made from them here.
type problem uint8

const (
	none problem = iota

	// Of a message.
	badTag
	unknownField
	strayEndGroup
	groupNotClosed
	requiredMissing

	// Of a field's value.
	cutShort
	badVarint
	notText
	notInEnum
	wrongWireType
	tooDeep
)

var wireTypeNames = [8]string{"VARINT", "I64", "LEN", "SGROUP", "EGROUP", "I32"}

// fault describes a problem of m, or of its field that begins at tagAt. The bad bytes begin at pos.
func (s *Scratch) fault(p problem, m *Message, data []byte, tagAt, pos int) *payload.Fault {
	fault := &payload.Fault{Reason: s.reason(p, m, data, tagAt, pos)}
	switch {
	case p >= cutShort:
		s.locate(fault, len(s.frames), m, data, tagAt, pos)
	case p == requiredMissing && !m.mapEntry:
		fault.InField(s.firstMissing(m).name)
	}
	for depth, outer := range slices.Backward(s.frames) {
		s.locate(fault, depth, outer.message, data, outer.tagAt, outer.tagAt)
	}
	return fault
}

func (s *Scratch) reason(p problem, m *Message, data []byte, tagAt, pos int) string {
	f, number, wire := fieldAt(m, data, tagAt)
	what := fmt.Sprintf("unknown field %d", number)
	switch {
	case f == nil:
	case m.mapEntry && number == 1:
		what = f.kind.String() + " key"
	case f.message != nil && f.message.mapEntry:
		what = "map entry"
	default:
		what = f.kind.String()
	}
	switch p {
	case badTag:
		if isCutShort(data[pos:]) {
			return "field tag is cut short"
		}
		return "field tag has no valid number and wire type"
	case unknownField:
		return fmt.Sprintf("field %d is not in the schema", number)
	case strayEndGroup:
		return "end-group tag matches no open group"
	case groupNotClosed:
		return "group is cut short"
	case requiredMissing:
		if m.mapEntry {
			return "map entry has no value, though its type has required fields"
		}
		return "required field is missing"
	case notText:
		return what + " is not valid UTF-8"
	case notInEnum:
		return "value is not in the closed enum"
	case wrongWireType:
		return fmt.Sprintf("%s needs wire type %s, not %s", what, wireTypeNames[f.op.wireType()], wireTypeNames[wire])
	case tooDeep:
		return fmt.Sprintf("nesting is deeper than %d levels", s.options.MaxDepth)
	case badVarint:
		if !isCutShort(data[pos:]) {
			return what + " has a varint of more than 64 bits"
		}
	}
	return what + " is cut short"
}

func isCutShort(varint []byte) bool {
	_, size := binary.Uvarint(varint)
	return size == 0 && len(varint) < binary.MaxVarintLen64
}

// fieldAt reads a tag again. The field is nil if m does not declare it.
func fieldAt(m *Message, data []byte, tagAt int) (*field, protowire.Number, protowire.Type) {
	number, wire, _ := protowire.ConsumeTag(data[tagAt:])
	if i, declared := m.find(int32(number)); declared {
		return &m.fields[i], number, wire
	}
	return nil, number, wire
}

// locate adds to a fault's path the field at tagAt, of the message m that is open at a depth.
func (s *Scratch) locate(fault *payload.Fault, depth int, m *Message, data []byte, tagAt, pos int) {
	f, _, _ := fieldAt(m, data, tagAt)
	switch {
	case f == nil || m.mapEntry:
		return
	case f.message != nil && f.message.mapEntry:
		fault.InEntry()
	case f.repeated:
		start := 0
		if depth > 0 {
			start = contentAt(data, s.frames[depth-1].tagAt)
		}
		fault.InIndex(elementsBefore(f, data, start, tagAt, pos))
	}
	fault.InField(f.name)
}

// contentAt passes over a field's tag, and over its length if it has one.
func contentAt(data []byte, tagAt int) int {
	tag, pos := readVarint(data, tagAt)
	if protowire.Type(tag&7) == protowire.BytesType {
		_, pos = readVarint(data, pos)
	}
	return pos
}

// elementsBefore counts a repeated field's elements from the start of its message up to pos, which lies
// in the field at tagAt. The walk has passed these bytes, and counted nothing so as to be quick.
func elementsBefore(f *field, data []byte, start, tagAt, pos int) (count int) {
	for start <= tagAt {
		number, wire, size := protowire.ConsumeField(data[start:tagAt])
		end := start + size
		if size < 0 { // the field at tagAt
			number, wire, _ = protowire.ConsumeTag(data[start:])
			end = pos
		}
		switch {
		case int32(number) != f.number:
		case f.opFor(wire) == f.op.packed():
			if content := contentAt(data, start); content >= 0 && content < end {
				count += packedElements(f.op, data[content:end])
			}
		case size >= 0:
			count++
		}
		if size < 0 {
			break
		}
		start = end
	}
	return count
}

func packedElements(element op, content []byte) (count int) {
	switch element {
	case opFixed64:
		return len(content) / 8
	case opFixed32:
		return len(content) / 4
	}
	for _, b := range content {
		count += int(^b >> 7)
	}
	return count
}
