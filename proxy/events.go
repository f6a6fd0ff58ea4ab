package proxy

import (
	"weir/audit"
	"weir/config"
	"weir/policy"
	"weir/protocol/records"
)

func eventAbout(who audit.Client, contract *policy.Contract, partition int32, direction policy.Direction) audit.Event {
	about := audit.Event{Client: who, Topic: contract.Topic, Partition: audit.Is(partition), Direction: string(direction), Contract: contract.Name}
	if about.Action = string(contract.Action); direction == policy.Fetch {
		about.Action = string(contract.OnFetch)
	}
	return about
}

// violations makes an event of each kind of violation. On Produce, an offset is
// the record's index until the broker has answered.
func violations(about audit.Event, tallies policy.Tallies) (events []audit.Event) {
	about.Kind = audit.Violation
	for _, tally := range tallies {
		about.Code, about.Rule, about.Path, about.SchemaID = tally.Code, tally.Rule, tally.Path, tally.SchemaID()
		about.Action, about.Reason, about.Count, about.TraceParent = string(tally.Action), tally.String(), tally.Count, tally.TraceParent
		if about.Offset = (audit.Number{Value: int64(tally.Index), Set: tally.Index >= 0}); about.Direction == string(policy.Fetch) {
			about.Offset.Value = tally.Offset
		}
		events = append(events, about)
	}
	return events
}

func notJudged(about audit.Event, kind audit.Kind, batch records.Batch, why error) audit.Event {
	about.Kind, about.Reason, about.Count = kind, why.Error(), policy.Count(batch)
	return about
}

// log waits for the event to be written, unless weir only watches.
func (s *Server) log(event audit.Event, watching bool) error {
	if watching {
		s.events.Note(event)
		return nil
	}
	return s.events.Record(event)
}

// logDone is for what has happened already, and so must be kept for when the log works again.
func (s *Server) logDone(event audit.Event, watching bool) error {
	err := s.log(event, watching)
	if err != nil {
		s.events.Note(event)
	}
	return err
}

var outcomes = map[config.Action]audit.Outcome{
	config.Audit: audit.Audited, config.Tag: audit.Tagged, config.Quarantine: audit.Quarantined, config.Drop: audit.Dropped, config.Reject: audit.Rejected,
}

// count takes the records that the events are about out of clean traffic.
func (s *Server) count(traffic audit.Traffic, events []audit.Event) {
	for i := range events {
		if event := &events[i]; event.Kind == audit.Violation && traffic.Outcome == audit.Clean {
			traffic.Records -= event.Count
			s.events.Add(audit.Traffic{
				Principal: traffic.Principal, Topic: traffic.Topic, Direction: traffic.Direction,
				Outcome: outcomes[config.Action(event.Action)], Records: event.Count,
			})
		}
	}
	s.events.Add(traffic)
}
