package registry

import (
	"container/list"
	"sync"
	"sync/atomic"
	"time"
)

// Asker is one client connection. Look-ups are shared out fairly among askers.
type Asker struct {
	source string
	// fruitless is set while the last ID that it asked about brought nothing new.
	fruitless atomic.Bool

	mu      sync.Mutex
	offered map[Query]time.Time // the since for which an older answer was last given
}

const maxOffersRemembered = 4096

// NewAsker returns the Asker of a connection from the host source.
func NewAsker(source string) *Asker { return &Asker{source: source} }

// firstOffer notes that an answer older than since is given, and reports whether that is
// the first time. Whoever asks again has seen the older answer, and needs a newer one.
func (a *Asker) firstOffer(q Query, since time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if last, ok := a.offered[q]; ok && last.Equal(since) {
		return false
	}
	if a.offered == nil || len(a.offered) >= maxOffersRemembered {
		a.offered = map[Query]time.Time{}
	}
	a.offered[q] = since
	return true
}

// fairQueue orders the look-ups that wait for their first call. Hosts take turns.
// Within a host, where a flood may share an address with honest producers and
// reconnect for every ID, the look-up most likely to find something goes first.
type fairQueue struct {
	hosts map[string]*host
	turns list.List // of *host
}

type host struct {
	tickets list.List // of *ticket, oldest first
	turn    *list.Element
	served  int
}

// One of this many turns of a host goes to its oldest look-up, so that an unlikely one is still made.
const oldestEvery = 4

// add returns the function that takes the ticket out again.
func (f *fairQueue) add(t *ticket) (remove func()) {
	source := t.asker.source
	h := f.hosts[source]
	if h == nil {
		h = new(host)
		h.turn = f.turns.PushBack(h)
		f.hosts[source] = h
	}
	place := h.tickets.PushBack(t)
	return func() {
		if h.tickets.Remove(place); h.tickets.Len() == 0 {
			f.turns.Remove(h.turn)
			delete(f.hosts, source)
		}
	}
}

func (f *fairQueue) next() *ticket {
	h := f.turns.Front().Value.(*host)
	f.turns.MoveToBack(h.turn)
	best := h.tickets.Front().Value.(*ticket)
	if h.served++; h.served%oldestEvery == 0 {
		return best
	}
	for e := h.tickets.Front(); e != nil && best.odds() > 0; e = e.Next() {
		if t := e.Value.(*ticket); t.odds() < best.odds() {
			best = t
		}
	}
	return best
}

// odds rank a look-up: the lower, the likelier it is to be honest.
func (t *ticket) odds() int {
	if t.asker.fruitless.Load() {
		return t.remoteness + maxRemoteness + 1
	}
	return t.remoteness
}
