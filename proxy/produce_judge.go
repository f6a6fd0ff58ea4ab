package proxy

import (
	"context"
	"fmt"
	"slices"
	"time"

	"weir/audit"
	"weir/config"
	"weir/policy"
	"weir/protocol/records"
)

const (
	maxRegistryWait = 10 * time.Second
	// One response gives this many reasons at most.
	maxReasons = 10_000
	// A client that has paused this long has nothing more pipelined.
	pipelineDrained = 50 * time.Millisecond
)

// settle judges every parcel, waiting for the registry where it must.
func (p *production) settle() error {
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
			c.refusal = tryAgain("weir has no answer from the Schema Registry yet")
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
	p.reasonsLeft, p.taggedBytesLeft = maxReasons, int(s.limits.RequestBytes)
	allWait := p.resentWhole() && slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.barred == outOfTurn })
	for i := range p.parcels {
		c := &p.parcels[i]
		c.outcome = outcome{refusal: c.barred}
		if c.barred != nil || allWait || c.contract == nil || !c.contract.Checks() {
			continue
		}
		verdict := p.judge.Batch(c.contract, c.Records, policy.Occasion{Direction: policy.Produce, Arrived: p.arrived, Principal: s.principal, AllAcks: p.Acks == -1}, s.scratch)
		if c.undecided = len(verdict.Missing) > 0; !c.undecided {
			p.act(c, &verdict)
		} else if !c.contract.Watches() {
			missing = append(missing, verdict.Missing...)
		}
		s.scratch.Trim()
	}
	return missing
}

func (p *production) act(c *parcel, verdict *policy.Verdict) {
	if verdict.Unreadable == nil && verdict.Violations == 0 {
		return
	}
	about := p.eventAbout(c)
	switch err := verdict.Unreadable; {
	case c.contract.Watches():
		c.events = watched(about, c.batch, verdict)
	case err != nil:
		c.refusal, c.events = unreadable(err), []audit.Event{notJudged(about, audit.Refused, c.batch, err)}
	// Before magic 2, records have no headers.
	case c.contract.Action == config.Reject || c.batch.Magic < 2:
		about.Action = string(config.Reject)
		c.refusal, c.events = p.rejection(verdict), violations(about, verdict)
	default:
		if c.tagged, err = p.tag(verdict); err != nil {
			c.refusal, about.Action = unreadable(err), string(config.Reject)
		}
		c.events = violations(about, verdict)
	}
}

func (p *production) tag(verdict *policy.Verdict) ([]byte, error) {
	tagged, err := p.judge.Rewrite(verdict, false)
	if err != nil {
		return nil, err
	}
	if p.taggedBytesLeft -= len(tagged); p.taggedBytesLeft < 0 {
		return nil, fmt.Errorf("%w: with its tags, the request is over limits.request_bytes", records.ErrTooLarge)
	}
	return p.session.scratch.Keep(tagged)
}
