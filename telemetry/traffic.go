package telemetry

import "time"

// observeTopics publishes the counters that the sink keeps for each topic.
func (t *Telemetry) observeTopics(m *meter) {
	m.total("weir_records_total", "Records, by what became of them.", func(report report) {
		t.topics.sweep(time.Now())
		for topic, d := range t.topics.flows {
			// Outcomes that have not occurred are given as 0, or rate() would miss their first burst.
			for o, outcome := range outcomes {
				report(topic.records[d][o].Load(), labelled(label("topic", topic.name), label("direction", directions[d]), label("outcome", outcome)))
			}
		}
	})
	m.total("weir_bytes_total", "Bytes of record batches, as they were sent.", func(report report) {
		for topic, d := range t.topics.flows {
			report(topic.bytes[d].Load(), labelled(label("topic", topic.name), label("direction", directions[d])))
		}
	})
	m.total("weir_violations_total", "Records that broke their contract.", func(report report) {
		for topic := range t.topics.all {
			for c, code := range codes {
				if count := topic.violations[c].Load(); count > 0 {
					report(count, labelled(label("topic", topic.name), label("code", code)))
				}
			}
		}
	})
}

// flows yields each topic with each direction in which it has had records.
func (ts *topics) flows(yield func(*topic, int) bool) {
	for t := range ts.all {
		for d := range directions {
			if t.hasRecords(d) && !yield(t, d) {
				return
			}
		}
	}
}

func (t *topic) hasRecords(direction int) bool {
	for o := range outcomes {
		if t.records[direction][o].Load() > 0 {
			return true
		}
	}
	return false
}
