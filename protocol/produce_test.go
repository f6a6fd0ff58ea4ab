package protocol

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func sampleProduce(version int16) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: version, TransactionID: new("txn"), Acks: -1, TimeoutMillis: 1500, Topics: []kmsg.ProduceRequestTopic{
		{Topic: "a", TopicID: TopicID{1}, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: []byte("first")}, {Partition: 3}}},
		{Topic: "b", TopicID: TopicID{2}, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 1, Records: bytes.Repeat([]byte("x"), 300)}}},
	}}
}

func frameOf(request kmsg.Request) []byte {
	_, frame := NewRequest(request)
	return frame
}

func (p *Produce) parseFrame(frame []byte) error {
	request, err := ParseRequest(frame)
	if err != nil {
		return err
	}
	return p.Parse(request)
}

// agreesWithKmsg reports whether a reader that shares no code with Parse finds the same batches.
func (p *Produce) agreesWithKmsg() bool {
	var decoded kmsg.ProduceRequest
	if p.Decode(&decoded) != nil {
		return false
	}
	var want []PartitionBatch
	for _, topic := range decoded.Topics {
		for _, partition := range topic.Partitions {
			want = append(want, PartitionBatch{[]byte(topic.Topic), topic.TopicID, partition.Partition, partition.Records})
		}
	}
	return p.Acks == decoded.Acks && slices.EqualFunc(p.Batches, want, func(a, b PartitionBatch) bool {
		return bytes.Equal(a.Topic, b.Topic) && a.TopicID == b.TopicID && a.Partition == b.Partition && bytes.Equal(a.Records, b.Records)
	})
}

func TestProduceIsLocatedAndWrittenAgainInEveryVersion(t *testing.T) {
	var p Produce
	for version := range MaxVersion(kmsg.Produce) + 1 {
		request := sampleProduce(version)
		frame := frameOf(request)
		if err := p.parseFrame(frame); err != nil || len(p.Batches) != 3 || !p.agreesWithKmsg() ||
			p.Timeout != 1500*time.Millisecond || (string(p.TransactionalID) == "txn") != (version >= 3) {
			t.Fatalf("v%d: %+v, %v", version, p, err)
		}
		if got := slices.Concat(p.With(p.Batches)...); !bytes.Equal(got, frame) {
			t.Errorf("v%d, written again: %x", version, got)
		}
		fewer := slices.Clone(p.Batches[1:])
		fewer[1].Records = []byte("other")
		request.Topics[0].Partitions, request.Topics[1].Partitions[0].Records = request.Topics[0].Partitions[1:], fewer[1].Records
		if got := slices.Concat(p.With(fewer)...); !bytes.Equal(got, frameOf(request)) {
			t.Errorf("v%d, with other batches: %x", version, got)
		}
		if allocations := testing.AllocsPerRun(10, func() { _ = p.parseFrame(frame) }); allocations > 0 {
			t.Errorf("v%d costs %v allocations", version, allocations)
		}
	}
}

func TestPromise1NothingUncheckedGetsThrough_AProduceMustEndWithItsFrame(t *testing.T) {
	var p Produce
	for version := range MaxVersion(kmsg.Produce) + 1 {
		frame := append(frameOf(sampleProduce(version)), 0)
		for length := SizeLength; length <= len(frame); length++ {
			if err := p.parseFrame(frame[:length]); errors.Is(err, ErrMalformed) == (length == len(frame)-1) {
				t.Errorf("v%d, %d bytes of %d: %v", version, length, len(frame)-1, err)
			}
		}
	}
}

func TestPromise8Bounded_PartitionsOfOneProduce(t *testing.T) {
	for partitions, want := range map[int]bool{MaxPartitions: true, MaxPartitions + 1: false} {
		request := sampleProduce(9)
		request.Topics[1].Partitions = make([]kmsg.ProduceRequestTopicPartition, partitions-2)
		if err := new(Produce).parseFrame(frameOf(request)); (err == nil) != want || err != nil && !strings.Contains(err.Error(), "send fewer") {
			t.Errorf("%d partitions: %v", partitions, err)
		}
	}
}

func FuzzProduce(f *testing.F) {
	for version := range MaxVersion(kmsg.Produce) + 1 {
		f.Add(frameOf(sampleProduce(version))[SizeLength+2:])
	}
	f.Fuzz(func(t *testing.T, afterKey []byte) {
		var p, again Produce
		if p.parseFrame(Frame(append([]byte{0, 0}, afterKey...))) != nil {
			return
		}
		err := again.parseFrame(slices.Concat(p.With(p.Batches)...))
		if err != nil || len(again.Batches) != len(p.Batches) || !again.agreesWithKmsg() {
			t.Errorf("written again: %+v, %v", again, err)
		}
		// kmsg refuses a null topic, which weir reads as the empty name.
		if p.Decode(new(kmsg.ProduceRequest)) == nil && !p.agreesWithKmsg() {
			t.Errorf("kmsg finds other batches than %+v", p.Batches)
		}
	})
}
