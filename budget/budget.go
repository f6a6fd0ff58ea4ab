// Package budget hands out buffers under one limit for the whole process.
package budget

import (
	"context"
	"sync"
)

// Budget is split by purpose, so that waiting never runs in a circle: requests wait for
// scratch and for brokers, brokers wait for responses to be read, responses wait for
// scratch of their own, and both of those only for clients.
type Budget struct {
	Requests, Responses, Scratch, FetchScratch *Pool
	// MaxResponse is the size of the largest response that fits.
	MaxResponse int
}

// New divides total bytes. The largest request and the largest decompressed batch
// must each be a quarter of it at most.
func New(total, maxRequest, maxBatch int) *Budget {
	maxResponse := total / 4
	shared := (total - maxRequest - maxResponse - 2*maxBatch) / 4
	return &Budget{
		Requests:     NewPool(shared),
		Responses:    NewPool(shared),
		Scratch:      NewPool(shared),
		FetchScratch: NewPool(shared),
		MaxResponse:  maxResponse,
	}
}

// Used is how much of the pools' shared parts is out on lease.
func (b *Budget) Used() int {
	return b.Requests.Used() + b.Responses.Used() + b.Scratch.Used() + b.FetchScratch.Used()
}

// Pool is memory that many leases share, and a reserve that one lease at a time may use.
//
// Buffers grow as bytes arrive, so the shared part can fill with jobs that are all half
// done. The reserve has room for the largest job: its holder never waits again, so it
// finishes, and hands the reserve on.
type Pool struct {
	reserve chan struct{}

	mu    sync.Mutex
	size  int
	free  int
	freed chan struct{} // closed on the next release; nil while nobody waits
}

// NewPool returns a pool whose shared part has the given size.
func NewPool(shared int) *Pool {
	return &Pool{reserve: make(chan struct{}, 1), size: shared, free: shared}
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
func (p *Pool) take(ctx context.Context, n int) (reserve bool, err error) {
	for {
		p.mu.Lock()
		if n <= p.free {
			p.free -= n
			p.mu.Unlock()
			return false, nil
		}
		if p.freed == nil {
			p.freed = make(chan struct{})
		}
		freed := p.freed
		p.mu.Unlock()

		select {
		case p.reserve <- struct{}{}:
			return true, nil
		case <-freed:
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

// takeSpare takes n bytes only if half of the shared part stays free for those who need it.
func (p *Pool) takeSpare(n int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.free-n < p.size/2 {
		return false
	}
	p.free -= n
	return true
}

func (p *Pool) give(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free += n
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}
