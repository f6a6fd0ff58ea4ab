//go:build interop

package e2e

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// poison stores each pattern as a batch, around weir. P is a bad record that fills most of a response.
func (tr *trial) poison(patterns ...string) {
	tr.Helper()
	p := tr.open(franz, tr.aroundWeir())
	for _, pattern := range patterns {
		records := tr.orders(1, strings.ReplaceAll(pattern, "P", "x"))
		if pattern == "P" {
			records[0].Value = bytes.Repeat([]byte("poison"), 100_000)
		}
		p.deliver(records, drivers.NoTransaction)
	}
}

func awaitFetchAt(t *testing.T, watch *kafkabed.Watch, offset int64) {
	t.Helper()
	await(t, func(context.Context) error {
		furthest := int64(-1)
		for _, exchange := range watch.Exchanges(kmsg.Fetch) {
			for _, topic := range exchange.Fetch.Topics {
				furthest = max(furthest, topic.Partitions[0].FetchOffset)
			}
		}
		if furthest != offset {
			return fmt.Errorf("the consumer has come to offset %d of %d", furthest, offset)
		}
		return nil
	})
}

// librdkafka gives up after ten responses that hold nothing for it.
var longRun = strings.Split(strings.Repeat("P", 13), "")

func TestEveryClientGetsPastDroppedRecords(t *testing.T) {
	forClients(t, 0, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "drop", spread(1))
		tr.poison("x.x")
		tr.poison(longRun...)
		tr.poison("..", "xx", ".xx")
		settings, end := tr.settings(), int64(len(tr.history))
		watch := tr.gateway.cluster.Traffic.Watch(settings.ClientID)
		want := append(tr.sentKeys(false), fmt.Sprint("good-", tr.made+1))

		var got []drivers.Record
		var err error
		var consuming sync.WaitGroup
		driver, ctx := c.driver(t), bounded(t)
		consuming.Go(func() { got, err = driver.Consume(ctx, settings, tr.topic, len(want)) })
		defer consuming.Wait()
		awaitFetchAt(t, watch, end)
		tr.poison(".")
		consuming.Wait()
		must(t, err)
		tr.wantKeys("consumed", keysOfConsumed(got), want)
		tr.checkGroup(settings)
		tr.gateway.awaitViolation(t, tr.topic, "drop")
	})
}

func TestDroppedRecordsAmongTransactions(t *testing.T) {
	forClients(t, idempotence, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "drop", spread(1))
		settings := tr.aroundWeir()
		settings.Idempotent, settings.TransactionalID, settings.Codec = true, uniqueName(t), "gzip"
		p := tr.open(franz, settings)
		for _, step := range []struct {
			pattern string
			ending  drivers.Ending
		}{{"xx", drivers.Abort}, {"x.", drivers.Commit}, {".x", drivers.Abort}, {"x", drivers.Commit}, {"..", drivers.Commit}} {
			p.deliver(tr.orders(1, step.pattern), step.ending)
		}
		tr.wantConsumed(c, tr.settings())
	})
}

func TestShareGroupsGetPastDroppedRecords(t *testing.T) {
	forClients(t, shareGroups, func(t *testing.T, c client) {
		tr := newTrial(t, contractGateway(t), "drop", spread(1))
		tr.poison("x.x", "P", "P", "P", "xx", ".x", ".")
		settings := tr.settings()
		settings.GroupType = drivers.Share
		tr.shareFromTheStart(settings.Group)
		tr.wantConsumed(c, settings)
		await(t, func(ctx context.Context) error {
			request := &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{
				GroupID: settings.Group, Topics: []kmsg.DescribeShareGroupOffsetsRequestGroupTopic{{Topic: tr.topic, Partitions: []int32{0}}},
			}}}
			response, err := request.RequestWith(ctx, franzAt(t, tr.settings()))
			if err != nil {
				return err
			}
			// Dropped records are acknowledged as gaps, so nothing waits to be delivered again.
			if group := response.Groups[0]; len(group.Topics) == 0 || group.Topics[0].Partitions[0].Lag != 0 {
				return fmt.Errorf("the group is at %+v", group)
			}
			return nil
		})
	})
}

func TestOldConsumersGetPastDroppedRecords(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGatewayTo(t, "old-contracts", kafka3(t)), "drop", spread(1))
	tr.poison("x.x", "P", "P", "P", ".")
	// The broker converts its batches to magic 1 for this client.
	var got []*kgo.Record
	for client := franzAt(t, tr.settings(), kgo.MaxVersions(kversion.V0_10_1()), kgo.ConsumeTopics(tr.topic)); len(got) < 2; {
		fetches := client.PollFetches(bounded(t))
		must(t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if record.Key != nil {
				got = append(got, record)
			}
		}
	}
	tr.wantKeys("consumed", keysOf(got), tr.sentKeys(false))
}

func TestTagsOnFetchWithRecordsOf5MBInResponsesOf50(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "mark", spread(1))
	tr.configure("max.message.bytes", fmt.Sprint(6<<20))
	const count = 10
	large := bytes.Repeat([]byte("large"), 1<<20)
	producer := franzAt(t, tr.aroundWeir(), kgo.ProducerBatchMaxBytes(6<<20), kgo.ProducerBatchCompression(kgo.NoCompression()))
	for range count {
		must(t, producer.ProduceSync(bounded(t), &kgo.Record{Topic: tr.topic, Value: large}).FirstErr())
	}
	fetches := franzAt(t, tr.settings(), kgo.ConsumeTopics(tr.topic), kgo.FetchMaxBytes(60<<20), kgo.FetchMaxPartitionBytes(60<<20)).PollFetches(bounded(t))
	must(t, fetches.Err())
	if fetches.NumRecords() != count {
		t.Errorf("one response held %d records", fetches.NumRecords())
	}
	for record := range fetches.RecordsAll() {
		if !bytes.Equal(record.Value, large) || len(record.Headers) != 1 || !bytes.Contains(record.Headers[0].Value, []byte("no_schema_id")) {
			t.Errorf("offset %d has the headers %q", record.Offset, record.Headers)
		}
	}
}
