package protocol

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
)

// MaxPartitions is how many partitions, or topics, one Produce request may name.
const MaxPartitions = 65536

const (
	produceTransactionsFrom = 3
	produceTopicIDsFrom     = 13
)

// TopicID names a topic in newer requests. A topic that is made again gets a new one.
type TopicID = [16]byte

// Produce is a Produce request, located in place. kmsg would allocate for whatever counts
// a client claims, and copy every batch to write the request again.
type Produce struct {
	Request
	TransactionalID []byte
	Acks            int16
	Timeout         time.Duration
	Batches         []PartitionBatch

	head []byte // the frame up to the topics
}

// PartitionBatch is one partition's records in a Produce request.
type PartitionBatch struct {
	Topic     []byte
	TopicID   TopicID
	Partition int32
	Records   []byte
}

// UsesTopicIDs reports whether the batches name their topics by ID alone.
func (p *Produce) UsesTopicIDs() bool { return p.Version >= produceTopicIDsFrom }

// Parse locates the batches of a request, reusing the memory of the last one.
func (p *Produce) Parse(request Request) error {
	*p = Produce{Request: request, Batches: p.Batches[:0]}
	r := fields{kbin.Reader{Src: request.Body}, request.flexible()}
	if p.Version >= produceTransactionsFrom {
		p.TransactionalID = r.text()
	}
	p.Acks = r.Int16()
	p.Timeout = time.Duration(r.Int32()) * time.Millisecond
	p.head = request.Frame[:len(request.Frame)-len(r.Src)]

	topics := r.count()
	for ; topics > 0 && r.Ok(); topics-- {
		var batch PartitionBatch
		if p.UsesTopicIDs() {
			batch.TopicID = r.Uuid()
		} else {
			batch.Topic = r.text()
		}
		partitions := r.count()
		if max(topics, len(p.Batches)+partitions) > MaxPartitions {
			return fmt.Errorf("%s names more than %d partitions; send fewer at a time", p.Call, MaxPartitions)
		}
		for ; partitions > 0 && r.Ok(); partitions-- {
			batch.Partition, batch.Records = r.Int32(), r.bytes()
			p.Batches = append(p.Batches, batch)
			r.tags()
		}
		r.tags()
	}
	r.tags()
	if !r.Ok() || len(r.Src) > 0 {
		return fmt.Errorf("%w: %s does not end where its frame does", ErrMalformed, p.Call)
	}
	return nil
}

// With returns the request with other batches, as pieces to write in order. The records are not copied.
func (p *Produce) With(batches []PartitionBatch) [][]byte {
	var topics [][]PartitionBatch
	for start, i := 0, 1; i <= len(batches); i++ {
		if i == len(batches) || batches[i].TopicID != batches[start].TopicID || string(batches[i].Topic) != string(batches[start].Topic) {
			topics, start = append(topics, batches[start:i]), i
		}
	}

	w := pieces{flexible: p.flexible()}
	w.open = append(w.open, p.head...)
	w.length(len(topics))
	for _, topic := range topics {
		if p.UsesTopicIDs() {
			w.open = kbin.AppendUuid(w.open, topic[0].TopicID)
		} else {
			w.text(topic[0].Topic)
		}
		w.length(len(topic))
		for _, batch := range topic {
			w.open = kbin.AppendInt32(w.open, batch.Partition)
			w.borrowed(batch.Records)
			w.tags()
		}
		w.tags()
	}
	w.tags()
	return w.frame()
}
