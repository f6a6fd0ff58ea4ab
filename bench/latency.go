package main

import "time"

// roundTrip sends one record at a time, and waits for each answer.
func roundTrip(t *trial) ([]figure, error) {
	weir, err := t.laneOf(work{shape: avroFormat.orders(1), batchBytes: oneRecord}, t.weir, true)
	if err != nil {
		return nil, err
	}
	relay, err := weir.relayLane(weir.traffic)
	if err != nil {
		return nil, err
	}
	taken, err := interleave(t.rounds, weir.roundTrips, relay.roundTrips)
	if err != nil {
		return nil, err
	}
	at := func(detail string, share, most float64) figure {
		pick := func(trips []float64) float64 { return quantile(trips, share) }
		return figure{detail, "µs", each(taken[0], pick), "relay", each(taken[1], pick), atMost(most)}
	}
	return []figure{at(", median", 0.5, 1.25), at(", p99", 0.99, 2)}, nil
}

func (l *lane) roundTrips() (microseconds []float64, err error) {
	for more := during(l.slice); err == nil && (microseconds == nil || more()); {
		start := time.Now()
		_, err = l.carry(1, times(1))
		microseconds = append(microseconds, time.Since(start).Seconds()*1e6)
	}
	return microseconds, err
}
