package proxy

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"
)

func (b *bed) setLevel(level sr.CompatibilityLevel, subjects ...string) {
	b.t.Helper()
	client, err := sr.NewClient(sr.URLs(b.registry.URL()))
	must(b.t, err)
	must(b.t, client.SetCompatibility(b.context(), sr.SetCompatibility{Level: level}, subjects...)[0].Err)
}

func TestASubjectIsHeldToItsCompatibilityLevel(t *testing.T) {
	b := newBed(t, "registry: {refresh: 50ms}\ntopics: [{match: orders, on_fetch: drop, compatibility: [BACKWARD_TRANSITIVE, full]}]")
	w := b.wire()
	passes := func() bool {
		return w.ask(orders(plain(b.good(1)))).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode == 0
	}
	b.setLevel(sr.CompatNone)
	if told := *w.produce(orders(plain(b.good(1))), invalid)[0].ErrorMessage; !strings.Contains(told, "wrong_subject: value: the compatibility level of orders-value is NONE") {
		t.Error(told)
	}
	b.setLevel(sr.CompatFullTransitive, "orders-value")
	eventually(t, "a stricter level passes", passes)
	b.setLevel(sr.CompatBackward, "orders-value")
	eventually(t, "a weaker level is refused", func() bool { return !passes() })
	if got := w.fetch(fetchOf(12, 0)); !strings.Contains(string(got.RecordBatches), string(b.good(1))) {
		t.Error("what was stored is dropped")
	}

	b.setLevel(sr.CompatFull, "orders-value")
	eventually(t, "it passes again", passes)
	b.registry.Down()
	w.produce(orders(plain(b.good(1))), nil)
}
