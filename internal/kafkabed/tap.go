//go:build interop

package kafkabed

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Tap relays Kafka's frames from one address to another, unchanged, and notes them in the
// Traffic. It finds each connection's process before it lets a byte through, so that a client
// which waits for any answer cannot slip by, however short its connection.
func (t *Traffic) Tap(address, target string) (io.Closer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go t.relay(client, target)
		}
	}()
	return listener, nil
}

// tapped is one connection through a tap.
type tapped struct {
	traffic *Traffic
	process int
	waiting sync.Map // correlation ID -> *Exchange
}

func (t *Traffic) relay(client net.Conn, target string) {
	defer client.Close()
	conn := &tapped{traffic: t, process: owner(client)}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		copyFrames(server, client, conn.noteRequest)
		_ = server.(*net.TCPConn).CloseWrite() // answers may still be on their way
	}()
	copyFrames(client, server, conn.noteResponse)
}

func copyFrames(to io.Writer, from io.Reader, note func(frame []byte)) {
	const largest = 256 << 20
	for {
		var prefix [4]byte
		if _, err := io.ReadFull(from, prefix[:]); err != nil {
			return
		}
		size := binary.BigEndian.Uint32(prefix[:])
		if size > largest { // no Kafka frame, but TLS, say
			note(nil)
			if _, err := to.Write(prefix[:]); err == nil {
				_, _ = io.Copy(to, from) // either side's end is the connection's
			}
			return
		}
		frame := append(prefix[:], make([]byte, size)...)
		if _, err := io.ReadFull(from, frame[len(prefix):]); err != nil {
			return
		}
		note(frame[len(prefix):])
		if _, err := to.Write(frame); err != nil {
			return
		}
	}
}

func (c *tapped) noteRequest(frame []byte) {
	if frame == nil {
		c.traffic.note(Caller{ClientID: Encrypted, Process: c.process})
	}
	header := kbin.Reader{Src: frame}
	key, version, correlationID, clientID := header.Int16(), header.Int16(), header.Int32(), header.NullableString()
	if !header.Ok() || clientID == nil { // such as a bare SASL token
		return
	}
	watch := c.traffic.note(Caller{ClientID: *clientID, Process: c.process})
	if watch == nil {
		return
	}
	exchange := &Exchange{Key: kmsg.Key(key), Version: version, watch: watch}
	if request := (&kmsg.FetchRequest{Version: version}); exchange.Key == kmsg.Fetch && decode(request, header) {
		exchange.Fetch = request
	}
	if exchange.Key == kmsg.Produce {
		request := &kmsg.ProduceRequest{Version: version}
		if decode(request, header) {
			exchange.Produce = request
		}
		c.waiting.Range(func(_, _ any) bool {
			exchange.Ahead++
			return true
		})
		if request.Acks != 0 {
			c.waiting.Store(correlationID, exchange)
		}
	}
	watch.add(exchange)
}

func (c *tapped) noteResponse(frame []byte) {
	header := kbin.Reader{Src: frame}
	correlationID := header.Int32()
	waiting, found := c.waiting.Load(correlationID)
	if !found || !header.Ok() {
		return
	}
	defer c.waiting.Delete(correlationID)
	exchange := waiting.(*Exchange)
	if response := (&kmsg.ProduceResponse{Version: exchange.Version}); decode(response, header) {
		exchange.watch.answer(exchange, response)
	}
	if exchange.watch.slow.Load() {
		select {
		case <-exchange.watch.pipelined:
		case <-time.After(time.Second):
		}
	}
}

// decode reads a message's body, after what is left of its header.
func decode(message interface {
	IsFlexible() bool
	ReadFrom([]byte) error
}, rest kbin.Reader,
) bool {
	if message.IsFlexible() {
		kmsg.SkipTags(&rest)
	}
	return message.ReadFrom(rest.Src) == nil
}
