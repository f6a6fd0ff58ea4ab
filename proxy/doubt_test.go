package proxy

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/internal/batchtest"
	"weir/internal/specimen"
)

// outage returns a valid record whose schema weir cannot look up, after showing weir the usual one.
func (b *bed) outage(w *wire) (unknown []byte) {
	b.t.Helper()
	w.produce(produceOf(9, to("orders", 0, plain(b.good(0))), to("orders", 1, plain(b.good(0)))), nil, nil)
	b.registry.Down()
	return b.newVersion("orders-value", "Next")
}

func TestSchemaRegisteredAnInstantAgoIsAccepted(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	for i := range 3 {
		// Each ID is refused first, so that weir holds a "no" for it.
		w.produce(orders(plain(specimen.Framed(b.schemaID+1+i, []byte{2}))), invalid)
		name := fmt.Sprint("V", i)
		w.produce(orders(plain(b.newVersion("refunds-value", name))), invalid)
		w.produce(orders(plain(b.newVersion("orders-value", name))), nil)
	}
}

func TestPromise4DoubtIsNotAVerdict(t *testing.T) {
	for _, action := range []string{"reject", "tag"} {
		t.Run(action, func(t *testing.T) {
			b := newBed(t, "topics: [{match: orders, on_violation: "+action+"}]")
			w := b.wire()
			unknown := b.outage(w)
			w.produce(hasty(orders(plain(unknown))), retry)
			w.produce(orders(plain(b.good(1))), nil)
			// Whether this topic has a subject is in doubt too.
			w.produce(hasty(produceOf(9, to("notes", 0, plain([]byte("text"))))), retry)

			b.registry.Up()
			b.wire().produce(orders(plain(unknown)), nil)
			b.wantStored("orders", 0, b.good(0), b.good(1), unknown)
			if got := b.events.of(audit.Violation); len(got) > 0 {
				t.Errorf("doubt was logged as %+v", got)
			}
		})
	}
}

func TestPromise4DoubtIsNotAVerdict_TheRecordWaitsOutAShortOutage(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	unknown, calls := b.outage(w), b.registry.Calls()
	w.send(orders(plain(unknown)))
	eventually(t, "weir has asked", func() bool { return b.registry.Calls() > calls })
	b.registry.Up()
	w.wantCodes(nil)
}

func TestPromise4DoubtIsNotAVerdict_AuditNeverWaits(t *testing.T) {
	b := newBed(t, "mode: observe")
	release := make(chan struct{})
	b.registry.Intercept(func(http.ResponseWriter, *http.Request) bool {
		<-release
		return false
	})
	b.wire().produce(orders(plain(b.bad(1))), nil)
	close(release)
	eventually(t, "the violation is logged", func() bool { return len(b.events.of(audit.Violation)) == 1 })
}

func TestCertainViolationSettlesARejectedBatchWithNoLookUp(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	unknown := b.outage(w)
	w.produce(orders(plain(unknown, b.bad(1))), invalid)
}

// A broker with no state for a producer takes any sequence, so the second batch would leave a gap.
func TestPromise2AcknowledgedMeansStored_NoGapBehindARefusedBatch(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	producer, unknown := w.newProducer(), b.outage(w)
	first, second := sequenced(producer, 0, unknown), sequenced(producer, 1, b.good(1))
	w.send(hasty(orders(first)), orders(second), produceOf(9, to("orders", 1, sequenced(producer, 0, b.good(2)))))
	w.wantCodes(retry)
	w.wantCodes(retry)
	w.wantCodes(nil)
	w.produce(orders(sequenced(w.newProducer(), 0, b.good(3))), nil)
	w.produce(orders(second), retry)

	b.registry.Up()
	eventually(t, "the first batch is taken", func() bool {
		return w.ask(orders(first)).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode == 0
	})
	w.produce(orders(second), nil)
	b.wantStored("orders", 0, b.good(0), b.good(3), unknown, b.good(1))
}

func TestNewEpochLiftsTheGuardOfARejectedBatch(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	producer := w.newProducer()
	w.produce(orders(sequenced(producer, 0, b.bad(1))), invalid)
	w.produce(orders(sequenced(producer, 1, b.good(1))), retry)
	bumped := batchtest.Of(b.good(1))
	bumped.Producer = &batchtest.Producer{ID: producer, Epoch: 1}
	w.produce(orders(bumped.Bytes()), nil)
}

// kafkajs rewinds every partition of a failed request, so a part that was stored would swallow its next batch.
func TestPromise2AcknowledgedMeansStored_ClientThatRewindsEveryPartition(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	producer := w.newProducer()
	w.produce(produceOf(7, to("orders", 0, sequenced(producer, 0, b.good(1))), to("refunds", 0, sequenced(producer, 0, b.bad(1)))), invalid, retry)
	w.produce(produceOf(7, to("orders", 0, sequenced(producer, 0, b.good(2)))), nil)
	b.wantStored("orders", 0, b.good(2))
}

func TestOldClientIsToldToRetryAllPartitionsTogether(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	unknown := b.outage(w)
	w.produce(hasty(produceOf(7, to("orders", 1, plain(b.good(1))), to("orders", 0, plain(unknown)))), retry, retry)
	w.produce(hasty(produceOf(8, to("orders", 1, plain(b.good(2))), to("orders", 0, plain(unknown)))), retry, nil)
	b.wantStored("orders", 1, b.good(0), b.good(2))
}

func TestRetryIsNotOvertakenWithoutIdempotence(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	unknown := b.outage(w)
	w.send(hasty(orders(plain(unknown))), orders(plain(b.good(1))))
	w.wantCodes(retry)
	w.wantCodes(retry)

	b.registry.Up()
	b.wire().produce(produceOf(9, to("orders", 1, plain(unknown))), nil)
	// librdkafka batches a retry anew.
	w.send(orders(plain(unknown, b.good(1))), orders(plain(b.good(2))))
	w.wantCodes(nil)
	w.wantCodes(nil)
	b.wantStored("orders", 0, b.good(0), unknown, b.good(1), b.good(2))
}

func TestGuardLapsesForAClientThatGivesTheBatchUp(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.send(hasty(orders(plain(b.outage(w)))), orders(plain(b.good(1))))
	w.wantCodes(retry)
	w.wantCodes(retry)
	eventually(t, "a later batch is taken", func() bool {
		return w.ask(orders(plain(b.good(2)))).(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode != kerr.NotEnoughReplicas.Code
	})
	b.wantStored("orders", 0, b.good(0), b.good(2))
}

func TestSequencesCompareAcrossTheWrap(t *testing.T) {
	const last = 1<<31 - 1
	if !later(3, last-2) || later(last-2, 3) || !later(6, 5) || later(4, 5) {
		t.Error("later is wrong")
	}
}

func TestRealClientKeepsOrderThroughAnOutage(t *testing.T) {
	b := newBed(t, "")
	unknown, calls := b.outage(b.wire()), b.registry.Calls()
	client := b.client(kgo.DefaultProduceTopic("orders"), kgo.ProduceRequestTimeout(100e6), kgo.ProducerBatchMaxBytes(600))
	want := [][]byte{b.good(0)}
	for i := range 20 {
		value := b.good(i)
		if i == 5 {
			value = unknown
		}
		want = append(want, value)
		client.Produce(b.context(), &kgo.Record{Value: value}, func(_ *kgo.Record, err error) {
			if err != nil {
				t.Error(err)
			}
		})
	}
	eventually(t, "weir has refused", func() bool { return b.registry.Calls() > calls && len(b.events.of(audit.Refused)) > 0 })
	b.registry.Up()
	must(t, client.Flush(b.context()))
	b.wantStored("orders", 0, want...)
}
