package protobuf

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Message is one message type of a Program.
type Message struct {
	steps    []uint16 // by tag, for the low field numbers; see step
	fields   []field  // sorted by number
	required int32    // how many of them are
	serial   int32    // its place in the order of making
	mapEntry bool
	open     []numberRange // extension ranges: sorted, and apart from each other
	name     string
	other    *Message
	about    *about // only in a reading
}

// Name is the message's full name, such as shop.Order.
func (m *Message) Name() string { return m.name }

// Other is nil, unless m came from message indexes that mean another message to writers that count
// map entries differently. Check then passes a payload that fits either.
func (m *Message) Other() *Message { return m.other }

// anything passes all that is well formed. It stands for groups whose type is not known.
var anything = &Message{open: everyNumber}

var everyNumber = []numberRange{{1, int32(protowire.MaxValidNumber) + 1}}

type numberRange struct{ start, end int32 } // end is not part of it

func (m *Message) isOpen(number int32) bool {
	i, _ := slices.BinarySearchFunc(m.open, number, func(r numberRange, n int32) int { return int(r.end) - 1 - int(n) })
	return i < len(m.open) && m.open[i].start <= number
}

func (m *Message) find(number int32) (index int, found bool) {
	low, high := 0, len(m.fields)
	for low < high { // by hand, because the library's search would copy a field at each turn
		if middle := (low + high) / 2; m.fields[middle].number < number {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(m.fields) && m.fields[low].number == number
}

type field struct {
	message  *Message // of a message, a group or a map entry
	enum     *enum    // of a closed enum
	name     string
	number   int32
	required int32 // its place among the required fields, from 1
	kind     protoreflect.Kind
	op       op // for one value
	repeated bool
}

// opFor says how to read the field when it comes with a wire type. Readers take
// repeated numbers both packed and unpacked, whichever the schema asks writers for.
func (f *field) opFor(wire protowire.Type) op {
	switch {
	case wire == f.op.wireType():
		return f.op
	case wire == protowire.BytesType && f.repeated && f.op.packed() != opLookUp:
		return f.op.packed()
	}
	return opWrongWireType
}

// enum holds the numbers of a closed enum.
type enum struct {
	numbers []int32 // sorted
	small   uint64  // a bit for each of them from 0 to 63
}

func newEnum(numbers []int32) *enum {
	e := &enum{numbers: numbers}
	slices.Sort(numbers)
	for _, number := range numbers {
		e.small |= 1 << uint32(number)
	}
	return e
}

// hasSmall reports whether a byte is a whole varint, below 64, that the enum has.
func (e *enum) hasSmall(b byte) bool { return e.small>>b&1 != 0 }

func (e *enum) has(varint uint64) bool {
	_, found := slices.BinarySearch(e.numbers, int32(varint)) // readers keep the low 32 bits
	return found
}
