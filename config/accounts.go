package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Mechanism is a SASL mechanism, by Kafka's name for it.
type Mechanism string

// The mechanisms.
const (
	Plain       Mechanism = "PLAIN"
	ScramSHA256 Mechanism = "SCRAM-SHA-256"
	ScramSHA512 Mechanism = "SCRAM-SHA-512"
	OAuthBearer Mechanism = "OAUTHBEARER"
	AWSMSKIAM   Mechanism = "AWS_MSK_IAM"
)

// accountKeys are the keys that each mechanism needs, and those that it may have.
var accountKeys = map[Mechanism]struct{ needs, takes []string }{
	"":          {},
	Plain:       {needs: []string{"username", "password"}},
	ScramSHA256: {needs: []string{"username", "password"}},
	ScramSHA512: {needs: []string{"username", "password"}},
	OAuthBearer: {needs: []string{"token_url", "client_id", "client_secret"}, takes: []string{"scope", "extensions", "token_tls"}},
	AWSMSKIAM:   {takes: []string{"access_key_id", "secret_access_key", "session_token"}},
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mechanism) UnmarshalText(text []byte) error {
	*m = Mechanism(strings.ToUpper(strings.TrimSpace(string(text))))
	if _, known := accountKeys[*m]; !known || *m == "" {
		return fmt.Errorf("%q is not one of SCRAM-SHA-512, SCRAM-SHA-256, PLAIN, OAUTHBEARER and AWS_MSK_IAM", text)
	}
	return nil
}

// Account is an identity at the brokers. With no mechanism it is a certificate, or nobody.
type Account struct {
	Mechanism Mechanism `yaml:"mechanism"`
	Username  string    `yaml:"username"`
	Password  string    `yaml:"password"`

	TokenURL     URL               `yaml:"token_url"`
	ClientID     string            `yaml:"client_id"`
	ClientSecret string            `yaml:"client_secret"`
	Scope        []string          `yaml:"scope"`
	Extensions   map[string]string `yaml:"extensions"`
	TokenTLS     *TLS              `yaml:"token_tls"`

	AccessKeyID     string `yaml:"access_key_id"`
	SecretAccessKey string `yaml:"secret_access_key"`
	SessionToken    string `yaml:"session_token"`

	// TLS is the certificate to show in place of upstream.tls's.
	TLS *TLS `yaml:"tls"`

	At Place
}

func (u *Upstream) checkAccounts() error {
	for _, name := range slices.Sorted(maps.Keys(u.Accounts)) {
		account := u.Accounts[name]
		if err := cmp.Or(account.checkKeys(), account.check(u), account.TLS.check(), account.TokenTLS.check()); err != nil {
			return err
		}
	}
	if u.At.Has("own_account") {
		if err := u.CheckAccount(u.OwnAccount); err != nil {
			return u.At.Key("own_account").Errorf("%v", err)
		}
	}
	return u.TLS.check()
}

// CheckAccount says what is wrong with a reference to an account.
func (u *Upstream) CheckAccount(name string) error {
	if _, exists := u.Accounts[name]; exists {
		return nil
	}
	if len(u.Accounts) == 0 {
		return fmt.Errorf("there is no account %q; add it to upstream.accounts", name)
	}
	return fmt.Errorf("upstream.accounts has no %q; the nearest is %q", name, nearest(name, slices.Sorted(maps.Keys(u.Accounts))))
}

func (a *Account) checkKeys() error {
	keys := accountKeys[a.Mechanism]
	for _, key := range slices.Sorted(maps.Keys(a.At.keys)) {
		switch {
		case slices.Contains(slices.Concat(keys.needs, keys.takes, []string{"mechanism", "tls"}), key):
		case a.Mechanism == "":
			return a.At.Key("mechanism").Errorf("missing; %s needs one, such as SCRAM-SHA-512", key)
		default:
			return a.At.Key(key).Errorf("%s has no use for it; remove it", a.Mechanism)
		}
	}
	values := map[string]string{"username": a.Username, "password": a.Password, "token_url": string(a.TokenURL), "client_id": a.ClientID, "client_secret": a.ClientSecret}
	for _, key := range keys.needs {
		if values[key] == "" {
			return a.At.Key(key).Errorf("missing or empty; %s needs it", a.Mechanism)
		}
	}
	return nil
}

func (a *Account) check(upstream *Upstream) error {
	tokenURL, _ := url.Parse(string(a.TokenURL)) // it was parsed when it was read
	switch {
	case tokenURL.Scheme == "http" && !isLoopback(tokenURL.Hostname()):
		return a.At.Key("token_url").Errorf("would carry client_secret in the clear; write https://")
	case (a.AccessKeyID == "") != (a.SecretAccessKey == "") || a.SessionToken != "" && a.AccessKeyID == "":
		return a.At.Errorf("access_key_id and secret_access_key go together; give both, or neither to use AWS's own look-up")
	case a.TLS == nil:
		return nil
	case upstream.TLS == nil:
		return a.TLS.At.Errorf("a certificate needs upstream.tls; write tls: {} there for the system's roots")
	case !a.TLS.HasCertificate() || a.TLS.HasTrust() || a.TLS.ServerName != "":
		return a.TLS.At.Errorf("takes a certificate and nothing else; whom to trust is in upstream.tls")
	}
	return nil
}
