package proxy

import (
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/cluster"
	"weir/config"
	"weir/proxy/sasl"
	"weir/tls"
)

// Credentials are all that says who may come in, and as whom. A reload replaces them whole.
type Credentials struct {
	accounts     *cluster.Accounts
	gates        []*gate
	certificates []tls.Validity
}

// gate is one listener's share of the credentials.
type gate struct {
	settings config.Listener
	auth     config.Auth
	accounts *cluster.Accounts
	tls      *tls.Config
	users    *sasl.Users
	subjects map[string]string // to accounts
	denied   [kmsg.MaxKey + 1]bool
}

// LoadCredentials reads every certificate, store and users file. It makes no connection.
func LoadCredentials(settings *config.Config) (*Credentials, error) {
	if err := settings.CheckSecurity(); err != nil {
		return nil, err
	}
	accounts, err := cluster.LoadAccounts(settings.Upstream)
	if err != nil {
		return nil, err
	}
	registry, err := tls.Client(settings.Registry.TLS)
	if err != nil {
		return nil, err
	}
	c := &Credentials{accounts: accounts, certificates: slices.Concat(accounts.Certificates, tls.ValidityOf("registry.tls", registry))}
	for i, listener := range settings.Listen {
		g, err := loadGate(listener, &settings.Upstream, accounts)
		if err != nil {
			return nil, err
		}
		c.gates = append(c.gates, g)
		c.certificates = append(c.certificates, tls.ValidityOf(fmt.Sprintf("listen[%d].tls", i), g.tls)...)
	}
	return c, nil
}

// sameInOtherWords are requests that would get around the denial of another.
var sameInOtherWords = map[kmsg.Key]kmsg.Key{kmsg.Fetch: kmsg.ShareFetch, kmsg.AlterConfigs: kmsg.IncrementalAlterConfigs}

func loadGate(settings config.Listener, upstream *config.Upstream, accounts *cluster.Accounts) (g *gate, err error) {
	g = &gate{settings: settings, accounts: accounts, subjects: map[string]string{}}
	if settings.Auth != nil {
		g.auth = *settings.Auth
	}
	for _, certificate := range g.auth.Certificates {
		g.subjects[string(certificate.Subject)] = certificate.Account
	}
	for _, key := range settings.DenyAPIs {
		g.denied[key] = true
		if other, exists := sameInOtherWords[kmsg.Key(key)]; exists {
			g.denied[other] = true
		}
	}
	// A token of a lent account would be a password for it, which outlives the user.
	if g.auth.Terminates() {
		for key := kmsg.CreateDelegationToken; key <= kmsg.DescribeDelegationToken; key++ {
			g.denied[key] = true
		}
	}
	if g.auth.UsersFile != "" {
		if g.users, err = sasl.LoadUsers(&g.auth, upstream); err != nil {
			return nil, err
		}
	}
	oneWayAmongOthers := len(g.subjects) > 0 && (g.users != nil || g.auth.Anonymous != "")
	g.tls, err = tls.Server(settings.TLS, oneWayAmongOthers)
	return g, err
}

// Findings are certificates that peers will refuse. They stop no start and no reload,
// which may be what removes a user.
func (c *Credentials) Findings() (findings []error) {
	for _, certificate := range c.certificates {
		if err := certificate.Check(); err != nil {
			findings = append(findings, err)
		}
	}
	for _, g := range c.gates {
		if g.tls != nil {
			findings = append(findings, g.unnamed(g.tls.Certificates[0].Leaf)...)
		}
	}
	return findings
}

// unnamed finds the hosts that clients are sent to, and that the certificate does not name.
func (g *gate) unnamed(certificate *x509.Certificate) (findings []error) {
	for _, host := range []string{g.settings.Advertise, strings.Replace(g.settings.BrokerNames, config.BrokerID, fmt.Sprint(max(1, g.settings.FirstBrokerID)), 1)} {
		if host != "" && certificate.VerifyHostname(host) != nil {
			findings = append(findings, g.settings.TLS.At.Errorf("the certificate does not name %s, where clients are sent; add that name to it", host))
		}
	}
	return findings
}

// Certificates are those that weir shows, to clients and to servers.
func (s *Server) Certificates() []tls.Validity { return s.credentials.Load().certificates }

// ReloadCredentials reads certificates, users, accounts and denied APIs anew, and ends the connections
// that they no longer let in. If it fails, all that changes is that removed users are gone. The listeners'
// addresses must be as they were.
func (s *Server) ReloadCredentials(settings *config.Config) error {
	if !slices.EqualFunc(settings.Listen, s.listeners, func(next config.Listener, l *listener) bool {
		return next.Address == l.settings.Address && next.Routing == l.settings.Routing
	}) {
		return errors.New("listen: the addresses or their routing have changed; restart weir")
	}
	credentials, err := LoadCredentials(settings)
	if err != nil {
		credentials = s.credentials.Load().withoutRemovedUsers()
	}
	s.useCredentials(credentials)
	return err
}

// withoutRemovedUsers is for a reload that fails: a fault in some other file must keep nobody in.
func (c *Credentials) withoutRemovedUsers() *Credentials {
	next := &Credentials{accounts: c.accounts, certificates: c.certificates}
	for _, old := range c.gates {
		g := *old
		if g.users != nil {
			g.users = g.users.Remaining(g.auth.UsersFile)
		}
		next.gates = append(next.gates, &g)
	}
	return next
}

func (s *Server) useCredentials(credentials *Credentials) {
	for _, finding := range credentials.Findings() {
		s.logger.Error(finding.Error())
	}
	s.grants.mu.Lock()
	defer s.grants.mu.Unlock()
	s.credentials.Store(credentials)
	s.cluster.Use(credentials.accounts)
	for session, grant := range s.grants.bySession {
		if !session.listener.gate().allows(grant) {
			session.end(errRevoked)
		}
	}
}

func (l *listener) gate() *gate { return l.server.credentials.Load().gates[l.index] }
