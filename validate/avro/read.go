package avro

import (
	"encoding/binary"
	"math"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte

	maxIntBytes = 5
)

// readLong returns the zig-zag number at pos, and where it ends. Padding with zero bits is allowed.
func readLong(data []byte, pos int) (value int64, end int, _ flaw) {
	value, size := binary.Varint(data[pos:])
	switch {
	case size > 0:
		return value, pos + size, none
	case size == 0:
		return 0, pos, cutShort
	default:
		return 0, pos, past64Bits
	}
}

func readInt(data []byte, pos int) (value int64, end int, flaw flaw) {
	value, end, flaw = readLong(data, pos)
	if flaw == past64Bits || end-pos > maxIntBytes || value < math.MinInt32 || value > math.MaxInt32 {
		return 0, pos, past32Bits
	}
	return value, end, flaw
}

// readIndex reads an enum's or a union's choice among so many.
func readIndex(data []byte, pos int, choices uint32) (index, end int, flaw flaw) {
	value, end, flaw := readInt(data, pos)
	if flaw != cutShort {
		flaw = badIndex.when(flaw != none || uint64(value) >= uint64(choices))
	}
	return int(value), end, flaw
}

// readSpan returns the bounds of the bytes that the length at pos announces.
func readSpan(data []byte, pos int) (start, end int, _ flaw) {
	length, start, flaw := readLong(data, pos)
	switch {
	case flaw == cutShort || length > int64(len(data)-start):
		return pos, pos, cutShort
	case flaw != none || length < 0:
		return pos, pos, badLength
	}
	return start, start + int(length), none
}

func readFixed(data []byte, pos int, size uint32) (end int, _ flaw) {
	if uint64(size) > uint64(len(data)-pos) {
		return pos, cutShort
	}
	return pos + int(size), none
}
