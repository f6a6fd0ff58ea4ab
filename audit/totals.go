package audit

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
)

const (
	totalsShards = 16
	// A map that is made for this many entries, and only ever cleared, never allocates again.
	shardPairs = 512
	// One principal's share, so that made-up topics do not crowd out other principals.
	shardPairsEach = shardPairs / 4
)

// Sums are numbers of records.
type Sums struct {
	Checked   int64 `json:"checked,omitempty"`
	Unchecked int64 `json:"unchecked,omitempty"`
	Retried   int64 `json:"retried,omitempty"`
	Fetched   int64 `json:"fetched,omitempty"`
}

// Plus returns both added up.
func (s Sums) Plus(o Sums) Sums {
	return Sums{s.Checked + o.Checked, s.Unchecked + o.Unchecked, s.Retried + o.Retried, s.Fetched + o.Fetched}
}

func sumsOf(t Traffic) Sums {
	switch records := int64(t.Records); {
	case t.Outcome == Retried && t.Direction == "fetch", t.Outcome == Dropped:
		return Sums{} // no consumer got them
	case t.Outcome == Retried:
		return Sums{Retried: records}
	case t.Direction == "fetch":
		return Sums{Fetched: records}
	case t.Outcome == NotChecked:
		return Sums{Unchecked: records}
	default:
		return Sums{Checked: records}
	}
}

// pair is whose records are added up. Past the limits it lacks the topic, and then the principal too.
type pair struct {
	principal, topic string
	coarse           int
}

// totals adds up a period's traffic in fixed memory. Its locks are never held across I/O.
type totals struct {
	seed   maphash.Seed
	shards [totalsShards]totalsShard
}

type totalsShard struct {
	mu     sync.Mutex
	sums   map[pair]Sums
	topics map[string]int // by principal
	_      [40]byte       // a cache line to itself
}

func newTotals() *totals {
	t := &totals{seed: maphash.MakeSeed()}
	for i := range t.shards {
		t.shards[i].sums, t.shards[i].topics = make(map[pair]Sums, shardPairs+1), make(map[string]int, shardPairs)
	}
	return t
}

func (t *totals) add(traffic Traffic) {
	more := sumsOf(traffic)
	if more == (Sums{}) {
		return
	}
	key := pair{principal: traffic.Principal, topic: traffic.Topic}
	s := &t.shards[maphash.Comparable(t.seed, key)%totalsShards]
	s.mu.Lock()
	defer s.mu.Unlock()
	sums, known := s.sums[key]
	if !known {
		key = s.admit(key)
		sums = s.sums[key]
	}
	s.sums[key] = sums.Plus(more)
}

func (s *totalsShard) admit(key pair) pair {
	rest := pair{principal: key.principal, coarse: WithoutTopic}
	if len(s.sums) >= shardPairs || len(key.principal) > maxReason {
		if _, known := s.sums[rest]; known {
			return rest
		}
		return pair{coarse: WithoutPrincipal}
	}
	if s.topics[key.principal] >= shardPairsEach || len(key.topic) > maxName {
		return rest
	}
	s.topics[key.principal]++
	return key
}

// drain returns the totals, and starts from zero.
func (t *totals) drain(since string) (entries []entry) {
	all := map[pair]Sums{}
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		for key, sums := range s.sums {
			all[key] = all[key].Plus(sums)
		}
		clear(s.sums)
		clear(s.topics)
		s.mu.Unlock()
	}
	for key, sums := range all {
		event := Event{Kind: Totals, Client: Client{Principal: key.principal}, Topic: key.topic}
		entries = append(entries, entry{Event: event, Since: since, Coarse: key.coarse, Sums: sums})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Topic, b.Topic))
	})
	return entries
}
