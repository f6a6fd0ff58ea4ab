package budget

import (
	"context"
	"sync"
	"time"
)

// A job of more than this leaves half of the shared part to ordinary ones.
const ordinaryJob = 2 << 20

// Pool is memory that many leases share, and a reserve that one lease at a time may use.
//
// Buffers grow as bytes arrive, so the shared part can fill with jobs that are all half
// done. The reserve has room for the largest job: its holder never waits again, so it
// finishes, and hands the reserve on.
type Pool struct {
	reserve chan struct{}

	mu        sync.Mutex
	size      int
	free      int
	holders   map[*Lease]int // bytes of the shared part
	onReserve *Lease
	freed     chan struct{} // closed on the next release; nil while nobody waits
	evictedAt time.Time
}

// NewPool returns a pool whose shared part has the given size.
func NewPool(shared int) *Pool {
	return &Pool{reserve: make(chan struct{}, 1), size: shared, free: shared, holders: map[*Lease]int{}}
}

// Used is how much of the shared part is out on lease.
func (p *Pool) Used() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size - p.free
}

// Size is that of the shared part.
func (p *Pool) Size() int { return p.size }

// take waits for n shared bytes or for the reserve, and says which it got.
func (p *Pool) take(l *Lease, n int) (reserve bool, err error) {
	var impatient *time.Ticker
	for {
		freed := p.tryTake(l, n)
		if freed == nil {
			return false, nil
		}
		if impatient == nil {
			impatient = time.NewTicker(evictEvery)
			defer impatient.Stop()
		}
		select {
		case p.reserve <- struct{}{}:
			p.setOnReserve(l)
			return true, nil
		case <-freed:
		case <-impatient.C:
			p.evictStalled()
		case <-l.ctx.Done():
			return false, context.Cause(l.ctx)
		}
	}
}

// tryTake returns nil, or what to wait for before trying again.
func (p *Pool) tryTake(l *Lease, n int) (freed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.takeLocked(l, n, p.holders[l]+n > ordinaryJob) {
		return nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

// takeSpare is for memory that the lease can do without.
func (p *Pool) takeSpare(l *Lease, n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.takeLocked(l, n, true)
}

func (p *Pool) takeLocked(l *Lease, n int, leaveHalf bool) bool {
	if n > p.free || leaveHalf && p.free-n < p.size/2 {
		return false
	}
	p.free -= n
	p.holders[l] += n
	return true
}

func (p *Pool) give(l *Lease, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free += n
	if left := p.holders[l] - n; left > 0 {
		p.holders[l] = left
	} else {
		delete(p.holders, l)
	}
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

func (p *Pool) setOnReserve(l *Lease) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.onReserve = l
}

func (p *Pool) giveReserve() {
	p.setOnReserve(nil)
	<-p.reserve
}
