package main

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"time"

	"weir/internal/batchtest"
)

const (
	certFile        = "cert.pem"
	keyFile         = "key.pem"
	envelopeKeyFile = "envelope.key"
)

// writeKeyPair makes an Ed25519 key and its own certificate, which every party shows and
// trusts. The same key signs the audit log.
func writeKeyPair(dir string) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"},
	}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return errors.Join(certErr, keyErr, writePEM(dir, certFile, "CERTIFICATE", cert), writePEM(dir, keyFile, "PRIVATE KEY", key))
}

func writePEM(dir, name, kind string, content []byte) error {
	return os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: content}), 0o600)
}

// loadTLS serves both ends of a connection. It returns nil for no folder.
func loadTLS(dir string) (*tls.Config, error) {
	if dir == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, certFile), filepath.Join(dir, keyFile))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	return &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: roots}, nil
}

// sealer makes envelopes as a producer does.
type sealer struct {
	gcm     cipher.AEAD
	headers []batchtest.Header
}

func newSealer(dir string) (*sealer, error) {
	key := []byte(rand.Text() + rand.Text())[:32]
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	fingerprint := sha256.Sum256(key)
	s := &sealer{headers: []batchtest.Header{{Key: "key-fingerprint", Value: hex.AppendEncode(nil, fingerprint[:])}}}
	s.gcm, err = cipher.NewGCMWithRandomNonce(block)
	return s, errors.Join(err, os.WriteFile(filepath.Join(dir, envelopeKeyFile), base64.StdEncoding.AppendEncode(nil, key), 0o600))
}

func (s *sealer) seal(plaintext []byte) batchtest.Record {
	return batchtest.Record{Value: s.gcm.Seal(nil, nil, plaintext, nil), Headers: s.headers}
}
