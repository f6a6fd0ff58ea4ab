package proxy

import (
	"cmp"
	"context"
	"errors"
	"time"

	"weir/audit"
	"weir/budget"
	"weir/policy"
	"weir/protocol/records"
)

const maxLateBatches = 1024

var (
	errNoRoomToWait = errors.New("too many batches are waiting for the Schema Registry or a key service")
	errNoCount      = errors.New("the broker has not said how many partitions the topic has")
)

// lateBatch is one that a watching contract let through before there was a verdict.
type lateBatch struct {
	policy   *policy.Policy
	contract *policy.Contract
	batch    records.Batch
	about    audit.Event
	occasion policy.Occasion
	// reported picks the findings to report, by offset. Nil is all.
	reported func(offset int64) bool

	lease    *budget.Lease
	patience policy.Patience
}

// judgeLater copies the batch, and never waits. What finds no room is counted as unchecked.
func (s *session) judgeLater(late lateBatch) {
	late.lease = s.budget.Requests.Lease(s.Server.ctx, nil)
	late.patience = policy.Patience{Arrived: late.occasion.Arrived, Deadline: late.occasion.Arrived.Add(maxRegistryWait), Asker: s.asker}
	if room, found := late.lease.GrowIfSpare(nil, len(late.batch.Raw)); found {
		room = append(room, late.batch.Raw...)
		late.batch.Raw = room
		select {
		case s.late <- late:
			return
		default:
			late.lease.Release()
		}
	}
	s.noteLate(&late, 0, nil, errNoRoomToWait)
}

func (s *Server) judgeLateBatches() {
	scratch := s.budget.Scratch.Lease(s.ctx, nil)
	for {
		select {
		case late := <-s.late:
			if err := recovering(func() error { return s.judgeLate(&late, scratch) }); err != nil {
				s.noteLate(&late, 0, nil, err)
			}
			scratch.Release()
			late.lease.Release()
		case <-s.ctx.Done():
			for len(s.late) > 0 {
				late := <-s.late
				s.noteLate(&late, 0, nil, errDraining)
				late.lease.Release()
			}
			return
		}
	}
}

func (s *Server) judgeLate(late *lateBatch, scratch *budget.Lease) error {
	if late.occasion.Direction == policy.Produce && late.contract.HasPartitioner() && !s.awaitPartitionCounts(late) {
		return errNoCount
	}
	var judge policy.Judge
	var tallies policy.Tallies
	for judged := 0; ; {
		verdict, err := late.policy.SettleBatch(s.ctx, late.patience, func() policy.Verdict {
			defer scratch.Release()
			return judge.Batch(late.contract, late.batch.Raw, late.occasion, scratch)
		})
		if err = cmp.Or(err, verdict.Unreadable); err != nil {
			return err
		}
		if tallies.Add(&verdict, late.reported); verdict.Checked {
			judged += verdict.Records - verdict.Skipped
		}
		if late.occasion.From = verdict.Next; !verdict.Unfinished {
			s.noteLate(late, judged, violations(late.about, tallies), nil)
			return nil
		}
	}
}

// awaitPartitionCounts gives the session's question about them a moment to be answered.
func (s *Server) awaitPartitionCounts(late *lateBatch) bool {
	ctx, cancel := context.WithDeadline(s.ctx, late.occasion.Arrived.Add(time.Second))
	defer cancel()
	await(ctx, func() bool {
		var confirmed time.Time
		late.occasion.PartitionCounts, confirmed = s.cluster.PartitionCounts(late.contract.Topic)
		return confirmed.After(late.occasion.Arrived)
	})
	return len(late.occasion.PartitionCounts) > 0
}

func (s *Server) noteLate(late *lateBatch, judged int, events []audit.Event, doubt error) {
	traffic := audit.Traffic{
		Principal: late.about.Principal, Topic: late.about.Topic, Direction: late.about.Direction,
		Outcome: audit.Clean, Records: judged, Bytes: len(late.batch.Raw),
	}
	if judged == 0 {
		traffic.Outcome, traffic.Records = audit.NotChecked, policy.Count(late.batch)
	}
	if doubt != nil {
		s.events.Note(notJudged(late.about, audit.Unchecked, late.batch, doubt))
	}
	for _, event := range events {
		if late.occasion.Direction == policy.Produce {
			event.Offset = audit.Number{}
		}
		s.events.Note(event)
	}
	s.count(traffic, events)
}
