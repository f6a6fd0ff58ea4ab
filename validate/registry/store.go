package registry

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// entry is an answer in the cache. A newer answer is a new entry.
type entry[P any] struct {
	query  Query
	facts  facts
	answer Answer[P]
	// secondHandAt is when the answer was taken from a catalog, which is later than it was asked for.
	secondHandAt time.Time

	// Times are since the cache was opened.
	freshUntil time.Duration
	usedUntil  atomic.Int64 // it is in use, and so is refreshed, until then
	triedAt    time.Time    // the refresher's last failure

	usedWhenPlaced int64 // usedUntil when it went to the back of its pool
	place          *list.Element
	size           int
}

// pool is a bounded share of the store.
type pool struct {
	order                list.List // of *entry, next to be evicted first
	bytes                int
	maxEntries, maxBytes int
}

// store holds entries. Each kind of "no" has its own pool, so that a flood of one evicts nothing else.
type store[P any] struct {
	byQuery sync.Map // Query to *entry[P]

	mu                       sync.Mutex
	found, noSubject, noSuch pool
}

func newStore[P any](o Options) *store[P] {
	s := new(store[P])
	s.found.maxEntries, s.found.maxBytes = o.MaxEntries, o.MaxBytes
	s.noSubject.maxEntries, s.noSubject.maxBytes = 50_000, min(48<<20, o.Memory/32)
	s.noSuch.maxEntries, s.noSuch.maxBytes = 10_000, min(16<<20, o.Memory/128)
	return s
}

func (s *store[P]) get(q Query) *entry[P] {
	found, _ := s.byQuery.Load(q)
	e, _ := found.(*entry[P])
	return e
}

func (s *store[P]) poolOf(e *entry[P]) *pool {
	switch {
	case e.facts.found:
		return &s.found
	case e.query.Kind == ByID:
		return &s.noSuch
	}
	return &s.noSubject
}

// put keeps the entry unless a newer one is there. If it does, it calls kept, in the order of the puts.
func (s *store[P]) put(e *entry[P], kept func(replaced *entry[P])) {
	e.size = e.facts.size() + len(e.query.Subject)
	s.mu.Lock()
	defer s.mu.Unlock()
	old, p := s.get(e.query), s.poolOf(e)
	if old != nil && old.facts.askedAt.After(e.facts.askedAt) {
		return
	}
	e.place, e.usedWhenPlaced = p.order.PushBack(e), e.usedUntil.Load()
	p.bytes += e.size
	if old != nil {
		e.usedUntil.Store(max(e.usedUntil.Load(), old.usedUntil.Load()))
		if s.poolOf(old) == p { // being refreshed is not being used
			p.order.MoveAfter(e.place, old.place)
			e.usedWhenPlaced = old.usedWhenPlaced
		}
		s.unlink(old)
	}
	s.byQuery.Store(e.query, e)
	s.trim(p, e)
	kept(old)
}

// trim evicts the oldest entries, but passes once over those that were used again, and keeps newest.
func (s *store[P]) trim(p *pool, newest *entry[P]) {
	for spared := 0; p.order.Len() > 1 && (p.order.Len() > p.maxEntries || p.bytes > p.maxBytes); {
		e := p.order.Front().Value.(*entry[P])
		if used := e.usedUntil.Load(); e == newest || used > e.usedWhenPlaced && spared < p.order.Len() {
			spared++
			e.usedWhenPlaced = used
			p.order.MoveToBack(e.place)
			continue
		}
		s.unlink(e)
		s.byQuery.Delete(e.query)
	}
}

func (s *store[P]) unlink(e *entry[P]) {
	p := s.poolOf(e)
	p.order.Remove(e.place)
	p.bytes -= e.size
}

func (s *store[P]) usage() (entries, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range []*pool{&s.found, &s.noSubject, &s.noSuch} {
		entries += p.order.Len()
		bytes += p.bytes
	}
	return entries, bytes
}
