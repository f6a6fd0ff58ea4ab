package proxy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/config"
	"weir/internal/certtest"
	"weir/protocol"
	"weir/proxy/sasl"
)

// keyring is the files that a gateway's settings name. carol is lent alice's account, and dave the viewer's.
type keyring struct {
	*certtest.Authority
	t               *testing.T
	identity, users string
}

func newKeyring(t *testing.T) *keyring {
	k := &keyring{Authority: certtest.New(t.TempDir()), t: t, users: filepath.Join(t.TempDir(), "users.yaml")}
	k.identity = k.Issue("weir", "127.0.0.1", "gateway.test", "*.gateway.test")
	must(t, sasl.AddUser(config.Path(k.users), "carol", "writer", "carol-pw", false))
	must(t, sasl.AddUser(config.Path(k.users), "dave", "viewer", "dave-pw", false))
	return k
}

const lentAccounts = `accounts: {
	writer: {mechanism: PLAIN, username: alice, password: alice-pw}, viewer: {mechanism: PLAIN, username: viewer, password: viewer-pw}}`

// fill puts the files and the accounts into settings.
func (k *keyring) fill(yaml string) string {
	return strings.NewReplacer(
		"$CERT", fmt.Sprintf("cert_file: %q, key_file: %[1]q", k.identity), "$CA", fmt.Sprintf("%q", k.File),
		"$USERS", fmt.Sprintf("users_file: %q", k.users), "$ACCOUNTS", lentAccounts,
	).Replace(yaml)
}

// newGuardedBed has one listener with these keys, in front of a cluster that demands SASL.
func newGuardedBed(t *testing.T, listener string, more ...kfake.Opt) (*bed, *keyring) {
	t.Helper()
	k := newKeyring(t)
	return newBed(t, k.gateway(listener), withUsers(more...)...), k
}

func (k *keyring) gateway(listener string) string {
	return k.fill("upstream: {$ACCOUNTS}\nlisten: {" + listener + "}")
}

func (k *keyring) replaceIdentity(with string) {
	k.t.Helper()
	must(k.t, os.Rename(with, k.identity))
}

// overTLS is a wire under TLS. A local relay does the TLS, since a wire is a TCP connection.
func overTLS(t *testing.T, address string, settings *tls.Config) *wire {
	t.Helper()
	secure, err := tls.Dial("tcp", address, settings)
	must(t, err)
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer socket.Close()
	w := dialWire(t, socket.Addr().String())
	near, err := socket.Accept()
	must(t, err)
	for _, pair := range [][2]net.Conn{{near, secure}, {secure, near}} {
		go func() {
			_, _ = io.Copy(pair[0], pair[1]) // either end's close is the other's
			pair[0].Close()
		}()
	}
	return w
}

func (k *keyring) wire(b *bed, identity string) *wire {
	k.t.Helper()
	return overTLS(k.t, b.address(), certtest.Peer(k.File, identity))
}

// dialNamed reaches weir whatever the host, as DNS would with every name on one load balancer.
func (k *keyring) dialNamed(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address)
	dialer := tls.Dialer{Config: certtest.Peer(k.File, "")}
	dialer.Config.ServerName = host
	return dialer.DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", port))
}

func (w *wire) offer(token string) *kmsg.SASLAuthenticateResponse {
	w.t.Helper()
	w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
	return w.ask(&kmsg.SASLAuthenticateRequest{Version: 1, SASLAuthBytes: []byte(token)}).(*kmsg.SASLAuthenticateResponse)
}

// wantLogin does not wait, since the event must be there before the client's answer.
func (b *bed) wantLogin(principal, mechanism string, result audit.Result) audit.Event {
	b.t.Helper()
	logins := b.events.of(audit.Authentication)
	i := slices.IndexFunc(logins, func(e audit.Event) bool {
		return e.Principal == principal && e.Mechanism == mechanism && e.Result == result
	})
	if i < 0 {
		b.t.Fatalf("no %s of %q by %q in %+v", result, principal, mechanism, logins)
	}
	return logins[i]
}

// wantShut sends a record that weir would have to look up and report, and finds nothing done about it.
func (b *bed) wantShut(w *wire) {
	b.t.Helper()
	calls, stored, violations := b.registry.Calls(), b.count("orders", 0), len(b.events.of(audit.Violation))
	_, frame := protocol.NewRequest(orders(plain(b.bad(1))))
	_, _ = w.Write(frame) // weir may have hung up already
	w.wantClosed()
	if b.registry.Calls() != calls || b.count("orders", 0) != stored || len(b.events.of(audit.Violation)) != violations {
		b.t.Error("weir worked for a stranger")
	}
}
