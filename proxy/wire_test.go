package proxy

import (
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/batchtest"
	"weir/protocol"
)

// wire is a client that sends exactly what it is told to.
type wire struct {
	*net.TCPConn
	t       *testing.T
	waiting []protocol.Call
	lastID  int32
}

func (b *bed) wire() *wire { return dialWire(b.t, b.address()) }

func dialWire(t *testing.T, address string) *wire {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(deadline)))
	return &wire{TCPConn: conn.(*net.TCPConn), t: t, lastID: 7000}
}

// send writes the requests in one go.
func (w *wire) send(requests ...kmsg.Request) {
	w.t.Helper()
	var out []byte
	for _, request := range requests {
		w.lastID += 3
		out = append(out, kmsg.NewRequestFormatter(kmsg.FormatterClientID("wire")).AppendRequest(nil, request, w.lastID)...)
		if produce, isProduce := request.(*kmsg.ProduceRequest); !isProduce || produce.Acks != 0 {
			w.waiting = append(w.waiting, protocol.Call{Key: kmsg.Key(request.Key()), Version: request.GetVersion(), CorrelationID: w.lastID})
		}
	}
	w.write(out)
}

func (w *wire) write(data []byte) {
	w.t.Helper()
	_, err := w.Write(data)
	must(w.t, err)
}

func (w *wire) frame() []byte {
	w.t.Helper()
	frame := make([]byte, protocol.SizeLength)
	_, err := io.ReadFull(w, frame)
	must(w.t, err)
	frame = append(frame, make([]byte, protocol.FrameSize(frame)-len(frame))...)
	_, err = io.ReadFull(w, frame[protocol.SizeLength:])
	must(w.t, err)
	return frame
}

func (w *wire) receive() kmsg.Response {
	w.t.Helper()
	call, frame := w.waiting[0], w.frame()
	w.waiting = w.waiting[1:]
	if id, _ := protocol.ResponseID(frame); id != call.CorrelationID {
		w.t.Fatalf("got the answer to request %d, want that to %d", id, call.CorrelationID)
	}
	response := call.Key.Response()
	must(w.t, call.DecodeResponse(frame, response))
	return response
}

func (w *wire) ask(request kmsg.Request) kmsg.Response {
	w.t.Helper()
	w.send(request)
	return w.receive()
}

func (w *wire) wantClosed() {
	w.t.Helper()
	if n, err := w.Read(make([]byte, 1)); n > 0 || errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Fatalf("the connection stayed open: read %d bytes, %v", n, err)
	}
}

// wantCodes receives a Produce response, and checks its partitions' errors in the order listed. Nil is success.
func (w *wire) wantCodes(want ...*kerr.Error) (partitions []kmsg.ProduceResponseTopicPartition) {
	w.t.Helper()
	var got []*kerr.Error
	for _, topic := range w.receive().(*kmsg.ProduceResponse).Topics {
		for _, partition := range topic.Partitions {
			got, partitions = append(got, kerr.TypedErrorForCode(partition.ErrorCode)), append(partitions, partition)
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("got %v, want %v", got, want)
	}
	return partitions
}

func (w *wire) produce(request *kmsg.ProduceRequest, want ...*kerr.Error) []kmsg.ProduceResponseTopicPartition {
	w.t.Helper()
	w.send(request)
	return w.wantCodes(want...)
}

func (w *wire) newProducer() int64 {
	w.t.Helper()
	return w.ask(kmsg.NewPtrInitProducerIDRequest()).(*kmsg.InitProducerIDResponse).ProducerID
}

func to(topic string, partition int32, batch []byte) kmsg.ProduceRequestTopic {
	return kmsg.ProduceRequestTopic{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}}}
}

func produceOf(version int16, topics ...kmsg.ProduceRequestTopic) *kmsg.ProduceRequest {
	return &kmsg.ProduceRequest{Version: version, Acks: -1, TimeoutMillis: 60_000, Topics: topics}
}

// orders is a request for partition 0 of that topic.
func orders(batch []byte) *kmsg.ProduceRequest { return produceOf(9, to("orders", 0, batch)) }

// hasty gives weir little time to wait for a registry that is down.
func hasty(request *kmsg.ProduceRequest) *kmsg.ProduceRequest {
	request.TimeoutMillis = 100
	return request
}

func unacked(request *kmsg.ProduceRequest) *kmsg.ProduceRequest {
	request.Acks = 0
	return request
}

func plain(values ...[]byte) []byte { return batchtest.Of(values...).Bytes() }

func sequenced(producer int64, sequence int32, values ...[]byte) []byte {
	batch := batchtest.Of(values...)
	batch.Producer = &batchtest.Producer{ID: producer, Sequence: sequence}
	return batch.Bytes()
}

func metadataRequest() *kmsg.MetadataRequest { return &kmsg.MetadataRequest{Version: 12} }

var (
	invalid = kerr.InvalidRecord
	retry   = kerr.NotEnoughReplicas
)
