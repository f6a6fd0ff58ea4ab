package records

import (
	"math"
	"slices"
)

// The snappy library has a fast decoder that also takes S2's extensions, which Kafka's readers
// do not, and a strict one that is several times slower. This one is strict and fast: the block
// lies behind its output in one buffer, so a literal and a copy are the same move from different
// places, and no branch depends on which of them comes next.

const (
	snappyLiteral = 0
	// snappyPadding follows the output, and the block, so that a move or a load may overshoot.
	snappyPadding = 64
	// skimmable is the longest buffer whose positions stay far from where 32 bits wrap.
	skimmable = 1 << 30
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

// snappyColumns is snappyElements for skim, as columns: each value is then one load.
// A literal comes from one byte after its start, which is an offset of -1.
// An element that is not usual has an offset of 0 and a length of 1, and so stops the loop.
type snappyColumns struct{ mask, offset, length, size, isLiteral [256]uint32 }

var usualSnappy = func() (usual snappyColumns) {
	for tag, e := range snappyElements {
		if usual.length[tag] = 1; e.length == 0 || e.length > shortMove || e.mask > math.MaxUint16 {
			continue
		}
		usual.mask[tag], usual.offset[tag], usual.length[tag], usual.size[tag] = e.mask, uint32(e.offset), uint32(e.length), uint32(e.size)
		if tag&3 == snappyLiteral {
			usual.offset[tag], usual.isLiteral[tag] = math.MaxUint32, math.MaxUint32
		}
	}
	return usual
}()

// decodeSnappy fills buf[:size] from the elements that lie in buf between two paddings after it.
func decodeSnappy(buf []byte, size int) bool {
	in, end, out := size+snappyPadding, len(buf)-snappyPadding, 0
	for {
		if len(buf) <= skimmable {
			in, out = usualSnappy.skim(buf, uint32(in), uint32(out))
		}
		if in >= end || out >= size {
			return in == end && out == size
		}
		word := le.Uint64(buf[in:])
		e := &snappyElements[byte(word)]
		length, offset, from := int(e.length), int(uint32(word>>8)&e.mask|uint32(e.offset)), in+1
		if in += int(e.size); length == 0 {
			from, length = in, offset+1
			in += length
		}
		switch {
		case uint(length-1) >= uint(size-out) || in > end:
			return false
		case word&3 == snappyLiteral:
			copy(buf[out:], buf[from:in])
		case uint(offset-1) >= uint(out): // S2 gives an offset of 0 a meaning; snappy does not
			return false
		default:
			repeat(buf, out, out-offset, length)
		}
		out += length
	}
}

// skim decodes short elements until it meets another, or the end. It calls nothing, so its
// state stays in registers. A damaged block can take it past the end of the output, which its caller sees.
func (usual *snappyColumns) skim(buf []byte, in, out uint32) (stopIn, stopOut int) {
	buf = slices.Clip(buf) // one bound to check, not two
	for int(in)+snappyPadding < len(buf) {
		element := buf[in : int(in)+4 : int(in)+4]
		tag := element[0]
		length, offset := usual.length[tag], uint32(le.Uint16(element[1:]))&usual.mask[tag]|usual.offset[tag]
		// An offset from before the output wraps around, to beyond the buffer.
		from := out + (in-out)&usual.isLiteral[tag] - offset
		if offset < length || uint64(from)+shortMove > uint64(len(buf)) || int(out)+shortMove > len(buf) {
			break
		}
		moveShort(buf, int(out), int(from))
		in, out = in+usual.size[tag], out+length
	}
	return int(in), int(out)
}
