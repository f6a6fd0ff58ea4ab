package registry

import (
	"container/list"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// lane is the kind of work that a call belongs to.
type lane uint8

const (
	followUp   lane = iota // later calls of work that a producer waits for
	background             // refreshing
)

const (
	maxCallsAtOnce = 64
	// While all wait, refreshing gets one call in four, and new look-ups one in five of the rest:
	// finishing a look-up is worth more than starting one.
	backgroundEvery = 4
	firstCallEvery  = 5
)

// gate lets HTTP calls through at the allowed rate, and decides whose turn it is.
type gate struct {
	mu          sync.Mutex
	limiter     *rate.Limiter
	timer       *time.Timer
	pausedUntil time.Time
	inFlight    int
	firstCalls  fairQueue
	lanes       [background + 1]list.List // of *ticket
	turns       struct{ all, foreground int }
}

// ticket is a place in the queue and, once ready is closed, the right to make one call.
type ticket struct {
	ready      chan struct{}
	dequeue    func() // nil once ready
	asker      *Asker
	remoteness int
}

func newGate(maxRPS float64) *gate {
	// A small burst lets a look-up's calls follow each other at once. It comes out of the rate.
	burst := max(1, int(maxRPS/10))
	return &gate{
		limiter:    rate.NewLimiter(rate.Limit(maxRPS-float64(burst-1)), burst),
		firstCalls: fairQueue{hosts: map[string]*host{}},
	}
}

// queueFirstCall queues a new look-up. Every ticket must be released.
func (g *gate) queueFirstCall(asker *Asker, remoteness int) *ticket {
	t := &ticket{ready: make(chan struct{}), asker: asker, remoteness: remoteness}
	g.change(func() { t.dequeue = g.firstCalls.add(t) })
	return t
}

func (g *gate) wait(ctx context.Context, l lane) (*ticket, error) {
	t := &ticket{ready: make(chan struct{})}
	g.change(func() {
		place := g.lanes[l].PushBack(t)
		t.dequeue = func() { g.lanes[l].Remove(place) }
	})
	select {
	case <-t.ready:
		return t, nil
	case <-ctx.Done():
		g.release(t)
		return nil, ctx.Err()
	}
}

// release ends a ticket's call, or its wait. The ticket may be nil.
func (g *gate) release(t *ticket) {
	if t == nil {
		return
	}
	g.change(func() {
		if t.dequeue != nil {
			t.dequeue()
		} else {
			g.inFlight--
		}
	})
}

func (g *gate) pause(d time.Duration) {
	g.change(func() {
		if until := time.Now().Add(d); until.After(g.pausedUntil) {
			g.pausedUntil = until
		}
	})
}

// change applies an edit, and then admits every call that may now go.
func (g *gate) change(edit func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	edit()
	if g.timer != nil {
		g.timer.Stop()
	}
	for g.inFlight < maxCallsAtOnce && (g.foregroundWaits() || g.lanes[background].Len() > 0) {
		if now := time.Now(); now.Before(g.pausedUntil) || !g.limiter.AllowN(now, 1) {
			refill := time.Duration((1 - g.limiter.TokensAt(now)) / float64(g.limiter.Limit()) * float64(time.Second))
			g.timer = time.AfterFunc(max(refill+time.Microsecond, g.pausedUntil.Sub(now)), func() { g.change(func() {}) })
			return
		}
		t := g.next()
		t.dequeue()
		t.dequeue = nil
		g.inFlight++
		close(t.ready)
	}
}

func (g *gate) foregroundWaits() bool {
	return len(g.firstCalls.hosts) > 0 || g.lanes[followUp].Len() > 0
}

func (g *gate) next() *ticket {
	g.turns.all++
	if first := g.lanes[background].Front(); first != nil && (g.turns.all%backgroundEvery == 0 || !g.foregroundWaits()) {
		return first.Value.(*ticket)
	}
	g.turns.foreground++
	if first := g.lanes[followUp].Front(); first != nil && (g.turns.foreground%firstCallEvery != 0 || len(g.firstCalls.hosts) == 0) {
		return first.Value.(*ticket)
	}
	return g.firstCalls.next()
}
