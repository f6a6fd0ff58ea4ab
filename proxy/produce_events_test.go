package proxy

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestPartitionsThatFareAlikeAreCountedAtOnce(t *testing.T) {
	b := newBed(t, "topics: [{match: refunds, on_violation: tag}]")
	good, mixed := plain(b.good(1), b.good(2)), plain(b.good(1), b.bad(2))
	w := b.wire()
	w.produce(produceOf(9, to("notes", 0, good), to("notes", 1, good), to("refunds", 0, good), to("refunds", 1, mixed)), nil, nil, nil, nil)
	w.produce(produceOf(9, to("orders", 0, mixed), to("orders", 1, good)), kerr.InvalidRecord, nil)

	b.events.mu.Lock()
	defer b.events.mu.Unlock()
	var got string
	var bytes, timed int
	for _, traffic := range b.events.traffic {
		got, bytes = got+fmt.Sprintf("%s %s %d; ", traffic.Topic, traffic.Outcome, traffic.Records), bytes+traffic.Bytes
		if traffic.Delay > 0 {
			timed++
		}
	}
	const want = "notes unchecked 4; refunds tagged 1; refunds clean 3; orders rejected 2; orders clean 2; "
	if got != want || bytes != 4*len(good)+2*len(mixed) || timed != 2 {
		t.Errorf("counted %s with %d bytes, and timed %d requests", got, bytes, timed)
	}
}
