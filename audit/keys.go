package audit

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"weir/config"
)

// KeyID names a key in checkpoints.
func KeyID(key ed25519.PublicKey) string {
	sum := sha256.Sum256(key)
	return hex.EncodeToString(sum[:8])
}

// NewKey makes a signing key and its public half, both in PEM.
func NewKey() (private, public []byte, err error) {
	publicKey, privateKey, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	private, privateErr := x509.MarshalPKCS8PrivateKey(privateKey)
	public, publicErr := x509.MarshalPKIXPublicKey(publicKey)
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}),
		pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}), errors.Join(privateErr, publicErr)
}

// ReadPublicKey reads the key that verifies a log.
func ReadPublicKey(file string) (ed25519.PublicKey, error) {
	return readKey[ed25519.PublicKey](config.Path(file), x509.ParsePKIXPublicKey,
		"public key in PEM; give the one that 'weir audit keygen' printed, or that 'openssl pkey -pubout' gives")
}

// SigningKey reads the configured key. It returns nil if there is none.
func SigningKey(settings *config.AuditLog) (ed25519.PrivateKey, error) {
	if settings.KeyFile == "" {
		return nil, nil
	}
	key, err := readKey[ed25519.PrivateKey](settings.KeyFile, x509.ParsePKCS8PrivateKey,
		"private key in unencrypted PEM; make one with 'weir audit keygen'")
	if err != nil {
		return nil, settings.At.Key("key_file").Errorf("%v", err)
	}
	return key, nil
}

func readKey[Key ~[]byte](file config.Path, parse func([]byte) (any, error), wanted string) (Key, error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	var unindented []byte
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			unindented = append(unindented, line+"\n"...)
		}
	}
	if block, _ := pem.Decode(unindented); block != nil {
		parsed, _ := parse(block.Bytes) // nil on an error
		if key, isKey := parsed.(Key); isKey {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s holds no Ed25519 %s", file, wanted)
}
