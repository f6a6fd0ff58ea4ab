package main

import (
	"bytes"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/batchtest"
	"weir/protocol"
)

const (
	// Requests take turns, so that no branch predictor learns the records by heart.
	distinctBytes = 2 << 20
	// A consumer's default max.partition.fetch.bytes.
	fetchBytes = 1 << 20
)

// load counts records.
type load struct {
	// bytes are those of the encoded records before compression, and wireBytes those of whole batches.
	bytes, wireBytes int
	records, bad     int
}

func (l *load) add(more load) {
	*l = load{l.bytes + more.bytes, l.wireBytes + more.wireBytes, l.records + more.records, l.bad + more.bad}
}

// exchange is a request that is sent again and again.
type exchange struct {
	load
	call    protocol.Call
	frame   []byte
	topicAt int
	// For Produce, how many partitions must be acknowledged; for Fetch, the response that must come.
	partitions int
	response   []byte
}

func (b *bed) traffic() (exchanges []*exchange) {
	for size := 0; size < distinctBytes; {
		e := b.exchange(false)
		exchanges, size = append(exchanges, e), size+e.bytes
	}
	return exchanges
}

// exchange makes a request of new records. Planted, its very last record is bad.
func (b *bed) exchange(planted bool) *exchange {
	if b.fetch {
		return b.fetchExchange(planted)
	}
	e := &exchange{partitions: b.partitions}
	topic := kmsg.ProduceRequestTopic{Topic: topicName(0)}
	for p := range b.partitions {
		batch := b.batch(&e.load, 0, planted && p == b.partitions-1)
		topic.Partitions = append(topic.Partitions, kmsg.ProduceRequestTopicPartition{Partition: int32(p), Records: batch})
	}
	request := &kmsg.ProduceRequest{Version: 12, Acks: -1, TimeoutMillis: 30_000, Topics: []kmsg.ProduceRequestTopic{topic}}
	if b.magic != batchtest.Magic2 {
		request.Version = 2
	}
	return e.of(request)
}

func (b *bed) fetchExchange(planted bool) *exchange {
	e, offset := new(exchange), int64(b.seed)
	stored := kmsg.NewFetchResponseTopicPartition()
	for left := fetchBytes / b.batchBytes; left > 0; left-- {
		stored.RecordBatches = append(stored.RecordBatches, b.batch(&e.load, int64(b.seed), planted && left == 1)...)
	}
	stored.HighWatermark, stored.LastStableOffset = 1<<40, 1<<40

	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.FetchOffset, wanted.PartitionMaxBytes = offset, fetchBytes
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.MaxWaitMillis, request.MinBytes = 12, 500, 1
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topicName(0), Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}

	response := kmsg.NewPtrFetchResponse()
	response.Topics = []kmsg.FetchResponseTopic{{Topic: topicName(0), Partitions: []kmsg.FetchResponseTopicPartition{stored}}}
	e.response = e.of(request).call.EncodeResponse(response)
	b.broker.can(offset, e.response)
	return e
}

func (e *exchange) of(request kmsg.Request) *exchange {
	e.call, e.frame = protocol.NewRequest(request)
	e.topicAt = bytes.Index(e.frame, []byte(topicName(0)))
	return e
}

// batch fills a batch as a producer does: until another record of the size would not fit.
func (b *bed) batch(total *load, offset int64, planted bool) []byte {
	const batchHeader, recordOverhead, envelopeOverhead = 61, 14, 110 // about
	batch := batchtest.Batch{Codec: b.codec, Format: b.magic, BaseOffset: offset, Timestamp: 1_790_000_000_000}
	for room, last := b.batchBytes-batchHeader, false; !last; {
		b.seed++
		payload := b.shape.payload(b.seed)
		size := len(payload) + recordOverhead
		if b.sealed {
			size += envelopeOverhead
		}
		room -= size
		last = room < size
		if planted && last || b.badEvery > 0 && b.seed%uint64(b.badEvery) == 0 {
			payload, _ = b.spoil(payload)
			total.bad++
		}
		batch.Records = append(batch.Records, b.record(payload))
	}
	encoded := batch.Bytes()
	total.add(load{bytes: len(batch.Plain()), wireBytes: len(encoded), records: len(batch.Records)})
	return encoded
}

func (b *bed) record(payload []byte) batchtest.Record {
	value := b.shape.framed(b.schemaIDs[b.seed%uint64(b.schemas)], payload)
	if b.sealed {
		return b.sealer.seal(value)
	}
	return batchtest.Record{Value: value}
}

// check returns nil if every batch was acknowledged, or fetched byte for byte.
func (e *exchange) check(frame []byte) error {
	if e.response != nil {
		const afterID = protocol.SizeLength + 4
		if !bytes.Equal(frame[afterID:], e.response[afterID:]) {
			return fmt.Errorf("a Fetch response of %d bytes is not the broker's, of %d", len(frame), len(e.response))
		}
		return nil
	}
	var response kmsg.ProduceResponse
	if err := e.call.DecodeResponse(frame, &response); err != nil {
		return err
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != e.partitions {
		return fmt.Errorf("a response does not answer for %d partitions", e.partitions)
	}
	for _, p := range response.Topics[0].Partitions {
		if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
			if p.ErrorMessage != nil {
				err = fmt.Errorf("%w (%s)", err, *p.ErrorMessage)
			}
			return err
		}
	}
	return nil
}
