package records

import (
	"slices"
	"sync"
)

// The libraries' deflate readers are streams: they take a byte at a time, and copy through a
// window. With the whole input at hand and the output's size known, this one does neither.

const (
	literalSymbols, distanceSymbols = 288, 32
	endOfBlock                      = 256
	// inflateLookAhead is how many bytes must follow the deflate data, so that words can be loaded up to its end.
	inflateLookAhead = 8

	storedBlock, fixedBlock, dynamicBlock = 0, 1, 2
)

// The last two symbols of each alphabet have codes in a fixed block, and no meaning.
var literalMeanings, distanceMeanings = func() (literals [literalSymbols]meaning, distances [distanceSymbols]meaning) {
	for b := range endOfBlock {
		literals[b] = meaning(b<<16) | isLiteral
	}
	literals[endOfBlock], literals[285] = isEnd, number(258, 0)
	for i, base := 0, 3; i < 28; i++ {
		extra := max(i/4-1, 0)
		literals[endOfBlock+1+i], base = number(base, extra), base+1<<extra
	}
	for i, base := 0, 1; i < 30; i++ {
		extra := max(i/2-1, 0)
		distances[i], base = number(base, extra), base+1<<extra
	}
	return literals, distances
}()

// codes are those of one block.
type codes struct{ literals, distances huffman }

func (c *codes) build(literals, distances []uint8) bool {
	return c.literals.build(literals, literalMeanings[:], tableBits) && c.distances.build(distances, distanceMeanings[:], tableBits)
}

var fixedCodes = sync.OnceValue(func() *codes {
	run := func(count int, length uint8) []uint8 { return slices.Repeat([]uint8{length}, count) }
	c := new(codes)
	c.build(slices.Concat(run(144, 8), run(112, 9), run(24, 7), run(8, 8)), run(distanceSymbols, 5))
	return c
})

// inflater decodes one deflate stream.
type inflater struct {
	src     []byte
	at      uint // in bits
	dst     []byte
	out     int
	size    int
	dynamic *codes
}

// inflate fills all of dst but its last shortMove bytes. It reports whether src is exactly that
// much in deflate, followed by inflateLookAhead bytes of anything.
func inflate(dst, src []byte, scratch *codes) bool {
	f := inflater{src: src, dst: dst, size: len(dst) - shortMove, dynamic: scratch}
	for last := false; !last; {
		last = f.take(1) == 1
		var ok bool
		switch f.take(2) {
		case storedBlock:
			ok = f.copyStored()
		case fixedBlock:
			ok = f.decode(fixedCodes())
		case dynamicBlock:
			ok = f.readCodes() && f.decode(f.dynamic)
		}
		if !ok {
			return false
		}
	}
	return f.out == f.size && int((f.at+7)/8) == len(src)-inflateLookAhead
}

// peek returns the next 57 bits or more. Past the end it returns zeros, on which every kind of block fails.
func (f *inflater) peek() uint64 {
	if f.at/8+8 > uint(len(f.src)) {
		return 0
	}
	return le.Uint64(f.src[f.at/8:]) >> (f.at % 8)
}

func (f *inflater) take(width uint) int {
	value := f.peek() & (1<<width - 1)
	f.at += width
	return int(value)
}

func (f *inflater) copyStored() bool {
	f.at = (f.at + 7) &^ 7
	length, complement := f.take(16), f.take(16)
	start := int(f.at / 8)
	if length^complement != 0xffff || length > len(f.src)-start || length > f.size-f.out {
		return false
	}
	f.out += copy(f.dst[f.out:], f.src[start:start+length])
	f.at += 8 * uint(length)
	return true
}

// readCodes reads the lengths of a dynamic block's codes, which are in a code of their own.
func (f *inflater) readCodes() bool {
	const widest = 7
	order := [...]uint8{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}
	literals, distances, listed := f.take(5)+257, f.take(5)+1, f.take(4)+4
	var ownLengths [len(order)]uint8
	for _, symbol := range order[:listed] {
		ownLengths[symbol] = uint8(f.take(3))
	}
	own := &f.dynamic.literals
	if literals > literalSymbols-2 || distances > distanceSymbols-2 || !own.build(ownLengths[:], literalMeanings[:], widest) {
		return false
	}
	var lengths [literalSymbols + distanceSymbols]uint8
	for i, total := 0, literals+distances; i < total; {
		m := own.table[f.peek()&(1<<widest-1)]
		f.at += m.width()
		length, count := uint8(m>>16), 1
		switch {
		case m == 0, length == 16 && i == 0:
			return false
		case length == 16:
			length, count = lengths[i-1], 3+f.take(2)
		case length == 17:
			length, count = 0, 3+f.take(3)
		case length == 18:
			length, count = 0, 11+f.take(7)
		}
		if count > total-i {
			return false
		}
		for stop := i + count; i < stop; i++ {
			lengths[i] = length
		}
	}
	return lengths[endOfBlock] != 0 && f.dynamic.build(lengths[:literals], lengths[literals:][:distances])
}

// decode reads a block's symbols. A turn of the loop takes 48 bits at most, so one load is enough for it.
func (f *inflater) decode(c *codes) bool {
	src, dst, at, out := slices.Clip(f.src), slices.Clip(f.dst), f.at, f.out
	for at/8+8 <= uint(len(src)) && out <= len(dst)-shortMove {
		stream := le.Uint64(src[at/8:at/8+8]) >> (at % 8)
		m := c.literals.table[stream&tableMask]
		if m&isLiteral != 0 {
			for range 5 {
				dst[out] = byte(m >> 16)
				out, at, stream = out+1, at+m.width(), stream>>m.width()
				if m = c.literals.table[stream&tableMask]; m&isLiteral == 0 {
					break
				}
			}
			continue
		}
		if m&isNumber == 0 {
			if m == 0 {
				m = c.literals.long(stream)
			}
			if m&isLiteral != 0 {
				dst[out] = byte(m >> 16)
				out, at = out+1, at+m.width()
				continue
			}
			if m&isNumber == 0 {
				f.at, f.out = at+m.width(), out
				return m&isEnd != 0
			}
		}
		length := m.value(stream)
		at, stream = at+m.width(), stream>>m.width()
		if m = c.distances.table[stream&tableMask]; m&isNumber == 0 {
			if m != 0 {
				return false
			}
			if m = c.distances.long(stream); m == 0 {
				return false
			}
		}
		distance := m.value(stream)
		at += m.width()
		switch {
		case distance > out:
			return false
		case length <= shortMove && length <= distance:
			moveShort(dst, out, out-distance)
		case length > len(dst)-out:
			return false
		default:
			repeat(dst, out, out-distance, length)
		}
		out += length
	}
	return false
}
