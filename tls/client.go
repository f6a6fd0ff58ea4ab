// Package tls loads certificates and keys.
package tls

import (
	"crypto/tls"
	"crypto/x509"

	"weir/config"
)

// Client returns the settings for connecting to a server, or nil where the section is absent.
func Client(settings *config.TLS) (*tls.Config, error) {
	if settings == nil {
		return nil, nil
	}
	client := &tls.Config{MinVersion: tls.VersionTLS12}
	if settings.CAFile != "" {
		text, err := config.ReadText(settings.CAFile)
		if err != nil {
			return nil, settings.At.Key("ca_file").Errorf("%v", err)
		}
		client.RootCAs = x509.NewCertPool()
		if !client.RootCAs.AppendCertsFromPEM([]byte(text)) {
			return nil, settings.At.Key("ca_file").Errorf("%s holds no certificate in PEM form", settings.CAFile)
		}
	}
	if settings.CertFile != "" {
		chain, err := config.ReadText(settings.CertFile)
		if err != nil {
			return nil, settings.At.Key("cert_file").Errorf("%v", err)
		}
		key, err := config.ReadText(settings.KeyFile)
		if err != nil {
			return nil, settings.At.Key("key_file").Errorf("%v", err)
		}
		pair, err := tls.X509KeyPair([]byte(chain), []byte(key))
		if err != nil {
			return nil, settings.At.Key("cert_file").Errorf("%v; give a certificate and its own key, both in PEM form", err)
		}
		client.Certificates = []tls.Certificate{pair}
	}
	return client, nil
}
