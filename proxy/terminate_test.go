package proxy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/protocol"
)

func TestAUserGetsItsOwnNameAndItsAccountsRights(t *testing.T) {
	b, _ := newGuardedBed(t, "auth: {$USERS}")
	carol := b.wire().login("carol")
	if event := b.wantLogin("carol", "PLAIN", audit.Success); event.Detail != "account writer" || event.ID != "wire" {
		t.Errorf("the event is %+v", event)
	}
	carol.produce(orders(plain(b.good(1))), nil)
	carol.produce(orders(plain(b.bad(1))), invalid)
	if got := b.events.of(audit.Violation)[0].Principal; got != "carol" {
		t.Errorf("the principal is %q", got)
	}
	b.wire().login("dave").produce(orders(plain(b.good(2))), kerr.TopicAuthorizationFailed)

	bare := b.wire()
	bare.ask(&kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"})
	bare.write(protocol.Frame(plainToken("carol")))
	bare.frame()
	bare.produce(orders(plain(b.good(3))), nil)
}

func TestPromise6NoMoreRightsThanTheBrokerGives_EveryWayPastWeirsLoginIsShut(t *testing.T) {
	b, _ := newGuardedBed(t, "auth: {$USERS}")
	scramFirst := func(w *wire) {
		w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "SCRAM-SHA-512"})
		w.ask(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: []byte("n,,n=carol,r=abc")})
	}
	for name, before := range map[string]func(*wire){
		"nothing":                func(*wire) {},
		"versions":               func(w *wire) { w.ask(&kmsg.ApiVersionsRequest{}) },
		"a handshake":            func(w *wire) { w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}) },
		"an old handshake":       func(w *wire) { w.ask(&kmsg.SASLHandshakeRequest{Mechanism: "PLAIN"}) },
		"another mechanism":      func(w *wire) { w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "OAUTHBEARER"}) },
		"a token alone":          func(w *wire) { w.ask(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: plainToken("carol")}) },
		"half of SCRAM":          scramFirst,
		"a wrong password":       func(w *wire) { w.offer("\x00carol\x00dave-pw") },
		"the account's password": func(w *wire) { w.offer("\x00alice\x00alice-pw") },
		"another's identity":     func(w *wire) { w.offer("carol\x00dave\x00dave-pw") },
		"a second user":          func(w *wire) { w.login("dave").offer(string(plainToken("carol"))) },
		"half a second login":    func(w *wire) { scramFirst(w.login("dave")) },
	} {
		t.Log(name)
		w := b.wire()
		before(w)
		b.wantShut(w)
	}
}

func TestPromise7PayloadsStayPrivate_AnUnknownUserLooksLikeAWrongPassword(t *testing.T) {
	b, _ := newGuardedBed(t, "auth: {$USERS}")
	wrong, unknown := b.wire().offer("\x00carol\x00"+secret), b.wire().offer("\x00"+secret+"\x00carol")
	if wrong.ErrorCode != kerr.SaslAuthenticationFailed.Code || !reflect.DeepEqual(wrong, unknown) {
		t.Errorf("the answers are %+v and %+v", wrong, unknown)
	}
	b.wantLogin("carol", "PLAIN", audit.Failure)
	b.wantLogin("", "PLAIN", audit.Failure)
	b.wantLogged("unknown user")
	if all := fmt.Sprint(b.events.of(audit.Authentication), b.log); strings.Contains(all, secret) {
		t.Errorf("the password is in %s", all)
	}
}

func TestBothHandshakesAreOfferedWhereTheBrokerHasOnlyTheNewOne(t *testing.T) {
	b, k := newGuardedBed(t, "auth: {$USERS}")
	for _, b := range []*bed{b, b.replica(k.gateway(""))} {
		offered := b.wire().ask(&kmsg.ApiVersionsRequest{}).(*kmsg.ApiVersionsResponse).ApiKeys
		if !slices.ContainsFunc(offered, func(api kmsg.ApiVersionsResponseApiKey) bool {
			return api.ApiKey == kmsg.SASLHandshake.Int16() && api.MinVersion == 0 && api.MaxVersion == 1
		}) {
			t.Errorf("the offer is %v", offered)
		}
	}
}

func TestPlainIsOfferedOnlyWhereNobodyCanListenIn(t *testing.T) {
	b, k := newGuardedBed(t, "auth: {$USERS}, proxy_protocol_from: 192.0.2.1")
	response := b.wire().ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).(*kmsg.SASLHandshakeResponse)
	if response.ErrorCode != kerr.UnsupportedSaslMechanism.Code || slices.Contains(response.SupportedMechanisms, "PLAIN") {
		t.Errorf("the answer is %+v", response)
	}
	k.wire(b.replica(k.gateway("auth: {$USERS}, proxy_protocol_from: 192.0.2.1, tls: {$CERT}")), "").login("carol")
}

func TestPromise8Bounded_AStrangerGetsSmallFramesLittleTimeAndNoBroker(t *testing.T) {
	b, k := newGuardedBed(t, "auth: {$USERS}")
	var asked atomic.Int32
	b.cluster.ControlKey(kmsg.ApiVersions.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if request.GetVersion() == 3 {
			asked.Add(1)
		}
		return nil, nil, false
	})
	for range 20 {
		if response := b.wire().ask(&kmsg.ApiVersionsRequest{Version: 3}).(*kmsg.ApiVersionsResponse); len(response.ApiKeys) == 0 {
			t.Fatalf("the answer is %+v", response)
		}
	}
	if n := asked.Load(); n == 0 || n > 5 {
		t.Errorf("the broker was asked %d times", n)
	}
	w := b.wire()
	w.write([]byte{0, 1, 0, 1})
	w.wantClosed()
	b.wantLogged("before it authenticated")

	for _, listener := range []string{"auth: {$USERS}", "auth: {$USERS}, tls: {$CERT}", "proxy_protocol_from: 127.0.0.1", "routing: port"} {
		hasty := b.replica(k.gateway("login_timeout: 50ms, " + listener))
		hasty.wire().wantClosed()
		hasty.wantLogged("listen.login_timeout")
	}
}

func TestASessionEndsUnlessItsUserLogsInAgain(t *testing.T) {
	b, k := newGuardedBed(t, "auth: {$USERS, session_lifetime: 1h}")
	w := b.wire()
	for i := range 2 {
		if lifetime := w.offer(string(plainToken("carol"))).SessionLifetimeMillis; lifetime != (time.Hour - 30*time.Second).Milliseconds() {
			t.Errorf("the lifetime is %d ms", lifetime)
		}
		w.produce(orders(plain(b.good(i))), nil)
	}
	brief := b.replica(k.gateway("auth: {$USERS, session_lifetime: 1ms}"))
	w = brief.wire().login("carol")
	time.Sleep(2 * time.Millisecond)
	brief.wantShut(w)
}

func TestPromise6NoMoreRightsThanTheBrokerGives_NoWorkOnceTheBrokersSessionIsOver(t *testing.T) {
	b := newBed(t, "", withUsers(kfake.BrokerConfigs(map[string]string{"connections.max.reauth.ms": "1"}))...)
	w := b.wire().login("alice")
	time.Sleep(2 * time.Millisecond)
	b.wantShut(w)
	b.wantLogged("within its session's lifetime")
}

func TestASidecarLendsItsAccountAndRenewsItAmongPipelinedRequests(t *testing.T) {
	b, _ := newGuardedBed(t, "auth: {anonymous: writer}", kfake.BrokerConfigs(map[string]string{"connections.max.reauth.ms": "2000"}))
	var logins atomic.Int32
	b.cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		logins.Add(1)
		return nil, nil, false
	})
	w, sent := b.wire(), 0
	eventually(t, "weir has logged in again", func() bool {
		w.send(orders(plain(b.good(1))), unacked(orders(plain(b.good(2)))), orders(plain(b.good(3))))
		w.wantCodes(nil)
		w.wantCodes(nil)
		sent += 3
		return logins.Load() == 2
	})
	if stored := b.count("orders", 0); stored != sent {
		t.Errorf("%d of %d were stored", stored, sent)
	}
	b.wantLogin("alice", "anonymous", audit.Success)
	if code := b.wire().ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}).(*kmsg.SASLHandshakeResponse).ErrorCode; code != kerr.IllegalSaslState.Code {
		t.Errorf("a handshake met the error %d", code)
	}
}

func TestAnAccountThatTheBrokerRefusesIsNamedInTheLog(t *testing.T) {
	b := newBed(t, "listen: {auth: {anonymous: a}}\nupstream: {accounts: {a: {mechanism: PLAIN, username: alice, password: "+secret+"}}}", withUsers()...)
	b.wantShut(b.wire())
	b.wantLogged("check upstream.accounts.a")
	if strings.Contains(b.log.String(), secret) {
		t.Error("the password is in the log")
	}
}

func TestNobodyLogsInUnseenByTheAuditLog(t *testing.T) {
	b, k := newGuardedBed(t, "auth: {$USERS}")
	for user, b := range map[string]*bed{"carol": b, "alice": b.replica(k.gateway(""))} {
		earlier := b.wire().login(user)
		b.wantLogin(user, "PLAIN", audit.Success)
		b.events.failWith(errors.New("the disk is full"))
		w := b.wire()
		w.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"})
		w.send(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: plainToken(user)})
		w.wantClosed()
		earlier.produce(orders(plain(b.good(1))), nil)
	}
}

func TestABrokersRefusalReachesTheClientAndTheAuditLog(t *testing.T) {
	b := newBed(t, "", withUsers()...)
	b.cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return &kmsg.SASLAuthenticateResponse{Version: request.GetVersion(), ErrorCode: kerr.SaslAuthenticationFailed.Code}, nil, true
	})
	w := b.wire()
	if w.offer(string(plainToken("alice"))).ErrorCode == 0 {
		t.Error("the refusal was lost")
	}
	b.wantLogin("alice", "PLAIN", audit.Failure)
	b.wantShut(w)
}

func TestPromise6NoMoreRightsThanTheBrokerGives_RequireSASLHoldsWhereTheBrokerDoesNot(t *testing.T) {
	b := newBed(t, "listen: {auth: {require_sasl: true}}")
	b.wantShut(b.wire())
}

func TestADeniedAPIIsAnsweredInItsTurnAndNeverForwarded(t *testing.T) {
	b, _ := newGuardedBed(t, "auth: {anonymous: writer}, deny_apis: [deletetopics, 0]")
	w := b.wire()
	w.send(metadataRequest(), &kmsg.DeleteTopicsRequest{Version: 4, TopicNames: []string{"notes"}}, &kmsg.CreateDelegationTokenRequest{Version: 1})
	w.receive()
	if topics := w.receive().(*kmsg.DeleteTopicsResponse).Topics; len(topics) != 1 || *topics[0].Topic != "notes" || topics[0].ErrorCode != kerr.TopicAuthorizationFailed.Code {
		t.Errorf("the answer is %+v", topics)
	}
	if code := w.receive().(*kmsg.CreateDelegationTokenResponse).ErrorCode; code != kerr.DelegationTokenAuthorizationFailed.Code {
		t.Errorf("a token for the lent account met the error %d", code)
	}
	if event := b.events.of(audit.Refused)[0]; event.API != "DeleteTopics" || event.Principal != "alice" || b.cluster.TopicInfo("notes") == nil {
		t.Errorf("the event is %+v, or the topic is gone", event)
	}
	w.produce(produceOf(9, to("orders", 0, plain(b.good(1))), to("notes", 1, plain(b.good(1)))), kerr.TopicAuthorizationFailed, kerr.TopicAuthorizationFailed)
	w.send(unacked(orders(plain(b.good(1)))))
	w.wantClosed()
	if b.count("orders", 0) > 0 {
		t.Error("a denied Produce was stored")
	}
}

func TestAContractTellsApartUsersWhoShareAnAccount(t *testing.T) {
	k := newKeyring(t)
	b := newBed(t, k.gateway("auth: {$USERS, anonymous: writer}")+"\ntopics: [{match: orders, producers: {principals: [carol]}}]", withUsers()...)
	b.wire().login("carol").produce(orders(plain(b.good(1))), nil)
	b.wire().produce(orders(plain(b.good(2))), invalid)
}
