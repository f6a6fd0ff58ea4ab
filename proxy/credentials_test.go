package proxy

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"weir/config"
	"weir/internal/certtest"
	"weir/proxy/sasl"
)

func TestANewCertificateDropsNoConnection(t *testing.T) {
	const listener = "tls: {$CERT}, auth: {$USERS}"
	b, k := newGuardedBed(t, listener)
	w, end := k.wire(b, "").login("carol"), time.Now().Add(time.Hour).Truncate(time.Second)
	k.replaceIdentity(k.IssueUntil(end, "renewed", "127.0.0.1"))
	must(t, b.server.ReloadCredentials(b.settings(k.gateway(listener))))
	w.produce(orders(plain(b.good(1))), nil)

	conn, err := tls.Dial("tcp", b.address(), certtest.Peer(k.File, ""))
	must(t, err)
	defer conn.Close()
	if shown, known := conn.ConnectionState().PeerCertificates[0], b.server.Certificates(); shown.Subject.CommonName != "renewed" || !known[0].NotAfter.Equal(end) {
		t.Errorf("weir shows %s, and knows of %+v", shown.Subject, known)
	}
}

func TestAReloadEndsOnlyTheConnectionsThatItNoLongerLetsIn(t *testing.T) {
	const listener = "tls: {$CERT, client_ca_file: $CA}, auth: {$USERS, anonymous: writer, " + billingOnly + "}"
	b, k := newGuardedBed(t, listener)
	settings, users := k.gateway(listener), config.Path(k.users)
	carol, dave, billing, nobody := k.wire(b, "").login("carol"), k.wire(b, "").login("dave"), k.wire(b, k.Issue("billing")), k.wire(b, "")
	open := []*wire{dave, carol, billing, nobody}
	for _, revoke := range []func(){
		func() { must(t, sasl.RemoveUser(users, "dave")) },
		func() { must(t, sasl.AddUser(users, "carol", "writer", "another", true)) },
		func() { settings = strings.Replace(settings, "billing", "other", 1) },
		func() { settings = strings.Replace(settings, "username: alice", "username: viewer", 1) },
	} {
		for _, w := range open {
			w.ask(metadataRequest())
		}
		revoke()
		must(t, b.server.ReloadCredentials(b.settings(settings)))
		open[0].wantClosed()
		open = open[1:]
	}
}

func TestAReloadIsAllOrNothing(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT}")
	passing := k.wire(b, "").login("alice")
	stricter := b.settings(k.gateway("tls: {$CERT}, auth: {$USERS}, deny_apis: Produce"))
	must(t, os.WriteFile(k.identity, nil, 0o600))
	if b.server.ReloadCredentials(stricter) == nil {
		t.Fatal("an empty certificate was loaded")
	}
	passing.produce(orders(plain(b.good(1))), nil)

	k.replaceIdentity(k.Issue("weir", "127.0.0.1"))
	must(t, b.server.ReloadCredentials(stricter))
	passing.wantClosed()
	k.wire(b, "").login("carol").produce(orders(plain(b.good(1))), kerr.TopicAuthorizationFailed)
}

func TestADrainOverTLSStillAnswersWhatWasSent(t *testing.T) {
	b, k := newGuardedBed(t, "tls: {$CERT}, auth: {anonymous: writer}")
	w, silent := k.wire(b, ""), b.wire()
	w.send(orders(plain(b.good(1))))
	eventually(t, "the broker has it", func() bool { return b.count("orders", 0) == 1 })
	b.server.Drain(config.Drain{Timeout: config.Duration(deadline)})
	w.wantCodes(nil)
	w.wantClosed()
	silent.wantClosed()
}

func TestARemovedUserIsGoneEvenWhenTheReloadFails(t *testing.T) {
	const listener = "auth: {$USERS}"
	b, k := newGuardedBed(t, listener)
	carol, dave := b.wire().login("carol"), b.wire().login("dave")
	must(t, sasl.AddUser(config.Path(k.users), "erin", "misspelt", "erin-pw", false))
	must(t, sasl.RemoveUser(config.Path(k.users), "dave"))
	if b.server.ReloadCredentials(b.settings(k.gateway(listener))) == nil {
		t.Fatal("a user with no account was loaded")
	}
	dave.wantClosed()
	for _, user := range []string{"dave", "erin"} {
		if b.wire().offer(string(plainToken(user))).ErrorCode == 0 {
			t.Errorf("%s logged in", user)
		}
	}
	carol.produce(orders(plain(b.good(1))), nil)
}

func TestAReloadEndsTheConnectionsThatItsTLSWouldRefuse(t *testing.T) {
	b, k := newGuardedBed(t, "")
	other, both := certtest.New(t.TempDir()), filepath.Join(t.TempDir(), "both.pem")
	ours, err := os.ReadFile(k.File)
	must(t, err)
	theirs, err := os.ReadFile(other.File)
	must(t, err)
	must(t, os.WriteFile(both, append(ours, theirs...), 0o600))
	reload := func(listener string) { must(t, b.server.ReloadCredentials(b.settings(k.gateway(listener)))) }

	inTheClear := b.wire().login("alice")
	reload("tls: {$CERT}")
	inTheClear.wantClosed()

	nameless := k.wire(b, "").login("alice")
	reload("tls: {$CERT, client_ca_file: " + both + "}")
	nameless.wantClosed()

	trusted, distrusted := k.wire(b, k.Issue("billing")).login("alice"), k.wire(b, other.Issue("billing")).login("alice")
	reload("tls: {$CERT, client_ca_file: $CA}")
	distrusted.wantClosed()
	trusted.produce(orders(plain(b.good(1))), nil)
}
