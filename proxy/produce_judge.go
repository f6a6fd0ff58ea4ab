package proxy

import (
	"context"
	"slices"
	"time"

	"weir/audit"
	"weir/policy"
	"weir/validate"
)

const (
	maxRegistryWait = 10 * time.Second
	// One response gives this many reasons at most.
	maxReasons = 10_000
	// A client that has paused this long has nothing more pipelined.
	pipelineDrained = 50 * time.Millisecond
)

// settle gives every parcel its outcome.
func (p *production) settle() error {
	if err := p.judgeAll(); err != nil {
		return err
	}
	if again, err := p.recountPartitions(); err != nil || !again {
		return err
	}
	p.session.scratch.Release()
	if err := p.judgeAll(); err != nil {
		return err
	}
	p.putOffMisplaced()
	return nil
}

// judgeAll waits for the registry where it must.
func (p *production) judgeAll() error {
	s := p.session
	var failure error
	patience := p.patience()
	doubt := s.policy.Settle(s.ctx, patience, func(last bool) []policy.Lookup {
		missing := p.pass()
		if len(missing) > 0 && !last {
			// Nothing else should wait for the registry: neither memory, nor earlier requests.
			s.scratch.Release()
			if failure = s.out.flush(); failure != nil {
				return nil
			}
		}
		return missing
	})
	if failure != nil || s.ctx.Err() != nil {
		s.end(failure)
		return context.Cause(s.ctx)
	}
	if doubt == nil {
		return nil
	}
	if patience.Deadline.After(p.arrived) {
		s.impatientUntil = s.in.idle + pipelineDrained
	}
	for i := range p.parcels {
		if c := &p.parcels[i]; c.undecided && !c.contract.Watches() {
			c.refusal = tryAgain("weir has no answer from the Schema Registry or a key service yet")
			c.events = []audit.Event{notJudged(p.eventAbout(c), audit.Refused, c.batch, doubt)}
		}
	}
	return nil
}

// patience leaves half of the client's timeout for the broker. Requests that were pipelined
// behind one that waited in vain have waited as long, and wait no more.
func (p *production) patience() policy.Patience {
	patience := policy.Patience{Arrived: p.arrived, Deadline: p.arrived, Asker: p.session.asker}
	switch {
	case p.Acks == 0 || p.Timeout <= 0:
		// This client will not try again, or has named no time to stay within.
		patience.Deadline = p.arrived.Add(maxRegistryWait)
	case p.session.in.idle >= p.session.impatientUntil:
		patience.Deadline = p.arrived.Add(min(p.Timeout/2, maxRegistryWait))
	}
	return patience
}

func (p *production) pass() (missing []policy.Lookup) {
	s := p.session
	p.reasonsLeft, p.findingsLeft, p.rewrittenBytesLeft = maxReasons, policy.MaxFindings, int(s.limits.RequestBytes)
	allWait := p.resentWhole() && slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.barred == outOfTurn })
	started := time.Since(p.arrived)
	for i := range p.parcels {
		c := &p.parcels[i]
		c.outcome = outcome{refusal: c.barred, exposed: c.contract != nil && c.contract.DemandsEnvelope()}
		if c.barred == nil && !allWait && c.contract != nil && c.contract.Checks() {
			missing = append(missing, p.judgeParcel(c)...)
			s.scratch.Trim()
		}
	}
	p.checking += time.Since(p.arrived) - started
	return missing
}

func (p *production) judgeParcel(c *parcel) (missing []policy.Lookup) {
	if c.judged = p.foreseenClean(c); c.judged > 0 {
		c.exposed = false
		return nil
	}
	occasion := p.occasion(c)
	var confirmed time.Time
	if c.contract.HasPartitioner() {
		if occasion.PartitionCounts, confirmed = p.session.cluster.PartitionCounts(c.contract.Topic); occasion.PartitionCounts == nil {
			c.misplaced, c.refusal = true, noSuchTopic
			return nil
		}
	}
	verdict := p.judge.Batch(c.contract, c.Records, occasion, p.session.scratch)
	c.misplaced = c.contract.HasPartitioner() && confirmed.Before(p.arrived) && verdict.Has(validate.WrongPartition)
	if c.undecided = len(verdict.Missing) > 0; c.undecided {
		if c.contract.Watches() {
			return nil
		}
		return verdict.Missing
	}
	if c.exposed = verdict.Exposed || c.exposed && verdict.Unreadable != nil; verdict.Checked {
		c.judged = verdict.Records
	}
	p.act(c, &verdict)
	return nil
}

func (p *production) occasion(c *parcel) policy.Occasion {
	const allReplicas = -1
	return policy.Occasion{
		Direction: policy.Produce, Arrived: p.arrived, Principal: p.session.principal, AllAcks: p.Acks == allReplicas, Partition: c.Partition,
	}
}
