package registry

import (
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	ticksPerRefresh = 8
	refreshesAtOnce = 8
)

// refresher renews the answers in use when half of the refresh period has passed.
type refresher[P any] struct {
	*Cache[P]
	subjects  bool // or else schemas
	behind    bool
	lastError atomic.Pointer[error]
}

func (r *refresher[P]) run() {
	ticker := time.NewTicker(max(r.refresh/ticksPerRefresh, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.round()
		case <-r.ctx.Done():
			return
		}
	}
}

func (r *refresher[P]) round() {
	r.dropOldCatalogs()
	inUse, late := r.survey()
	r.report(late)
	var singly []*entry[P]
	for key, entries := range inUse {
		if !slices.ContainsFunc(entries, r.isDue) {
			singly = append(singly, unconfirmed(entries)...)
			continue
		}
		var c *catalog
		if s := r.shelf(key); !r.health.down.Load() && s.worthListing(len(entries)) {
			c = s.list(&errand{client: r.client, ctx: r.ctx, lane: background}, false)
		}
		// A catalog renews all that it can, so that they fall due together again.
		for _, e := range entries {
			if c != nil && r.ctx.Err() == nil && c.answers(e.query, &e.facts) && r.renew(e, c) {
				continue
			}
			if r.isDue(e) {
				singly = append(singly, e)
			}
		}
	}
	r.renewSingly(singly)
}

func (r *refresher[P]) dropOldCatalogs() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.shelves {
		s.current()
	}
}

// survey returns the entries in use, and how many of them are past the refresh period.
func (r *refresher[P]) survey() (inUse map[shelfKey][]*entry[P], late int) {
	inUse = map[shelfKey][]*entry[P]{}
	now := time.Since(r.opened)
	for _, value := range r.store.byQuery.Range {
		e := value.(*entry[P])
		key := shelfOf(e.query)
		if key.subjects != r.subjects || !e.inUse(now) || e.query.Kind == ByID && !e.facts.found {
			continue
		}
		inUse[key] = append(inUse[key], e)
		if e.facts.found && now > e.freshUntil {
			late++
		}
	}
	return inUse, late
}

func (r *refresher[P]) isDue(e *entry[P]) bool {
	return time.Since(e.facts.askedAt) >= r.refresh/2 && time.Since(e.triedAt) >= r.refresh/ticksPerRefresh
}

// renewSingly takes the oldest first. It leaves the rest to the next round once a listing
// may be possible again, and makes one attempt at a registry that is down.
func (r *refresher[P]) renewSingly(entries []*entry[P]) {
	slices.SortFunc(entries, func(a, b *entry[P]) int { return a.lastAttempt().Compare(b.lastAttempt()) })
	began := time.Now()
	var group errgroup.Group
	group.SetLimit(refreshesAtOnce)
	for _, e := range entries {
		group.Go(func() error {
			r.renew(e, nil)
			return nil
		})
		if r.ctx.Err() != nil || r.health.down.Load() || time.Since(began) > r.refresh/4 {
			break
		}
	}
	_ = group.Wait() // no function returns an error
}

func (e *entry[P]) lastAttempt() time.Time {
	if e.triedAt.IsZero() {
		return e.facts.askedAt
	}
	return e.triedAt
}

func (r *refresher[P]) renew(e *entry[P], from *catalog) bool {
	if r.store.get(e.query) != e {
		return true // renewed by a look-up, or evicted
	}
	err := r.learn(errand{client: r.client, ctx: r.ctx, lane: background}, e.query, e, from)
	if err != nil {
		e.triedAt = time.Now()
		r.lastError.Store(&err)
	}
	return err == nil
}

// report warns, once each time it happens, that a deleted version could pass for longer than the refresh period.
func (r *refresher[P]) report(late int) {
	switch cause := r.lastError.Swap(nil); {
	case late == 0:
		r.behind = false
	case r.behind || r.health.down.Load():
		r.behind = true // an outage has its own line, and catching up after it needs none
	case cause != nil:
		r.behind = true
		r.log.Warn("some registry answers cannot be refreshed, and stay in use", "answers", late, "error", *cause)
	default:
		r.behind = true
		r.log.Warn("refreshing registry answers is behind: raise registry.max_rps or registry.refresh", "answers", late)
	}
}
