package records

import "math/bits"

const (
	maxCodeBits = 15
	// Longer codes are rare by their nature, and are found without the table.
	tableBits = 11
	tableMask = 1<<tableBits - 1
)

// meaning is what a symbol stands for. From the top, it holds 16 bits of a value, 4 of a kind,
// 4 of the code's length, and 8 of that length and the extra bits' together. 0 is no symbol.
type meaning uint32

const (
	isLiteral meaning = 1 << (12 + iota)
	// isNumber is a length or a distance, to whose value the extra bits are added.
	isNumber
	isEnd
)

func number(base, extraBits int) meaning { return meaning(base<<16|extraBits) | isNumber }

func (m meaning) coded(length int) meaning { return m + meaning(length<<8+length) }

// width is how many bits the symbol takes, with its extra bits.
func (m meaning) width() uint { return uint(m & 63) }

// value takes the stream from the start of the symbol.
func (m meaning) value(stream uint64) int {
	return int(m>>16) + int(stream&(1<<m.width()-1)>>(m>>8&15))
}

// huffman is one of a deflate block's canonical codes.
type huffman struct {
	table [1 << tableBits]meaning
	// sorted lists the symbols in the order of their codes. Those of length n end before
	// index ends[n], and their codes before limits[n].
	sorted       [literalSymbols]meaning
	ends, limits [maxCodeBits + 1]int
}

// build fills the table's first 1<<width entries. Like zlib, it takes only a complete code, or
// none, or a single one of one bit.
func (h *huffman) build(lengths []uint8, meanings []meaning, width int) bool {
	var next [maxCodeBits + 1]int
	for _, length := range lengths {
		next[length&maxCodeBits]++
	}
	code, used := 0, 0
	for length := 1; length <= maxCodeBits; length++ {
		count := next[length]
		next[length], code, used = used, code<<1+count, used+count
		h.ends[length], h.limits[length] = used, code
	}
	if code != 1<<maxCodeBits && (used > 1 || h.ends[1] != used) {
		return false
	}
	for symbol, length := range lengths {
		if length &= maxCodeBits; length != 0 {
			h.sorted[next[length]] = meanings[symbol].coded(int(length))
			next[length]++
		}
	}
	// The stream holds codes backwards, so a table for one more bit starts as two of the last.
	h.table[0] = 0
	for length := 1; length <= width; length++ {
		half := 1 << (length - 1)
		copy(h.table[half:], h.table[:half])
		for i := h.ends[length-1]; i < h.ends[length]; i++ {
			code := h.limits[length] - h.ends[length] + i
			h.table[bits.Reverse16(uint16(code))>>(16-length)] = h.sorted[i]
		}
	}
	return true
}

// long finds a code that the table lacks.
func (h *huffman) long(stream uint64) meaning {
	forwards := int(bits.Reverse16(uint16(stream)))
	for length := tableBits + 1; length <= maxCodeBits; length++ {
		if beforeLimit := h.limits[length] - forwards>>(16-length); beforeLimit > 0 {
			return h.sorted[h.ends[length]-beforeLimit]
		}
	}
	return 0
}
