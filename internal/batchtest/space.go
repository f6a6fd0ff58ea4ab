package batchtest

// Space is a records.Space on the heap. Its zero value is ready. After Reset it hands out the same
// memory again, so that the same work allocates nothing the second time.
type Space struct {
	memory []byte
	used   int
}

// Grow returns a copy of buf with exactly that capacity.
func (s *Space) Grow(buf []byte, capacity int) ([]byte, error) {
	start := s.used
	s.used += max(capacity, len(buf))
	if s.used > len(s.memory) {
		s.memory = make([]byte, 2*s.used)
	}
	return append(s.memory[start:start:s.used], buf...), nil
}

// Reset makes every buffer that was handed out invalid.
func (s *Space) Reset() { s.used = 0 }
