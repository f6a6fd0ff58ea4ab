package proxy

import (
	"errors"
	"fmt"
	"io"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/internal/certtest"
)

func (w *wire) wantEnd(want error) {
	w.t.Helper()
	if _, err := w.Read(make([]byte, 1)); !errors.Is(err, want) {
		w.t.Fatalf("the connection ended with %v, want %v", err, want)
	}
}

func TestAnUnreachableBrokerResetsTheConnection(t *testing.T) {
	b := newBed(t, "")
	served := b.wire()
	served.ask(metadataRequest())
	b.cluster.Close()
	served.wantEnd(io.EOF)

	fresh := b.wire()
	fresh.send(&kmsg.ApiVersionsRequest{})
	fresh.wantEnd(syscall.ECONNRESET)
}

func TestAnOutageResetsTheConnectionUnderTLSToo(t *testing.T) {
	authority := certtest.New(t.TempDir())
	identity := authority.Issue("weir", "127.0.0.1")
	b := newBed(t, fmt.Sprintf("listen: {address: '127.0.0.1:0', tls: {cert_file: %q, key_file: %q}}", identity, identity))
	b.cluster.Close()
	err := b.clientOf(b.address(), kgo.DialTLSConfig(certtest.Peer(authority.File, ""))).Ping(b.context())
	if !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("franz-go was told: %v", err)
	}
}

func TestDrainFailsTheNextWriteOfAProducerThatNeverReads(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.send(unacked(orders(plain(b.good(1)))))
	eventually(t, "the record is stored", func() bool { return b.count("orders", 0) == 1 })
	<-b.drain(deadline)
	if _, err := w.Write([]byte{0}); err == nil {
		t.Error("a write succeeded that nobody will read")
	}
}

func TestDrainClosesTheConnectionsToDifferentBrokersInTurns(t *testing.T) {
	b := newBed(t, "", kfake.NumBrokers(3))
	last := dialWire(t, b.wire().brokers()[2])
	last.ask(metadataRequest())
	began := time.Now()
	b.drain(deadline)
	// A slow machine can only make it later.
	if last.wantEnd(io.EOF); time.Since(began) < 2*turnLasts {
		t.Error("the third broker's connection did not wait for two turns")
	}
}

func TestDrainServesAConnectionsFirstRequest(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	w.ask(&kmsg.ApiVersionsRequest{})
	drained := b.drain(deadline)
	w.produce(orders(plain(b.good(1))), nil)
	w.wantEnd(io.EOF)
	w.Close()
	<-drained
}

func TestAClosingConnectionServesACommitButNothingBehindAnIgnoredBatch(t *testing.T) {
	frame := func(request kmsg.Request) []byte { return kmsg.NewRequestFormatter().AppendRequest(nil, request, 1) }
	commit, batch := frame(&kmsg.EndTxnRequest{Version: 3}), frame(orders(plain([]byte("any"))))
	s := &session{state: admitted, closing: closing{begun: true, servesUntil: time.Now().Add(time.Hour)}}
	if !s.closing.serves(commit) || s.wentQuiet() {
		t.Error("a commit was ignored, or its answer was not waited for")
	}
	must(t, s.handleUnlessClosing(batch))
	if s.closing.serves(commit) || !s.wentQuiet() {
		t.Error("a commit was served behind a batch that has no answer")
	}
}
