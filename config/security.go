package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// Auth is how a listener authenticates clients.
type Auth struct {
	UsersFile       Path          `yaml:"users_file"`
	SessionLifetime Duration      `yaml:"session_lifetime"`
	Certificates    []Certificate `yaml:"certificates"`
	Anonymous       string        `yaml:"anonymous"`

	// These are for a listener whose clients' SASL passes through.
	RequireSASL         bool   `yaml:"require_sasl"`
	OAuthPrincipalClaim string `yaml:"oauth_principal_claim"`

	At Place
}

// Certificate gives the holder of a client certificate an account.
type Certificate struct {
	Subject Subject `yaml:"subject"`
	Account string  `yaml:"account"`

	At Place
}

// Terminates reports whether weir judges clients itself, and lends them accounts.
func (a *Auth) Terminates() bool {
	return a != nil && (a.UsersFile != "" || len(a.Certificates) > 0 || a.Anonymous != "")
}

// Subject is a certificate's subject, as RFC 2253 and Kafka's ACLs spell it.
type Subject string

var subjectPart = regexp.MustCompile(`^\s*([A-Za-z0-9.]+)\s*=\s*((?:\\.|[^\\,+])*?)\s*([,+]|$)`)

// UnmarshalText implements encoding.TextUnmarshaler. It takes the spaces that keytool and openssl print.
func (s *Subject) UnmarshalText(text []byte) error {
	var tidy strings.Builder
	for rest := strings.TrimPrefix(string(text), "User:"); rest != ""; {
		part := subjectPart.FindStringSubmatch(rest)
		if part == nil {
			return fmt.Errorf("%q is not a subject; write one like CN=billing,O=Example", text)
		}
		tidy.WriteString(strings.ToUpper(part[1]) + "=" + part[2] + part[3])
		rest = rest[len(part[0]):]
	}
	*s = Subject(tidy.String())
	return nil
}

// Routing is how a client's connection shows which broker it wants.
type Routing string

// The routings.
const (
	ByPort Routing = "port"
	BySNI  Routing = "sni"
)

func (Routing) choices() []Routing { return []Routing{ByPort, BySNI} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Routing) UnmarshalText(text []byte) error { return choose(r, text) }

// BrokerID is what stands for a broker's ID in broker_names.
const BrokerID = "{id}"

// Network is a range of addresses, or one address.
type Network struct{ netip.Prefix }

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Network) UnmarshalText(text []byte) (err error) {
	plain := strings.TrimSpace(string(text))
	if address, err := netip.ParseAddr(plain); err == nil {
		n.Prefix = netip.PrefixFrom(address, address.BitLen())
		return nil
	}
	if n.Prefix, err = netip.ParsePrefix(plain); err != nil {
		return fmt.Errorf("%q is not a network; write one like 10.0.0.0/24 or 10.0.0.7", text)
	}
	return nil
}

// DeniedAPI is a kind of request that a listener refuses.
type DeniedAPI kmsg.Key

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *DeniedAPI) UnmarshalText(text []byte) error {
	var names []string
	for key, name := range protocol.Deniable() {
		if wanted := strings.TrimSpace(string(text)); strings.EqualFold(wanted, name) || wanted == fmt.Sprint(int(key)) {
			*d = DeniedAPI(key)
			return nil
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return fmt.Errorf("%q is not an API that can be denied; the nearest is %q", text, nearest(string(text), names))
}

// Local reports whether only this machine's programs can be the listener's clients.
func (l *Listener) Local() bool { return isLoopback(l.Address.Host) && len(l.ProxyProtocolFrom) == 0 }

// CheckSecurity checks the listeners against the accounts. Load does so, and a reload must again
// once it has kept listeners that only a restart can change.
func (c *Config) CheckSecurity() error {
	if err := c.Upstream.checkAccounts(); err != nil {
		return err
	}
	for i := range c.Listen {
		l := &c.Listen[i]
		if err := cmp.Or(l.TLS.checkListening(), l.completeRouting(), l.checkAuth(&c.Upstream), l.checkLending(&c.Upstream)); err != nil {
			return err
		}
	}
	return nil
}

var brokerNames = regexp.MustCompile(`^[a-z0-9._-]*\{id\}[a-z0-9._-]*$`)

func (l *Listener) completeRouting() error {
	at := l.At.Key("broker_names")
	_, notAnIP := netip.ParseAddr(l.Advertise)
	switch {
	case l.Routing != BySNI && l.BrokerNames != "":
		return at.Errorf("has no effect without routing: sni; set that, or remove it")
	case l.Routing != BySNI:
		return nil
	case l.TLS == nil:
		return l.At.Key("routing").Errorf("sni reads the broker's name from the TLS handshake; add listen.tls")
	case l.BrokerNames == "" && (l.Advertise == "" || notAnIP == nil):
		return at.Errorf("missing; give a name such as broker-{id}.gateway.example, or set advertise to a host name")
	}
	l.BrokerNames = strings.ToLower(cmp.Or(l.BrokerNames, "broker-"+BrokerID+"."+l.Advertise))
	if !brokerNames.MatchString(l.BrokerNames) {
		return at.Errorf("must be a host name with one {id} in it, such as broker-{id}.gateway.example")
	}
	return nil
}

func (l *Listener) checkAuth(upstream *Upstream) error {
	a := l.Auth
	if a == nil {
		return nil
	}
	switch passing := a.RequireSASL || a.OAuthPrincipalClaim != ""; {
	case !a.Terminates() && !passing:
		return a.At.Errorf("names no way to authenticate; give users_file, certificates or anonymous, or remove it to pass SASL through")
	case a.Terminates() && passing:
		return a.At.Errorf("require_sasl and oauth_principal_claim are for SASL that passes through; give those clients a listener of their own")
	case a.SessionLifetime != 0 && a.UsersFile == "":
		return a.At.Key("session_lifetime").Errorf("has no effect without users_file; remove it")
	case len(a.Certificates) > 0 && !l.TLS.HasTrust():
		return a.At.Key("certificates").Errorf("need an authority that vouches for them; set listen.tls.client_ca_file or truststore")
	}
	if a.Anonymous != "" {
		if err := upstream.CheckAccount(a.Anonymous); err != nil {
			return a.At.Key("anonymous").Errorf("%v", err)
		}
	}
	seen := map[Subject]bool{}
	for _, certificate := range a.Certificates {
		if certificate.Subject == "" || seen[certificate.Subject] {
			return certificate.At.Key("subject").Errorf("missing, or listed twice; give each subject once")
		}
		seen[certificate.Subject] = true
		if err := upstream.CheckAccount(certificate.Account); err != nil {
			return certificate.At.Key("account").Errorf("%v", err)
		}
	}
	return nil
}

// checkLending keeps weir's credentials from whoever can merely reach a port.
func (l *Listener) checkLending(upstream *Upstream) error {
	switch {
	case l.Local():
	case l.Auth != nil && l.Auth.Anonymous != "":
		return l.Auth.At.Key("anonymous").Errorf("would lend the account to anyone who can reach %s; listen on 127.0.0.1 with no proxy_protocol_from, or use users_file or certificates", l.Address)
	case upstream.TLS.HasCertificate() && !l.Auth.Terminates() && (l.Auth == nil || !l.Auth.RequireSASL):
		return upstream.TLS.At.Errorf("would lend weir's certificate to anyone who can reach %s; give that listener auth.users_file or auth.certificates, or auth.require_sasl if the brokers demand SASL too", l.Address)
	}
	return nil
}
