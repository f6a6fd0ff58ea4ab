package proxy

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// freePorts finds a run of free ports below the range that the system hands out.
func freePorts(t *testing.T, count int) (first int) {
	t.Helper()
search:
	for range 100 {
		first = 10_000 + rand.IntN(8000)
		for i := range count {
			socket, err := net.Listen("tcp", loopback(first+i))
			if err != nil {
				continue search
			}
			socket.Close()
		}
		return first
	}
	t.Fatal("no free ports")
	return 0
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

func (w *wire) brokers() map[int32]string {
	w.t.Helper()
	brokers := map[int32]string{}
	for _, broker := range w.ask(metadataRequest()).(*kmsg.MetadataResponse).Brokers {
		brokers[broker.NodeID] = protocol.Address{Host: broker.Host, Port: broker.Port}.String()
	}
	return brokers
}

func TestBrokerNIsOnTheBootstrapPortPlusOnePlusN(t *testing.T) {
	port := freePorts(t, 4)
	b := newBed(t, fmt.Sprintf("listen: {address: %q, advertise: gateway.example}", loopback(port)), kfake.NumBrokers(3))
	// Another replica gave this client its Metadata.
	must(t, b.cluster.MoveTopicPartition("orders", 0, 2))
	dialWire(t, loopback(port+3)).produce(orders(plain(b.good(1))), nil)

	want := fmt.Sprintf("map[0:gateway.example:%d 1:gateway.example:%d 2:gateway.example:%d]", port+1, port+2, port+3)
	if got := fmt.Sprint(b.wire().brokers()); got != want {
		t.Errorf("brokers are %s, want %s", got, want)
	}
}

func TestPromise5NoWayAround_WhenALeaderMoves(t *testing.T) {
	b := newBed(t, "", kfake.NumBrokers(2))
	must(t, b.cluster.MoveTopicPartition("orders", 0, 1))
	must(t, b.cluster.MoveTopicPartition("orders", 1, 1))
	brokers := b.wire().brokers()
	w := dialWire(t, brokers[0])
	for _, second := range [][]byte{b.good(2), b.bad(2)} {
		response := w.ask(produceOf(11, to("orders", 0, plain(b.good(1))), to("orders", 1, plain(second)))).(*kmsg.ProduceResponse)
		if len(response.Brokers) == 0 {
			t.Fatal("the broker named no new leader")
		}
		for _, got := range response.Brokers {
			if address := (protocol.Address{Host: got.Host, Port: got.Port}); address.String() != brokers[got.NodeID] {
				t.Errorf("the new leader is at %s, want %s", address, brokers[got.NodeID])
			}
		}
	}
}

func TestBrokersComeGoAndMove(t *testing.T) {
	b := newBed(t, "")
	client := b.client(kgo.DefaultProduceTopic("orders"))
	var want [][]byte
	send := func() {
		want = append(want, b.good(len(want)))
		must(t, client.ProduceSync(b.context(), &kgo.Record{Value: want[len(want)-1]}).FirstErr())
	}
	send()
	for range 2 {
		_, _, err := b.cluster.AddNode(7, 0)
		must(t, err)
		must(t, b.cluster.MoveTopicPartition("orders", 0, 7))
		send()
		must(t, b.cluster.RemoveNode(7))
		send()
	}
	b.wantStored("orders", 0, want...)
}

func TestConnectionToABrokerThatHasMovedIsClosed(t *testing.T) {
	b := newBed(t, "")
	w := dialWire(t, b.wire().brokers()[0])
	w.produce(orders(plain(b.good(1))), nil)
	b.server.cluster.LearnBroker(0, protocol.Address{Host: "127.0.0.1", Port: 1})
	w.send(orders(plain(b.good(2))))
	w.wantClosed()
}

func TestWildcardListenerAdvertisesTheAddressThatTheClientReached(t *testing.T) {
	l := &listener{}
	l.settings.Address.Host = "0.0.0.0"
	if got := l.host(reachedAt{}); got != "192.0.2.7" {
		t.Errorf("clients are told %s", got)
	}
}

type reachedAt struct{ net.Conn }

func (reachedAt) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 7), Port: 19092} }

func TestTakenBrokerPortIsNeverAdvertised(t *testing.T) {
	b := newBed(t, "", kfake.NumBrokers(2))
	port := freePorts(t, 3)
	stranger, err := net.Listen("tcp", loopback(port+2))
	must(t, err)
	defer stranger.Close()
	b.start(fmt.Sprintf("listen: {address: %q}", loopback(port)))
	b.wantLogged("broker 1 has no port")
	w := b.wire()
	if brokers := w.brokers(); len(brokers) != 1 || brokers[0] == "" || b.server.Ready() == nil {
		t.Errorf("brokers are %v, and readiness is %v", brokers, b.server.Ready())
	}
	for i := range 8 {
		group := fmt.Sprint("group", i)
		found := w.ask(&kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: group}).(*kmsg.FindCoordinatorResponse)
		if (found.ErrorCode == kerr.CoordinatorNotAvailable.Code) != (b.cluster.CoordinatorFor(group) == 1) {
			t.Errorf("%s has coordinator %+v", group, found)
		}
	}

	stranger.Close()
	eventually(t, "weir takes the port", func() bool { return b.server.Ready() == nil })
}

func TestTakenBootstrapPortSaysWhatToChange(t *testing.T) {
	b := newBed(t, "")
	_, err := Start(Options{Settings: b.settings(fmt.Sprintf("listen: {address: %q}", b.address())), Logger: slog.New(slog.DiscardHandler)})
	if err == nil || !strings.Contains(err.Error(), "change listen.address") {
		t.Errorf("got %v", err)
	}
}

func TestWeirWaitsForAClusterThatIsNotUpYet(t *testing.T) {
	b := newBed(t, "")
	port := freePorts(t, 1)
	b.start(fmt.Sprintf("upstream: {bootstrap: %q}", loopback(port)))
	b.wantLogged("correct upstream.bootstrap")
	if b.server.Ready() == nil {
		t.Error("weir is ready with no cluster")
	}
	cluster, err := kfake.NewCluster(kfake.Ports(port))
	must(t, err)
	defer cluster.Close()
	eventually(t, "weir is ready", func() bool { return b.server.Ready() == nil })
	if lines := strings.Count(b.log.String(), "level=ERROR"); lines != 1 {
		t.Errorf("the outage took %d lines", lines)
	}
}
