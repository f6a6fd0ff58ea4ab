package budget

import (
	"sync/atomic"
	"time"
)

const (
	// While others wait for memory, a client may keep its holder waiting this long.
	stallAllowed = 2 * time.Second
	evictEvery   = 250 * time.Millisecond
)

// Tenant is a connection that holds leases, and may be held up by its client.
type Tenant struct {
	// Evict ends the connection. It does not wait for that.
	Evict            func()
	Reading, Writing Stall
}

// Stall is since when a client has been waited for. Its methods do nothing on nil.
type Stall struct{ since atomic.Int64 }

var epoch = time.Now().Add(-time.Second)

// Begin starts the wait, or starts it anew after some progress.
func (s *Stall) Begin(now time.Time) {
	if s != nil {
		s.since.Store(int64(now.Sub(epoch)))
	}
}

// End ends the wait.
func (s *Stall) End() {
	if s != nil {
		s.since.Store(0)
	}
}

func (s *Stall) overdue(now time.Time) bool {
	since := time.Duration(s.since.Load())
	return since != 0 && now.Sub(epoch)-since > stallAllowed
}

// evictStalled is for one who waits. A holder that a broker keeps waiting stays, since that is no client's fault.
func (p *Pool) evictStalled() {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if now.Sub(p.evictedAt) < evictEvery/2 {
		return
	}
	p.evictedAt = now
	evict := func(l *Lease) {
		if l != nil && l.tenant != nil && (l.tenant.Reading.overdue(now) || l.tenant.Writing.overdue(now)) {
			l.tenant.Evict()
		}
	}
	evict(p.onReserve)
	for l := range p.holders {
		evict(l)
	}
}
