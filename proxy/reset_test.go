package proxy

import (
	"errors"
	"io"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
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
