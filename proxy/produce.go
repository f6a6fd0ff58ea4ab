package proxy

import (
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/audit"
	"weir/policy"
	"weir/protocol"
	"weir/protocol/records"
)

// production is one Produce request on its way through. They are pooled, so that an idle connection holds none.
type production struct {
	protocol.Produce
	session *session
	arrived time.Time
	parcels []parcel
	judge   policy.Judge

	// What is left of the request's allowances.
	reasonsLeft, taggedBytesLeft int
}

var productions = sync.Pool{New: func() any { return new(production) }}

// parcel is one partition's batch, and what becomes of it.
type parcel struct {
	*protocol.PartitionBatch
	contract   *policy.Contract // nil where the topic is unknown
	batch      records.Batch
	unreadable error
	// barred is a refusal that stands whatever the records are.
	barred *refusal
	outcome
}

// outcome is what one pass of the judge made of a parcel.
type outcome struct {
	refusal   *refusal
	tagged    []byte
	undecided bool
	events    []audit.Event
}

func (s *session) produce(request protocol.Request) error {
	p := productions.Get().(*production)
	p.session, p.arrived = s, time.Now()
	err := p.run(request)
	s.scratch.Release()
	p.judge.Close()
	clear(p.parcels)
	clear(p.Batches)
	p.session, p.Produce = nil, protocol.Produce{Batches: p.Batches}
	productions.Put(p)
	return err
}

func (p *production) run(request protocol.Request) error {
	if err := p.Parse(request); err != nil {
		return err
	}
	if err := p.sort(); err != nil {
		return err
	}
	if err := p.settle(); err != nil {
		return err
	}
	if err := p.deferToBroker(); err != nil {
		return err
	}
	p.spreadRefusals()
	p.record()

	if !slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.refusal != nil || c.tagged != nil }) {
		p.send(p.session.slotFor(p.Call), p.Frame)
		return nil
	}
	return p.sendChanged()
}

// sort makes a parcel of each batch, finds its contract, and bars those that must wait their turn.
func (p *production) sort() error {
	s := p.session
	unknown, err := p.resolveTopicIDs()
	if err != nil {
		return err
	}
	p.parcels = p.parcels[:0]
	for i := range p.Batches {
		p.parcels = append(p.parcels, parcel{PartitionBatch: &p.Batches[i]})
		c := &p.parcels[i]
		c.batch, c.unreadable = records.Produced(c.Records)
		switch c.contract = p.contractOf(c.PartitionBatch); {
		case s.policy.Observing():
		case c.contract == nil && unknown[c.TopicID] != nil:
			c.barred = &refusal{err: unknown[c.TopicID], brokers: true}
		case c.contract == nil:
			c.barred = &refusal{err: kerr.UnknownTopicOrPartition, brokers: true}
		case len(s.guards) > 0 && p.guarded(c):
			c.barred = outOfTurn
		}
	}
	return nil
}

func (p *production) resolveTopicIDs() (map[protocol.TopicID]*kerr.Error, error) {
	if !p.UsesTopicIDs() {
		return nil, nil
	}
	var unseen []protocol.TopicID
	for i := range p.Batches {
		if _, known := p.session.cluster.TopicName(p.Batches[i].TopicID); !known {
			unseen = append(unseen, p.Batches[i].TopicID)
		}
	}
	if unseen == nil {
		return nil, nil
	}
	return p.session.resolveTopicIDs(unseen)
}

func (p *production) contractOf(batch *protocol.PartitionBatch) *policy.Contract {
	s := p.session
	if p.UsesTopicIDs() {
		if name, known := s.cluster.TopicName(batch.TopicID); known {
			return s.policy.Contract(name)
		}
		return nil
	}
	if contract := s.policy.Known(batch.Topic); contract != nil {
		return contract
	}
	if name := string(batch.Topic); protocol.LegalTopic(name) {
		return s.policy.Contract(name)
	}
	return nil
}

// record writes down what is about to be done. What cannot be written down is not done.
func (p *production) record() {
	events := p.session.events
	for i := range p.parcels {
		c := &p.parcels[i]
		for _, event := range c.events {
			if c.contract.Watches() {
				events.Note(event)
			} else if events.Record(event) != nil {
				c.outcome = outcome{refusal: tryAgain("weir cannot write its log of violations")}
				p.spreadRefusals()
				break
			}
		}
		if c.undecided && c.contract.Watches() && c.refusal == nil {
			p.session.judgeLater(c, p.eventAbout(c), p.arrived)
		}
	}
}

func (p *production) eventAbout(c *parcel) audit.Event {
	return audit.Event{
		Client:    p.session.who(p.ClientID),
		Topic:     c.contract.Topic,
		Partition: audit.Is(c.Partition),
		Direction: string(policy.Produce),
		Action:    string(c.contract.Action),
		Contract:  c.contract.Name,
	}
}

func (p *production) send(awaiting slot, pieces ...[]byte) {
	if p.Acks != 0 {
		p.session.forward(awaiting, pieces...)
		return
	}
	p.session.queue.stamp(pieces[0])
	for _, piece := range pieces {
		p.session.out.add(piece)
	}
}
