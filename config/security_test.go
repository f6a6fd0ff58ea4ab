package config

import (
	"strings"
	"testing"
)

const (
	accountsOfTest = "upstream: {bootstrap: 'kafka:9093', accounts: {orders: {mechanism: plain, username: u, password: hunter2}}}\n"
	withOwnCert    = "upstream: {bootstrap: 'kafka:9093', tls: {cert_file: c, key_file: k}, accounts: {orders: {}}}\n"
	listenerCert   = "cert_file: c, key_file: k"
)

func TestPromise6NoMoreRightsThanTheBrokerGives_NothingIsLentToStrangers(t *testing.T) {
	for text, refused := range map[string]bool{
		accountsOfTest + "listen: {auth: {anonymous: orders}}":                                 false,
		accountsOfTest + "listen: {address: '[::1]:1', auth: {anonymous: orders}}":             false,
		accountsOfTest + "listen: {address: ':1', auth: {anonymous: orders}}":                  true,
		accountsOfTest + "listen: [{}, {address: '10.0.0.1:1', auth: {anonymous: orders}}]":    true,
		accountsOfTest + "listen: {proxy_protocol_from: 127.0.0.1, auth: {anonymous: orders}}": true,
		withOwnCert: false,
		withOwnCert + "listen: {address: '0.0.0.0:1'}":                                          true,
		withOwnCert + "listen: {address: ':1', auth: {oauth_principal_claim: sub}}":             true,
		withOwnCert + "listen: {address: ':1', tls: {" + listenerCert + ", client_ca_file: a}}": true,
		withOwnCert + "listen: {address: ':1', auth: {require_sasl: true}}":                     false,
		withOwnCert + "listen: {address: ':1', auth: {users_file: u}}":                          false,
	} {
		if _, err := Parse("weir.yaml", text, Overrides{}); refused != (err != nil) || refused && !strings.Contains(err.Error(), "would lend") {
			t.Errorf("%s\ngot %v", text, err)
		}
	}
	if _, err := Parse("weir.yaml", accountsOfTest+"listen: {auth: {anonymous: orders}}", Overrides{Listen: "0.0.0.0:1"}); err == nil {
		t.Error("--listen opened a sidecar's account to all")
	}
}

func TestAReloadCannotLendACertificateThroughAListenerThatItKeeps(t *testing.T) {
	running, err := Parse("weir.yaml", accountsOfTest+"listen: {address: ':1'}", Overrides{})
	next, other := Parse("weir.yaml", withOwnCert, Overrides{})
	if err != nil || other != nil {
		t.Fatal(err, other)
	}
	next.KeepFixed(running)
	if next.CheckSecurity() == nil {
		t.Error("the certificate is lent on every address")
	}
}

func TestAChangeThatWaitsForARestartKeepsNoClientIn(t *testing.T) {
	running, err := Parse("weir.yaml", accountsOfTest+"listen: {auth: {anonymous: orders}}", Overrides{})
	next, other := Parse("weir.yaml", accountsOfTest+"listen: {advertise: elsewhere.test, auth: {users_file: u}}", Overrides{})
	if err != nil || other != nil {
		t.Fatal(err, other)
	}
	ignored := next.KeepFixed(running)
	if l := next.Listen[0]; len(ignored) != 1 || l.Advertise != running.Listen[0].Advertise || l.Auth.Anonymous != "" {
		t.Errorf("%q is ignored, and the listener is %+v with %+v", ignored, l, l.Auth)
	}
}

func TestABlankKeyTurnsNoCheckOff(t *testing.T) {
	for _, text := range []string{
		"listen: {tls: {" + listenerCert + ", client_ca_file: }}",
		"listen: {auth: {anonymous: orders, users_file: ~}}",
		"keys: [{name: k, fingerprint: ab, file: }]",
		"topics:\n- match: orders\n  producers:\n    principals:\n    # - checkout\n",
	} {
		if _, err := Parse("weir.yaml", accountsOfTest+text, Overrides{}); err == nil || !strings.Contains(err.Error(), "is blank") {
			t.Errorf("%s\ngot %v", text, err)
		}
	}
}

func TestSecuritySettingsThatCannotWorkAreRefused(t *testing.T) {
	account := func(keys string) string { return "upstream: {bootstrap: 'kafka:9093', accounts: {a: {" + keys + "}}}" }
	listener := func(keys string) string { return accountsOfTest + "listen: {" + keys + "}" }
	for text, want := range map[string]string{
		account("mechanism: GSSAPI"):                        "is not one of",
		account("username: u, password: hunter2"):           "mechanism: missing",
		account("mechanism: PLAIN, username: u"):            "password: missing",
		account("mechanism: AWS_MSK_IAM, password: x"):      "has no use for it",
		account("mechanism: AWS_MSK_IAM, access_key_id: x"): "go together",
		account("tls: {" + listenerCert + "}"):              "needs upstream.tls",
		account("mechanism: OAUTHBEARER, token_url: 'http://idp.example', client_id: c, client_secret: hunter2"): "in the clear",
		"upstream: {bootstrap: 'kafka:9093', own_account: weir}":                                                 `no account "weir"`,
		listener("auth: {anonymous: order}"):                                                                     `the nearest is "orders"`,
		listener("auth: {}"):                                                                                     "names no way",
		listener("auth: {users_file: ''}"):                                                                       "names no way",
		listener("auth: {users_file: u, require_sasl: true}"):                                                    "passes through",
		listener("auth: {certificates: [{subject: CN=a, account: orders}]}"):                                     "client_ca_file",
		listener("auth: {certificates: [{subject: billing}]}"):                                                   "is not a subject",
		listener("tls: {}"): "needs a certificate",
		listener("tls: {" + listenerCert + ", ca_file: a}"):                            "client_ca_file",
		listener("tls: {" + listenerCert + ", client_ca_file: ''}"):                    "is empty",
		listener("routing: sni"):                                                       "add listen.tls",
		listener("routing: sni, tls: {" + listenerCert + "}"):                          "broker_names: missing",
		listener("routing: sni, broker_names: b.example, tls: {" + listenerCert + "}"): "one {id}",
		listener("proxy_protocol_from: balancer"):                                      "is not a network",
		listener("deny_apis: DeleteTopic"):                                             `the nearest is "DeleteTopics"`,
		listener("deny_apis: Metadata"):                                                "not an API that can be denied",
	} {
		if _, err := Parse("weir.yaml", text, Overrides{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func FuzzSubjectAndUsers(f *testing.F) {
	f.Add(`User:cn = billing , O=Smith\, Jones+OU=x`)
	f.Add("version: 1\niterations: 4096\nusers: [{name: a, salt: AAAA}]")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "${") || strings.Contains(text, `\x`) || strings.Contains(text, `\u`) {
			return // it might name a file to read
		}
		if users, err := ParseUsers("users.yaml", text); err == nil && users.Version != UsersVersion {
			t.Errorf("version %d was read", users.Version)
		}
		var once, twice Subject
		if once.UnmarshalText([]byte(text)) == nil && (twice.UnmarshalText([]byte(once)) != nil || once != twice) {
			t.Errorf("%q reads as %q, and that as %q", text, once, twice)
		}
	})
}
