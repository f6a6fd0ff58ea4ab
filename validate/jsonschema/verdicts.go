package jsonschema

// Alternatives that recur read a nested value once for each way of reaching it,
// which is exponential in its depth. So a record that proves costly has its verdicts remembered.

type visit struct {
	combination *combination
	pos         int
}

type verdict struct{ end, reached int32 }

const (
	rememberAfter    = 16  // steps for each byte of the record
	worthRemembering = 512 // steps
	bytesPerVerdict  = 32  // of the record
	spareVerdicts    = 2048
)

func (s *Scratch) remembered(c *combination, pos int) int {
	// Inside a cycle, a verdict depends on where the cycle was entered.
	if s.spent < rememberAfter*len(s.data)+worthRemembering || len(s.cycles) > 0 && s.cycles[len(s.cycles)-1].pos == pos {
		return s.combine(c, pos, unmarked)
	}
	if known, ok := s.verdicts[visit{c, pos}]; ok {
		s.spent -= int(known.reached) - pos // the caller pays for a reading that did not happen
		if known.end < 0 {
			return s.fail(int(known.reached), "must match its schema")
		}
		return int(known.end)
	}
	before := s.spent
	end := s.combine(c, pos, unmarked)
	reached := s.reached(end)
	if s.spent-before+reached-pos >= worthRemembering && len(s.verdicts) < spareVerdicts+len(s.data)/bytesPerVerdict {
		if s.verdicts == nil {
			s.verdicts = map[visit]verdict{}
		}
		s.verdicts[visit{c, pos}] = verdict{int32(end), int32(reached)}
	}
	return end
}
