// Package envelope checks that bytes are an AES-256-GCM envelope under an allowed key:
// nonce (12 bytes) | ciphertext | tag (16 bytes).
package envelope

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"weir/validate"
	"weir/validate/keys"
)

// Key is a key that a contract names.
type Key struct {
	Name string
	// Fingerprint is nil where it is the key's SHA-256.
	Fingerprint *keys.Fingerprint
	// Slot is nil for a key that weir never holds.
	Slot    *keys.Slot
	Retired bool
}

// fingerprint is nil while it depends on a key that has not been fetched.
func (k *Key) fingerprint() *keys.Fingerprint {
	if k.Fingerprint != nil {
		return k.Fingerprint
	}
	if secret := k.Slot.Secret(); secret != nil {
		return secret.Fingerprint()
	}
	return nil
}

// Checker checks the envelopes of one contract. Goroutines may share it.
type Checker struct {
	Header string
	// Field is the names that lead to the envelope, or nil where it is the whole value.
	Field []string
	// Keys has the retired ones last.
	Keys []Key
}

// Label is what a record's headers say of its key.
type Label struct {
	fingerprint        []byte
	present, conflicts bool
}

// Add takes the value of a header that has the checker's name for it.
func (l *Label) Add(fingerprint []byte) {
	l.conflicts = l.conflicts || l.present && !bytes.Equal(l.fingerprint, fingerprint)
	l.fingerprint, l.present = fingerprint, true
}

// Open returns a violation, validate.Undecided, or else the plaintext, which lasts until the
// scratch's next use. The plaintext is nil only if weir does not hold the key.
func (c *Checker) Open(envelope []byte, label *Label, s *Scratch) ([]byte, *validate.Violation) {
	switch {
	case !label.present:
		return nil, c.Violation(validate.NotEncrypted, fmt.Sprintf("the record has no %s header to name its key", c.Header))
	case label.conflicts:
		return nil, c.Violation(validate.BadEnvelope, fmt.Sprintf("the %s header is repeated, and names different keys", c.Header))
	case len(envelope) < keys.Overhead:
		return nil, c.Violation(validate.NotEncrypted, "is too short to hold a nonce (12 bytes) and a tag (16 bytes)")
	}
	key, unfetched := c.find(label.fingerprint, s)
	if key == nil || key.Slot == nil || key.Retired && !s.stored {
		return nil, c.withoutKey(envelope, key, unfetched, s)
	}
	secret := key.Slot.Secret()
	if secret == nil {
		return nil, c.withoutKey(envelope, nil, []*keys.Slot{key.Slot}, s)
	}
	buffer := s.room(&s.plaintext, len(envelope)-keys.Overhead)
	if buffer == nil {
		return nil, validate.Undecided
	}
	if plaintext, authentic := secret.Open(buffer, envelope); authentic {
		return plaintext, nil
	}
	if plainlyNotCiphertext(envelope) {
		return nil, c.notCiphertext()
	}
	return nil, c.Violation(validate.BadEnvelope, fmt.Sprintf(
		"fails authentication under key %s; send nonce | ciphertext | tag, with no associated data", key.Name))
}

// OpenText is Open for an envelope in base64.
func (c *Checker) OpenText(text []byte, label *Label, s *Scratch) ([]byte, *validate.Violation) {
	buffer := s.room(&s.decoded, len(text))
	if buffer == nil {
		return nil, validate.Undecided
	}
	envelope, err := keys.AppendBase64(buffer, text)
	if err != nil {
		return nil, c.Violation(validate.NotEncrypted, "is a string, and not in base64")
	}
	return c.Open(envelope, label, s)
}

// find returns the key with a fingerprint, or else the unfetched keys that would be accepted and may have it.
func (c *Checker) find(fingerprint []byte, s *Scratch) (found *Key, unfetched []*keys.Slot) {
	unfetched = s.candidates[:0]
	for i := range c.Keys {
		key := &c.Keys[i]
		switch known := key.fingerprint(); {
		case known != nil && known.Matches(fingerprint):
			return key, nil
		case known == nil && (!key.Retired || s.stored):
			unfetched = append(unfetched, key.Slot)
			s.candidates = unfetched
		}
	}
	if !keys.CouldBeDigest(fingerprint) {
		return nil, nil
	}
	return nil, unfetched
}

// withoutKey judges an envelope that cannot be opened, for now or for good.
func (c *Checker) withoutKey(envelope []byte, key *Key, unfetched []*keys.Slot, s *Scratch) *validate.Violation {
	switch {
	case plainlyNotCiphertext(envelope):
		return c.notCiphertext()
	case len(unfetched) > 0:
		for _, slot := range unfetched {
			if !slices.Contains(s.Missing, slot) {
				s.Missing = append(s.Missing, slot)
			}
		}
		return validate.Undecided
	case key == nil:
		return c.Violation(validate.UnknownKey, fmt.Sprintf("the %s header names no key that the topic allows", c.Header))
	case key.Retired && !s.stored:
		return c.Violation(validate.UnknownKey, fmt.Sprintf("key %s is retired; seal with a current one", key.Name))
	}
	return nil
}

func (c *Checker) notCiphertext() *validate.Violation {
	return c.Violation(validate.NotEncrypted, "is too regular to be ciphertext; send the bytes of nonce | ciphertext | tag")
}

// Path reads like $.document.body. It is empty for the whole value.
func (c *Checker) Path() string {
	if c.Field == nil {
		return ""
	}
	return "$." + strings.Join(c.Field, ".")
}

// Violation returns one at the envelope's place.
func (c *Checker) Violation(code validate.Code, problem string) *validate.Violation {
	return &validate.Violation{Code: code, Part: validate.Value, Path: c.Path(), Problem: problem}
}
