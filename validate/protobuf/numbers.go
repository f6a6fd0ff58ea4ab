package protobuf

import (
	"encoding/binary"
	"math/bits"

	"google.golang.org/protobuf/encoding/protowire"
)

// A varint goes on after each byte that has its top bit set.
const topBits = 0x8080808080808080

// readVarint returns a negative end if the varint is cut short or passes 64 bits.
func readVarint(data []byte, pos int) (value uint64, end int) {
	value, size := protowire.ConsumeVarint(data[pos:])
	if size < 0 {
		return 0, -1
	}
	return value, pos + size
}

func checkEnum(values *enum, data []byte, pos int) (_ problem, end int) {
	if pos < len(data) && values.hasSmall(data[pos]) {
		return none, pos + 1
	}
	value, end := readVarint(data, pos)
	switch {
	case end < 0:
		return badVarint, pos
	case !values.has(value):
		return notInEnum, pos
	}
	return none, end
}

// checkPacked checks the elements from pos to the end of data, and says where the first bad one begins.
func checkPacked(o op, values *enum, data []byte, pos int) (_ problem, at int) {
	spare := 0
	switch o {
	case opPackedFixed64:
		spare = (len(data) - pos) % 8
	case opPackedFixed32:
		spare = (len(data) - pos) % 4
	case opPackedEnum:
		for pos < len(data) {
			var found problem
			if values.hasSmall(data[pos]) {
				pos++
			} else if found, pos = checkEnum(values, data, pos); found != none {
				return found, pos
			}
		}
	default:
		for pos = skipVarintWords(data, pos); pos < len(data); {
			_, end := readVarint(data, pos)
			if end < 0 {
				return badVarint, pos
			}
			pos = end
		}
	}
	if spare != 0 {
		return cutShort, len(data) - spare
	}
	return none, 0
}

// skipVarintWords passes over good varints eight bytes at a time, and stops where
// one begins: before the last few, or before a bad one.
func skipVarintWords(data []byte, pos int) int {
	const longest = binary.MaxVarintLen64
	open := 0 // bytes that the current varint has in earlier words
	for ; pos+8 <= len(data); pos += 8 {
		lasts := ^binary.LittleEndian.Uint64(data[pos:pos+8]) & topBits
		before := bits.TrailingZeros64(lasts) >> 3
		if size := open + before + 1; size >= longest && (size > longest || lasts != 0 && data[pos+before] > 1) {
			break
		}
		if lasts != 0 {
			open = 0
		}
		open += bits.LeadingZeros64(lasts) >> 3
	}
	return pos - open
}
