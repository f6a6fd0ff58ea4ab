//go:build interop

package e2e

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/e2e/drivers"
	"weir/internal/certtest"
	"weir/internal/kafkabed"
)

// franzAt is a bare franz-go client with a driver's settings, for what the drivers do not show.
func franzAt(t *testing.T, settings drivers.Settings, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	own := []kgo.Opt{kgo.SeedBrokers(settings.Bootstrap), kgo.ClientID(cmp.Or(settings.ClientID, "franz")), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RequestTimeoutOverhead(time.Minute)}
	if settings.TLS != nil {
		own = append(own, kgo.DialTLSConfig(certtest.Peer(settings.TLS.Authority, settings.TLS.Identity)))
	}
	if settings.SASL != nil {
		own = append(own, kgo.SASL(scram.Auth{User: settings.SASL.User, Pass: settings.SASL.Password}.AsSha512Mechanism()))
	}
	client, err := kgo.NewClient(append(own, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func recordFor(topic string, record drivers.Record) *kgo.Record {
	return &kgo.Record{Topic: topic, Partition: record.Partition, Key: []byte(record.Key), Value: record.Value}
}

type disconnections struct{ atomic.Int32 }

func (d *disconnections) OnBrokerDisconnect(kgo.BrokerMetadata, net.Conn) { d.Add(1) }

// With no idempotence, a connection that broke would show as a repeat, a gap or a disconnection.
func TestReauthenticationUnderLoadLosesNothingAndDropsNoConnection(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	g := sharedSecureGateway(t, kafka4(t))
	for _, door := range []int{password, sidecar} {
		tr, partitions := g.trial(t, kafkabed.Guest)
		settings, _ := g.settings(t, door)
		dropped, ctx := new(disconnections), bounded(t)
		client := franzAt(t, settings, kgo.WithHooks(dropped), kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5), kgo.ProducerLinger(0))
		must(t, client.ProduceSync(ctx, recordFor(tr.topic, tr.orders(1, ".")[0])).FirstErr())
		running.Go(func() {
			for start := time.Now(); time.Since(start) < 5*kafkabed.SessionLifetime/2; time.Sleep(10 * time.Millisecond) {
				for _, record := range tr.orders(partitions, "......") {
					client.Produce(ctx, recordFor(tr.topic, record), nil)
				}
			}
			flushed := client.Flush(ctx)
			log, err := g.cluster.Read(ctx, tr.topic, true)
			keys := map[string]bool{}
			for _, record := range log {
				keys[string(record.Key)] = true
			}
			if flushed != nil || err != nil || len(log) != tr.made || len(keys) != tr.made || dropped.Load() > 0 {
				t.Errorf("listener %d: sent %d, stored %d with %d keys, %d disconnections (%v, %v)", door, tr.made, len(log), len(keys), dropped.Load(), flushed, err)
			}
		})
	}
}

// unsignedToken is what the brokers' OAUTHBEARER takes.
func unsignedToken(subject string, lasts time.Duration) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(fmt.Appendf(nil, `{"sub":%q,"exp":%d}`, subject, time.Now().Add(lasts).Unix())) + "."
}

func TestEachKindOfAccountHasItsOwnRightsAtTheBroker(t *testing.T) {
	t.Parallel()
	const tokenLasts = 8 * time.Second
	var issued atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id, secret, _ := r.BasicAuth(); id != "service" || secret != "service-secret" || r.FormValue("grant_type") != "client_credentials" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		issued.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"access_token": unsignedToken("service", tokenLasts), "expires_in": tokenLasts.Seconds()})
	}))
	t.Cleanup(issuer.Close)
	identity := kafka4(t).Authority.Issue("lent")
	for name, kind := range map[string]struct {
		listener           kafkabed.Listener
		principal, account string
	}{
		"plain":       {kafkabed.SASLSSL, kafkabed.Guest, fmt.Sprintf("{mechanism: PLAIN, username: %s, password: %s}", kafkabed.Guest, kafkabed.GuestPassword)},
		"certificate": {kafkabed.Mutual, "CN=lent", fmt.Sprintf("{tls: {cert_file: %q, key_file: %[1]q}}", identity)},
		"oauth":       {kafkabed.SASLSSL, "service", fmt.Sprintf("{mechanism: OAUTHBEARER, token_url: %q, client_id: service, client_secret: service-secret}", issuer.URL)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newSecureGateway(t, kind.listener, kind.account)
			tr, partitions := g.trial(t, kind.principal)
			settings, _ := g.settings(t, password)
			p := tr.open(franz, settings)
			// OAuth goes on until the first token is long gone.
			for done := false; !done; time.Sleep(200 * time.Millisecond) {
				done = name != "oauth" || issued.Load() >= 3
				p.deliver(tr.orders(partitions, "..."), drivers.NoTransaction)
			}
			tr.reconcile(exactly)
			closed := newTrial(t, g.gateway, "reject", spread(1))
			if told := firstError(closed, java, settings); told == "" || len(closed.stored()) > 0 {
				t.Error("the account wrote to a topic that no ACL opens to it")
			}
		})
	}
}

func TestOAuthPassesThroughAndNamesThePrincipalThatTheBrokerChecked(t *testing.T) {
	t.Parallel()
	g := sharedSecureGateway(t, kafka4(t))
	tr, _ := g.trial(t, "carol")
	settings, _ := g.settings(t, passThrough)
	settings.SASL = nil
	as := func(login oauth.Auth) *kgo.Client { return franzAt(t, settings, kgo.SASL(login.AsMechanism())) }

	carol := as(oauth.Auth{Token: unsignedToken("carol", time.Hour)})
	must(t, carol.ProduceSync(bounded(t), recordFor(tr.topic, tr.orders(1, ".")[0])).FirstErr())
	g.awaitSecurityEvent(t, securityEvent{Event: "authentication", Principal: "carol", Mechanism: "OAUTHBEARER", Result: "success"})

	// weir believes an authorisation ID because the broker refuses one that is not the token's.
	if as(oauth.Auth{Zid: "dave", Token: unsignedToken("carol", time.Hour)}).Ping(bounded(t)) == nil {
		t.Error("carol's token logged in as dave")
	}
	g.awaitSecurityEvent(t, securityEvent{Event: "authentication", Principal: "dave", Result: "failure"})
	must(t, as(oauth.Auth{Zid: "erin", Token: unsignedToken("erin", time.Hour)}).Ping(bounded(t)))
}
