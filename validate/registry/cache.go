// Package registry asks a Schema Registry about schemas and subjects, and remembers the answers.
//
// Peek reads what is known, and Resolve asks. Answers in use are refreshed in the background.
// Only the registry's own "not found" is a no: every other failure is an error, and no verdict.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// An answer is in use for this many refresh periods after Peek last returned it.
const refreshesInUse = 3

// Cache holds the registry's answers, with schemas compiled to programs of type P.
type Cache[P any] struct {
	refresh time.Duration
	maxRPS  float64
	compile func(Definition) (P, error)
	log     *slog.Logger
	opened  time.Time

	client    *client
	health    *health
	store     *store[P]
	disk      *disk // nil without a CacheDir
	targets   targetCache
	levels    levels
	news      signal // the registry went down, or a listing ended
	anonymous Asker

	ctx     context.Context // ends with Close
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu      sync.Mutex
	lookUps map[Query]*lookUp
	shelves map[shelfKey]*shelf
}

// Open starts the background refresh, and does not wait for the network.
// compile is called from several goroutines at once.
func Open[P any](o Options, compile func(Definition) (P, error)) (*Cache[P], error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	c := &Cache[P]{
		refresh: o.Refresh, maxRPS: o.MaxRPS, compile: compile, log: o.Logger, opened: time.Now(), store: newStore[P](o),
		lookUps: map[Query]*lookUp{}, shelves: map[shelfKey]*shelf{},
	}
	c.health = &health{suspects: make(chan struct{}, 1), news: &c.news, log: o.Logger}
	if c.client, err = newClient(o, c.health); err != nil {
		return nil, err
	}
	if o.CacheDir != "" {
		if c.disk, err = openDisk(o, c.client.servers); err != nil {
			return nil, err
		}
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	if c.disk != nil {
		c.spawn(func() { c.disk.keep(c.ctx) })
	}
	c.spawn(func() { c.client.watch(c.ctx) })
	// Subjects have their own refresher, so that a long round of IDs cannot let a "no such subject" expire.
	c.spawn((&refresher[P]{Cache: c, subjects: true}).run)
	c.spawn((&refresher[P]{Cache: c}).run)
	return c, nil
}

// Close ends every look-up, and finishes writing the cache directory.
func (c *Cache[P]) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.workers.Wait()
	if c.disk != nil {
		c.disk.flush()
	}
	c.client.http.CloseIdleConnections()
}

// spawn runs work that Close waits for. After Close it reports false.
func (c *Cache[P]) spawn(work func()) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.workers.Go(work)
	return true
}

// Peek returns what is known, or nil. It does no I/O, takes no lock and allocates nothing.
//
// A positive answer that fell out of use, and so out of date, is withheld unless the registry is down.
// A negative one is returned at any age: its AskedAt tells what it is worth.
func (c *Cache[P]) Peek(q Query) *Answer[P] {
	if e := c.peek(q); e != nil {
		return &e.answer
	}
	return nil
}

func (c *Cache[P]) peek(q Query) *entry[P] {
	e := c.store.get(q)
	if e == nil {
		return nil
	}
	now := time.Since(c.opened)
	if e.facts.found && now >= e.freshUntil && !e.inUse(now) && !c.health.down.Load() {
		return nil
	}
	c.use(e, now)
	return e
}

func (e *entry[P]) inUse(now time.Duration) bool { return int64(now) < e.usedUntil.Load() }

// use writes seldom, since every connection reads the same entry.
func (c *Cache[P]) use(e *entry[P], now time.Duration) {
	if until := now + refreshesInUse*c.refresh; int64(until-c.refresh/ticksPerRefresh) > e.usedUntil.Load() {
		e.usedUntil.Store(int64(until))
	}
}

// Stats are figures for metrics.
type Stats struct {
	Calls, FailedCalls int64 // HTTP calls since Open
	Entries, Bytes     int   // in memory
	Down               bool
}

// Stats returns the current figures.
func (c *Cache[P]) Stats() Stats {
	s := Stats{Calls: c.client.calls.Load(), FailedCalls: c.client.failures.Load(), Down: c.health.down.Load()}
	s.Entries, s.Bytes = c.store.usage()
	return s
}

func (c *Cache[P]) shelf(key shelfKey) *shelf {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.shelves[key] == nil {
		c.shelves[key] = &shelf{shelfKey: key, refresh: c.refresh}
	}
	return c.shelves[key]
}

// newEntry compiles the facts' schema, unless old, which may be nil, has done so.
func (c *Cache[P]) newEntry(q Query, f facts, old *entry[P]) *entry[P] {
	e := &entry[P]{query: q, facts: f, answer: Answer[P]{AskedAt: f.askedAt, Found: f.found, ID: q.ID, Versions: f.versions}}
	if !f.askedAt.IsZero() {
		e.freshUntil = f.askedAt.Sub(c.opened) + c.refresh
	}
	if f.schema == nil {
		return e
	}
	c.shelf(shelfOf(q)).noteFound(f.number)
	a := &e.answer
	if a.Format = f.schema.Format; q.Kind == Latest {
		a.ID = ID{Number: f.number}
	}
	switch {
	case old != nil && f.schema.equal(old.facts.schema):
		a.Program, a.Unusable = old.answer.Program, old.answer.Unusable
	case f.schema.flaw != "":
		a.Unusable = errors.New(f.schema.flaw)
	default:
		a.Program, a.Unusable = c.compileSafely(f.schema.Definition)
	}
	return e
}

// compileSafely keeps a schema that trips a parser from ending the process.
func (c *Cache[P]) compileSafely(d Definition) (program P, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("compiling it failed: %v", cause)
		}
	}()
	return c.compile(d)
}

// learn asks the registry, or reads the catalog if there is one, and stores the answer.
// old is the entry that is known, or nil.
func (c *Cache[P]) learn(e errand, q Query, old *entry[P], from *catalog) error {
	in := inquiry{errand: e, query: q, scope: scopeOf(q.Context), known: *old.known(), refresh: c.refresh, targets: &c.targets, catalog: from}
	f, err := in.run()
	if err != nil {
		c.noteHidden(old, err)
		return err
	}
	next := c.newEntry(q, f, old)
	if from != nil && e.lane != background {
		next.secondHandAt = time.Now()
	}
	if e.lane != background {
		c.use(next, time.Since(c.opened))
	}
	c.store.put(next, func(replaced *entry[P]) {
		// What came from disk is written again, so that pruning sees that it is in use.
		if was := replaced.known(); c.disk != nil && (f.found || was.found) && (was.askedAt.IsZero() || !f.saySameAs(was)) {
			c.disk.save(q, &next.facts)
		}
	})
	return nil
}

func (e *entry[P]) known() *facts {
	if e == nil {
		return new(facts)
	}
	return &e.facts
}
