package proxy

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/audit"
	"weir/deadletter"
	"weir/policy"
	"weir/protocol"
	"weir/protocol/records"
)

// production is one Produce request on its way through. They are pooled, so that an idle connection holds none.
type production struct {
	protocol.Produce
	session  *session
	arrived  time.Time
	checking time.Duration
	parcels  []parcel
	judge    policy.Judge
	// followed is true if a later request has been taken from the connection already.
	followed bool
	// awaitLetters is set while dead letters are on their way.
	awaitLetters func()

	// What is left of the request's allowances.
	reasonsLeft, findingsLeft, rewrittenBytesLeft int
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
	// delivery is its dead letters, once any may have been written.
	delivery *deadletter.Delivery
	letters  int
	outcome
}

// outcome is what one pass of the judge made of a parcel.
type outcome struct {
	refusal *refusal
	// changed is true if rewritten goes to the broker in place of the batch. It is nil if no record is left.
	changed   bool
	rewritten []byte
	// undecided waits for a look-up, and misplaced for the topic's partition count.
	undecided, misplaced bool
	// exposed forbids any copy of the batch.
	exposed bool
	// findings are kept where dead letters may come of them.
	findings []policy.Finding
	// ifUnkept is the refusal to give where the quarantined records cannot be kept.
	ifUnkept *refusal
	// judged counts the records of a batch that was checked.
	judged int
	events []audit.Event
}

func (s *session) newProduction() *production {
	p := productions.Get().(*production)
	p.session, p.arrived, p.checking = s, time.Now(), 0
	return p
}

func (p *production) recycle() {
	p.judge.Close()
	clear(p.parcels)
	clear(p.Batches)
	p.session, p.Produce, p.followed, p.awaitLetters = nil, protocol.Produce{Batches: p.Batches}, false, nil
	productions.Put(p)
}

func (s *session) produce(request protocol.Request) error {
	p := s.newProduction()
	err := p.run(request)
	s.scratch.Release()
	p.recycle()
	return err
}

func (p *production) run(request protocol.Request) error {
	if err := p.Parse(request); err != nil {
		return err
	}
	unknown, err := p.resolveTopicIDs()
	if err != nil {
		return err
	}
	p.makeParcels(unknown)
	p.lookAhead()
	if err := p.settle(); err != nil {
		return err
	}
	p.session.learnPace(len(p.Frame), p.checking)
	if p.clean() {
		return p.conclude()
	}
	followers := p.followers()
	// Rewritten batches are in scratch memory, which ends with this request.
	err = cmp.Or(enforce(append([]*production{p}, followers...)), p.session.out.flush())
	for _, follower := range followers {
		follower.recycle()
	}
	return err
}

func (p *production) clean() bool {
	return !slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.refusal != nil || c.undecided || c.events != nil })
}

// conclude sends the broker what is left of the request.
func (p *production) conclude() error {
	if p.count(); !p.clean() {
		return p.sendChanged()
	}
	p.send(p.cleanSlot(), p.Frame)
	return nil
}

// cleanSlot reads the response only if it may hold an address, or tell weir of a topic.
func (p *production) cleanSlot() slot {
	s := p.session
	if slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.contract != nil && !s.cluster.HasTopic(c.contract.Topic) }) {
		return slot{call: p.Call, answer: s.readdress}
	}
	return s.slotFor(p.Call)
}

// enforce carries out the verdicts on a convoy of requests, which is usually one.
func enforce(convoy []*production) error {
	var lettersDue time.Time
	for _, p := range convoy {
		if p.repeatsAPartition() {
			return errRepeatedPartition
		}
		if err := p.deferToBroker(); err != nil {
			return err
		}
		p.refuseWhatCannotBeLogged()
		p.spreadRefusals()
		if err := p.quarantine(&lettersDue); err != nil {
			return err
		}
	}
	for i, p := range convoy {
		if p.awaitLetters != nil {
			p.awaitLetters()
		}
		if i > 0 {
			p.waitItsTurn()
		}
		p.spreadRefusals()
		p.record()
		if err := p.accountForRefused(); err != nil {
			return err
		}
		if err := p.conclude(); err != nil {
			return err
		}
	}
	return nil
}

// makeParcels finds each batch's contract, and bars those that must wait their turn. It takes the broker's errors for topic IDs.
func (p *production) makeParcels(unknown map[protocol.TopicID]*kerr.Error) {
	s := p.session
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
			c.barred = noSuchTopic
		case len(s.guards) > 0 && p.guarded(c):
			c.barred = outOfTurn
		}
	}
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

func (p *production) send(awaiting slot, pieces ...[]byte) {
	if p.Acks != 0 {
		p.session.forward(awaiting, pieces...)
		return
	}
	p.session.keepLoggedIn()
	p.session.queue.stamp(pieces[0])
	for _, piece := range pieces {
		p.session.out.add(piece)
	}
}
