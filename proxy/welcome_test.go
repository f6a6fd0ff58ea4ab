package proxy

import (
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/pires/go-proxyproto"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	saslplain "github.com/twmb/franz-go/pkg/sasl/plain"

	"weir/audit"
	"weir/internal/certtest"
	"weir/protocol"
)

const billingOnly = "certificates: [{subject: CN = billing, account: writer}]"

func TestPromise6NoMoreRightsThanTheBrokerGives_OnlyAListedCertificateGetsIn(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT, client_ca_file: $CA}, auth: {"+billingOnly+"}")
	k.wire(b, k.Issue("billing")).produce(orders(plain(b.good(1))), nil)
	b.wantLogin("CN=billing", "certificate", audit.Success)
	for cause, identity := range map[string]string{
		"didn't provide a certificate": "",
		"CN=forged":                    certtest.New(t.TempDir()).Issue("forged"),
		"unknown authority":            certtest.New(t.TempDir()).Issue("billing"),
		"certificate has expired":      k.IssueUntil(time.Now().Add(-time.Hour), "billing"),
		"does not list":                k.Issue("billing,O=x"),
	} {
		b.wantShut(k.wire(b, identity))
		b.wantLogged(cause)
		if logins := b.events.of(audit.Authentication); !strings.Contains(logins[len(logins)-1].Reason, cause) {
			t.Errorf("the audit log lacks %q: %+v", cause, logins)
		}
	}
}

func TestACertificateWithoutItsKeyIsAFailedLogin(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT, client_ca_file: $CA}, auth: {"+billingOnly+"}")
	copied := certtest.Peer(k.File, k.Issue("billing"))
	copied.Certificates[0].PrivateKey = certtest.Peer(k.File, k.Issue("other")).Certificates[0].PrivateKey
	b.wantShut(overTLS(t, b.address(), copied))
	b.wantLogged("the client's certificate is refused")
	b.wantLogin("", "certificate", audit.Failure)
}

func TestACertificateIsASecondFactorOrAnotherWayIn(t *testing.T) {
	both, k := newGuardedBed(t, "tls: {$CERT, client_ca_file: $CA}, auth: {$USERS}")
	both.wantShut(k.wire(both, k.Issue("billing")))
	k.wire(both, "").wantClosed()
	k.wire(both, k.Issue("billing")).login("carol")

	either := both.replica(k.gateway("tls: {$CERT, client_ca_file: $CA}, auth: {$USERS, " + billingOnly + "}"))
	either.wantShut(k.wire(either, ""))
	k.wire(either, "").login("carol").produce(orders(plain(both.good(1))), nil)
	k.wire(either, k.Issue("billing")).produce(orders(plain(both.good(1))), nil)
}

func TestAFailedHandshakeIsLoggedWithItsCause(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT}")
	b.wire().send(metadataRequest())
	b.wantLogged("the client speaks plaintext, and this port TLS")

	old := certtest.Peer(k.File, "")
	old.MinVersion, old.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if _, err := tls.Dial("tcp", b.address(), old); err == nil {
		t.Error("TLS 1.1 was accepted")
	}
	b.wantLogged("unsupported versions")

	k.replaceIdentity(k.IssueUntil(time.Now().Add(-time.Hour), "weir", "127.0.0.1"))
	b = b.replica(k.gateway("tls: {$CERT}, advertise: elsewhere.test"))
	b.wantLogged("listen[0].tls: the certificate expired")
	b.wantLogged("does not name elsewhere.test")
	if _, err := tls.Dial("tcp", b.address(), certtest.Peer(k.File, "")); err == nil {
		t.Error("the certificate has not expired")
	}
	b.wantLogged("listen.tls: the certificate expired")
}

func TestBrokersAreVerifiedAndShownTheAccountsCertificate(t *testing.T) {
	k := newKeyring(t)
	brokers := certtest.Peer(k.File, k.Issue("broker", "127.0.0.1"))
	brokers.ClientAuth = tls.RequireAndVerifyClientCert
	b := newBed(t, k.fill("listen: {auth: {anonymous: a}}\nupstream: {tls: {ca_file: $CA}, accounts: {a: {tls: {$CERT}}}}"), kfake.TLS(brokers))
	large := make([]byte, 900<<10)
	must(t, b.client(kgo.ProducerBatchCompression(kgo.NoCompression())).ProduceSync(b.context(), &kgo.Record{Topic: "notes", Value: large}).FirstErr())
	wantValues(t, b.poll(b.client(kgo.ConsumeTopics("notes")), 1), large)
	b.wantLogin("CN=weir", "anonymous", audit.Success)

	// A client that passes through has no share in an account's certificate.
	passing := b.replica(k.fill("upstream: {tls: {ca_file: $CA}, own_account: a, accounts: {a: {tls: {$CERT}}}}"))
	passing.wantShut(passing.wire())

	for upstream, cause := range map[string]string{
		"tls: {$CERT, ca_file: $CA, server_name: other.test}":           "other.test",
		"tls: {$CERT, ca_file: " + certtest.New(t.TempDir()).File + "}": "unknown authority",
		"tls: {ca_file: $CA}": "client certificate",
		"accounts: {}":        "set upstream.tls",
	} {
		refused := *b
		refused.start(k.fill("upstream: {" + upstream + "}"))
		refused.wantLogged(cause)
		if refused.server.Ready() == nil {
			t.Errorf("%s is ready", upstream)
		}
	}
}

func TestPromise5NoWayAround_SNIServesEveryBrokerOnOnePort(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT}, routing: sni, advertise: Gateway.test, auth: {$USERS}", kfake.NumBrokers(3))
	_, port, _ := net.SplitHostPort(b.address())
	for node, address := range k.wire(b, "").login("carol").brokers() {
		if want := fmt.Sprintf("broker-%d.gateway.test:%s", node, port); address != want {
			t.Errorf("got %s, want %s", address, want)
		}
	}
	client := b.clientOf(b.address(), kgo.Dialer(k.dialNamed), kgo.SASL(saslplain.Auth{User: "carol", Pass: "carol-pw"}.AsMechanism()))
	for partition := range int32(2) {
		must(t, b.cluster.MoveTopicPartition("orders", partition, 1+partition))
		must(t, client.ProduceSync(b.context(), &kgo.Record{Topic: "orders", Partition: partition, Value: b.good(1)}).FirstErr())
	}
	for name, want := range map[string]int32{"BROKER-12.gateway.test": 12, "broker-012.gateway.test": -1, "broker-1.other.test": -1, "7": -1, "": -1} {
		if got := b.server.listeners[0].brokerNamed(name); got != want {
			t.Errorf("%q is broker %d", name, got)
		}
	}
}

func TestANewReplicaServesAnyBrokerInEveryMode(t *testing.T) {
	b, k := newGuardedBed(t, "", kfake.NumBrokers(3))
	must(t, b.cluster.MoveTopicPartition("orders", 0, 2))
	for _, mode := range []struct {
		upstream, auth, user string
		reconnects           bool
	}{
		{"", "require_sasl: true", "alice", true},
		{"own_account: viewer, ", "require_sasl: true", "alice", false},
		{"", "$USERS", "carol", false},
		{"", billingOnly, "", false},
		{"", "anonymous: writer", "", false},
	} {
		for _, routing := range []string{"port", "sni"} {
			t.Log(mode, routing)
			port, client := freePorts(t, 4), certtest.Peer(k.File, k.Issue("billing"))
			b.replica(k.fill(fmt.Sprintf("upstream: {%s$ACCOUNTS}\nlisten: {address: %q, broker_count: 3, advertise: gateway.test, routing: %s, tls: {$CERT, client_ca_file: $CA}, auth: {%s}}",
				mode.upstream, loopback(port), routing, mode.auth)))
			if client.ServerName = "broker-2.gateway.test"; routing == "port" {
				client.ServerName, port = "gateway.test", port+3
			}
			connect := func() *wire {
				w := overTLS(t, loopback(port), client)
				if w.ask(&kmsg.ApiVersionsRequest{}); mode.user != "" {
					w.login(mode.user)
				}
				return w
			}
			if mode.reconnects {
				first := connect()
				first.send(metadataRequest())
				first.wantClosed()
			}
			connect().produce(orders(plain(b.good(1))), nil)
		}
	}
}

func proxyHeader(t *testing.T, version byte) []byte {
	header, err := proxyproto.HeaderProxyFromAddrs(version, &net.TCPAddr{IP: net.IPv4(198, 51, 100, 7), Port: 4242}, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 9092}).Format()
	must(t, err)
	return header
}

func TestThePROXYProtocolIsBelievedFromListedAddressesOnly(t *testing.T) {
	const client = "198.51.100.7:4242"
	k := newKeyring(t)
	b := newBed(t, "listen: {proxy_protocol_from: [127.0.0.0/8]}")
	for version := range byte(2) {
		w := b.wire()
		// The first request comes in the header's own packet.
		call, frame := protocol.NewRequest(orders(plain(b.bad(1))))
		w.waiting = append(w.waiting, call)
		w.write(append(proxyHeader(t, 1+version), frame...))
		w.wantCodes(invalid)
		if got := b.events.of(audit.Violation)[version].Address; got != client {
			t.Errorf("the address is %s", got)
		}
	}
	b.wantShut(b.wire())
	b.wantLogged("no valid PROXY header")

	unlisted := b.replica("listen: {proxy_protocol_from: [192.0.2.0/24]}")
	unlisted.wire().produce(orders(plain(b.good(1))), nil)
	for version := range byte(2) {
		w := unlisted.wire()
		w.write(proxyHeader(t, 1+version))
		unlisted.wantShut(w)
	}
	unlisted.wantLogged("not in listen.proxy_protocol_from")

	secure := b.replica(k.fill("listen: {proxy_protocol_from: 127.0.0.1, tls: {$CERT, client_ca_file: $CA}}"))
	w, settings := secure.wire(), certtest.Peer(k.File, k.Issue("billing"))
	w.write(proxyHeader(t, 2))
	settings.ServerName = "gateway.test"
	must(t, tls.Client(w, settings).HandshakeContext(b.context()))
	eventually(t, "the certificate is recorded", func() bool { return len(secure.events.of(audit.Authentication)) > 0 })
	if got := secure.wantLogin("CN=billing", "certificate", audit.Success).Address; got != client {
		t.Errorf("the address is %s", got)
	}
}
