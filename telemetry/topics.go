package telemetry

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"weir/protocol"
)

// Clients choose topics' names. Those that the cluster is known to have are given places
// apart from the rest, so that no number of invented names can take one.
const (
	maxRealTopics     = 1000
	maxUnprovenTopics = 100
	// Once all places of its kind are taken, a topic that has been idle this long gives up its own.
	idleFor = time.Hour
)

// topic is one topic's counters.
type topic struct {
	name       string
	real       atomic.Bool
	records    [len(directions)][len(outcomes)]atomic.Int64
	bytes      [len(directions)]atomic.Int64
	violations [len(codes)]atomic.Int64

	used     atomic.Bool // since the last sweep
	lastUsed time.Time   // as of the last sweep
}

type topics struct {
	// byName is read for every batch, so it is replaced whole and never changed.
	byName         atomic.Pointer[map[string]*topic]
	real, unproven atomic.Int32
	overflow       topic

	changing sync.Mutex
}

func newTopics() *topics {
	ts := &topics{overflow: topic{name: other}}
	ts.byName.Store(&map[string]*topic{})
	return ts
}

// find returns the counters for a name. It locks and allocates only to give the name a place.
func (ts *topics) find(name string, exists func(string) bool) *topic {
	t := (*ts.byName.Load())[name]
	if t == nil || !t.real.Load() {
		isReal := ts.real.Load() < maxRealTopics && exists != nil && exists(name)
		if isReal || t == nil && ts.unproven.Load() < maxUnprovenTopics && protocol.LegalTopic(name) {
			t = ts.admit(name, isReal)
		}
	}
	if t == nil {
		return &ts.overflow
	}
	if !t.used.Load() {
		t.used.Store(true)
	}
	return t
}

// admit returns nil if the last place has just gone.
func (ts *topics) admit(name string, isReal bool) *topic {
	ts.changing.Lock()
	defer ts.changing.Unlock()
	t := (*ts.byName.Load())[name]
	taken, limit := ts.places(isReal)
	switch {
	case taken.Load() >= limit, t != nil && (t.real.Load() || !isReal):
		return t
	case t != nil:
		ts.unproven.Add(-1)
	default:
		t = &topic{name: strings.Clone(name)}
		t.used.Store(true)
		next := maps.Clone(*ts.byName.Load())
		next[t.name] = t
		ts.byName.Store(&next)
	}
	t.real.Store(isReal)
	taken.Add(1)
	return t
}

func (ts *topics) places(isReal bool) (taken *atomic.Int32, limit int32) {
	if isReal {
		return &ts.real, maxRealTopics
	}
	return &ts.unproven, maxUnprovenTopics
}

// sweep frees idle topics' places, where there are no others left.
func (ts *topics) sweep(now time.Time) {
	ts.changing.Lock()
	defer ts.changing.Unlock()
	realFull, unprovenFull := ts.real.Load() >= maxRealTopics, ts.unproven.Load() >= maxUnprovenTopics
	next := maps.Clone(*ts.byName.Load())
	for name, t := range next {
		if t.used.Swap(false) {
			t.lastUsed = now
		}
		if isReal := t.real.Load(); now.Sub(t.lastUsed) >= idleFor && (isReal && realFull || !isReal && unprovenFull) {
			delete(next, name)
			taken, _ := ts.places(isReal)
			taken.Add(-1)
		}
	}
	ts.byName.Store(&next)
}

func (ts *topics) all(yield func(*topic) bool) {
	for _, t := range *ts.byName.Load() {
		if !yield(t) {
			return
		}
	}
	yield(&ts.overflow)
}
