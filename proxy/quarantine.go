package proxy

import (
	"cmp"
	"context"
	"time"

	"weir/audit"
	"weir/config"
	"weir/deadletter"
	"weir/policy"
	"weir/protocol/records"
)

const maxDeadLetterWait = 10 * time.Second

var unkept = tryAgain("weir cannot write to the dead-letter topic")

// quarantine sends the dead letters of every parcel that has any. The rest may go to the broker after awaitLetters.
func (p *production) quarantine(due *time.Time) (err error) {
	p.awaitLetters, err = p.deliver(due, func(c *parcel) bool { return c.ifUnkept != nil }, p.sendBadRecords, func(c *parcel, err error) {
		switch {
		case p.Acks == 0:
			// This producer will not try again, so its good records go on.
			refusal, changed, rewritten := c.refusal, c.changed, c.rewritten
			c.refuse(refusal)
			c.changed, c.rewritten = changed, rewritten
		case c.refusal != nil:
		case deadletter.Hopeless(err):
			c.refuse(c.ifUnkept)
		default:
			c.retry(unkept)
		}
	})
	return err
}

// accountForRefused keeps what acks=0 producers never hear about, and marks the letters of batches that failed after all.
func (p *production) accountForRefused() error {
	for i := range p.parcels {
		if c := &p.parcels[i]; c.refusal != nil && c.delivery != nil {
			p.session.void(c.delivery)
			c.delivery = nil
		}
	}
	if p.Acks != 0 {
		return nil
	}
	lost := func(c *parcel) bool {
		return c.refusal != nil && !c.refusal.brokers && c.contract.DeadLetter != "" && c.unreadable == nil && !c.exposed
	}
	await, err := p.deliver(new(time.Time), lost, p.sendEveryRecord, func(*parcel, error) {})
	if await != nil {
		await()
	}
	return err
}

// deliver has the chosen parcels' letters on their way together. It returns how to wait for them, if there are any.
// The first request of a convoy sets when they are due, since its answer waits until all have been sent.
func (p *production) deliver(due *time.Time, chosen func(*parcel) bool, send func(context.Context, *parcel) error, failed func(*parcel, error)) (await func(), err error) {
	var sending []*parcel
	for i := range p.parcels {
		if c := &p.parcels[i]; chosen(c) {
			// A client that the broker would turn away causes no dead letters either.
			if denied, err := p.session.rightToWrite(c.contract.Topic); err != nil {
				return nil, err
			} else if denied != nil {
				c.refuse(cmp.Or(brokersOwn(denied), c.refusal, c.ifUnkept))
				continue
			}
			sending = append(sending, c)
		}
	}
	if sending == nil {
		return nil, nil
	}
	// Earlier requests should not wait for these writes.
	if err := p.session.out.flush(); err != nil {
		return nil, err
	}
	if due.IsZero() {
		*due = time.Now().Add(p.deadLetterWait())
	}
	ctx, cancel := context.WithDeadline(p.session.ctx, *due)
	failures := make([]error, len(sending))
	for i, c := range sending {
		failures[i] = send(ctx, c)
	}
	return func() {
		defer cancel()
		for i, c := range sending {
			if failures[i] == nil {
				failures[i] = c.delivery.Wait()
			}
			if err := p.noteDelivery(c, failures[i]); err != nil {
				failed(c, err)
			}
		}
	}, nil
}

func (p *production) deadLetterWait() time.Duration {
	if p.Acks == 0 || p.Timeout <= 0 {
		return maxDeadLetterWait
	}
	return min(p.Timeout/2, maxDeadLetterWait)
}

func (p *production) noteDelivery(c *parcel, err error) error {
	event := p.eventAbout(c)
	event.Kind, event.Resource, event.Result, event.Count = audit.DeadLetter, c.contract.DeadLetter, audit.Success, c.letters
	if err != nil {
		event.Result, event.Reason = audit.Failure, err.Error()
		p.session.complain("cannot keep dead letters", "topic", c.contract.Topic, "error", err)
	}
	p.session.events.Note(event)
	return err
}

func (p *production) sendBadRecords(ctx context.Context, c *parcel) error {
	if c.refusal == nil && c.idempotent() {
		// A placeholder has no key, which a compacted topic demands.
		compacted, err := p.session.letters.Compacted(ctx, c.contract.Topic)
		if err != nil {
			return err
		}
		if compacted {
			c.refuse(c.ifUnkept)
		}
	}
	return p.sendRecords(ctx, c, c.refusal != nil, func(f *policy.Finding) bool { return f != nil && f.Action == config.Quarantine })
}

func (p *production) sendEveryRecord(ctx context.Context, c *parcel) error {
	return p.sendRecords(ctx, c, false, func(*policy.Finding) bool { return true })
}

// sendRecords opens the batch again, so that no decompressed batch is held while others are judged.
func (p *production) sendRecords(ctx context.Context, c *parcel, refused bool, wanted func(*policy.Finding) bool) error {
	s := p.session
	origin := deadletter.Origin{Topic: c.contract.Topic, Partition: c.Partition, Principal: s.principal, ClientID: s.who(p.ClientID).ID}
	if c.batch.Transactional {
		origin.TransactionalID = cmp.Or(string(p.TransactionalID), "?")
	}
	delivery, err := s.letters.Begin(ctx, c.contract.DeadLetter, origin, c.batch, refused)
	if err != nil {
		return err
	}
	defer s.scratch.Trim()
	var reader records.Reader
	if err := reader.Open(c.batch, s.scratch, int(s.limits.BatchBytes)); err != nil {
		return err
	}
	var reporter policy.Reporter
	c.delivery, c.letters = delivery, 0
	for findings, index := c.findings, 0; reader.Next() && ctx.Err() == nil; index++ {
		var finding *policy.Finding
		var report []byte
		if len(findings) > 0 && findings[0].Index == index {
			finding, report, findings = &findings[0], reporter.Report(findings[0].Violation), findings[1:]
		}
		if wanted(finding) {
			delivery.Add(&reader.Record, report)
			c.letters++
		}
	}
	return cmp.Or(reader.Err(), ctx.Err())
}

// void goes on after the session, whose client may hang up on hearing of the failure. That
// client waits only briefly: the ledger may have to be created, on a cluster that is unwell.
func (s *Server) void(delivery *deadletter.Delivery) {
	const wait = 2 * time.Second
	ctx, done := context.WithTimeout(s.ctx, 2*maxDeadLetterWait)
	s.running.Go(func() {
		defer done()
		if err := delivery.Void(ctx); err != nil {
			s.complain("cannot mark the dead letters of a batch that failed, so a replay may repeat them", "error", err)
		}
	})
	pause(ctx, wait)
}
