package proxy

import (
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
)

// holdProduce keeps the broker from answering the next Produce, and waits until it has one.
func (b *bed) holdProduce(send func()) (release func()) {
	held, released := make(chan struct{}), make(chan struct{})
	b.cluster.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		b.cluster.DropControl()
		close(held)
		b.cluster.SleepControl(func() { <-released })
		return nil, nil, false
	})
	send()
	<-held
	return func() { close(released) }
}

func (b *bed) drain(timeout time.Duration) (drained chan struct{}) {
	drained = make(chan struct{})
	go func() {
		b.server.Drain(config.Drain{Timeout: config.Duration(timeout)})
		close(drained)
	}()
	eventually(b.t, "weir stops accepting", func() bool {
		conn, err := net.Dial("tcp", b.address())
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
	return drained
}

func TestDrainAnswersWhatTheBrokerHasAndSendsNothingElse(t *testing.T) {
	b := newBed(t, "")
	busy, idle := b.wire(), b.wire()
	idle.ask(metadataRequest())
	release := b.holdProduce(func() { busy.send(orders(plain(b.good(1)))) })
	drained := b.drain(deadline)
	if b.server.Ready() == nil {
		t.Error("weir is still ready")
	}
	idle.wantClosed()
	busy.send(orders(plain(b.good(2))), unacked(orders(plain(b.good(3)))))
	release()
	busy.wantCodes(nil)
	busy.wantClosed()

	// An acks=0 producer may not have noticed yet.
	busy.send(unacked(orders(plain(b.good(4)))))
	busy.Close()
	idle.Close()
	<-drained
	b.wantStored("orders", 0, b.good(1), b.good(3), b.good(4))
}

func TestDrainHasADeadline(t *testing.T) {
	b := newBed(t, "")
	w := b.wire()
	defer b.holdProduce(func() { w.send(orders(plain(b.good(1)))) })()
	<-b.drain(100 * time.Millisecond)
	b.wantLogged("raise drain.timeout")
}
