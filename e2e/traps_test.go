//go:build interop

package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
	"weir/internal/specimen"
)

// nextSchema has the same encoding as the specimen's, and another ID.
var nextSchema = strings.Replace(specimen.AvroSchema, `"shop"`, `"shop.next"`, 1)

// A broker takes any sequence from a producer that it does not know. If weir refused the first batch
// and forwarded the second, librdkafka would report the first as delivered, and it would be lost.
func TestPromise2AcknowledgedMeansStored_NoGapWhileTheRegistryIsDown(t *testing.T) {
	t.Parallel()
	for _, c := range []client{confluent, kcat} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			g := newGateway(t, gatewayOptions{tapFront: true})
			tr := newTrial(t, g, "reject", spread(1))
			// Another producer makes the schema known to weir, and the log no longer empty.
			tr.open(franz, tr.settings()).deliver(tr.orders(1, "."), drivers.NoTransaction)

			known := tr.schemaID
			tr.schemaID = g.registry.Register(tr.topic+"-value", sr.Schema{Schema: nextSchema})
			records := tr.orders(1, ".")
			tr.schemaID = known
			records = append(records, tr.orders(1, "...")...)

			settings := tr.settings()
			settings.Idempotent = true
			settings.Properties = map[string]string{"batch.num.messages": "1", "request.timeout.ms": "2000"}
			watch := g.front.Watch(settings.ClientID)
			p := tr.open(c, settings)

			g.registry.Down()
			ctx, sprung := bounded(t), make(chan error, 1)
			go func() {
				defer g.registry.Up()
				sprung <- kafkabed.Await(ctx, func(context.Context) error { return refusedWithOthersBehind(watch) })
			}()
			p.deliver(records, drivers.NoTransaction)
			tr.reconcile(exactly)
			must(t, <-sprung)
		})
	}
}

// refusedWithOthersBehind tells whether the first request has been told to try again,
// and one that was pipelined behind it has had its answer too.
func refusedWithOthersBehind(watch *kafkabed.Watch) error {
	requests := watch.Exchanges(kmsg.Produce)
	if len(requests) < 2 || !isPipelined(requests[1]) || requests[1].Answer == nil {
		return errors.New("no request was pipelined behind the first, and answered")
	}
	if code := requests[0].Answer.Topics[0].Partitions[0].ErrorCode; code != kerr.NotEnoughReplicas.Code {
		return errors.Join(errors.New("the first request was not told to try again"), kerr.ErrorForCode(code))
	}
	return nil
}

// When one partition fails, an idempotent kafkajs takes back the sequences of the whole request.
// Had weir forwarded the other partition, the broker would drop that one's next batch as a repeat.
func TestPromise2AcknowledgedMeansStored_KafkajsRewindsEveryPartition(t *testing.T) {
	t.Parallel()
	g := newGateway(t, gatewayOptions{tapFront: true})
	tr := newTrial(t, g, "reject", [][]int32{{0}, {0}})
	settings := tr.settings()
	settings.Idempotent = true
	watch := g.front.Watch(settings.ClientID)
	p := tr.open(kafkajs, settings)

	for _, pattern := range []string{".x", "x."} {
		p.deliver(tr.orders(2, ".."), drivers.NoTransaction)
		for _, told := range p.send(tr.orders(2, pattern), drivers.NoTransaction).Results {
			if !kafkajs.isRefusal(told.Error) {
				t.Errorf("%q: got %q, want %q", pattern, told.Error, kafkajs.refusal)
			}
		}
		p.deliver(tr.orders(2, ".."), drivers.NoTransaction)
	}
	tr.reconcile(exactly)
	if slices.ContainsFunc(watch.Exchanges(kmsg.Produce), func(e kafkabed.Exchange) bool { return !hasManyPartitions(e) }) {
		t.Error("the two partitions did not share each request")
	}
}
