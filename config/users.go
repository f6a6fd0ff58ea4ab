package config

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// UsersVersion is the version of the users file that this release writes.
const UsersVersion = 1

// SaltBytes is the length of every salt, so that a made-up one cannot be told from a real one.
const SaltBytes = 24

// Users is a users file. It holds what SCRAM needs to check a password, and no password.
type Users struct {
	Version    int `yaml:"version"`
	Iterations int `yaml:"iterations"`
	// DecoyKey makes the salts of users who do not exist, alike on every replica.
	DecoyKey Octets `yaml:"decoy_key"`
	Users    []User `yaml:"users"`
}

// User is a principal whose password weir checks.
type User struct {
	Name    string   `yaml:"name"`
	Account string   `yaml:"account"`
	Salt    Octets   `yaml:"salt"`
	SHA256  Verifier `yaml:"scram_sha_256"`
	SHA512  Verifier `yaml:"scram_sha_512"`
}

// Verifier is what RFC 5802 has a server keep.
type Verifier struct {
	StoredKey Octets `yaml:"stored_key"`
	ServerKey Octets `yaml:"server_key"`
}

// Octets are written in base64. They are a string so that users can be compared.
type Octets string

// MarshalText implements encoding.TextMarshaler.
func (b Octets) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(b)), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Octets) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return errors.New("not base64; restore the file, or add the user again with weir user add")
	}
	*b = Octets(raw)
	return nil
}

// CheckUserName says why a name cannot be a user's.
func CheckUserName(name string) error {
	if name == "" || len(name) > 255 || !utf8.ValidString(name) || name != strings.TrimSpace(name) ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) || strings.Contains(name, "${") {
		return errors.New("a name is 1 to 255 bytes of printable text, with no space at either end and no ${")
	}
	return nil
}

// ParseUsers reads and checks a users file's text.
func ParseUsers(file Path, text string) (*Users, error) {
	at := Place{file: string(file)}
	root, err := parseYAML(text, at)
	if err != nil {
		return nil, err
	}
	// A later version may have keys that this one does not know, so the version is read first.
	var header struct{ Version int }
	if root.Decode(&header) == nil && header.Version > UsersVersion {
		return nil, at.Errorf("is of version %d, which a later weir wrote; upgrade weir", header.Version)
	}
	users := new(Users)
	if err := decodeInto(&decoder{dir: filepath.Dir(string(file))}, root, users, at); err != nil {
		return nil, err
	}
	return users, users.check(at)
}

func (u *Users) check(at Place) error {
	if u.Version != UsersVersion || len(u.DecoyKey) < sha256.Size {
		return at.Errorf("has no version or no decoy_key; make the file with weir user add")
	}
	// Kafka's clients take no fewer, and Java's no more.
	if err := within(at.Key("iterations"), u.Iterations, 4096, 16384); err != nil {
		return err
	}
	seen := map[string]bool{}
	for _, user := range u.Users {
		if err := CheckUserName(user.Name); err != nil {
			return at.Errorf("user %q: %v", user.Name, err)
		}
		if seen[user.Name] {
			return at.Errorf("user %q is listed twice; keep one", user.Name)
		}
		seen[user.Name] = true
		if CheckUserName(user.Account) != nil || len(user.Salt) != SaltBytes || !user.SHA256.sized(sha256.Size) || !user.SHA512.sized(sha512.Size) {
			return at.Errorf("user %q is incomplete; delete the entry, and add the user with weir user add", user.Name)
		}
	}
	return nil
}

func (v Verifier) sized(size int) bool { return len(v.StoredKey) == size && len(v.ServerKey) == size }
