package main

import "fmt"

// scan reads a topic in which one record in a thousand is bad.
func scan(megabytes int) func(*trial) ([]figure, error) {
	return func(t *trial) ([]figure, error) {
		s, err := t.storingBed(work{shape: avroFormat.orders(1), badEvery: 1000})
		if err != nil {
			return nil, err
		}
		stored, err := s.fill(s.direct, s.traffic(), megabytes)
		if err != nil {
			return nil, err
		}
		return t.timeCommand(func() (usage, error) { return s.scanFinds(stored, true) })
	}
}

// scanFinds fails unless the scan counts just these records, and just these bad ones.
func (s *store) scanFinds(stored load, profiled bool) (usage, error) {
	type topic struct{ Judged, Refused int }
	type report struct{ Topics [1]topic }
	said, used, err := command[report](s.trial, profiled, min(stored.bad, 1), "scan", "--config", s.configFile(), topicName(0))
	if got := said.Topics[0]; err == nil && got != (topic{stored.records, stored.bad}) {
		err = fmt.Errorf("scan refused %d of %d records, and %d of %d are bad", got.Refused, got.Judged, stored.bad, stored.records)
	}
	used.bytes = stored.bytes
	return used, err
}
