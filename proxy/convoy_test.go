package proxy

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/deadletter"
)

func TestPipelinedRequestsKeepTheirOrderUnderQuarantine(t *testing.T) {
	b := newBed(t, quarantining)
	w := b.wire()
	// Neither a schema that weir has not seen, nor another kind of request, joins a convoy.
	unseen := b.newVersion("orders-value", "Unseen")
	w.send(orders(plain(b.good(1), b.bad(2))), orders(plain(b.good(3))), orders(plain(b.bad(4))), orders(plain(unseen, b.bad(5))),
		orders(plain(b.bad(6), b.good(7))), metadataRequest(), orders(plain(b.good(8))))
	for _, offset := range []int64{0, 1, -1, 2, 3} {
		if got := w.wantCodes(nil)[0].BaseOffset; got != offset {
			t.Errorf("got offset %d, want %d", got, offset)
		}
	}
	w.receive()
	w.wantCodes(nil)
	b.wantStored("orders", 0, b.good(1), b.good(3), unseen, b.good(7), b.good(8))
	b.wantStored("orders.dlq", 0, b.bad(2), b.bad(4), b.bad(5), b.bad(6))
}

func TestPromise2AcknowledgedMeansStored_NothingOvertakesABatchWhoseLettersFail(t *testing.T) {
	for name, idempotent := range map[string]bool{"plain": false, "idempotent": true} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, holdingSlots)
			b.createTopic("orders.dlq")
			w := b.wire()
			w.produce(orders(plain(b.good(0))), nil)
			producer := w.newProducer()
			batch := func(sequence int32, values ...[]byte) kmsg.Request {
				if idempotent {
					return orders(sequenced(producer, sequence, values...))
				}
				return orders(plain(values...))
			}
			requests := []kmsg.Request{batch(0, b.good(1), b.bad(2)), batch(2, b.good(3)), batch(3, b.good(4))}
			mend := b.failProduce("orders.dlq", kerr.TopicAuthorizationFailed)
			w.send(append(requests, produceOf(9, to("orders", 1, plain(b.good(5)))))...)
			for _, want := range []*kerr.Error{retry, retry, retry, nil} {
				w.wantCodes(want)
			}
			b.wantStored("orders", 0, b.good(0))

			mend()
			w.send(requests...)
			for range requests {
				w.wantCodes(nil)
			}
			want := [][]byte{b.good(0), b.good(1), b.good(3), b.good(4)}
			if idempotent {
				want = [][]byte{b.good(0), b.good(1), nil, b.good(3), b.good(4)}
			}
			b.wantStored("orders", 0, want...)
			b.wantLetters(deadletter.Waiting)
		})
	}
}

func TestARequestDoesNotWaitOutTheTimeoutsOfThoseBehindIt(t *testing.T) {
	b := newBed(t, quarantining)
	w := b.wire()
	w.produce(orders(plain(b.good(0))), nil)
	answered := make(chan struct{})
	defer close(answered)
	b.cluster.ControlKey(int16(kmsg.DescribeConfigs), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.SleepControl(func() { <-answered })
		return nil, nil, false
	})
	must(t, w.SetReadDeadline(time.Now().Add(maxDeadLetterWait-time.Second)))
	w.send(hasty(orders(plain(b.good(1), b.bad(2)))), orders(plain(b.good(3), b.bad(4))))
	w.wantCodes(retry)
	w.wantCodes(retry)
	b.wantStored("orders", 0, b.good(0))
}
