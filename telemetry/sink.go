package telemetry

import (
	"context"

	"weir/audit"
)

type sink struct {
	audit.Sink
	*Telemetry
}

// Wrap returns a sink that measures everything on its way to the log.
func (t *Telemetry) Wrap(log audit.Sink) audit.Sink { return sink{log, t} }

func (s sink) Record(event audit.Event) error {
	if err := s.Sink.Record(event); err != nil {
		// The event is not kept. It is counted when it comes again, or is noted.
		s.auditFailures.Add(context.Background(), 1)
		return err
	}
	s.count(&event)
	return nil
}

func (s sink) Note(event audit.Event) {
	s.count(&event)
	s.Sink.Note(event)
}

func (s sink) Add(traffic audit.Traffic) {
	s.Sink.Add(traffic)
	d := place(directions[:], traffic.Direction)
	if traffic.Records > 0 || traffic.Bytes > 0 {
		topic := s.topic(traffic.Topic)
		topic.records[d][place(outcomes[:], traffic.Outcome)].Add(int64(traffic.Records))
		topic.bytes[d].Add(int64(traffic.Bytes))
	}
	if traffic.Checking > 0 {
		s.timings.checking[d].record(traffic.Checking)
	}
	if traffic.Delay > 0 {
		s.timings.delay[d].record(traffic.Delay)
		if s.spans != nil {
			s.spans.offer(&traffic)
		}
	}
}

func (t *Telemetry) topic(name string) *topic {
	return t.topics.find(name, t.sources.Load().TopicExists)
}

func (t *Telemetry) count(event *audit.Event) {
	ctx, count := context.Background(), int64(max(1, event.Count))
	switch event.Kind {
	case audit.Violation:
		t.topic(event.Topic).violations[place(codes[:], event.Code)].Add(count)
		if t.spans != nil {
			t.spans.violation(event)
		}
	case audit.Authentication:
		mechanism := mechanisms[place(mechanisms[:], event.Mechanism)]
		// Both results appear at once, so that rate() sees the first failure.
		for _, result := range results {
			t.authentications.Add(ctx, count*oneIf(result == event.Result), labelled(label("mechanism", mechanism), resultLabel(result)))
		}
	case audit.Refused:
		t.refusals.Add(ctx, 1, labelled(apiLabel(event)))
	case audit.DeadLetter:
		t.deadLetters.Add(ctx, count, labelled(resultLabel(event.Result)))
	case audit.Reload:
		t.reloads.Add(ctx, 1, labelled(resultLabel(event.Result)))
		t.reloadFailed.Store(event.Result != audit.Success)
	}
}
