package records_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol/records"
)

const topic = "orders"

type sender func(magic int8, codec records.Codec, brokers []string, values [][]byte) error

// wantProduced has a client send values to a broker that reads them with a Reader.
func wantProduced(t *testing.T, magic int8, codec records.Codec, send sender) {
	var values [][]byte
	for _, r := range orders(200<<10, 1).Records {
		values = append(values, r.Value)
	}
	cluster := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic)))
	defer cluster.Close()

	cluster.ControlKey(kmsg.ApiVersions.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.ApiVersionsResponse)
		response.ApiKeys = []kmsg.ApiVersionsResponseApiKey{
			{ApiKey: kmsg.Produce.Int16(), MaxVersion: []int16{1, 2, 9}[magic]},
			{ApiKey: kmsg.Metadata.Int16(), MaxVersion: 9},
			{ApiKey: kmsg.ApiVersions.Int16(), MaxVersion: request.GetVersion()},
		}
		return response, nil, true
	})

	var lock sync.Mutex
	var got [][]byte
	cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		lock.Lock()
		defer lock.Unlock()
		data := request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records
		all, err := read(records.Produced, data, new(harshSpace), limit)
		if b, _ := records.Produced(data); err != nil || b.Magic != magic || b.Codec != codec {
			t.Errorf("magic %d, %s: %v", b.Magic, b.Codec, err)
		}
		for _, r := range all {
			got = append(got, bytes.Clone(r.Value))
		}
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: make([]kmsg.ProduceResponseTopicPartition, 1)}}
		return response, nil, true
	})
	if err := send(magic, codec, cluster.ListenAddrs(), values); err != nil {
		t.Fatal(err)
	}
	lock.Lock()
	defer lock.Unlock()
	if !slices.EqualFunc(got, values, bytes.Equal) {
		t.Fatalf("read %d values that differ from the %d sent", len(got), len(values))
	}
}

// eachMagicAndCodec takes the last codec that the client has for each magic.
func eachMagicAndCodec(t *testing.T, last [3]records.Codec, send sender) {
	for magic := range int8(3) {
		for codec := range last[magic] + 1 {
			t.Run(fmt.Sprintf("magic%d/%s", magic, codec), func(t *testing.T) { wantProduced(t, magic, codec, send) })
		}
	}
}

func TestReadsWhatFranzGoWrites(t *testing.T) {
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	last := [3]records.Codec{records.LZ4, records.LZ4, records.Zstd}
	eachMagicAndCodec(t, last, func(_ int8, codec records.Codec, brokers []string, values [][]byte) error {
		client := must(kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DefaultProduceTopic(topic),
			kgo.ProducerBatchCompression(codecs[codec]), kgo.DisableIdempotentWrite(), kgo.ManualFlushing()))
		defer client.Close()
		for _, value := range values {
			client.Produce(t.Context(), kgo.SliceRecord(value), nil)
		}
		return client.Flush(t.Context())
	})
}

func TestReadsWhatSaramaWrites(t *testing.T) {
	last := [3]records.Codec{records.Snappy, records.LZ4, records.Zstd}
	eachMagicAndCodec(t, last, func(magic int8, codec records.Codec, brokers []string, values [][]byte) error {
		config := sarama.NewConfig()
		config.Version = []sarama.KafkaVersion{sarama.V0_9_0_0, sarama.V0_10_2_0, sarama.V2_8_0_0}[magic]
		config.Producer.Compression, config.Producer.Return.Successes = sarama.CompressionCodec(codec), true
		producer, err := sarama.NewSyncProducer(brokers, config)
		if err != nil {
			return err
		}
		defer producer.Close()
		var messages []*sarama.ProducerMessage
		for _, value := range values {
			messages = append(messages, &sarama.ProducerMessage{Topic: topic, Value: sarama.ByteEncoder(value)})
		}
		return producer.SendMessages(messages)
	})
}
