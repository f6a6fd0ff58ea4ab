package proxy

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	saslplain "github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/audit"
	"weir/protocol"
)

// withUsers has alice and bob, who may do anything, and viewer, who may only see that orders exists.
func withUsers(more ...kfake.Opt) []kfake.Opt {
	describe := kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: "orders", Pattern: kmsg.ACLResourcePatternTypeLiteral, Operation: kmsg.ACLOperationDescribe, Allow: true}
	return append([]kfake.Opt{
		kfake.EnableSASL(), kfake.EnableACLs(),
		kfake.Superuser("PLAIN", "alice", "alice-pw"), kfake.Superuser("SCRAM-SHA-512", "bob", "bob-pw"),
		kfake.User("PLAIN", "viewer", "viewer-pw", describe),
	}, more...)
}

func plainToken(user string) []byte { return fmt.Appendf(nil, "\x00%s\x00%s-pw", user, user) }

func (w *wire) login(user string) *wire {
	w.t.Helper()
	w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	response := w.ask(&kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: plainToken(user)}).(*kmsg.SASLAuthenticateResponse)
	must(w.t, kerr.ErrorForCode(response.ErrorCode))
	return w
}

func TestClientsOwnSASLPassesThroughAndGivesThePrincipal(t *testing.T) {
	b := newBed(t, "", withUsers(kfake.NumBrokers(3))...)
	logins := []kgo.Opt{
		kgo.SASL(saslplain.Auth{User: "alice", Pass: "alice-pw"}.AsMechanism()),
		kgo.SASL(scram.Auth{User: "bob", Pass: "bob-pw"}.AsSha512Mechanism()),
	}
	for i, user := range []string{"alice", "bob"} {
		client := b.client(logins[i], kgo.DefaultProduceTopic("orders"))
		must(t, client.ProduceSync(b.context(), &kgo.Record{Value: b.good(i)}).FirstErr())
		if err := client.ProduceSync(b.context(), &kgo.Record{Value: b.bad(i)}).FirstErr(); !errors.Is(err, invalid) {
			t.Errorf("a bad record met %v", err)
		}
		if got := b.events.of(audit.Violation)[i].Principal; got != user {
			t.Errorf("the principal is %q, want %s", got, user)
		}
	}
}

func TestPromise1NothingUncheckedGetsThrough_AfterBareTokens(t *testing.T) {
	b := newBed(t, "", withUsers()...)
	w := b.wire()
	w.ask(&kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"})
	w.write(protocol.Frame(plainToken("alice")))
	if answer := w.frame(); len(answer) != protocol.SizeLength {
		t.Fatalf("the answer is %q", answer)
	}
	w.produce(orders(plain(b.bad(1))), invalid)
	w.produce(orders(plain(b.good(1))), nil)

	w = b.wire()
	w.ask(&kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"})
	w.write(protocol.Frame(plainToken("mallory")))
	w.wantClosed()
}

func TestPromise6NoMoreRightsThanTheBrokerGives_NoWorkBeforeAuthentication(t *testing.T) {
	b := newBed(t, "", withUsers()...)
	calls := b.registry.Calls()
	for _, handshake := range []bool{false, true} {
		w := b.wire()
		if handshake {
			w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
		}
		w.send(orders(plain(b.bad(1))))
		w.wantClosed()
	}
	if b.registry.Calls() != calls || len(b.events.of(audit.Violation)) > 0 {
		t.Error("weir judged a stranger's record")
	}
}

func TestPromise6NoMoreRightsThanTheBrokerGives_NoReasonsWithoutTheRightToWrite(t *testing.T) {
	b := newBed(t, "", withUsers()...)
	w := b.wire().login("viewer")
	for _, topic := range []string{"orders", "refunds"} {
		refused := w.produce(produceOf(9, to(topic, 0, plain(b.bad(1)))), kerr.TopicAuthorizationFailed)[0]
		if refused.ErrorMessage != nil || refused.ErrorRecords != nil {
			t.Errorf("the refusal is %+v", refused)
		}
	}
}

func TestBrokerPortLearnsTheClusterFromItsFirstAuthenticatedClient(t *testing.T) {
	port := freePorts(t, 3)
	b := newBed(t, fmt.Sprintf("listen: {address: %q, broker_count: 2}", loopback(port)), withUsers(kfake.NumBrokers(2))...)
	must(t, b.cluster.MoveTopicPartition("orders", 0, 1))
	w := dialWire(t, loopback(port+2)).login("alice")
	w.send(orders(plain(b.good(1))))
	w.wantClosed()
	dialWire(t, loopback(port+2)).login("alice").produce(orders(plain(b.good(1))), nil)
}

// lenient makes the broker accept every SASL message and forget it, as Kafka itself would not.
func (b *bed) lenient() {
	for _, key := range []kmsg.Key{kmsg.SASLHandshake, kmsg.SASLAuthenticate} {
		b.cluster.ControlKey(key.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			b.cluster.KeepControl()
			return request.ResponseKind(), nil, true
		})
	}
}

func TestPromise6NoMoreRightsThanTheBrokerGives_HalfALoginDoesNotMeetRequireSASL(t *testing.T) {
	b := newBed(t, "listen: {auth: {require_sasl: true}}")
	b.lenient()
	w := b.wire()
	w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	b.wantShut(w)
	b.wire().login("alice").produce(orders(plain(b.good(1))), nil)
}

func TestASecondLoginThatPassesThroughMustBeTheSameUsers(t *testing.T) {
	b := newBed(t, "")
	b.lenient()
	w := b.wire().login("alice").login("alice")
	w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	w.send(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: plainToken("bob")})
	w.wantClosed()
	b.wantLogin("bob", "PLAIN", audit.Failure)
}

func TestPromise8Bounded_AStrangerHasADeadlineWhileTheClusterIsUnknown(t *testing.T) {
	b := newBed(t, "", withUsers()...)
	b.start(fmt.Sprintf("listen: {login_timeout: 50ms}\nupstream: {bootstrap: %q}", loopback(freePorts(t, 1))))
	b.wire().wantClosed()
	b.wantLogged("listen.login_timeout")
}
