package keys

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"
)

// Test case 15 of McGrew and Viega's GCM specification.
const (
	vectorKey       = "feffe9928665731c6d6a8f9467308308feffe9928665731c6d6a8f9467308308"
	vectorPlaintext = "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a721c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b391aafd255"
	vectorEnvelope  = "cafebabefacedbaddecaf888" +
		"522dc1f099567d07f47f37a32a84427d643a8cdcbfe5c0c97598a2bd2555d1aa8cb08e48590dbb3da7b08b1056828838c5f61e6393ba7a0abcc9f662898015ad" +
		"b094dac5d93471bdec1a502270e3cc6c"
)

func unhex(text string) []byte {
	raw, err := hex.DecodeString(text)
	if err != nil {
		panic(err)
	}
	return raw
}

func TestEverySpellingOfAKeyOpensThePublishedVector(t *testing.T) {
	padded := base64.StdEncoding.EncodeToString(unhex(vectorKey))
	for _, text := range []string{
		padded, padded + "\r\n", "\n  " + padded[:20] + "\n" + padded[20:] + "\n\n",
		base64.RawURLEncoding.EncodeToString(unhex(vectorKey)), vectorKey + "\n", strings.ToUpper(vectorKey),
	} {
		secret, err := Parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if plaintext, authentic := secret.Open(nil, unhex(vectorEnvelope)); !authentic || !bytes.Equal(plaintext, unhex(vectorPlaintext)) {
			t.Errorf("%q opens the vector as %x", text, plaintext)
		}
	}
}

func TestPromise7PayloadsStayPrivate_ABadKeyIsNotQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "the key has 0 bytes, and AES-256 takes 32",
		"c2l4dGVlbiBieXRlIGtleQ==": "the key has 16 bytes, and AES-256 takes 32",
		"hunter2!":                 "the key is neither base64 nor hex",
	} {
		if _, err := Parse(text); err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyHexFingerprintsMatchInEitherCase(t *testing.T) {
	for _, c := range []struct {
		fingerprint, header string
		want                bool
	}{
		{"9f86aD", "9f86ad", true}, {"9f86ad", "9F86AD", true}, {"9f86ad", "9F86aD", true},
		{"9f86ad", "9f86a", false}, {"9f86ad", "9f86ad0", false}, {"9f86ad", "9f86ae", false}, {"9f86ad", "\x19f86ad", false},
		{"n4bQgY", "n4bQgY", true}, {"n4bQgY", "n4bqgy", false}, {"n4bQgY", "", false},
	} {
		if fingerprint := NewFingerprint(c.fingerprint); fingerprint.Matches([]byte(c.header)) != c.want {
			t.Errorf("%q against %q: want %v", c.header, c.fingerprint, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(vectorKey)
	f.Add(Generate())
	f.Fuzz(func(t *testing.T, text string) {
		secret, err := Parse(text)
		if err != nil {
			return
		}
		if plaintext, _ := secret.Open(nil, secret.Seal([]byte(text))); string(plaintext) != text {
			t.Error("the key does not open what it sealed")
		}
	})
}
