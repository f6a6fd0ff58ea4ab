package cluster

import (
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
	"weir/protocol"
)

func embeddedBrokers(t *testing.T, options ...kfake.Opt) *kfake.Cluster {
	t.Helper()
	fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(3))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	return fake
}

func startingFrom(t *testing.T, bootstrap ...string) *Cluster {
	t.Helper()
	settings, err := config.Parse("", "", config.Overrides{Upstream: strings.Join(bootstrap, ",")})
	if err != nil {
		t.Fatal(err)
	}
	c, err := New(settings.Upstream)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func discovered(t *testing.T, bootstrap ...string) *Cluster {
	t.Helper()
	c := startingFrom(t, bootstrap...)
	if err := c.Discover(t.Context()); err != nil {
		t.Fatal(err)
	}
	return c
}

// closedAddress is a loopback port that this test has just given up.
func closedAddress(t *testing.T) string {
	t.Helper()
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	return socket.Addr().String()
}

func TestDiscoverListsTheBrokersPastADeadBootstrapAddress(t *testing.T) {
	fake := embeddedBrokers(t)
	c := discovered(t, fake.ListenAddrs()[0], closedAddress(t))
	if !slices.Equal(c.Brokers(), []int32{0, 1, 2}) || !c.OpenToAll() || c.DemandsSASL() {
		t.Fatalf("brokers %v, open %t, SASL %t", c.Brokers(), c.OpenToAll(), c.DemandsSASL())
	}
	for node, want := range fake.ListenAddrs() {
		link, err := c.Dial(t.Context(), int32(node), c.Accounts().Named(""))
		if err != nil || link.Address != want || link.Guessed {
			t.Fatalf("broker %d: %+v, %v", node, link, err)
		}
		link.Close()
	}
}

func TestOneBrokerThatDoesNotAnswerIsNoOutage(t *testing.T) {
	fake := embeddedBrokers(t)
	fake.ControlKey(int16(kmsg.ApiVersions), func(kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		return nil, net.ErrClosed, fake.CurrentNode() == 0
	})
	discovered(t, fake.ListenAddrs()[0], fake.ListenAddrs()[1])
	discovered(t, fake.ListenAddrs()[1], fake.ListenAddrs()[0])
}

func TestDiscoverFindsThatSASLIsDemanded(t *testing.T) {
	fake := embeddedBrokers(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "admin", "secret"))
	// Kafka answers so. The embedded broker hangs up.
	fake.ControlKey(int16(kmsg.SASLHandshake), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.SASLHandshakeResponse{Version: request.GetVersion(), ErrorCode: 33}, nil, true
	})
	if c := discovered(t, fake.ListenAddrs()[0]); c.OpenToAll() || !c.DemandsSASL() || len(c.Brokers()) > 0 {
		t.Errorf("brokers %v, open %t, SASL %t", c.Brokers(), c.OpenToAll(), c.DemandsSASL())
	}
}

func TestWhatIsNoBrokerGetsOneLineWithTheFix(t *testing.T) {
	web := httptest.NewUnstartedServer(http.NotFoundHandler())
	web.Config.ReadHeaderTimeout = 100 * time.Millisecond
	web.Start()
	defer web.Close()
	for address, want := range map[string]string{closedAddress(t): "cannot reach any broker", web.Listener.Addr().String(): "does not answer as a Kafka broker"} {
		c := startingFrom(t, address)
		err := c.Discover(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "upstream.bootstrap") || strings.Contains(err.Error(), "\n") || c.OpenToAll() {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheClusterOutlastsItsBootstrapBroker(t *testing.T) {
	fake := embeddedBrokers(t)
	c := discovered(t, fake.ListenAddrs()[0])
	if err := fake.RemoveNode(0); err != nil {
		t.Fatal(err)
	}
	if failures := c.Try(t.Context()); len(failures) != 1 || !strings.Contains(failures[0].Error(), "start that broker") {
		t.Errorf("Try: %v", failures)
	}
	if !slices.Equal(c.Brokers(), []int32{1, 2}) {
		t.Errorf("brokers %v", c.Brokers())
	}
}

func TestAnUnknownBrokerIsGuessedOnlyOnceTheListIsOld(t *testing.T) {
	c := discovered(t, embeddedBrokers(t).ListenAddrs()[0])
	c.listedAt = time.Now().Add(time.Hour)
	if _, err := c.Dial(t.Context(), 9, c.Accounts().Named("")); err == nil || !strings.Contains(err.Error(), "no broker 9") {
		t.Errorf("with a fresh list: %v", err)
	}
	c.listedAt = time.Time{}
	link, err := c.Dial(t.Context(), 9, c.Accounts().Named(""))
	if err != nil || !link.Guessed {
		t.Fatalf("with an old list: %+v, %v", link, err)
	}
	link.Close()
}

func TestMetadataTeachesTopicIDsAndMovedBrokers(t *testing.T) {
	c := startingFrom(t, "kafka.invalid:9092")
	c.Learn(&kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{{NodeID: 1, Host: "::1", Port: 1}}})
	c.LearnBroker(2, protocol.Address{Host: "new", Port: 2})
	// A broker that has only just started lists no brokers.
	c.Learn(&kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{{Topic: new("a"), TopicID: protocol.TopicID{1}}, {TopicID: protocol.TopicID{2}}, {Topic: new("old")}}})
	for node, want := range map[int32]string{1: "[::1]:1", 2: "new:2", 3: ""} {
		if got, _ := c.Address(node); got != want {
			t.Errorf("broker %d is at %q, want %q", node, got, want)
		}
	}
	for id, want := range map[byte]string{0: "", 1: "a", 2: ""} {
		if got, known := c.TopicName(protocol.TopicID{id}); got != want || known != (want != "") {
			t.Errorf("topic %d is %q, want %q", id, got, want)
		}
	}
}
