// Package certtest issues certificates for tests.
package certtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"time"
)

// Authority keeps what it issues in a folder. It panics where a test could not go on.
type Authority struct {
	// File holds its own certificate, in PEM form.
	File string

	dir         string
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// New makes an authority that nothing trusts yet.
func New(dir string) *Authority {
	check(os.MkdirAll(dir, 0o700))
	a := &Authority{dir: dir, key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	template := template("authority", time.Now().AddDate(1, 0, 0))
	template.IsCA, template.KeyUsage = true, x509.KeyUsageCertSign
	der := must(x509.CreateCertificate(rand.Reader, template, template, a.key.Public(), a.key))
	a.certificate, a.File = must(x509.ParseCertificate(der)), a.write(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	return a
}

// Issue returns a PEM file with a key and its certificate, whose subject is CN=name.
func (a *Authority) Issue(name string, hosts ...string) string {
	return a.IssueUntil(time.Now().AddDate(0, 1, 0), name, hosts...)
}

// IssueUntil is Issue with an end of the caller's choice.
func (a *Authority) IssueUntil(end time.Time, name string, hosts ...string) string {
	key, template := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), template(name, end)
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return a.write(
		&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
		&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, a.certificate, key.Public(), a.key))},
	)
}

// Peer returns settings for either end, which trust the authorities in one file and show the certificate in another, if any.
func Peer(authorities, identity string) *tls.Config {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(must(os.ReadFile(authorities)))
	settings := &tls.Config{RootCAs: pool, ClientCAs: pool}
	if identity != "" {
		settings.Certificates = []tls.Certificate{must(tls.LoadX509KeyPair(identity, identity))}
	}
	return settings
}

func template(name string, end time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().AddDate(0, 0, -7), NotAfter: end,
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
}

func (a *Authority) write(blocks ...*pem.Block) string {
	var text []byte
	for _, block := range blocks {
		text = append(text, pem.EncodeToMemory(block)...)
	}
	file := filepath.Join(a.dir, rand.Text()+".pem")
	check(os.WriteFile(file, text, 0o600))
	return file
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
