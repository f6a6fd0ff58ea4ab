package sasl

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"strings"

	"weir/config"
)

// Why a login fails. These are for the audit log: a client is told the same for each.
var (
	ErrMalformed     = errors.New("the SASL message is malformed")
	ErrUnknownUser   = errors.New("unknown user")
	ErrWrongPassword = errors.New("wrong password")
	ErrOtherIdentity = errors.New("the client asked to act as another user")
)

// Login is the server's side of one exchange. It is weir's own because librdkafka before 2.6.1
// repeats its nonce, which xdg-go/scram refuses.
type Login struct {
	users     *Users
	mechanism config.Mechanism
	user      config.User

	// SCRAM's first two messages, which the proof covers.
	header, clientFirst, serverFirst string
	clientNonce, nonce               string
}

// Begin starts an exchange of PLAIN or of either SCRAM.
func (u *Users) Begin(mechanism config.Mechanism) *Login {
	return &Login{users: u, mechanism: mechanism}
}

// User is whom the client claims to be. The name is empty if there is no such user.
func (l *Login) User() config.User { return l.user }

// Step takes a client's token. It returns a challenge, or once the client has shown its
// proof, the function that judges it and gives the last answer. That may be slow, and is
// apart so that the caller can make a guesser wait.
func (l *Login) Step(token string) (challenge []byte, judge func() ([]byte, error), err error) {
	switch {
	case l.mechanism == config.Plain:
		identity, name, password, whole := splitPlain(token)
		if !whole {
			return nil, nil, ErrMalformed
		}
		return nil, func() ([]byte, error) { return nil, l.judgePlain(password) }, l.claim(identity, name)
	case l.serverFirst == "":
		err := l.first(token)
		return []byte(l.serverFirst), nil, err
	}
	return nil, func() ([]byte, error) { return l.final(token) }, nil
}

func splitPlain(token string) (identity, name, password string, whole bool) {
	fields := strings.SplitN(token, "\x00", 4)
	if len(fields) != 3 {
		return "", "", "", false
	}
	return fields[0], fields[1], fields[2], true
}

func (l *Login) claim(identity, name string) error {
	if l.user = l.users.find(name); cmp.Or(identity, name) != name {
		return ErrOtherIdentity
	}
	return nil
}

func (l *Login) judgePlain(password string) error {
	offered, err := derive(sha256.New, password, l.user.Salt, l.users.iterations)
	return cmp.Or(err, l.compare([]byte(offered.StoredKey), l.user.SHA256))
}

func (l *Login) compare(storedKey []byte, with config.Verifier) error {
	switch equal := hmac.Equal(storedKey, []byte(with.StoredKey)); {
	case l.user.Name == "":
		return ErrUnknownUser
	case !equal:
		return ErrWrongPassword
	}
	return nil
}

var scramEscapes = strings.NewReplacer("=2C", ",", "=3D", "=")

// first reads n,[a=NAME],n=NAME,r=NONCE and ignores extensions. "y" is a client that could bind the channel.
func (l *Login) first(message string) error {
	fields := strings.SplitN(message, ",", 5)
	if len(fields) < 4 || fields[0] != "n" && fields[0] != "y" {
		return ErrMalformed
	}
	identity, hasIdentity := strings.CutPrefix(fields[1], "a=")
	name, hasName := strings.CutPrefix(fields[2], "n=")
	nonce, hasNonce := strings.CutPrefix(fields[3], "r=")
	if !hasIdentity && identity != "" || !hasName || !hasNonce || nonce == "" {
		return ErrMalformed
	}
	if err := l.claim(scramEscapes.Replace(identity), scramEscapes.Replace(name)); err != nil {
		return err
	}
	l.header = fields[0] + "," + fields[1] + ","
	l.clientFirst, l.clientNonce, l.nonce = message[len(l.header):], nonce, nonce+rand.Text()
	l.serverFirst = fmt.Sprintf("r=%s,s=%s,i=%d", l.nonce, encode([]byte(l.user.Salt)), l.users.iterations)
	return nil
}

// final reads c=HEADER,r=NONCE[,extensions],p=PROOF.
func (l *Login) final(message string) ([]byte, error) {
	hasher, verifier := l.scheme()
	signed, encoded, _ := strings.Cut(message, ",p=")
	proof, err := base64.StdEncoding.DecodeString(encoded)
	fields := strings.SplitN(signed, ",", 3)
	if err != nil || len(proof) != hasher().Size() || len(fields) < 2 || fields[0] != "c="+encode([]byte(l.header)) ||
		fields[1] != "r="+l.nonce && fields[1] != "r="+l.clientNonce+l.nonce {
		return nil, ErrMalformed
	}
	transcript := l.clientFirst + "," + l.serverFirst + "," + signed
	subtle.XORBytes(proof, proof, mac(hasher, []byte(verifier.StoredKey), transcript))
	if err := l.compare(digest(hasher, proof), verifier); err != nil {
		return nil, err
	}
	return []byte("v=" + encode(mac(hasher, []byte(verifier.ServerKey), transcript))), nil
}

func (l *Login) scheme() (func() hash.Hash, config.Verifier) {
	if l.mechanism == config.ScramSHA256 {
		return sha256.New, l.user.SHA256
	}
	return sha512.New, l.user.SHA512
}

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }
