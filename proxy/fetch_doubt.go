package proxy

import (
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"weir/policy"
	"weir/protocol/records"
)

const (
	maxSightings = 10_000
	// For this long, a batch may be judged by the registry's earlier "no".
	sightingLasts = 10 * time.Minute
	// One pass goes on through a partition until it has this many questions.
	questionsPerPass = 256
)

// sightings are when stored batches that have kept a consumer waiting were first seen.
//
// A "no" counts only if it was asked for after the batch was stored. Were that taken to be now, a
// batch with more unknown IDs than the registry answers in one wait would stop consumers for ever.
type sightings struct {
	mu    sync.Mutex
	first map[uint64]time.Time
}

func (s *sightings) of(batch []byte) (first time.Time, seen bool) {
	key := maphash.Bytes(digestSeed, batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	first, seen = s.first[key]
	return first, seen && time.Since(first) < sightingLasts
}

func (s *sightings) note(batch []byte, at time.Time) {
	if _, seen := s.of(batch); seen {
		return
	}
	key := maphash.Bytes(digestSeed, batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first == nil || len(s.first) == maxSightings {
		s.first = map[uint64]time.Time{}
	}
	s.first[key] = at
}

// judgeStored also returns the occasion that the verdict holds for.
func (f *fetching) judgeStored(part *fetched, batch []byte) (policy.Verdict, policy.Occasion) {
	occasion := f.occasion(part.from)
	verdict := f.judge.Batch(part.contract, batch, occasion, f.scratch)
	if len(verdict.Missing) == 0 {
		return verdict, occasion
	}
	if first, seen := f.session.sightings.of(batch); seen {
		f.scratch.Trim()
		occasion.Arrived = first
		verdict = f.judge.Batch(part.contract, batch, occasion, f.scratch)
	}
	return verdict, occasion
}

// askAhead adds what the batches behind an undecided one lack, so that a response is not judged anew for each.
func (f *fetching) askAhead(part *fetched, rest []byte) {
	for len(part.missing) < questionsPerPass {
		batch, err := records.Stored(rest)
		if err != nil {
			return
		}
		if rest = rest[len(batch.Raw):]; !batch.Control {
			verdict, _ := f.judgeStored(part, batch.Raw)
			part.lacks(verdict.Missing)
			f.scratch.Trim()
		}
	}
}

func (part *fetched) lacks(missing []policy.Lookup) {
	for _, lookup := range missing {
		if !slices.Contains(part.missing, lookup) {
			part.missing = append(part.missing, lookup)
		}
	}
}
