package tls

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"weir/config"
)

func identity(settings *config.TLS) (tls.Certificate, error) {
	if store := settings.Keystore; store != nil {
		key, certificates, err := readKeystore(store)
		if err != nil {
			return tls.Certificate{}, err
		}
		return pair(key, certificates, store.At.Key("file"))
	}
	certificates, err := readCertificates(settings.CertFile)
	if err != nil {
		return tls.Certificate{}, settings.At.Key("cert_file").Errorf("%v", err)
	}
	key, err := readKey(settings.KeyFile, settings.KeyPassword)
	if err != nil {
		return tls.Certificate{}, settings.At.Key("key_file").Errorf("%v", err)
	}
	return pair(key, certificates, settings.At.Key("cert_file"))
}

// pair finds the key's certificate and its issuers, in whatever order and company they were stored.
func pair(key crypto.PrivateKey, certificates []*x509.Certificate, at config.Place) (tls.Certificate, error) {
	signer, signs := key.(crypto.Signer)
	if !signs {
		return tls.Certificate{}, at.Errorf("the key cannot sign; use an RSA, ECDSA or Ed25519 key")
	}
	public := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	next := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return public.Equal(c.PublicKey) })
	if next < 0 {
		return tls.Certificate{}, at.Errorf("no certificate here belongs to the key; give a certificate and its own key")
	}
	paired := tls.Certificate{PrivateKey: key, Leaf: certificates[next]}
	for next >= 0 {
		last := certificates[next]
		paired.Certificate = append(paired.Certificate, last.Raw)
		certificates = slices.DeleteFunc(certificates, last.Equal)
		next = slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return paired, nil
}

// authorities returns nil where the section names none.
func authorities(settings *config.TLS, key string, file config.Path) (*x509.CertPool, error) {
	var certificates []*x509.Certificate
	var err error
	switch {
	case settings.Truststore != nil:
		if certificates, err = readTruststore(settings.Truststore); err != nil {
			return nil, err
		}
	case file == "":
		return nil, nil
	default:
		if certificates, err = readCertificates(file); err != nil {
			return nil, settings.At.Key(key).Errorf("%v", err)
		}
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool, nil
}

// Validity is when a certificate that weir shows is good.
type Validity struct {
	// Name is the section that names the certificate, such as upstream.tls.
	Name                string
	NotBefore, NotAfter time.Time
}

// ValidityOf returns that of the certificate which the settings show, if they show one.
// It ends with the first of its chain to end.
func ValidityOf(name string, settings *Config) []Validity {
	if settings == nil || len(settings.Certificates) == 0 {
		return nil
	}
	shown := settings.Certificates[0]
	validity := Validity{name, shown.Leaf.NotBefore, shown.Leaf.NotAfter}
	for _, raw := range shown.Certificate[1:] {
		if issuer, err := x509.ParseCertificate(raw); err == nil && issuer.NotAfter.Before(validity.NotAfter) {
			validity.NotAfter = issuer.NotAfter
		}
	}
	return []Validity{validity}
}

// Check says why peers refuse the certificate now, or returns nil.
func (v Validity) Check() error {
	switch now := time.Now(); {
	case now.After(v.NotAfter):
		return fmt.Errorf("%s: the certificate expired at %s; renew it", v.Name, v.NotAfter.Format(time.RFC3339))
	case now.Before(v.NotBefore):
		return fmt.Errorf("%s: the certificate is not valid before %s; check this machine's clock", v.Name, v.NotBefore.Format(time.RFC3339))
	}
	return nil
}

var errWrongKeyPassword = errors.New("the key's password is wrong; correct key_password")
