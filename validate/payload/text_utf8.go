package payload

import "encoding/binary"

// The states of a UTF-8 automaton. Each is the position of its own six bits in a
// row of transitions, so that a step is one load and one shift, with no branch.
const (
	broken = iota * 6
	between
	needs1
	needs2
	needs3
	afterE0 // which must not begin an overlong form
	afterED // nor a surrogate
	afterF0 // nor an overlong form
	afterF4 // nor a code point past U+10FFFF

	stateBits = 63
)

var transitions = func() (rows [256]uint64) {
	for _, rule := range []struct{ from, first, last, to uint64 }{
		{between, 0x00, 0x7f, between},
		{between, 0xc2, 0xdf, needs1},
		{between, 0xe0, 0xe0, afterE0},
		{between, 0xe1, 0xec, needs2},
		{between, 0xed, 0xed, afterED},
		{between, 0xee, 0xef, needs2},
		{between, 0xf0, 0xf0, afterF0},
		{between, 0xf1, 0xf3, needs3},
		{between, 0xf4, 0xf4, afterF4},
		{needs1, 0x80, 0xbf, between},
		{needs2, 0x80, 0xbf, needs1},
		{needs3, 0x80, 0xbf, needs2},
		{afterE0, 0xa0, 0xbf, needs1},
		{afterED, 0x80, 0x9f, needs1},
		{afterF0, 0x90, 0xbf, needs2},
		{afterF4, 0x80, 0x8f, needs2},
	} {
		for b := rule.first; b <= rule.last; b++ {
			rows[b] |= rule.to << rule.from
		}
	}
	return rows
}()

// isUTF8 is utf8.Valid without its branch per character, which mixed scripts defeat.
func isUTF8(text []byte) bool {
	state := uint64(between)
	if len(text) < 8 {
		for _, b := range text {
			state = step(state, b)
		}
		return state&stateBits == between
	}
	// The last word overlaps the one before. Shifting that part out pads it with NULs, which are text.
	last := binary.LittleEndian.Uint64(text[len(text)-8:]) >> (-len(text) & 7 * 8)
	for len(text) > 8 {
		if len(text) > 64 && EndsAreASCII(text, 0, 32) && state&stateBits == between {
			text = text[32:]
			continue
		}
		state = step(step(step(step(state, text[0]), text[1]), text[2]), text[3])
		state = step(step(step(step(state, text[4]), text[5]), text[6]), text[7])
		text = text[8:]
	}
	state = step(step(step(step(state, byte(last)), byte(last>>8)), byte(last>>16)), byte(last>>24))
	state = step(step(step(step(state, byte(last>>32)), byte(last>>40)), byte(last>>48)), byte(last>>56))
	return state&stateBits == between
}

func step(state uint64, b byte) uint64 { return transitions[b] >> (state & stateBits) }
