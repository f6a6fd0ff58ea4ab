//go:build interop

package e2e

import (
	"encoding/binary"
	"hash/crc32"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/e2e/drivers"
	"weir/internal/kafkabed"
)

// ask sends one request through weir to a broker.
func ask[Response kmsg.Response](tr *trial, broker int32, request kmsg.Request) Response {
	tr.Helper()
	return askAt[Response](tr.T, tr.gateway.brokerAddress(broker), tr.settings().ClientID, request)
}

// askAt sends ApiVersions and then the request, in the newest version that both sides have, and nothing else.
func askAt[Response kmsg.Response](t *testing.T, address, clientID string, request kmsg.Request) Response {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ClientID(clientID), kgo.DisableClientMetrics(),
		kgo.RequestTimeoutOverhead(kafkabed.Patience/3))
	must(t, err)
	defer client.Close()
	response, err := client.SeedBrokers()[0].Request(bounded(t), request)
	must(t, err)
	return response.(Response)
}

// produceRequest holds one record for partition 0.
func (tr *trial) produceRequest(record drivers.Record) *kmsg.ProduceRequest {
	entry := kmsg.Record{Key: []byte(record.Key), Value: record.Value}
	entry.Length = int32(len(entry.AppendTo(nil)) - 1)
	batch := (&kmsg.RecordBatch{
		Magic: 2, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1, NumRecords: 1, Records: entry.AppendTo(nil),
		FirstTimestamp: -1, MaxTimestamp: -1,
	}).AppendTo(nil)
	binary.BigEndian.PutUint32(batch[8:], uint32(len(batch)-12))
	binary.BigEndian.PutUint32(batch[17:], crc32.Checksum(batch[21:], crc32.MakeTable(crc32.Castagnoli)))
	return &kmsg.ProduceRequest{Acks: -1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{{
		Topic: tr.topic, TopicID: tr.topicID, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch}},
	}}}
}

// produceByID sends one order to broker 0, naming the topic by its ID alone.
func (tr *trial) produceByID(pattern string, want error) {
	tr.Helper()
	record := tr.orders(1, pattern)[0]
	response := ask[*kmsg.ProduceResponse](tr, 0, tr.produceRequest(record))
	if response.Version < 13 {
		tr.Fatalf("Produce v%d names topics", response.Version)
	}
	answer := response.Topics[0].Partitions[0]
	result := drivers.Result{Offset: answer.BaseOffset}
	if got := kerr.ErrorForCode(answer.ErrorCode); got != want { //nolint:errorlint // both are kerr's own values, or nil
		tr.Errorf("%s: got %v, want %v", record.Key, got, want)
	} else if got != nil {
		result.Error = got.Error()
	}
	tr.history = append(tr.history, attempt{Record: record, Result: result})
}

// Behind a load balancer, a client has its Metadata from one weir and produces to another.
func TestPromise1NothingUncheckedGetsThrough_TopicIDsThatWeirNeverSaw(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, newGateway(t, gatewayOptions{}), "reject", spread(1))
	for range 2 {
		tr.produceByID("x", kerr.InvalidRecord)
		tr.produceByID(".", nil)
		tr.reconcile(exactly)

		// The same name, under a new ID.
		cluster := tr.gateway.cluster
		must(t, cluster.DeleteTopic(bounded(t), tr.topic))
		id, err := cluster.CreateTopic(bounded(t), tr.topic, spread(1)...)
		must(t, err)
		tr.topicID, tr.history = id, nil
	}
}
