package registry

import (
	"math/bits"
	"sync"
	"time"
)

const (
	// A listing is worth its price for this many look-ups, or for lookUpsPerPage to each of its pages.
	fewestLookUpsToList = 16
	lookUpsPerPage      = 4
	// Look-ups wait this long for a listing that is on its way, before they make calls of their own.
	listingHeadStart = time.Second
	// A queue that does not drain is listed for again, but no more often than this.
	restBetweenListings = 5 * time.Second

	maxRemoteness  = 32
	guidRemoteness = 24
)

type shelfKey struct {
	scope    scope
	subjects bool // or else schemas
}

func shelfOf(q Query) shelfKey { return shelfKey{scopeOf(q.Context), q.Kind == SubjectExists} }

// shelf decides when a context's subjects, or its schemas, are cheaper to list than to look up one by one.
type shelf struct {
	shelfKey
	refresh time.Duration

	mu          sync.Mutex
	catalog     *catalog // the last one made for waiting look-ups
	pages       int
	failures    int
	retryAt     time.Time // after a failure, which is also how a registry without the listing shows
	restUntil   time.Time
	beganAt     time.Time // of the listing on its way, or zero
	waiting     int
	demand      int // new queries since demandSince
	demandSince time.Time
	low, high   int32 // the IDs found so far
}

func (s *shelf) price() int { return max(fewestLookUpsToList, lookUpsPerPage*s.pages) }

// enter counts a waiting look-up, until leave.
func (s *shelf) enter(isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting++
	if time.Since(s.demandSince) > s.refresh {
		s.demand, s.demandSince = 0, time.Now()
	}
	if isNew {
		s.demand++
	}
}

func (s *shelf) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting--
}

// current returns the catalog, if it is young enough, and whether new queries are coming in bulk.
func (s *shelf) current() (c *catalog, busy bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.catalog != nil && time.Since(s.catalog.askedAt) > s.refresh/2 {
		s.catalog = nil
	}
	return s.catalog, s.demand >= s.price()
}

// consider tells a waiting look-up whether to begin a listing, and how long to hold back for one.
func (s *shelf) consider() (begin bool, holdBack time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	wanted := s.waiting >= s.price() || s.catalog == nil && s.demand >= s.price()
	if wanted && s.beganAt.IsZero() && !now.Before(s.retryAt) && !now.Before(s.restUntil) {
		begin, s.beganAt = true, now
	}
	return begin, max(0, s.beganAt.Add(listingHeadStart).Sub(now))
}

// finish ends the listing that consider began. The catalog is nil if it failed.
func (s *shelf) finish(c *catalog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c != nil {
		s.catalog = c
		s.restUntil = time.Now().Add(max(min(restBetweenListings, s.refresh/2), 2*time.Since(s.beganAt)))
	}
	s.beganAt = time.Time{}
}

func (s *shelf) worthListing(lookUps int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lookUps >= s.price() && !time.Now().Before(s.retryAt)
}

// list makes a catalog, and learns what that costs. It returns nil if the listing fails.
func (s *shelf) list(e *errand, withDeleted bool) *catalog {
	var c *catalog
	var err error
	if s.subjects {
		c, err = e.listSubjects(s.scope)
	} else {
		c, err = e.listSchemas(s.scope, withDeleted)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		e.health.log.Debug("the schema registry gave no listing, so its entries are asked for one by one", "error", err)
		s.retryAt = time.Now().Add(s.refresh / ticksPerRefresh << min(s.failures, 8))
		s.failures++
		return nil
	}
	s.pages, s.failures = c.calls, 0
	return c
}

func (s *shelf) noteFound(number int32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.high == 0 {
		s.low = number
	}
	s.low, s.high = min(s.low, number), max(s.high, number)
}

// remoteness says how far an ID lies from those found so far. Registries count IDs up,
// so an honest one lies near them, and a random one does not.
func (s *shelf) remoteness(q Query) int {
	if q.ID.isGUID() {
		return guidRemoteness
	} else if q.Kind != ByID {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n := int64(q.ID.Number)
	return bits.Len64(uint64(max(0, int64(s.low)-n, n-int64(s.high))))
}
