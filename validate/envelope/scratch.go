package envelope

import "weir/validate/keys"

// Space is the caller's budgeted memory, as in records.Space.
type Space interface {
	Grow(buf []byte, capacity int) ([]byte, error)
}

// Scratch is one goroutine's working memory, and the only place where plaintext is put.
type Scratch struct {
	// Missing is the keys of which one must arrive before more can be said of the undecided records.
	Missing []*keys.Slot
	// Err says why the space gave no memory. Records are then undecided, with nothing missing.
	Err error

	stored     bool
	space      Space
	candidates []*keys.Slot
	// Each buffer's length is how much of it has been used.
	plaintext, decoded []byte
}

// Begin starts on a batch. A stored record may use a retired key. With no space, buffers come from the heap.
func (s *Scratch) Begin(space Space, stored bool) {
	// Missing is not reused, since a verdict's reader may keep it beyond the next batch.
	*s = Scratch{space: space, stored: stored, candidates: s.candidates}
}

// End wipes the buffers, which the space will lend to others.
func (s *Scratch) End() {
	clear(s.plaintext)
	clear(s.decoded)
	s.plaintext, s.decoded, s.space = nil, nil, nil
}

// room returns an empty buffer that holds size bytes, or nil.
func (s *Scratch) room(buffer *[]byte, size int) []byte {
	if *buffer == nil || size > cap(*buffer) {
		if s.Err == nil {
			s.grow(buffer, size)
		}
		if s.Err != nil {
			return nil
		}
	}
	*buffer = (*buffer)[:max(len(*buffer), size)]
	return (*buffer)[:0]
}

func (s *Scratch) grow(buffer *[]byte, size int) {
	clear(*buffer)
	if s.space == nil {
		*buffer = make([]byte, 0, size)
		return
	}
	// Some spare room, so that records of rising size do not each need a new buffer.
	const least = 4096
	*buffer, s.Err = s.space.Grow((*buffer)[:0], max(least, size+size/4))
}
