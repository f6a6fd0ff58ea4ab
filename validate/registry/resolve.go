package registry

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// An out-of-date answer is used after this many failed attempts to renew it, or this long a silence.
const (
	failuresToFallBack = 2
	silenceToFallBack  = 2 * time.Second
)

var errClosed = errors.New("the registry cache is closed")

// waiter is one call of Resolve.
type waiter[P any] struct {
	*Cache[P]
	query  Query
	since  time.Time
	asker  *Asker
	blind  bool // Peek had nothing to go by when it began
	lookUp *lookUp
	shelf  *shelf
	ticket *ticket
}

// Resolve returns an answer whose AskedAt is not before since, and which Peek returns from then on.
// It retries until ctx ends. An error means that there is no verdict.
//
// Where Peek may have had nothing to show for the query, the answer can be an older one that is
// still to be believed: from a recent listing or, if the registry fails, from memory or disk.
// The same asker is not given that twice, so a caller whom it does not settle calls again.
func (c *Cache[P]) Resolve(ctx context.Context, q Query, since time.Time, asker *Asker) (*Answer[P], error) {
	if asker == nil {
		asker = &c.anonymous
	}
	before := c.peek(q)
	w := waiter[P]{Cache: c, query: q, since: since, asker: asker}
	w.blind = before == nil || q.Kind != ByID && !before.facts.found && time.Since(c.opened) >= before.freshUntil
	e := w.settled()
	if e != nil {
		return &e.answer, nil
	}
	w.lookUp, w.shelf = c.join(q), c.shelf(shelfOf(q))
	w.shelf.enter(w.blind)
	defer func() {
		w.releaseTicket()
		w.shelf.leave()
		c.leave(q)
	}()
	w.lookUp.restore.Do(func() { c.restore(q) })
	e, err := w.wait(ctx)
	if err != nil {
		return nil, err
	}
	if q.Kind == ByID {
		asker.fruitless.Store(e.facts.saySameAs(before.known()) || !e.facts.found)
	}
	return &e.answer, nil
}

func (w *waiter[P]) settled() *entry[P] {
	e := w.peek(w.query)
	if e == nil || !e.facts.askedAt.Before(w.since) {
		return e
	}
	// It may have come into view between the caller's Peek and this call.
	outOfDate := e.facts.found && time.Since(w.opened) >= e.freshUntil
	if (outOfDate || !e.secondHandAt.Before(w.since)) && (w.asker.firstOffer(w.query, w.since) || w.blind) {
		return e
	}
	return nil
}

func (w *waiter[P]) wait(ctx context.Context) (*entry[P], error) {
	for {
		// Progress is read before the store, so that an attempt that ends in between is not repeated.
		p, news := w.lookUp.snapshot(), w.news.listen()
		silent := !p.beganAt.IsZero() && !w.lookUp.heard.Load()
		if p.failures >= failuresToFallBack || silent && time.Since(p.beganAt) >= silenceToFallBack ||
			ctx.Err() != nil && (silent || p.err != nil) {
			w.fallBack()
		}
		if e := w.settled(); e != nil {
			return e, nil
		}
		if ctx.Err() != nil {
			return nil, w.noVerdict(ctx, p)
		}
		var turn <-chan struct{}
		var timeout <-chan time.Time
		if pause, ask := w.plan(p); ask {
			if w.ticket == nil {
				w.ticket = w.client.gate.queueFirstCall(w.asker, w.shelf.remoteness(w.query))
			}
			turn = w.ticket.ready
		} else if w.releaseTicket(); pause > 0 {
			timeout = time.After(pause)
		}
		select {
		case <-turn:
			w.begin(p, nil)
		case <-p.changed:
		case <-news:
		case <-timeout:
		case <-ctx.Done():
		case <-w.ctx.Done():
			return nil, errClosed
		}
	}
}

// plan says whether to queue for a call, and if not, how long to wait at most. Zero is no limit.
func (w *waiter[P]) plan(p progress) (pause time.Duration, ask bool) {
	if !p.beganAt.IsZero() {
		return time.Until(p.beganAt.Add(silenceToFallBack)), false
	}
	if pause := time.Until(p.retryAt); pause > 0 {
		return pause, false
	}
	if c := w.helpfulCatalog(); c != nil && c != p.tried {
		w.releaseTicket()
		w.begin(p, c)
		return 0, false
	}
	if w.health.down.Load() {
		return 0, true
	}
	begin, holdBack := w.shelf.consider()
	if c, s := w.Cache, w.shelf; begin {
		c.spawn(func() {
			s.finish(s.list(&errand{client: c.client, ctx: c.ctx}, true))
			c.news.send()
		})
	}
	return holdBack, holdBack == 0
}

func (w *waiter[P]) helpfulCatalog() *catalog {
	c, busy := w.shelf.current()
	known := w.store.get(w.query).known()
	if c == nil || c.askedAt.Before(known.askedAt) || !c.answers(w.query, known) {
		return nil
	}
	// A subject registered since the listing should be seen at once, if that costs few calls.
	worthACall := w.query.Kind == SubjectExists && !c.subjects[w.query.Subject] && !busy
	if c.askedAt.Before(w.since) && (!w.blind || worthACall) {
		return nil
	}
	return c
}

// begin starts an attempt, unless another waiter has since p was read.
func (w *waiter[P]) begin(p progress, from *catalog) {
	c, q, l := w.Cache, w.query, w.lookUp
	e := errand{client: c.client, ctx: c.ctx, prepaid: w.ticket, heard: &l.heard}
	if !l.begin(p, from) {
		return
	}
	c.join(q)
	started := c.spawn(func() {
		defer c.leave(q)
		l.end(c.learn(e, q, c.store.get(q), from))
	})
	if started {
		w.ticket = nil
	}
}

func (w *waiter[P]) releaseTicket() {
	w.client.gate.release(w.ticket)
	w.ticket = nil
}

// fallBack puts a withheld answer in use, which shows it to Peek and has the refresher keep trying.
func (w *waiter[P]) fallBack() {
	if e := w.store.get(w.query); e != nil {
		w.use(e, time.Since(w.opened))
	}
}

func (w *waiter[P]) noVerdict(ctx context.Context, p progress) error {
	switch outage := w.health.outage(); {
	case p.err != nil:
		return fmt.Errorf("%w (%w)", p.err, ctx.Err())
	case outage != nil:
		return fmt.Errorf("%w (%w)", outage, ctx.Err())
	case !p.beganAt.IsZero():
		return fmt.Errorf("the registry has not answered yet (%w)", ctx.Err())
	}
	return fmt.Errorf("the look-up is still waiting for its turn under registry.max_rps (%w)", ctx.Err())
}
