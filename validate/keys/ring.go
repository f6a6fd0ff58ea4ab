package keys

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Ring keeps the keys that services have unwrapped, from one configuration to the next.
type Ring struct {
	ctx      context.Context
	stop     context.CancelFunc
	fetchers sync.WaitGroup
	logger   *slog.Logger

	mu              sync.Mutex
	slots           map[string]*Slot // by identity
	eager           bool
	arrival         chan struct{} // closed and replaced whenever a key arrives
	fetched, failed uint64
}

// NewRing returns an empty ring. It asks for no key before Prefetch or Await.
func NewRing(logger *slog.Logger) *Ring {
	ctx, stop := context.WithCancel(context.Background())
	return &Ring{ctx: ctx, stop: stop, logger: logger, arrival: make(chan struct{})}
}

// Close ends every call to a service.
func (r *Ring) Close() {
	r.mu.Lock()
	r.stop()
	r.mu.Unlock()
	r.fetchers.Wait()
}

// Hold returns a slot for each key, and forgets all others. Their slots still work for those who have them.
func (r *Ring) Hold(wanted []Wrapped) []*Slot {
	r.mu.Lock()
	defer r.mu.Unlock()
	slots, kept := make([]*Slot, len(wanted)), map[string]*Slot{}
	for i, wrapped := range wanted {
		identity := wrapped.Service.identity()
		if kept[identity] == nil {
			kept[identity] = r.slots[identity]
		}
		if kept[identity] == nil {
			kept[identity] = new(Slot)
		}
		slots[i] = kept[identity]
		slots[i].wrapped = wrapped // with the newest credentials
		if r.eager {
			r.start(slots[i])
		}
	}
	r.slots = kept
	return slots
}

// Prefetch fetches every key in the background, now and after each Hold, so that no record need wait.
func (r *Ring) Prefetch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.eager = true
	for _, slot := range r.slots {
		r.start(slot)
	}
}

// Await returns once any of the slots is filled. If the context ends first, the error says why none is.
func (r *Ring) Await(ctx context.Context, slots []*Slot) error {
	for {
		r.mu.Lock()
		arrival := r.arrival
		for _, slot := range slots {
			r.start(slot)
		}
		r.mu.Unlock()
		if slices.ContainsFunc(slots, (*Slot).filled) {
			return nil
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return r.doubt(slots)
		}
	}
}

func (r *Ring) doubt(slots []*Slot) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, slot := range slots {
		if slot.failure != nil {
			return slot.failure
		}
	}
	return fmt.Errorf("key %s: its service has not answered yet", slots[0].wrapped.Name)
}

// start needs the lock. A slot has one fetcher at most, however many records wait for it.
func (r *Ring) start(slot *Slot) {
	if slot.filled() || slot.fetching || r.ctx.Err() != nil {
		return
	}
	slot.fetching = true
	r.fetchers.Go(func() {
		for failures := 0; ; failures++ {
			wrapped, wanted := r.nextTry(slot, failures)
			if !wanted {
				return
			}
			secret, err := wrapped.Fetch(r.ctx)
			if r.ctx.Err() != nil {
				return
			}
			if r.note(slot, wrapped.Name, secret, err); err == nil {
				return
			}
		}
	})
}

// nextTry pauses after a failure, with jitter so that replicas do not return in step.
// A key that the ring has forgotten is tried once for each wait.
func (r *Ring) nextTry(slot *Slot, failures int) (wrapped Wrapped, wanted bool) {
	if failures > 0 {
		longest := min(100*time.Millisecond<<min(failures, 10), 4*time.Second)
		select {
		case <-time.After(longest/2 + rand.N(longest/2)):
		case <-r.ctx.Done():
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	slot.fetching = r.ctx.Err() == nil && (failures == 0 || r.slots[slot.wrapped.Service.identity()] == slot)
	return slot.wrapped, slot.fetching
}

func (r *Ring) note(slot *Slot, name string, secret *Secret, err error) {
	r.mu.Lock()
	before := slot.failure
	if slot.failure = err; err != nil {
		r.failed++
	} else {
		r.fetched++
		slot.secret.Store(secret)
		close(r.arrival)
		r.arrival = make(chan struct{})
	}
	r.mu.Unlock()
	switch {
	case err == nil:
		r.logger.Info("fetched a key", "key", name)
	case before == nil || before.Error() != err.Error():
		r.logger.Error("cannot fetch a key: records that may need it wait, and weir keeps trying", "error", err)
	}
}

// Stats is what the ring has done, and what it lacks.
type Stats struct {
	// Fetched and Failed count calls to key services.
	Fetched, Failed uint64
	// Waiting is how many keys have not been fetched. Down is true if the last try for one of them failed.
	Waiting int
	Down    bool
}

// Stats may be called from any goroutine.
func (r *Ring) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := Stats{Fetched: r.fetched, Failed: r.failed}
	for _, slot := range r.slots {
		if !slot.filled() {
			stats.Waiting++
			stats.Down = stats.Down || slot.failure != nil
		}
	}
	return stats
}
