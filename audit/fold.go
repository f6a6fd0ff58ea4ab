package audit

import (
	"net"
	"strings"
	"time"
)

const (
	maxName   = 256
	maxReason = 1024
	maxDetail = 4096
)

// quota is how many distinct events a period takes, from one sender and from all.
type quota struct{ each, all int }

// The values of a line's coarse field. Each also lacks what those before it lack.
const (
	WithoutPartition = iota + 1
	WithoutPath
	WithoutClientID
	WithoutTopic
	WithoutAddress
	WithoutPrincipal
)

// levels are ever coarser views of an event. It is counted at the first level that knows it or has room.
// At the last, only values of weir's own are left, so there is always room.
var levels = [...]struct {
	quota
	blur func(*Event)
}{
	0:                {quota{32, 1024}, func(*Event) {}},
	WithoutPartition: {quota{32, 256}, func(e *Event) { e.Partition, e.Offset = Number{}, Number{} }},
	WithoutPath:      {quota{16, 256}, func(e *Event) { e.Path, e.Reason, e.SchemaID, e.Detail, e.Digest = "", "", "", "", "" }},
	WithoutClientID:  {quota{16, 256}, func(e *Event) { e.ID = "" }},
	WithoutTopic:     {quota{8, 256}, func(e *Event) { e.Topic, e.Resource, e.Mechanism, e.Principal = "", "", "", provenPrincipal(e) }},
	WithoutAddress:   {quota{8, 256}, func(e *Event) { e.Address = "" }},
	WithoutPrincipal: {quota{}, func(e *Event) {
		*e = Event{Kind: e.Kind, Direction: e.Direction, Action: e.Action, Code: e.Code, Result: e.Result, Count: e.Count}
	}},
}

// changeQuota is the first level's for changes, each of which gets a line of its own, in order.
var changeQuota = quota{1000, 2000}

func isChange(e *Event) bool {
	return e.Kind == Reload || e.Kind == Replay || e.Kind == Admin && e.Result == Success
}

// provenPrincipal leaves out the name in a failed login, which anybody can make up.
func provenPrincipal(e *Event) string {
	if e.Kind == Authentication && e.Result != Success {
		return ""
	}
	return e.Principal
}

// likeness is what like events share.
type likeness struct {
	Event
	level  int
	change int // a change's serial number
}

// share is whose quota a fold uses, so that one sender's flood blurs neither other senders nor other kinds.
type share struct {
	kind            Kind
	result          Result
	level           int
	principal, host string
	ofAll           bool
}

func (s share) all() share { return share{kind: s.kind, result: s.result, level: s.level, ofAll: true} }

// tally adds up like events. It shows the first one's offset.
type tally struct {
	Event
	events int
	since  time.Time
}

func (t *tally) isEmpty() bool { return t.events == 0 && t.Count == 0 }

func (t *tally) add(other tally) {
	switch {
	case other.isEmpty():
	case t.isEmpty():
		*t = other
	default:
		t.events, t.Count = t.events+other.events, t.Count+other.Count
		if t.Address != other.Address {
			t.Address = Host(t.Address)
		}
	}
}

// fold is the state of one likeness.
type fold struct {
	likeness likeness
	share    share
	serial   int
	written  bool // a line like it is in the log
	queued   bool // it is among those that the next write takes
	counted  tally
	waiting  *ticket
}

// folds is a period's events.
type folds struct {
	byLikeness map[likeness]*fold
	used       map[share]int
	serial     int
}

// find returns an event's fold, and blurs the event to the fold's level.
func (f *folds) find(e *Event) *fold {
	host := Host(e.Address)
	sender := share{kind: e.Kind, result: e.Result, principal: provenPrincipal(e), host: host}
	for level := 0; ; level++ {
		levels[level].blur(e)
		like, room := likeness{Event: *e, level: level}, levels[level].quota
		like.Count, like.Offset = 0, Number{}
		if like.Address != "" {
			like.Address = host
		}
		if level == 0 && isChange(e) {
			like.change, room = f.serial+1, changeQuota
		}
		if known := f.byLikeness[like]; known != nil {
			return known
		}
		sender.level = level
		if level == len(levels)-1 || f.used[sender] < room.each && f.used[sender.all()] < room.all {
			f.serial++
			f.byLikeness[like] = &fold{likeness: like, share: sender, serial: f.serial}
			f.used[sender]++
			f.used[sender.all()]++
			return f.byLikeness[like]
		}
	}
}

// endPeriod forgets the folds that have nothing left to write.
func (f *folds) endPeriod() {
	clear(f.used)
	for like, fold := range f.byLikeness {
		if fold.counted.isEmpty() && !fold.queued {
			delete(f.byLikeness, like)
			continue
		}
		f.used[fold.share]++
		f.used[fold.share.all()]++
	}
}

// Host is a client's address without its port.
func Host(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return address
}

// bounded cuts what a client can make long.
func bounded(e Event) Event {
	for _, name := range []*string{&e.ID, &e.Topic, &e.Path, &e.Mechanism} {
		*name = clip(*name, maxName)
	}
	e.Principal, e.Resource, e.Reason = clip(e.Principal, maxReason), clip(e.Resource, maxReason), clip(e.Reason, maxReason)
	e.Detail, e.TraceParent = clip(e.Detail, maxDetail), ""
	if e.Count == 0 && e.Kind != Replay {
		e.Count = 1
	}
	return e
}

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}
