package proxy

import (
	"weir/audit"
	"weir/policy"
	"weir/protocol/records"
)

// violations makes an event of each kind of violation in a batch.
func violations(about audit.Event, verdict *policy.Verdict) []audit.Event {
	var events []audit.Event
	about.Kind = audit.Violation
	for _, tally := range verdict.Tallies() {
		about.Code, about.Path, about.SchemaID = tally.Code, tally.Path, tally.SchemaID()
		about.Reason, about.Count = tally.String(), tally.Count
		events = append(events, about)
	}
	return events
}

func notJudged(about audit.Event, kind audit.Kind, batch records.Batch, why error) audit.Event {
	about.Kind, about.Reason, about.Count = kind, why.Error(), policy.Count(batch)
	return about
}

// watched is what a contract that only watches has to say of a batch.
func watched(about audit.Event, batch records.Batch, verdict *policy.Verdict) []audit.Event {
	if verdict.Unreadable != nil {
		return []audit.Event{notJudged(about, audit.Unchecked, batch, verdict.Unreadable)}
	}
	return violations(about, verdict)
}
