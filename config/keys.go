package config

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Key is an AES key that envelopes may use. With only a fingerprint, weir never holds it.
type Key struct {
	Name        string    `yaml:"name"`
	Fingerprint string    `yaml:"fingerprint"`
	File        Path      `yaml:"file"`
	Vault       *VaultKey `yaml:"vault"`
	KMS         *KMSKey   `yaml:"aws_kms"`

	At Place
}

// VaultKey is a key that Vault's transit engine has wrapped.
type VaultKey struct {
	Address    URL    `yaml:"address"`
	Token      string `yaml:"token"`
	Namespace  string `yaml:"namespace"`
	TLS        *TLS   `yaml:"tls"`
	Mount      string `yaml:"mount"`
	TransitKey string `yaml:"transit_key"`
	Wrapped    string `yaml:"wrapped"`

	At Place
}

func (v *VaultKey) setDefaults() { v.Mount = "transit" }

// KMSKey is a key that AWS KMS has wrapped.
type KMSKey struct {
	Wrapped  Base64            `yaml:"wrapped"`
	Region   string            `yaml:"region"`
	KeyID    string            `yaml:"key_id"`
	Context  map[string]string `yaml:"context"`
	Endpoint URL               `yaml:"endpoint"`

	At Place
}

// Base64 is bytes that are written in base64, on any number of lines.
type Base64 []byte

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Base64) UnmarshalText(text []byte) (err error) {
	if *b, err = base64.StdEncoding.DecodeString(withoutSpace(string(text))); err != nil {
		return errors.New("not base64; paste it whole, as the service printed it")
	}
	return nil
}

func withoutSpace(text string) string { return strings.Join(strings.Fields(text), "") }

// Held reports whether weir has the key itself, and so can open envelopes.
func (k *Key) Held() bool { return k.File != "" || k.Vault != nil || k.KMS != nil }

// KeyNamed returns nil where there is no such key.
func (c *Config) KeyNamed(name string) *Key {
	if i := slices.IndexFunc(c.Keys, func(k Key) bool { return k.Name == name }); i >= 0 {
		return &c.Keys[i]
	}
	return nil
}

func (c *Config) checkKeys() error {
	for i := range c.Keys {
		key := &c.Keys[i]
		if err := key.check(); err != nil {
			return err
		}
		if first := c.KeyNamed(key.Name); first != key {
			return key.At.Key("name").Errorf("%q is also the name of the key at %s; rename one", key.Name, first.At.Position())
		}
	}
	return nil
}

// As a count in a regular expression, this would take megabytes to compile.
const maxName = 100

var keyName = regexp.MustCompile(`^[\pL\pM\pN_./:-]+$`)

func (k *Key) check() error {
	k.Fingerprint = strings.TrimSpace(k.Fingerprint)
	switch {
	case !keyName.MatchString(k.Name) || utf8.RuneCountInString(k.Name) > maxName:
		return k.At.Key("name").Errorf("give the key a name of up to 100 letters, digits and . _ - / :")
	case k.At.Has("file") && k.File == "":
		return k.At.Key("file").Errorf("is empty; give the key's file, or leave it out")
	case k.File != "" && (k.Vault != nil || k.KMS != nil), k.Vault != nil && k.KMS != nil:
		return k.At.Errorf("give only one of file, vault and aws_kms")
	case !k.Held() && k.Fingerprint == "":
		return k.At.Errorf("say where the key is, with file, vault or aws_kms; or give only its fingerprint")
	case k.Vault != nil:
		return k.Vault.check()
	case k.KMS != nil:
		return k.KMS.check()
	}
	return nil
}

var vaultCiphertext = regexp.MustCompile(`^vault:v\d+:[A-Za-z0-9+/]+=*$`)

func (v *VaultKey) check() error {
	v.Token, v.Wrapped = strings.TrimSpace(v.Token), withoutSpace(v.Wrapped)
	switch {
	case v.Address == "":
		return v.At.Key("address").Errorf("missing; give Vault's URL, such as https://vault.example:8200")
	case strings.ContainsFunc(v.Token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return v.At.Key("token").Errorf("holds a space or a character that no token has; give the token alone")
	case v.TransitKey == "":
		return v.At.Key("transit_key").Errorf("missing; name the transit key that wrapped this one")
	case !vaultCiphertext.MatchString(v.Wrapped):
		return v.At.Key("wrapped").Errorf("give the ciphertext that Vault printed, which starts like vault:v1:")
	case v.TLS != nil && strings.HasPrefix(string(v.Address), "http:"):
		return v.At.Key("tls").Errorf("has no effect on an http:// URL; write https://, or remove it")
	}
	return cmp.Or(privateRoute(v.At.Key("address"), v.Address), v.TLS.check())
}

func (k *KMSKey) check() error {
	if len(k.Wrapped) == 0 {
		return k.At.Key("wrapped").Errorf("missing; give the CiphertextBlob that KMS printed")
	}
	return privateRoute(k.At.Key("endpoint"), k.Endpoint)
}

func privateRoute(at Place, address URL) error {
	if parsed, err := url.Parse(string(address)); err == nil && parsed.Scheme == "http" && !isLoopback(parsed.Hostname()) {
		return at.Errorf("the key would cross the network in the clear; write https://")
	}
	return nil
}
