// Package keys holds AES keys, and fetches those that a key service has wrapped.
package keys

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

const (
	// Size is a key's length in bytes.
	Size = 32
	// NonceSize is the length of an envelope's first part.
	NonceSize = 12
	// Overhead is how much longer an envelope is than its plaintext: the nonce, and the tag.
	Overhead = NonceSize + 16
)

// Secret is a key that is ready for use. Goroutines may share it.
type Secret struct {
	gcm         cipher.AEAD
	fingerprint Fingerprint
}

// Generate returns a new key, as a key file holds it.
func Generate() string {
	raw := make([]byte, Size)
	rand.Read(raw)
	return base64.StdEncoding.EncodeToString(raw)
}

// Parse reads a key file's text. Its errors do not quote it.
func Parse(text string) (*Secret, error) {
	text = strings.Join(strings.Fields(text), "")
	raw, err := hex.DecodeString(text)
	if err != nil {
		raw, err = AppendBase64(nil, []byte(text))
	}
	if err != nil {
		return nil, errors.New("the key is neither base64 nor hex")
	}
	return newSecret(raw)
}

// newSecret wipes raw.
func newSecret(raw []byte) (*Secret, error) {
	defer clear(raw)
	if len(raw) != Size {
		return nil, fmt.Errorf("the key has %d bytes, and AES-256 takes %d", len(raw), Size)
	}
	block, err := aes.NewCipher(raw)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(raw)
	return &Secret{gcm, NewFingerprint(hex.EncodeToString(digest[:]))}, nil
}

// Fingerprint is the key's SHA-256.
func (s *Secret) Fingerprint() *Fingerprint { return &s.fingerprint }

// Seal returns an envelope with a random nonce.
func (s *Secret) Seal(plaintext []byte) []byte { return s.gcm.Seal(nil, nil, plaintext, nil) }

// Open appends an envelope's plaintext to a buffer that does not overlap it.
func (s *Secret) Open(buffer, envelope []byte) (plaintext []byte, authentic bool) {
	plaintext, err := s.gcm.Open(buffer, nil, envelope, nil)
	return plaintext, err == nil
}
