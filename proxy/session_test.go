package proxy

import (
	"bytes"
	"errors"
	"net"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/protocol"
)

func longPoll(topic string) *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.Version, request.MaxWaitMillis, request.MinBytes = 12, 60_000, 1
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.PartitionMaxBytes = 1 << 20
	request.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return request
}

func TestOwnAnswersTakeTheirTurnWhileRequestsStayPipelined(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.produce(orders(plain(b.bad(0))), invalid)
	w.send(longPoll("notes"), orders(plain(b.bad(1))), metadataRequest(), orders(plain(b.good(1))), orders(plain(b.bad(2))))
	eventually(t, "weir has read past the long poll", func() bool { return len(b.events.of(audit.Violation)) == 3 })
	b.wire().produce(produceOf(9, to("notes", 0, plain([]byte("wake up")))), nil)
	if fetched := w.receive().(*kmsg.FetchResponse); len(fetched.Topics[0].Partitions[0].RecordBatches) == 0 {
		t.Error("the long poll timed out")
	}
	w.wantCodes(invalid)
	w.receive()
	w.wantCodes(nil)
	w.wantCodes(invalid)
}

func TestDeepPipelineKeepsItsOrder(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	var requests []kmsg.Request
	for i := range 3000 {
		requests = append(requests, orders(plain([][]byte{b.good(i), b.bad(i), b.good(i)}[i%3])))
	}
	w.send(requests...)
	for i := range requests {
		w.wantCodes([]*kerr.Error{nil, invalid, nil}[i%3])
	}
}

func TestFramesMayComeAByteAtATime(t *testing.T) {
	b := newBed(t, "")
	w, request := b.wire(), produceOf(9, to("notes", 0, plain(bytes.Repeat([]byte("x"), 2*smallBuffer))))
	call, frame := protocol.NewRequest(request)
	for i := range frame {
		w.write(frame[i : i+1])
	}
	w.waiting = append(w.waiting, call)
	w.wantCodes(nil)
}

func TestApiVersionsAreClamped(t *testing.T) {
	b := newBed(t, "")
	b.cluster.ControlKey(int16(kmsg.ApiVersions), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.ApiVersionsResponse)
		response.ApiKeys = []kmsg.ApiVersionsResponseApiKey{
			{ApiKey: 0, MaxVersion: 99}, {ApiKey: 1, MinVersion: 98, MaxVersion: 99}, {ApiKey: 3, MinVersion: 4, MaxVersion: 9},
			{ApiKey: 18, MaxVersion: 5}, {ApiKey: 58}, {ApiKey: 500},
		}
		return response, nil, true
	})
	w := b.wire()
	w.send(&kmsg.ApiVersionsRequest{Version: 5})
	w.waiting[0].Version = 0
	if got := w.receive().(*kmsg.ApiVersionsResponse); got.ErrorCode != kerr.UnsupportedVersion.Code || got.ApiKeys[0].MaxVersion != 4 {
		t.Errorf("a version too new got %+v", got)
	}
	var got []int16
	for _, api := range w.ask(&kmsg.ApiVersionsRequest{Version: 4}).(*kmsg.ApiVersionsResponse).ApiKeys {
		got = append(got, api.ApiKey, api.MinVersion, api.MaxVersion)
	}
	if want := []int16{0, 0, 13, 3, 4, 9, 18, 0, 4}; !slices.Equal(got, want) {
		t.Errorf("offered %v, want %v", got, want)
	}
}

func TestWhatWeirCannotReadEndsTheConnectionAfterEarlierAnswers(t *testing.T) {
	b := newBed(t, "limits: {request_bytes: 1MiB}")
	_, future := protocol.NewRequest(produceOf(14, to("orders", 0, plain(b.bad(1)))))
	_, envelope := protocol.NewRequest(&kmsg.EnvelopeRequest{RequestData: future})
	_, cut := protocol.NewRequest(orders(plain(b.bad(1))))
	for logged, frame := range map[string][]byte{
		"Produce v14: weir does not offer":   future,
		"Envelope v0: weir does not offer":   envelope,
		"API 500 v0: weir does not offer":    protocol.Frame([]byte{1, 244, 0, 0, 0, 0, 0, 1, 0, 0}),
		"does not end where its frame does":  protocol.Frame(cut[4 : len(cut)-9]),
		"header is cut short":                protocol.Frame(nil),
		"over limits.request_bytes (1.0MiB)": kbin.AppendInt32(nil, 2<<20),
		"the client speaks TLS":              {0x16, 3, 1, 0},
	} {
		w := b.wire()
		w.send(metadataRequest())
		w.write(frame)
		w.receive()
		w.wantClosed()
		b.wantLogged(logged)
	}
	b.wantStored("orders", 0)
}

func TestPromise8Bounded_ASizeIsNoClaimOnMemory(t *testing.T) {
	b := newBed(t, "")
	const liars, sent = 20, 2 * smallBuffer
	for range liars {
		b.wire().write(append(kbin.AppendInt32(nil, 90<<20), make([]byte, sent)...))
	}
	eventually(t, "the bytes are read", func() bool { return b.server.budget.Requests.Used() >= liars*sent })
	b.wire().produce(orders(plain(b.good(1))), nil)
	if held := b.server.budget.Requests.Used(); held > 4*liars*sent {
		t.Errorf("%d bytes are held for %d", held, liars*sent)
	}
}

func TestPromise8Bounded_Connections(t *testing.T) {
	b := newBed(t, "limits: {connections: 1}")
	first := b.wire()
	first.ask(metadataRequest())
	// The reset can come before the dial has returned.
	second, err := net.Dial("tcp", b.address())
	if err == nil {
		defer second.Close()
		must(t, second.SetDeadline(time.Now().Add(deadline)))
		_, err = second.Read(make([]byte, 1))
	}
	if !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the connection over the limit ended with %v", err)
	}
	b.wantLogged("raise limits.connections")
	first.ask(metadataRequest())
}

func TestPanicCostsOneConnection(t *testing.T) {
	if err := recovering(func() error { panic("boom") }); err == nil || isHangUp(err) {
		t.Errorf("a panic became %v", err)
	}
}

func TestBrokerThatHangsUpEndsTheClientsConnection(t *testing.T) {
	b := newBed(t, "")
	b.cluster.ControlKey(int16(kmsg.ListGroups), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("down"), true })
	w := b.wire()
	w.send(kmsg.NewPtrListGroupsRequest())
	w.wantClosed()
}

func TestGroupsTransactionsAndAdminCallsPassThrough(t *testing.T) {
	b := newBed(t, "", kfake.NumBrokers(3))
	ctx := b.context()
	producer := b.client(kgo.TransactionalID("tx"), kgo.DefaultProduceTopic("orders"))
	for _, values := range [][][]byte{{b.good(1), b.bad(1)}, {b.good(2)}} {
		must(t, producer.BeginTransaction())
		var failure error
		for _, value := range values {
			failure = errors.Join(failure, producer.ProduceSync(ctx, &kgo.Record{Value: value}).FirstErr())
		}
		if errors.Is(failure, invalid) != (len(values) == 2) {
			t.Fatalf("the transaction met %v", failure)
		}
		must(t, producer.EndTransaction(ctx, failure == nil))
	}

	consumer := b.client(kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("orders"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	wantValues(t, b.poll(consumer, 1), b.good(2))
	must(t, consumer.CommitUncommittedOffsets(ctx))
	offsets, err := kadm.NewClient(b.client()).FetchOffsets(ctx, "readers")
	must(t, err)
	if at := offsets["orders"][0].At; at < 3 {
		t.Errorf("the group is at %d", at)
	}
}
