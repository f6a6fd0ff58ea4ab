package cluster

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"golang.org/x/oauth2/clientcredentials"

	"weir/config"
	"weir/internal/certtest"
)

func upstreamOf(t *testing.T, keys string) config.Upstream {
	t.Helper()
	settings, err := config.Parse("weir.yaml", "upstream: {"+keys+"}", config.Overrides{NoCluster: true})
	if err != nil {
		t.Fatal(err)
	}
	return settings.Upstream
}

func accountsOf(t *testing.T, keys string) *Accounts {
	t.Helper()
	accounts, err := LoadAccounts(upstreamOf(t, keys))
	if err != nil {
		t.Fatal(err)
	}
	return accounts
}

func TestWeirsOwnClientLogsInOverTLSWithThePasswordInForce(t *testing.T) {
	authority := certtest.New(t.TempDir())
	brokers, err := kfake.NewCluster(kfake.NumBrokers(2), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-256", "weir", "new"),
		kfake.TLS(certtest.Peer(authority.File, authority.Issue("broker", "127.0.0.1"))))
	if err != nil {
		t.Fatal(err)
	}
	defer brokers.Close()
	keys := fmt.Sprintf("bootstrap: %q, tls: {ca_file: %q}, own_account: a, accounts: {a: {mechanism: SCRAM-SHA-256, username: weir, password: old}}", brokers.ListenAddrs()[0], authority.File)
	c, err := New(upstreamOf(t, keys))
	if err != nil {
		t.Fatal(err)
	}
	client, err := c.NewClient()
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if failures := c.Try(t.Context()); len(failures) != 1 || c.Discover(t.Context()) == nil {
		t.Errorf("a wrong password gives %v", failures)
	}
	old := c.Accounts()
	c.Use(accountsOf(t, strings.Replace(keys, "password: old", "password: new", 1)))
	if err, failures := client.Ping(t.Context()), c.Try(t.Context()); err != nil || failures != nil || len(c.Brokers()) != 2 || c.OpenToAll() {
		t.Errorf("got %v and %v, with the brokers %v", err, failures, c.Brokers())
	}
	if c.Use(old); c.Discover(t.Context()) != nil {
		t.Error("a lapsed password makes a running weir unready")
	}
}

// No broker here takes IAM, so this shows only what weir would send to one.
func TestIAMSignsForTheBrokersOwnHost(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "FROMENV", "AWS_SECRET_ACCESS_KEY": "hunter2", "AWS_SESSION_TOKEN": "",
	} {
		t.Setenv(name, value)
	}
	const host = "b-1.example.kafka.eu-west-1.amazonaws.com"
	accounts := accountsOf(t, "accounts: {FROMENV: {mechanism: AWS_MSK_IAM}, GIVEN: {mechanism: AWS_MSK_IAM, access_key_id: GIVEN, secret_access_key: hunter2}}")
	for key, account := range accounts.byName {
		_, token, err := account.mechanism.Authenticate(t.Context(), host+":9098")
		var signed map[string]string
		if err != nil || json.Unmarshal(token, &signed) != nil || signed["host"] != host || strings.Contains(string(token), "hunter2") ||
			!strings.HasPrefix(signed["x-amz-credential"], key+"/") || !strings.Contains(signed["x-amz-credential"], "/eu-west-1/") {
			t.Errorf("%s: got %s, %v", key, token, err)
		}
	}
}

func TestPromise7PayloadsStayPrivate_ATokenIsSharedOutlastsItsIssuerAndNoErrorQuotesTheSecret(t *testing.T) {
	answers := make(chan string, 1)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		select {
		case token := <-answers:
			fmt.Fprintf(w, `{"access_token": %q, "expires_in": 3600}`, token)
		default:
			http.Error(w, `{"error": "invalid_client", "error_description": "hunter2"}`, http.StatusUnauthorized)
		}
	}))
	defer issuer.Close()
	source := &tokens{grant: clientcredentials.Config{TokenURL: issuer.URL, ClientSecret: "hunter2"}, client: issuer.Client()}
	want := func(token string) {
		t.Helper()
		got, err := source.current(t.Context())
		if got != token || (err == nil) != (token != "") || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("got %q, %v; want %q", got, err, token)
		}
	}
	answers <- "first"
	want("first")
	answers <- "second"
	want("first")
	source.renewAt = time.Time{}
	want("second")
	source.renewAt = time.Time{}
	want("second")
	source.token.Expiry = time.Time{}
	want("")
}

func TestATokenComesFromAnIssuerThatDemandsACertificate(t *testing.T) {
	authority := certtest.New(t.TempDir())
	issuer := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "access_token=%s.%s", r.TLS.PeerCertificates[0].Subject.CommonName, r.FormValue("scope"))
	}))
	issuer.TLS = certtest.Peer(authority.File, authority.Issue("issuer", "127.0.0.1"))
	issuer.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	issuer.StartTLS()
	defer issuer.Close()
	identity := authority.Issue("old")
	account := accountsOf(t, fmt.Sprintf(`accounts: {a: {mechanism: OAUTHBEARER, token_url: %q, client_id: c, client_secret: s, scope: kafka,
		extensions: {logicalCluster: one}, token_tls: {ca_file: %q, cert_file: %q, key_file: %[3]q}}}`, issuer.URL, authority.File, identity)).Named("a")
	if err := os.Rename(authority.Issue("renewed"), identity); err != nil {
		t.Fatal(err)
	}
	if _, token, err := account.mechanism.Authenticate(t.Context(), ""); string(token) != "n,,\x01auth=Bearer renewed.kafka\x01logicalCluster=one\x01\x01" {
		t.Errorf("got %q, %v", token, err)
	}
}

func TestAnOAuthAccountIsAnotherWithAnotherClientID(t *testing.T) {
	account := func(id, secret string) *Account {
		return accountsOf(t, fmt.Sprintf("accounts: {a: {mechanism: OAUTHBEARER, token_url: 'https://idp.example', client_id: %s, client_secret: %s}}", id, secret)).Named("a")
	}
	if first := account("one", "old"); !first.SameAs(account("one", "new")) || first.SameAs(account("two", "old")) {
		t.Error("the identity does not go by the client ID alone")
	}
}
