package tls

import (
	"crypto/tls"
	"crypto/x509"
	"slices"
	"time"
)

// Peer is what a client has shown in its handshake. The zero value is a client without TLS.
type Peer struct {
	// Subject is that of its verified certificate, or empty.
	Subject string

	secure bool
	chain  []*x509.Certificate
}

// Peer returns what the other end has shown.
func (c *Conn) Peer() Peer {
	if chains := c.ConnectionState().VerifiedChains; len(chains) > 0 {
		return Peer{Subject: Subject(chains[0][0]), secure: true, chain: chains[0]}
	}
	return Peer{secure: true}
}

// WelcomeAt reports whether a listener with these settings, which may be nil, would take the peer too.
// Expiry is left out of it: a reload is no reason to end what the clock alone does not.
func (p Peer) WelcomeAt(listener *Config) bool {
	switch {
	case p.chain == nil:
		return listener == nil || p.secure && listener.ClientAuth != tls.RequireAndVerifyClientCert
	case listener == nil || listener.ClientCAs == nil:
		return false
	}
	// The authority comes first: to find it in the pool costs no signature check.
	for _, certificate := range slices.Backward(p.chain) {
		at := slices.MinFunc([]time.Time{time.Now(), certificate.NotAfter}, time.Time.Compare)
		options := x509.VerifyOptions{Roots: listener.ClientCAs, CurrentTime: at, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}}
		if _, err := certificate.Verify(options); err == nil {
			return true
		}
	}
	return false
}
