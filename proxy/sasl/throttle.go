package sasl

import (
	"context"
	"maps"
	"net/netip"
	"sync"
	"time"
)

const (
	// A source may fail this often at once, and from then on once in each failureCosts.
	freeFailures = 5
	failureCosts = time.Second

	maxSources    = 1 << 16
	rememberedFor = time.Hour
)

// Throttle slows the sources whose logins fail. The wait comes before the verdict, so a guesser
// gains nothing from many connections, or from hanging up early. Its zero value is ready for use.
type Throttle struct {
	mu      sync.Mutex
	sources map[netip.Prefix]*source
	sweptAt time.Time
}

type source struct {
	// turn lets one proof be judged at a time.
	turn chan struct{}

	// These are under the Throttle's lock.
	paidAt, seenAt time.Time
	// proven users last logged in well from here. They do not wait for a neighbour's failures.
	proven map[string]bool
}

// Judge runs judge once it is the source's turn. user is empty for a name that nobody has.
func (t *Throttle) Judge(ctx context.Context, from netip.Addr, user string, judge func() error) error {
	s, proven := t.source(from, user)
	if proven {
		err := judge()
		if err == nil {
			return t.note(s, user, nil)
		}
		// A quick refusal would show that the user exists.
		judge = func() error { return err }
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case <-time.After(t.debt(s)):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return t.note(s, user, judge())
}

func (t *Throttle) note(s *source, user string, verdict error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s.proven[user] = verdict == nil; verdict != nil {
		s.paidAt = time.Now().Add(max(0, time.Until(s.paidAt)) + failureCosts)
	}
	return verdict
}

func (t *Throttle) debt(s *source) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(0, time.Until(s.paidAt)) - (freeFailures-1)*failureCosts
}

// source also takes the user's pass, which only a good login gives back: many guesses at once share one.
func (t *Throttle) source(from netip.Addr, user string) (s *source, proven bool) {
	// One IPv6 host commands a whole /64.
	key, _ := from.Unmap().Prefix(min(from.Unmap().BitLen(), 64))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sources == nil {
		t.sources = map[netip.Prefix]*source{}
	}
	if t.sources[key] == nil && !t.hasRoom() {
		key = netip.Prefix{}
	}
	if s = t.sources[key]; s == nil {
		s = &source{turn: make(chan struct{}, 1), proven: map[string]bool{}}
		t.sources[key] = s
	}
	proven, s.proven[user], s.seenAt = s.proven[user], false, time.Now()
	return s, proven
}

// hasRoom forgets idle sources. Those that find no room share one allowance.
func (t *Throttle) hasRoom() bool {
	full := len(t.sources) >= maxSources
	if since := time.Since(t.sweptAt); since > rememberedFor || full && since > time.Second {
		t.sweptAt = time.Now()
		maps.DeleteFunc(t.sources, func(_ netip.Prefix, s *source) bool {
			return time.Since(s.seenAt) > rememberedFor || full && len(s.turn) == 0 && time.Since(s.paidAt) > 0
		})
	}
	return len(t.sources) < maxSources
}
