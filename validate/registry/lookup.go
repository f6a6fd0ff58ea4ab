package registry

import (
	"sync"
	"sync/atomic"
	"time"
)

// lookUp is what the waiters for one query share. They queue for a call each in its own
// name, and the first to get one begins the attempt, which then runs whoever leaves.
type lookUp struct {
	restore sync.Once
	users   int // waiters and attempts; guarded by Cache.mu

	// heard tells a registry that is silent from an attempt that is long.
	heard atomic.Bool

	mu sync.Mutex
	progress
}

type progress struct {
	changed  chan struct{} // closed, and replaced, when an attempt begins or ends
	beganAt  time.Time     // of the running attempt, or zero
	failures int
	err      error
	retryAt  time.Time
	tried    *catalog
}

func (c *Cache[P]) join(q Query) *lookUp {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lookUps[q]
	if l == nil {
		l = &lookUp{progress: progress{changed: make(chan struct{})}}
		c.lookUps[q] = l
	}
	l.users++
	return l
}

func (c *Cache[P]) leave(q Query) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.lookUps[q]
	if l.users--; l.users == 0 {
		delete(c.lookUps, q)
	}
}

func (l *lookUp) snapshot() progress {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.progress
}

// begin reports false if anything has happened since the snapshot.
func (l *lookUp) begin(snapshot progress, from *catalog) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != snapshot.changed {
		return false
	}
	if l.beganAt = time.Now(); from != nil {
		l.tried = from
	}
	l.heard.Store(from != nil)
	l.announce()
	return true
}

func (l *lookUp) end(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.beganAt, l.err = (time.Time{}), err; err == nil {
		l.failures = 0
	} else {
		l.failures++
		l.retryAt = time.Now().Add(backOff(l.failures))
	}
	l.announce()
}

func (l *lookUp) announce() {
	close(l.changed)
	l.changed = make(chan struct{})
}
