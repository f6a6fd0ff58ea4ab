package main

import (
	"errors"
	"fmt"
)

// replay sends back records that a rule has quarantined, once the rule is gone.
// One in a thousand is also damaged, and must stay where it is.
func replay(megabytes int) func(*trial) ([]figure, error) {
	type outcome struct {
		Sent     int
		StillBad struct {
			Payloads int `json:"bad_payload"`
		} `json:"still_bad"`
	}
	return func(t *trial) ([]figure, error) {
		// Nothing is replayed twice, so each round needs its own dead letters.
		return t.timeCommand(func() (usage, error) {
			s, err := t.storingBed(work{shape: avroFormat.orders(1), action: "quarantine", badEvery: 1000})
			if err != nil {
				return usage{}, err
			}
			letters, err := s.quarantineAll(megabytes)
			if err != nil {
				return usage{}, err
			}
			said, used, err := command[outcome](t, true, 0, "dlq", "replay", "--config", s.configFile(), topicName(0))
			if err != nil {
				return used, err
			}
			good := letters.records - letters.bad
			if said.Sent != good || said.StillBad.Payloads != letters.bad {
				return used, fmt.Errorf("of %d good and %d bad dead letters, replay says %+v", good, letters.bad, said)
			}
			_, err = s.scanFinds(load{records: good}, false)
			used.bytes = letters.bytes
			return used, err
		})
	}
}

func (s *store) quarantineAll(megabytes int) (load, error) {
	traffic := s.traffic()
	s.rule = "message.amount < 0.0"
	if err := s.configure(s.direct); err != nil {
		return load{}, err
	}
	weir, err := s.serve(s.weir, false, s.configFile())
	if err != nil {
		return load{}, err
	}
	letters, err := s.fill(weir.address, traffic, megabytes)
	s.rule = ""
	return letters, errors.Join(err, weir.stop(), s.configure(s.direct))
}
