package jsonschema

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
)

// undeclared is a name in an object whose schema does not mention it.
type undeclared struct {
	pos  uint32
	hash uint32
}

// fewNames are quicker to compare in pairs than to put in a table.
const fewNames = 16

// A secret seed keeps a producer from choosing names that collide.
var nameSeed = maphash.MakeSeed()

func (s *Scratch) repeated(name *string, pos int) int {
	s.abort(failure{at: pos, reason: "appears twice in its object"})
	return s.inProperty(name)
}

// repeats says whether two of an object's names are the same, in linear time.
func (s *Scratch) repeats(names []undeclared) bool {
	if len(names) <= fewNames {
		for i, name := range names {
			for _, earlier := range names[:i] {
				if name.hash == earlier.hash && s.sameName(name, earlier) {
					return true
				}
			}
		}
		return false
	}
	size := 2 << bits.Len(uint(len(names)))
	s.slots = slices.Grow(s.slots[:0], size)[:size]
	clear(s.slots)
	for i := range names {
		name := &names[i]
		text, _ := s.readString(int(name.pos))
		name.hash = uint32(maphash.Bytes(nameSeed, text))
		slot := int(name.hash) & (size - 1)
		for ; s.slots[slot] != 0; slot = (slot + 1) & (size - 1) {
			if earlier := names[s.slots[slot]-1]; name.hash == earlier.hash && s.sameName(*name, earlier) {
				return true
			}
		}
		s.slots[slot] = uint32(i + 1)
	}
	return false
}

func (s *Scratch) sameName(a, b undeclared) bool {
	text, _ := s.readString(int(a.pos))
	s.canonical = append(s.canonical[:0], text...)
	text, _ = s.readString(int(b.pos))
	return bytes.Equal(s.canonical, text)
}
