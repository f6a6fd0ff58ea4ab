package proxy

import (
	"hash/maphash"
	"maps"
	"math"
	"sync/atomic"
	"time"

	"weir/protocol"
	"weir/protocol/records"
)

const (
	maxGuards = 2 * protocol.MaxPartitions

	// A guard is for what the client sent before it heard of the refusal, so it lapses: the
	// refused batch may have been given up on, or sent again to another broker.
	sequenceGuardLasts = 10 * time.Second
	orderGuardLasts    = time.Second
)

type partitionKey struct {
	topic     string
	topicID   protocol.TopicID
	partition int32
}

func (c *parcel) wireKey() partitionKey { return partitionKey{string(c.Topic), c.TopicID, c.Partition} }

type guardKey struct {
	partitionKey
	producerID int64
}

// guards hold back what was pipelined behind a refused batch, until that batch comes again.
//
// A broker with no state for a producer takes any sequence. If the next batch got through,
// librdkafka would report the refused one as delivered, and others would reorder.
type guards map[guardKey]guard

type guard struct {
	// An idempotent producer's batch is known again by these, and any other by its first record.
	epoch       int16
	sequence    int32
	firstRecord uint64

	lasts     time.Duration
	idleAtArm time.Duration
	told      *moment
}

// moment is when the reply queue handed the client its refusal.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) now() { m.at.Store(new(time.Now())) }

// lapsed counts only time in which the client had nothing to send, since requests may lie unread for long.
func (g guard) lapsed(idle time.Duration) bool {
	told := g.told.at.Load()
	return told != nil && time.Since(*told) >= g.lasts && idle-g.idleAtArm >= g.lasts
}

// guardKeys gives the parcel's key by its topic's name, and by an ID that had no name at first.
func (c *parcel) guardKeys() [2]guardKey {
	asSent := guardKey{c.wireKey(), -1}
	if c.idempotent() {
		asSent.producerID = c.batch.ProducerID
	}
	named := asSent
	if c.contract != nil {
		named.topic, named.topicID = c.contract.Topic, protocol.TopicID{}
	}
	return [2]guardKey{named, asSent}
}

// guarded reports whether a parcel must wait for a refused one, and lifts the guard that it ends.
func (p *production) guarded(c *parcel) bool {
	s := p.session
	for _, key := range c.guardKeys() {
		g, armed := s.guards[key]
		switch {
		case !armed:
		case g.lapsed(s.in.idle) || p.comesAgain(c, g):
			delete(s.guards, key)
		case !c.idempotent() || later(c.batch.BaseSequence, g.sequence):
			return true
		}
	}
	return false
}

func (p *production) comesAgain(c *parcel, g guard) bool {
	if c.idempotent() {
		return c.batch.ProducerEpoch != g.epoch || c.batch.BaseSequence == g.sequence
	}
	return p.firstRecord(c) == g.firstRecord
}

// later allows for sequences that wrap around to 0.
func later(sequence, than int32) bool { return (sequence-than)&math.MaxInt32 < math.MaxInt32/2 }

// armGuards guards each refused partition, from the moment that it returns.
func (p *production) armGuards() *moment {
	s, told := p.session, new(moment)
	if s.guards == nil {
		s.guards = guards{}
	}
	if len(s.guards) > maxGuards/2 {
		maps.DeleteFunc(s.guards, func(_ guardKey, g guard) bool { return g.lapsed(s.in.idle) })
	}
	var pipelined, asked bool
	for i := range p.parcels {
		c := &p.parcels[i]
		if c.refusal == nil || c.barred == outOfTurn {
			continue
		}
		g := guard{epoch: c.batch.ProducerEpoch, sequence: c.batch.BaseSequence, lasts: sequenceGuardLasts, idleAtArm: s.in.idle, told: told}
		if !c.idempotent() {
			// Without sequences, only a retry can be overtaken, and only by what is on its way.
			if !c.refusal.err.Retriable {
				continue
			}
			if !asked {
				pipelined, asked = p.followed || s.in.pending(), true
			}
			if !pipelined {
				continue
			}
			g.firstRecord, g.lasts = p.firstRecord(c), orderGuardLasts
		}
		s.guards[c.guardKeys()[0]] = g
	}
	return told
}

func (p *production) firstRecord(c *parcel) uint64 {
	s := p.session
	defer s.scratch.Trim()
	var reader records.Reader
	if c.unreadable != nil || reader.Open(c.batch, s.scratch, int(s.limits.BatchBytes)) != nil || !reader.Next() {
		return 0
	}
	return digest(&reader.Record)
}

var digestSeed = maphash.MakeSeed()

// digest leaves out the timestamp, which some clients set anew when they retry.
func digest(record *records.Record) uint64 {
	return maphash.Comparable(digestSeed, [2]uint64{maphash.Bytes(digestSeed, record.Key), maphash.Bytes(digestSeed, record.Value)})
}
