package proxy

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/batchtest"
	"weir/internal/specimen"
	"weir/protocol"
)

const tight = "limits: {memory: 32MiB}\n"

// carriesOn sends an ordinary batch, and one that needs the reserve.
func (b *bed) carriesOn() {
	b.t.Helper()
	w := b.wire()
	w.produce(orders(plain(slices.Repeat([][]byte{b.good(1)}, 500)...)), nil)
	w.produce(orders(plain(slices.Repeat([][]byte{b.bad(1)}, 9000)...)), invalid)
}

func TestPromise8Bounded_ClientsThatStallMidFrameGiveWay(t *testing.T) {
	b := newBed(t, tight)
	var writers sync.WaitGroup
	t.Cleanup(writers.Wait)
	for _, size := range []int{4 << 20, 4 << 20, 1 << 20, 1 << 20, 1 << 20, 64 << 10, 64 << 10, 64 << 10} {
		w := b.wire()
		w.ask(metadataRequest())
		frame := binary.BigEndian.AppendUint32(nil, uint32(size-protocol.SizeLength))
		writers.Go(func() { _, _ = w.Write(append(frame, make([]byte, size-10)...)) }) // weir may hang up first
	}
	eventually(t, "they hold the memory", func() bool { return b.server.budget.Requests.Used() > b.server.budget.Requests.Size()/4 })
	b.carriesOn()
	b.wantLogged("held memory that others waited for")
}

// They take the reserve in turns, which must not be the only way in for everybody else.
func TestPromise8Bounded_OrdinaryFramesPassAQueueOfStalledOnes(t *testing.T) {
	b := newBed(t, tight)
	var writers sync.WaitGroup
	t.Cleanup(writers.Wait)
	const stalled, size = 80, 4 << 20
	start := append(binary.BigEndian.AppendUint32(nil, size-protocol.SizeLength), make([]byte, size/4)...)
	for range stalled {
		w := b.wire()
		w.ask(metadataRequest())
		writers.Go(func() { _, _ = w.Write(start) }) // weir may hang up first
	}
	b.wantLogged("held memory that others waited for")
	w := b.wire()
	for range 5 {
		w.produce(orders(plain(slices.Repeat([][]byte{b.good(1)}, 200)...)), nil)
	}
	if left := b.server.Stats().Connections; left < stalled/2 {
		t.Errorf("the batches passed only once all but %d of the stalled clients were gone", left)
	}
}

func TestPromise8Bounded_ClientsThatNeverReadGiveWay(t *testing.T) {
	b := newBed(t, tight)
	large := plain(make([]byte, 7<<20))
	b.serve(large)
	for range 3 {
		w := b.wire()
		must(t, w.SetReadBuffer(4096))
		w.send(fetchOf(12, 0), fetchOf(12, 0), fetchOf(12, 0))
	}
	for range 2 {
		if got := b.wire().fetch(fetchOf(12, 0)); !bytes.Equal(got.RecordBatches, large) {
			t.Error("the response was changed")
		}
	}
	b.carriesOn()
	b.wantLogged("held memory that others waited for")
}

func TestPromise8Bounded_CompressionBombs(t *testing.T) {
	b := newBed(t, tight)
	var waiting []*wire
	for _, codec := range batchtest.Codecs[1:] {
		bomb := batchtest.Of(make([]byte, 9<<20))
		bomb.Codec = codec
		w := b.wire()
		w.send(orders(bomb.Bytes()), orders(bomb.Bytes()))
		waiting = append(waiting, w)
	}
	b.carriesOn()
	for _, w := range waiting {
		w.wantCodes(kerr.MessageTooLarge)
		w.wantCodes(kerr.MessageTooLarge)
	}
}

func TestPromise8Bounded_EndlessNestingAndHugeArrays(t *testing.T) {
	b := newBed(t, tight)
	const size = 1 << 20
	for _, c := range []struct {
		schema  sr.Schema
		payload []byte
	}{
		{sr.Schema{Schema: `{"type":"record","name":"L","fields":[{"name":"n","type":["null","L"]}]}`}, bytes.Repeat([]byte{2}, size)},
		{sr.Schema{Schema: `{"type":"array","items":"null"}`}, binary.AppendVarint(nil, 1<<40)},
		{sr.Schema{Type: sr.TypeJSON, Schema: `{"items":{"$ref":"#"}}`}, bytes.Repeat([]byte("["), size)},
		{sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto2"; message M { optional group G = 1 {} }`}, append([]byte{0}, bytes.Repeat([]byte{0x0b}, size)...)},
	} {
		b.wire().wantCode(orders(plain(specimen.Framed(b.registry.Register("orders-value", c.schema), c.payload))), "bad_payload")
	}
	b.carriesOn()
}

func TestPromise8Bounded_HugeCounts(t *testing.T) {
	b := newBed(t, tight+"topic_names: a\n"+onFetch("drop"))
	for _, request := range []kmsg.Request{
		&kmsg.ProduceRequest{Version: 7}, &kmsg.FetchRequest{Version: 4}, &kmsg.MetadataRequest{Version: 1}, &kmsg.DeleteACLsRequest{},
	} {
		// Each of these ends with the count of its first array.
		_, frame := protocol.NewRequest(request)
		for _, count := range []int{1<<31 - 1, 1 << 20} {
			claim := append(binary.BigEndian.AppendUint32(slices.Clone(frame[:len(frame)-4]), uint32(count)), bytes.Repeat([]byte{0x7f}, min(count, 1<<20))...)
			binary.BigEndian.PutUint32(claim, uint32(len(claim)-protocol.SizeLength))
			w := b.wire()
			w.write(claim)
			w.wantClosed()
		}
	}
	b.carriesOn()
}

// lyingBroker stands before the cluster, and gives the client "liar" the nonsense in place of any answer.
func (b *bed) lyingBroker(nonsense func(id []byte) []byte) string {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	must(b.t, err)
	var serving sync.WaitGroup
	b.t.Cleanup(func() { socket.Close(); serving.Wait() })
	serving.Go(func() {
		for conn, err := socket.Accept(); err == nil; conn, err = socket.Accept() {
			serving.Go(func() {
				defer conn.Close()
				first := make([]byte, 4096)
				n, _ := conn.Read(first)
				if bytes.Contains(first[:n], []byte("liar")) {
					_, _ = conn.Write(nonsense(first[8:12])) // weir may hang up first
					_, _ = io.Copy(io.Discard, conn)
				} else if broker, err := net.Dial("tcp", b.cluster.ListenAddrs()[0]); err == nil {
					defer broker.Close()
					serving.Go(func() { _, _ = io.Copy(conn, broker) })
					_, _ = io.Copy(broker, io.MultiReader(bytes.NewReader(first[:n]), conn))
				}
			})
		}
	})
	return socket.Addr().String()
}

func TestNonsenseFromABrokerCostsOneConnection(t *testing.T) {
	for name, nonsense := range map[string]func(id []byte) []byte{
		"another protocol": func([]byte) []byte { return []byte("HTTP/1.1 400 Bad Request\r\n\r\n") },
		"an empty frame":   func([]byte) []byte { return make([]byte, 4) },
		"another's answer": func([]byte) []byte { return protocol.Frame([]byte{0, 0, 0, 99, 0, 0, 0, 0}) },
		"a huge count":     func(id []byte) []byte { return protocol.Frame(slices.Concat(id, bytes.Repeat([]byte{0x7f}, 64))) },
	} {
		t.Run(name, func(t *testing.T) {
			b := newBed(t, "")
			b = b.replica(tight + "upstream: {bootstrap: " + b.lyingBroker(nonsense) + "}")
			for _, request := range []kmsg.Request{&kmsg.MetadataRequest{Version: 4}, fetchOf(4, 0)} {
				w := b.wire()
				w.write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("liar")).AppendRequest(nil, request, 1))
				w.wantClosed()
			}
			b.wantLogged("closed a connection")
			b.carriesOn()
		})
	}
}
