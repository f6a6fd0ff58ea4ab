package proxy

import (
	"fmt"
	"slices"

	"weir/audit"
	"weir/config"
	"weir/policy"
	"weir/protocol/records"
)

// act turns a final verdict into the parcel's outcome, while the judge still has the batch open.
func (p *production) act(c *parcel, verdict *policy.Verdict) {
	if verdict.Unreadable == nil && verdict.Violations == 0 {
		return
	}
	about := p.eventAbout(c)
	if err := verdict.Unreadable; err != nil {
		kind := audit.Unchecked
		if !c.contract.Watches() {
			kind, c.refusal = audit.Refused, unreadable(err)
		}
		c.judged, c.events = 0, []audit.Event{notJudged(about, kind, c.batch, err)}
		return
	}
	c.events = violations(about, verdict.Tallies())
	if err := p.carryOut(c, verdict); err != nil {
		c.refuse(unreadable(err))
	}
}

func (p *production) carryOut(c *parcel, verdict *policy.Verdict) error {
	quarantines := verdict.Action == config.Quarantine
	keepsAll := p.Acks == 0 && c.contract.DeadLetter != ""
	if quarantines || keepsAll {
		if p.findingsLeft -= verdict.Violations; p.findingsLeft >= 0 {
			c.findings = slices.Clone(verdict.Findings)
		} else if quarantines {
			return policy.ErrTooManyFindings
		}
	}
	switch {
	case verdict.Action == config.Audit:
		return nil
	case verdict.Action == config.Reject || c.batch.Magic < 2 && anyTagged(verdict):
		// Before magic 2, records have no headers.
		c.refuse(p.rejection(verdict))
		return nil
	case !quarantines:
		return p.rewrite(c, verdict)
	}
	c.ifUnkept = p.rejection(verdict)
	// Taking a record out would break the producer's sequence.
	if c.idempotent() && !c.contract.Placeholders {
		c.refuse(c.ifUnkept)
		return nil
	}
	if !c.idempotent() {
		c.renumberEvents()
	}
	return p.rewrite(c, verdict)
}

func anyTagged(verdict *policy.Verdict) bool {
	return slices.ContainsFunc(verdict.Findings, func(f policy.Finding) bool { return f.Action == config.Tag })
}

func (p *production) rewrite(c *parcel, verdict *policy.Verdict) error {
	rewritten, err := p.judge.Rewrite(verdict, c.idempotent())
	if c.changed = true; err != nil || rewritten == nil {
		return err
	}
	if p.rewrittenBytesLeft -= len(rewritten); p.rewrittenBytesLeft < 0 {
		return fmt.Errorf("%w: once rewritten, the request is over limits.request_bytes", records.ErrTooLarge)
	}
	c.rewritten, err = p.session.scratch.Append(nil, rewritten)
	return err
}

// refuse keeps the parcel's violations, and says of each that it was rejected.
func (c *parcel) refuse(why *refusal) {
	c.refusal, c.changed, c.rewritten = why, false, nil
	for i := range c.events {
		c.events[i].Action = string(config.Reject)
	}
}

// renumberEvents allows for the records that quarantine takes out.
func (c *parcel) renumberEvents() {
	for i := range c.events {
		index := c.events[i].Offset.Value
		for _, finding := range c.findings {
			if finding.Action == config.Quarantine && int64(finding.Index) < index {
				c.events[i].Offset.Value--
			}
		}
	}
}
