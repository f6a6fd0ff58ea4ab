package proxy

import (
	"slices"
	"time"

	"weir/audit"
	"weir/config"
	"weir/policy"
)

var unlogged = tryAgain("weir cannot write its audit log")

func (p *production) eventAbout(c *parcel) audit.Event {
	return eventAbout(p.session.who(p.ClientID), c.contract, c.Partition, policy.Produce)
}

// refuseWhatCannotBeLogged comes before anything is stored, since some events wait for their offsets.
func (p *production) refuseWhatCannotBeLogged() {
	if p.session.events.Failing() == nil {
		return
	}
	for i := range p.parcels {
		if c := &p.parcels[i]; c.events != nil && !c.contract.Watches() {
			c.retry(unlogged)
		}
	}
}

// retry forgets the parcel's events: they come again with the batch.
func (c *parcel) retry(why *refusal) {
	c.outcome = outcome{refusal: why, exposed: c.exposed, findings: c.findings}
}

// record writes down what is about to be done. What cannot be written down is not done.
func (p *production) record() {
	for i := range p.parcels {
		c := &p.parcels[i]
		for _, event := range c.events {
			if event.Offset = (audit.Number{}); !p.awaitsOffset(c, &event) && p.session.log(event, c.contract.Watches()) != nil {
				c.retry(unlogged)
				p.spreadRefusals()
				break
			}
		}
		if c.undecided && c.refusal == nil {
			p.session.judgeLater(lateBatch{policy: p.session.policy, contract: c.contract, batch: c.batch, about: p.eventAbout(c), occasion: p.occasion(c)})
		}
	}
}

// awaitsOffset reports whether the event is about records that the broker is yet to store.
func (p *production) awaitsOffset(c *parcel, event *audit.Event) bool {
	return p.Acks != 0 && c.refusal == nil && event.Kind == audit.Violation && event.Action != string(config.Quarantine)
}

func (p *production) eventsAwaitingOffsets(c *parcel) []audit.Event {
	return slices.DeleteFunc(c.events, func(event audit.Event) bool { return !p.awaitsOffset(c, &event) })
}

// count adds up the request's records by what became of them. A topic's partitions are counted at once where they fared alike.
func (p *production) count() {
	s := p.session
	sum := audit.Traffic{Principal: s.principal, Direction: string(policy.Produce), Checking: p.checking, Delay: time.Since(p.arrived)}
	for i := range p.parcels {
		c := &p.parcels[i]
		if sum.Outcome = c.fate(); sum.Outcome == "" {
			continue
		}
		sum.Topic, sum.Bytes, sum.Records = c.contract.Topic, sum.Bytes+len(c.Records), sum.Records+max(c.judged, policy.Count(c.batch))
		if c.events == nil && i+1 < len(p.parcels) && p.parcels[i+1].contract == c.contract && p.parcels[i+1].fate() == sum.Outcome {
			continue
		}
		s.count(sum, c.events)
		sum.Bytes, sum.Records, sum.Checking, sum.Delay = 0, 0, 0, 0
	}
}

// fate is empty where the parcel is not counted now.
func (c *parcel) fate() audit.Outcome {
	switch {
	case c.contract == nil:
		return ""
	case c.refusal != nil && c.refusal.err.Retriable:
		return audit.Retried
	case c.refusal != nil:
		return audit.Rejected
	case c.undecided:
		return "" // it is counted when it is judged
	case c.judged == 0:
		return audit.NotChecked
	}
	return audit.Clean
}
