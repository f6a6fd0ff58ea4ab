package sasl

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"hash"

	"weir/config"
)

// Users are those whose passwords a listener checks. They never change.
type Users struct {
	iterations int
	decoyKey   []byte
	byName     map[string]config.User
}

// LoadUsers reads a users file, all of whose accounts must exist.
func LoadUsers(auth *config.Auth, upstream *config.Upstream) (*Users, error) {
	at := auth.At.Key("users_file")
	text, err := config.ReadText(auth.UsersFile)
	if err != nil {
		return nil, at.Errorf("%v; make the file with weir user add", err)
	}
	file, err := config.ParseUsers(auth.UsersFile, text)
	if err != nil {
		return nil, err
	}
	for _, user := range file.Users {
		if err := upstream.CheckAccount(user.Account); err != nil {
			return nil, at.Errorf("user %q: %v", user.Name, err)
		}
	}
	return index(file), nil
}

func index(file *config.Users) *Users {
	users := &Users{iterations: file.Iterations, decoyKey: []byte(file.DecoyKey), byName: map[string]config.User{}}
	for _, user := range file.Users {
		users.byName[user.Name] = user
	}
	return users
}

// Has reports whether the user is there still, with the same password and account.
func (u *Users) Has(user config.User) bool { return u != nil && u.byName[user.Name] == user }

// Remaining returns those of the users whom the file still has as they were, or all if it cannot be read.
func (u *Users) Remaining(file config.Path) *Users {
	now, err := ReadUsers(file)
	if err != nil {
		return u
	}
	remaining := &Users{iterations: u.iterations, decoyKey: u.decoyKey, byName: map[string]config.User{}}
	for _, user := range now.Users {
		if u.Has(user) {
			remaining.byName[user.Name] = user
		}
	}
	return remaining
}

// find makes up a user for an unknown name, who has a steady salt and no password that fits.
func (u *Users) find(name string) config.User {
	decoy := config.User{Salt: config.Octets(mac(sha256.New, u.decoyKey, name)[:config.SaltBytes])}
	if user, exists := u.byName[name]; exists {
		return user
	}
	return decoy
}

func newUser(name, account, password string, iterations int) (user config.User, err error) {
	user = config.User{Name: name, Account: account, Salt: random(config.SaltBytes)}
	if user.SHA256, err = derive(sha256.New, password, user.Salt, iterations); err != nil {
		return user, err
	}
	user.SHA512, err = derive(sha512.New, password, user.Salt, iterations)
	return user, err
}

// derive applies no SASLprep, since Kafka's clients apply none.
func derive(hasher func() hash.Hash, password string, salt config.Octets, iterations int) (config.Verifier, error) {
	salted, err := pbkdf2.Key(hasher, password, []byte(salt), iterations, hasher().Size())
	return config.Verifier{
		StoredKey: config.Octets(digest(hasher, mac(hasher, salted, "Client Key"))),
		ServerKey: config.Octets(mac(hasher, salted, "Server Key")),
	}, err
}

func mac(hasher func() hash.Hash, key []byte, text string) []byte {
	return digest(func() hash.Hash { return hmac.New(hasher, key) }, []byte(text))
}

func digest(hasher func() hash.Hash, data []byte) []byte {
	h := hasher()
	h.Write(data)
	return h.Sum(nil)
}

func random(size int) config.Octets {
	data := make([]byte, size)
	rand.Read(data)
	return config.Octets(data)
}
