package jsonschema

import "slices"

// Scratch is the working memory of one goroutine's checks. The zero value is ready.
//
// A record is read in place. Memory goes only to undeclared names, strings with escapes,
// values compared whole and remembered verdicts: at worst about 16 bytes for each byte
// of the record, beside 2 KiB of its own. No more than 1 MiB is kept between records.
type Scratch struct {
	data      []byte
	depthLeft int
	maxDepth  int
	spent     int // work beyond reading the record once
	failure   failure
	aborted   bool // the failure is the record's verdict, whatever branch met it

	// Stacks, with a part for each value under way.
	seen   []uint64     // a bit for each declared property
	others []undeclared // the other names
	marks  []uint64     // a bit for each member or item that some keyword evaluated
	trail  []step       // the way out from the failure
	cycles []visit

	noteAt int   // one more than where the object starts whose names are yet to be noted
	noted  []int // where they start

	applying int // how many combinations are under way
	verdicts map[visit]verdict

	successors [1024]uint16 // the index of the name that last followed each name; only ever a guess

	// Buffers whose content lasts until their next use.
	text      []byte
	canonical []byte
	spans     []span
	slots     []uint32
}

const maxKeptBytes = 1 << 20

func (s *Scratch) begin(data []byte, maxDepth int) {
	s.data = slices.Clip(data) // words are read up to the capacity
	s.depthLeft, s.maxDepth = maxDepth, maxDepth
	s.spent, s.aborted = 0, false
	s.seen, s.others, s.marks, s.trail = s.seen[:0], s.others[:0], s.marks[:0], s.trail[:0]
}

func (s *Scratch) finish() {
	s.data = nil
	if s.footprint() > maxKeptBytes {
		*s = Scratch{}
	} else if len(s.verdicts) > 0 {
		clear(s.verdicts)
	}
}

func (s *Scratch) footprint() int {
	return cap(s.text) + cap(s.canonical) + 4*cap(s.slots) +
		8*(cap(s.seen)+cap(s.others)+cap(s.marks)+cap(s.spans)+cap(s.noted)) +
		16*(cap(s.trail)+cap(s.cycles)) + 128*len(s.verdicts)
}

func (s *Scratch) workLeft() int { return workPerRecord + workPerByte*len(s.data) - s.spent }

// spend accounts for work, and aborts the check if that was too much.
func (s *Scratch) spend(work, pos int) bool {
	if s.spent += work; s.workLeft() >= 0 {
		return true
	}
	s.tooCostly(pos)
	return false
}
