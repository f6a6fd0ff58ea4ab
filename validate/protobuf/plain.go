package protobuf

import (
	"encoding/binary"
	"math/bits"

	"weir/validate/payload"
)

// passPlain passes over a run of the commonest fields, numbers and short ASCII strings, and returns
// where the run ends. It refuses nothing: the walk judges the field that it stops at.
// It must make no call that is not inlined, or its variables leave the registers.
func passPlain(steps []uint16, data []byte, pos int) int {
	for uint(pos) < uint(len(data)) && uint(pos+1) < uint(len(data)) {
		// first is the byte after the tag, and next moves from after it to the end of the field.
		tag, first, next := uint(data[pos]), int(data[pos+1]), pos+2
		if tag >= 0x80 {
			if first >= 0x80 || uint(next) >= uint(len(data)) {
				return pos
			}
			tag, first = tag&0x7f|uint(first)<<7, int(data[next])
			next++
		}
		if tag >= uint(len(steps)) {
			return pos
		}
		switch o := step(steps[tag]).op(); {
		case o == opText:
			start := next
			if next += first; next > len(data) {
				return pos
			}
			switch {
			case first > 16:
				inset := payload.Inset(first)
				if first > 64 || !payload.EndsAreASCII(data, start, next) || !payload.EndsAreASCII(data, start+inset, next-inset) {
					return pos
				}
			case start+16 <= cap(data):
				if !payload.HeadIsASCII((*[16]byte)(data[start:start+16]), first) {
					return pos
				}
			case next < 16 || !payload.TailIsASCII((*[16]byte)(data[next-16:next]), first):
				return pos
			}
		case o == opVarint && first < 0x80:
		case o == opFixed64:
			next += 7
		case o == opVarint && next+8 <= cap(data):
			// Nine bytes cannot pass 64 bits. A tenth can, and is left to the walk.
			lasts := ^binary.LittleEndian.Uint64(data[next:next+8]) & topBits
			if lasts == 0 {
				return pos
			}
			next += bits.TrailingZeros64(lasts)>>3 + 1
		case o == opFixed32:
			next += 3
		default:
			return pos
		}
		if next > len(data) {
			return pos
		}
		pos = next
	}
	return pos
}
