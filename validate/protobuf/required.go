package protobuf

import "math/bits"

// The innermost message's required fields are the last words of Scratch.seen.

func requiredWords(m *Message) int { return int(m.required+63) >> 6 }

func (s *Scratch) expectRequired(m *Message) {
	for left := m.required; left > 0; left -= 64 {
		s.seen = append(s.seen, 0)
	}
}

func (s *Scratch) requiredBit(m *Message, f *field) (word *uint64, bit uint64) {
	place := uint(f.required - 1)
	return &s.seen[len(s.seen)-requiredWords(m)+int(place/64)], 1 << (place % 64)
}

func (s *Scratch) sawRequired(m *Message, f *field) {
	word, bit := s.requiredBit(m, f)
	*word |= bit
}

// settleRequired reports whether all of them came, and if so forgets them.
func (s *Scratch) settleRequired(m *Message) bool {
	first, count := len(s.seen)-requiredWords(m), 0
	for _, word := range s.seen[first:] {
		count += bits.OnesCount64(word)
	}
	if count < int(m.required) {
		return false
	}
	s.seen = s.seen[:first]
	return true
}

func (s *Scratch) firstMissing(m *Message) *field {
	for i := range m.fields {
		if f := &m.fields[i]; f.required > 0 {
			if word, bit := s.requiredBit(m, f); *word&bit == 0 {
				return f
			}
		}
	}
	return nil
}
