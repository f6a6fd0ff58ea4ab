package protobuf

import "google.golang.org/protobuf/encoding/protowire"

// op is what the walk does with the bytes after a tag. The walk relies on their order.
type op uint8

const (
	opLookUp   op = iota // the table has no answer for this tag
	opRequired           // note that the field came, then read it
	opVarint
	opFixed64
	opFixed32
	opEnum
	opGroup
	opUnknownGroup
	opEndGroup
	opBadTag
	opUnknownField
	opWrongWireType

	// From here on, a length comes first.
	opText
	opMessage
	opBytes
	opPackedVarint
	opPackedFixed64
	opPackedFixed32
	opPackedEnum
)

func (o op) wireType() protowire.Type {
	switch o {
	case opVarint, opEnum:
		return protowire.VarintType
	case opFixed64:
		return protowire.Fixed64Type
	case opFixed32:
		return protowire.Fixed32Type
	case opGroup:
		return protowire.StartGroupType
	}
	return protowire.BytesType
}

func (o op) packed() op {
	switch o {
	case opVarint:
		return opPackedVarint
	case opFixed64:
		return opPackedFixed64
	case opFixed32:
		return opPackedFixed32
	case opEnum:
		return opPackedEnum
	}
	return opLookUp
}

// step is an op, with the field's index above it. One load by tag thus finds
// the field, checks its wire type and tells packed from unpacked.
type step uint

const (
	opBits = 5
	// Up to this number, a field's index fits a table's 16 bits beside the op.
	highestTabled = 1<<(16-opBits) - 1
)

func newStep(o op, field int) step { return step(field)<<opBits | step(o) }
func (s step) op() op              { return op(s & (1<<opBits - 1)) }
func (s step) field() int          { return int(s >> opBits) }

// tabulate fills the table as far as it stays in proportion to the fields in it. Higher numbers are searched for.
func (m *Message) tabulate() {
	tabled := 0
	for i, f := range m.fields {
		if int(f.number) <= min(16+8*i, highestTabled) {
			tabled = i + 1
		}
	}
	if tabled == 0 {
		return
	}
	steps := make([]uint16, (m.fields[tabled-1].number+1)<<3)
	for i, f := range m.fields[:tabled] {
		for wire := range uint64(8) {
			tag := uint64(f.number)<<3 | wire
			steps[tag] = uint16(m.lookUp(tag, i, false))
		}
	}
	m.steps = steps
}

var skipByWireType = [...]op{
	protowire.VarintType:     opVarint,
	protowire.Fixed64Type:    opFixed64,
	protowire.BytesType:      opBytes,
	protowire.StartGroupType: opUnknownGroup,
	protowire.Fixed32Type:    opFixed32,
}

// lookUp decides what any tag means in this message.
func (m *Message) lookUp(tag uint64, likelyField int, allowUnknown bool) step {
	number, wire := protowire.DecodeTag(tag)
	if number < protowire.MinValidNumber || number > protowire.MaxValidNumber || wire > protowire.Fixed32Type {
		return step(opBadTag)
	}
	if wire == protowire.EndGroupType {
		return step(opEndGroup)
	}
	i, declared := likelyField, true
	if i >= len(m.fields) || m.fields[i].number != int32(number) {
		i, declared = m.find(int32(number))
	}
	switch {
	case declared && m.fields[i].required > 0:
		return newStep(opRequired, i)
	case declared:
		return newStep(m.fields[i].opFor(wire), i)
	case allowUnknown || m.isOpen(int32(number)):
		return step(skipByWireType[wire])
	}
	return step(opUnknownField)
}
