package jsonschema

import (
	"encoding/binary"
	"math/bits"
)

const (
	ones  = 0x0101010101010101
	highs = 0x80 * ones
)

// at reads a zero, which no token holds, past the end.
func at(data []byte, pos int) byte {
	if uint(pos) < uint(len(data)) {
		return data[pos]
	}
	return 0
}

// word reads eight bytes, with zeros past the end.
func word(data []byte, pos int) (w uint64) {
	if pos+8 <= len(data) {
		return binary.LittleEndian.Uint64(data[pos : pos+8])
	}
	for i := len(data) - 1; i >= pos; i-- {
		w = w<<8 | uint64(data[i])
	}
	return w
}

// special flags quotes, backslashes, control characters and bytes beyond ASCII. Only the first flag is reliable.
func special(w uint64) uint64 {
	quoteOrControl := (w ^ (2 * ones)) - 0x21*ones // flipping bit 1 moves the quote next to the controls
	backslash := (w ^ ('\\' * ones)) - ones
	return (quoteOrControl | backslash) & highs
}

func firstFlagged(flags uint64) int { return bits.TrailingZeros64(flags) >> 3 }

func skipSpace(data []byte, pos int) int {
	for uint(pos) < uint(len(data)) && data[pos] <= ' ' && (1<<' '|1<<'\n'|1<<'\r'|1<<'\t')>>data[pos]&uint64(1) != 0 {
		pos++
	}
	return pos
}
