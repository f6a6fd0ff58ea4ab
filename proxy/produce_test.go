package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/internal/batchtest"
	"weir/validate"
)

const badReason = "bad_payload: value $.lines[1].title: string is not UTF-8 (schema 1, orders-value v1)"

func TestRejectionHasAReasonPerRecordAndSparesOtherPartitions(t *testing.T) {
	b := newBed(t, "")
	request := produceOf(9,
		to("orders", 1, plain(b.good(1))),
		to("notes", 0, plain([]byte("free text"))),
		to("orders", 0, plain(b.good(2), b.bad(3), nil, []byte("text"))))
	refused := b.wire().produce(request, invalid, nil, nil)[0]

	reasons := refused.ErrorRecords
	if len(reasons) != 2 || reasons[0].RelativeOffset != 1 || *reasons[0].ErrorMessage != badReason ||
		reasons[1].RelativeOffset != 3 || !strings.HasPrefix(*reasons[1].ErrorMessage, "no_schema_id: ") {
		t.Errorf("reasons are %+v", reasons)
	}
	if refused.Partition != 0 || refused.BaseOffset != -1 || !strings.Contains(*refused.ErrorMessage, badReason) {
		t.Errorf("the refusal is %+v", refused)
	}
	b.wantStored("orders", 0)
	b.wantStored("orders", 1, b.good(1))
	b.wantStored("notes", 0, []byte("free text"))

	got := b.events.of(audit.Violation)
	if len(got) != 2 || got[0].Topic != "orders" || got[0].Code != validate.BadPayload || got[0].Path != "$.lines[1].title" ||
		got[0].Action != "reject" || got[0].ID != "wire" || got[0].Count != 1 || got[0].Contract != "default" {
		t.Errorf("events are %+v", got)
	}
}

func TestPromise1NothingUncheckedGetsThrough_InAnyVersionOrCodec(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	for version := range int16(14) {
		for _, codec := range batchtest.Codecs {
			batch := batchtest.Of(b.good(1), b.bad(2))
			batch.Codec = codec
			if version < 3 {
				if batch.Format = batchtest.Format(1 + version%2); codec.Number() == 4 {
					continue
				}
			}
			topic := to("orders", 0, batch.Bytes())
			topic.TopicID = b.cluster.TopicInfo("orders").TopicID
			w.produce(produceOf(version, topic), invalid)
		}
	}
	b.wantStored("orders", 0)
}

func TestPromise1NothingUncheckedGetsThrough_WhenTheBatchCannotBeRead(t *testing.T) {
	b := newBed(t, "limits: {batch_bytes: 64KiB}\ntopics: [{match: orders, on_violation: tag}]")
	w := b.wire()
	damaged := plain(b.good(1))
	damaged[len(damaged)-3]++
	bomb := batchtest.Of(make([]byte, 1<<20))
	bomb.Codec = batchtest.Zstd

	w.produce(orders(damaged), kerr.CorruptMessage)
	w.produce(orders(append(plain(b.good(1)), plain(b.bad(1))...)), invalid)
	w.produce(orders(bomb.Bytes()), kerr.MessageTooLarge)
	b.wantStored("orders", 0)
	if got := b.events.of(audit.Refused); len(got) != 3 {
		t.Errorf("events are %+v", got)
	}
}

func TestPromise1NothingUncheckedGetsThrough_ByTopicID(t *testing.T) {
	b := newBed(t, "")
	byID := func(id [16]byte, value []byte) *kmsg.ProduceRequest {
		topic := to("", 0, plain(value))
		topic.TopicID = id
		return produceOf(13, topic)
	}
	w, first := b.wire(), b.cluster.TopicInfo("orders").TopicID
	w.produce(byID(first, b.bad(1)), invalid)
	w.produce(byID([16]byte{1}, b.bad(1)), kerr.UnknownTopicID)
	w.produce(byID([16]byte{}, b.bad(1)), kerr.UnknownTopicID)

	must(t, b.cluster.DeleteTopic("orders"))
	must(t, b.cluster.CreateTopic("orders", 1, nil))
	second := b.cluster.TopicInfo("orders").TopicID
	w.produce(byID(second, b.bad(1)), invalid)
	w.produce(byID(second, b.good(1)), nil)
	b.wantStored("orders", 0, b.good(1))
}

func TestPromise2AcknowledgedMeansStored_OnePartitionNamedTwice(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.send(produceOf(9, to("orders", 0, plain(b.bad(1))), to("orders", 0, plain(b.good(1)))))
	w.wantClosed()
	b.wantStored("orders", 0)
}

func TestPromise3ValidTrafficIsUntouched(t *testing.T) {
	b := newBed(t, "topics: [{match: orders, on_violation: tag}]")
	received := make(chan []byte, 1)
	b.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Count: -1, Observe: true, When: func(request kmsg.Request) bool {
		select {
		case received <- bytes.Clone(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records):
		default:
		}
		return false
	}})
	w := b.wire()
	for _, codec := range batchtest.Codecs {
		batch := batchtest.Of(b.good(1), nil, b.good(2))
		batch.Codec = codec
		// Beside a refused batch too, where the request is written anew.
		w.produce(produceOf(9, to("refunds", 0, plain(b.bad(1))), to("orders", 0, batch.Bytes())), invalid, nil)
		if !bytes.Equal(<-received, batch.Bytes()) {
			t.Errorf("%s: the batch was changed beside a refused one", codec)
		}
		w.produce(orders(batch.Bytes()), nil)
		if !bytes.Equal(<-received, batch.Bytes()) {
			t.Errorf("%s: the batch was changed", codec)
		}
	}
}

func TestPromise7PayloadsStayPrivate_InErrorsEventsAndLogs(t *testing.T) {
	b := newBed(t, "")
	values := [][]byte{b.bad(1), []byte(secret), []byte("\x00" + secret), []byte("\x01" + secret)}
	refused := b.wire().produce(orders(plain(values...)), invalid)
	b = b.replica("topics: [{match: orders, on_violation: tag}]")
	b.wire().produce(orders(plain(values...)), nil)

	said, err := json.Marshal(refused)
	must(t, err)
	everything := fmt.Sprint(string(said), b.events.of(audit.Violation), b.log.String())
	for _, record := range b.stored("orders", 0) {
		everything += string(record.Headers[0].Value)
	}
	// The first bytes of an unframed payload also read as an ID, in decimal or in hexadecimal.
	for _, form := range []string{"hunter2", "1752526452", "68756e74"} {
		if strings.Contains(everything, form) {
			t.Errorf("%s is in %s", form, everything)
		}
	}
}

func TestTagMarksOnlyTheBadRecordsAndKeepsTheSequence(t *testing.T) {
	b := newBed(t, "topics: [{match: orders, on_violation: tag}]")
	for i, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		client := b.client(kgo.ProducerBatchCompression(codec), kgo.DefaultProduceTopic("orders"))
		for range 2 {
			own := []kgo.RecordHeader{{Key: "trace", Value: []byte("1")}}
			must(t, client.ProduceSync(b.context(), &kgo.Record{Value: b.good(i)}, &kgo.Record{Value: b.bad(i), Headers: own}).FirstErr())
		}
	}
	stored := b.stored("orders", 0)
	if len(stored) != 20 {
		t.Fatalf("%d records are stored", len(stored))
	}
	want := `{"code":"bad_payload","part":"value","path":"$.lines[1].title","reason":"` + badReason + `","schema_id":1}`
	for i := 0; i < len(stored); i += 2 {
		wantValues(t, stored[i:i+2], b.good(i/4), b.bad(i/4))
		if h := stored[i+1].Headers; len(stored[i].Headers) != 0 || len(h) != 2 || h[0].Key != "trace" || h[1].Key != "weir-violation" || string(h[1].Value) != want {
			t.Errorf("headers are %q and %q", stored[i].Headers, h)
		}
	}
}

func TestTagRejectsABatchWithNoRoomForHeaders(t *testing.T) {
	b := newBed(t, "topics: [{match: orders, on_violation: tag}]")
	batch := batchtest.Of(b.bad(1))
	batch.Format = batchtest.Magic1
	b.wire().produce(produceOf(2, to("orders", 0, batch.Bytes())), invalid)
	if got := b.events.of(audit.Violation); len(got) != 1 || got[0].Action != "reject" {
		t.Errorf("events are %+v", got)
	}
}

func TestAuditAndObserveStoreTheRecordUntouchedAndLogIt(t *testing.T) {
	for _, yaml := range []string{"topics: [{match: orders, on_violation: audit}]", "mode: observe"} {
		t.Run(yaml, func(t *testing.T) {
			b := newBed(t, yaml)
			// The first batch goes on before the registry has answered, and is judged afterwards.
			for round := 1; round <= 2; round++ {
				b.wire().produce(orders(plain(b.bad(1))), nil)
				eventually(t, "the violation is logged", func() bool { return len(b.events.of(audit.Violation)) == round })
			}
			stored := b.stored("orders", 0)
			wantValues(t, stored, b.bad(1), b.bad(1))
			if event := b.events.of(audit.Violation)[0]; event.Action != "audit" || event.Reason != badReason || len(stored[1].Headers) > 0 {
				t.Errorf("the event is %+v, and the headers are %q", event, stored[1].Headers)
			}
		})
	}
}

func TestWhatCannotBeLoggedIsNotDone(t *testing.T) {
	b := newBed(t, "topics: [{match: orders, on_violation: tag}]")
	b.events.failWith(errors.New("disk full"))
	w := b.wire()
	w.produce(orders(plain(b.bad(1))), retry)
	w.produce(orders(plain(b.good(1))), nil)
	b.wantStored("orders", 0, b.good(1))
}

func TestAcksZeroLosesOnlyTheBadBatchesEvenIfTheClientHangsUpAtOnce(t *testing.T) {
	b := newBed(t, "")
	var requests []kmsg.Request
	var want [][]byte
	for i := range 50 {
		requests, want = append(requests, unacked(orders(plain(b.bad(i)))), unacked(orders(plain(b.good(i))))), append(want, b.good(i))
	}
	w := b.wire()
	w.send(requests...)
	w.Close()
	eventually(t, "the good records are stored", func() bool { return b.count("orders", 0) >= len(want) })
	b.wantStored("orders", 0, want...)
}

func TestAcksZeroToAnUnknownTopicIDHangsUpAsABrokerDoes(t *testing.T) {
	b := newBed(t, "")
	topic := to("", 0, plain(b.good(1)))
	topic.TopicID = [16]byte{9}
	w := b.wire()
	w.send(unacked(produceOf(13, topic)))
	w.wantClosed()
}

func TestLargeBatchesPassUnderASmallBudget(t *testing.T) {
	b := newBed(t, "limits: {memory: 16MiB}", kfake.BrokerConfigs(map[string]string{"message.max.bytes": "4000000"}))
	var values [][]byte
	for i := range 3000 {
		values = append(values, b.good(i))
	}
	request, results := orders(plain(values...)), make(chan error)
	const clients = 12
	for range clients {
		client := b.client()
		go func() {
			own := *request
			own.Topics = []kmsg.ProduceRequestTopic{request.Topics[0]}
			own.Topics[0].TopicID = b.cluster.TopicInfo("orders").TopicID
			_, err := client.Broker(0).Request(b.context(), &own)
			results <- err
		}()
	}
	for range clients {
		must(t, <-results)
	}
	if got := b.count("orders", 0); got != clients*len(values) {
		t.Errorf("%d records are stored", got)
	}
}
