package records

import "slices"

// The snappy library has a fast decoder that also takes S2's extensions, which Kafka's readers
// do not, and a strict one that is several times slower. This one is strict and fast: the block
// lies behind its output in one buffer, so a literal and a copy are the same move from different
// places, and no branch depends on which of them comes next.

const (
	snappyLiteral = 0
	// snappyPadding follows the output, and the block, so that a move or a load may overshoot.
	snappyPadding = 64
)

// snappyElement is what an element's first byte says.
type snappyElement struct {
	mask   uint32 // of the bytes that follow it, which hold an offset or a long literal's length
	offset uint16 // the offset's high bits
	length uint8  // 0 for a long literal
	size   uint8  // in the block, without a long literal's data
}

var snappyElements = func() (table [256]snappyElement) {
	for tag := range table {
		e, high := &table[tag], uint8(tag>>2)
		switch tag & 3 {
		case snappyLiteral:
			if *e = (snappyElement{length: high + 1, size: high + 2}); high >= 60 {
				*e = snappyElement{mask: 1<<(8*(high-59)) - 1, size: high - 58}
			}
		case 1:
			*e = snappyElement{mask: 0xff, offset: uint16(high>>3) << 8, length: high&7 + 4, size: 2}
		case 2:
			*e = snappyElement{mask: 0xffff, length: high + 1, size: 3}
		case 3:
			*e = snappyElement{mask: 0xffffffff, length: high + 1, size: 5}
		}
	}
	return table
}()

// decodeSnappy fills buf[:size] from the elements that lie in buf between two paddings after it.
func decodeSnappy(buf []byte, size int) bool {
	buf = slices.Clip(buf) // one bound to check, not two
	in, end, out := size+snappyPadding, len(buf)-snappyPadding, 0
	for in < end && out < size {
		word := le.Uint64(buf[in : in+8])
		e := &snappyElements[byte(word)]
		length, offset := int(e.length), int(uint32(word>>8)&e.mask|uint32(e.offset))
		literal := (int(word&3) - 1) >> 2 // all ones for a literal, else zero
		from := (out-offset)&^literal | (in+1)&literal
		in += int(e.size)
		if uint(length-1) < shortMove && uint(offset) <= uint(out) && uint(offset|literal) >= uint(length) {
			moveShort(buf, out, from)
			out += length
			continue
		}
		if length == 0 {
			from, length = in, offset+1
			in += length
		}
		if uint(length-1) >= uint(size-out) || in > end {
			return false
		}
		if literal != 0 {
			out += copy(buf[out:], buf[from:in])
			continue
		}
		if uint(offset-1) >= uint(out) { // S2 gives an offset of 0 a meaning; snappy does not
			return false
		}
		repeat(buf, out, from, length)
		out += length
	}
	return in == end && out == size
}
