package proxy

import (
	"errors"
	"time"

	"weir/audit"
	"weir/budget"
	"weir/policy"
	"weir/protocol/records"
)

const maxLateBatches = 1024

var errNoRoomToWait = errors.New("too many batches are waiting for the Schema Registry")

// lateBatch is a copy of a batch that a watching contract let through before the registry had answered.
type lateBatch struct {
	policy   *policy.Policy
	contract *policy.Contract
	records  []byte
	header   records.Batch // without its bytes
	lease    *budget.Lease
	about    audit.Event
	patience policy.Patience
}

// judgeLater never waits. What finds no room is counted as unchecked.
func (s *session) judgeLater(c *parcel, about audit.Event, arrived time.Time) {
	late := lateBatch{
		policy:   s.policy,
		contract: c.contract,
		header:   records.Batch{Count: c.batch.Count},
		lease:    s.budget.Requests.Lease(s.Server.ctx),
		about:    about,
		patience: policy.Patience{Arrived: arrived, Deadline: arrived.Add(maxRegistryWait), Asker: s.asker},
	}
	if room, found := late.lease.GrowIfSpare(nil, len(c.Records)); found {
		late.records = append(room, c.Records...)
		select {
		case s.late <- late:
			return
		default:
			late.lease.Release()
		}
	}
	s.events.Note(notJudged(about, audit.Unchecked, c.batch, errNoRoomToWait))
}

func (s *Server) judgeLateBatches() {
	scratch := s.budget.Scratch.Lease(s.ctx)
	for {
		select {
		case late := <-s.late:
			if err := recovering(func() error { return s.judgeLate(late, scratch) }); err != nil {
				s.events.Note(notJudged(late.about, audit.Unchecked, late.header, err))
			}
			scratch.Release()
			late.lease.Release()
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *Server) judgeLate(late lateBatch, scratch *budget.Lease) error {
	var judge policy.Judge
	occasion := policy.Occasion{Direction: policy.Produce, Arrived: late.patience.Arrived}
	verdict, err := late.policy.SettleBatch(s.ctx, late.patience, func() policy.Verdict {
		defer scratch.Release()
		return judge.Batch(late.contract, late.records, occasion, scratch)
	})
	if err != nil {
		return err
	}
	for _, event := range watched(late.about, late.header, &verdict) {
		s.events.Note(event)
	}
	return nil
}
