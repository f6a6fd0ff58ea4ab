// Package tls loads certificates and keys, and makes connections with them.
package tls

import (
	"crypto/tls"

	"weir/config"
)

// Config is crypto/tls's, so that callers need only one package of that name.
type Config = tls.Config

// Client returns the settings for an HTTP client, or nil where the section is absent. Such a
// client outlives reloads and seldom connects, so it reads its certificate for each handshake.
func Client(settings *config.TLS) (*Config, error) {
	client, err := Upstream(settings)
	if err != nil || !settings.HasCertificate() {
		return client, err
	}
	client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificate, err := identity(settings)
		return &certificate, err
	}
	return client, nil
}

// Upstream returns the settings for connecting to a broker, or nil where the section is absent.
func Upstream(settings *config.TLS) (*Config, error) {
	if settings == nil {
		return nil, nil
	}
	client, err := showing(settings)
	if err != nil {
		return nil, err
	}
	client.ServerName = settings.ServerName
	client.RootCAs, err = authorities(settings, "ca_file", settings.CAFile)
	return client, err
}

// As returns a client's settings with the certificate of another section.
func As(client *Config, settings *config.TLS) (*Config, error) {
	other, err := showing(settings)
	if err != nil {
		return nil, err
	}
	other.ServerName, other.RootCAs = client.ServerName, client.RootCAs
	return other, nil
}

// Server returns a listener's settings, or nil where the section is absent. Where it names
// the clients' authority, a client must show a certificate unless that is optional.
func Server(settings *config.TLS, optional bool) (*Config, error) {
	if settings == nil {
		return nil, nil
	}
	server, err := showing(settings)
	if err != nil {
		return nil, err
	}
	server.ClientCAs, err = authorities(settings, "client_ca_file", settings.ClientCAFile)
	switch {
	case server.ClientCAs == nil:
	case optional:
		server.ClientAuth = tls.VerifyClientCertIfGiven
	default:
		server.ClientAuth = tls.RequireAndVerifyClientCert
	}
	return server, err
}

// cipherSuites are TLS 1.2's with forward secrecy and authenticated encryption. TLS 1.3 has no others.
var cipherSuites = []uint16{
	tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256, tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
	tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256, tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256,
}

func showing(settings *config.TLS) (*Config, error) {
	// Small first records suit a browser. A Kafka peer can use nothing short of a whole frame.
	shown := &Config{MinVersion: tls.VersionTLS12, CipherSuites: cipherSuites, DynamicRecordSizingDisabled: true}
	if !settings.HasCertificate() {
		return shown, nil
	}
	certificate, err := identity(settings)
	shown.Certificates = []tls.Certificate{certificate}
	return shown, err
}
