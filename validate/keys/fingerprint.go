package keys

import (
	"crypto/sha256"
	"strings"
)

// Fingerprint is what a record's header calls a key. Hex matches in either case, and other text exactly.
type Fingerprint struct {
	text string
	// upper is set for hex. Comparing with both spellings is much quicker than folding.
	upper string
}

// NewFingerprint takes any text but the empty one.
func NewFingerprint(text string) Fingerprint {
	if !isHex(text) {
		return Fingerprint{text: text}
	}
	return Fingerprint{strings.ToLower(text), strings.ToUpper(text)}
}

func (f *Fingerprint) String() string { return f.text }

// Matches reports whether a header's value is this fingerprint.
func (f *Fingerprint) Matches(header []byte) bool {
	if len(header) != len(f.text) {
		return false
	}
	if string(header) == f.text || string(header) == f.upper {
		return true
	}
	if f.upper == "" {
		return false
	}
	for i, c := range header {
		if c != f.text[i] && c != f.upper[i] {
			return false
		}
	}
	return true
}

// CouldBeDigest reports whether a header's value could be the SHA-256 of a key that weir has yet to see.
func CouldBeDigest(header []byte) bool { return len(header) == 2*sha256.Size && isHex(string(header)) }

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }
