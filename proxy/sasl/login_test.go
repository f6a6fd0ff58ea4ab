package sasl

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/config"
)

const oddName, oddPassword = "zoë, a=b", "päss\u00adword \u2168"

func testUsers(tb testing.TB) *Users {
	user, err := newUser(oddName, "orders", oddPassword, 4096)
	if err != nil {
		tb.Fatal(err)
	}
	return index(&config.Users{Iterations: 4096, DecoyKey: "a key that every replica shares", Users: []config.User{user}})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func converse(t *testing.T, users *Users, client sasl.Mechanism) error {
	t.Helper()
	session, token, err := client.Authenticate(t.Context(), "")
	must(t, err)
	login := users.Begin(config.Mechanism(client.Name()))
	for done := false; !done; {
		answer, judge, err := login.Step(string(token))
		if err == nil && judge != nil {
			answer, err = judge()
		}
		if err != nil {
			return err
		}
		done, token, err = session.Challenge(answer)
		must(t, err)
	}
	return nil
}

func TestOnlyTheRightPasswordLogsIn(t *testing.T) {
	users := testUsers(t)
	for _, c := range []struct {
		identity, name, password string
		want                     error
	}{
		{"", oddName, oddPassword, nil},
		{oddName, oddName, oddPassword, nil},
		{"admin", oddName, oddPassword, ErrOtherIdentity},
		{"", oddName, "password IX", ErrWrongPassword},
		{"", strings.ToUpper(oddName), oddPassword, ErrUnknownUser},
	} {
		for _, client := range []sasl.Mechanism{
			plain.Auth{Zid: c.identity, User: c.name, Pass: c.password}.AsMechanism(),
			scram.Auth{Zid: c.identity, User: c.name, Pass: c.password}.AsSha256Mechanism(),
			scram.Auth{Zid: c.identity, User: c.name, Pass: c.password}.AsSha512Mechanism(),
		} {
			if err := converse(t, users, client); !errors.Is(err, c.want) {
				t.Errorf("%s %+v: got %v", client.Name(), c, err)
			}
		}
	}
}

var challengeForm = regexp.MustCompile(`^r=(abc\w{26}),s=([\w+/]{32}),i=4096$`)

func challenge(t *testing.T, login *Login, name string) []string {
	t.Helper()
	answer, _, err := login.Step("n,,n=" + name + ",r=abc,ignored=extension")
	must(t, err)
	parts := challengeForm.FindStringSubmatch(string(answer))
	if parts == nil {
		t.Fatalf("the challenge is %q", answer)
	}
	return parts
}

const escapedName = "zoë=2C a=3Db"

func TestAnUnknownUserGetsAChallengeLikeAnyOther(t *testing.T) {
	salt := func(name string) string { return challenge(t, testUsers(t).Begin(config.ScramSHA512), name)[2] }
	if first, again, other := salt("nobody"), salt("nobody"), salt("noone"); first != again || first == other || first == salt(escapedName) {
		t.Errorf("a stranger's salts are %s and %s, and another's %s", first, again, other)
	}
}

func TestAProofHoldsOnlyForItsOwnNonceAndHeader(t *testing.T) {
	users := testUsers(t)
	for final, accepted := range map[string]bool{
		"c=biws,r=NONCE":        true,
		"c=biws,r=abcNONCE":     true, // librdkafka before 2.6.1
		"c=biws,r=NONCE,more=1": true,
		"c=biws,r=xyzNONCE":     false,
		"c=biws,r=abc":          false,
		"c=eSws,r=NONCE":        false,
	} {
		login := users.Begin(config.ScramSHA256)
		parts := challenge(t, login, escapedName)
		salt, _ := base64.StdEncoding.DecodeString(parts[2])
		salted, err := pbkdf2.Key(sha256.New, oddPassword, salt, 4096, sha256.Size)
		must(t, err)
		signed, proof := strings.Replace(final, "NONCE", parts[1], 1), mac(sha256.New, salted, "Client Key")
		subtle.XORBytes(proof, proof, mac(sha256.New, digest(sha256.New, proof), login.clientFirst+","+parts[0]+","+signed))
		message := signed + ",p=" + encode(proof)
		if _, err := login.final(message); accepted != (err == nil) {
			t.Errorf("%s: got %v", final, err)
		}
		replayed := users.Begin(config.ScramSHA256)
		challenge(t, replayed, escapedName)
		if _, err := replayed.final(message); err == nil {
			t.Errorf("%s passed on another connection", final)
		}
	}
}

func TestAnOAuthNameIsTakenOnlyWhereTheBrokerVouchesForIt(t *testing.T) {
	jwt := func(claims string) string {
		return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".c2ln"
	}
	carol, dave := "auth=Bearer "+jwt(`{"sub":"carol","azp":7}`)+"\x01", "auth=Bearer "+jwt(`{"sub":"dave"}`)+"\x01"
	for _, c := range []struct{ message, claim, want string }{
		{"n,,\x01" + carol, "", ""},
		{"n,,\x01" + carol, "sub", "carol"},
		{"n,,\x01" + carol, "azp", ""},
		{"n,,\x01" + carol, "SUB", ""},
		{"n,a=carol,\x01auth=Bearer opaque\x01", "", "carol"},
		{"n,,\x01auth=Bearer opaque\x01", "sub", ""},
		{"n,,\x01" + dave + carol, "sub", ""},
		{"n,,\x01" + dave + "auth=Bearer opaque\x01", "sub", ""},
		{"n,,\x01x" + dave + "auth=Bearer opaque\x01", "sub", ""},
	} {
		observer := Observe(config.OAuthBearer, c.claim)
		if observer.Hear([]byte(c.message + "\x01")); observer.Claimed() != c.want || !observer.Admits(nil) || observer.Admits([]byte(`{"status":"invalid_token"}`)) {
			t.Errorf("%+q: the name is %q", c, observer.Claimed())
		}
	}
}

func FuzzNoMessageLogsInWithoutThePassword(f *testing.F) {
	f.Add("n,,n="+escapedName+",r=abc", "c=biws,r=abc,p=AAAA")
	f.Add("\x00"+oddName+"\x00guess", "")
	f.Add("n,,\x01auth=Bearer e30.e30.\x01\x01", "\x01")
	users := testUsers(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, mechanism := range []config.Mechanism{config.Plain, config.ScramSHA256, config.ScramSHA512} {
			login, observer := users.Begin(mechanism), Observe(mechanism, "")
			for _, token := range []string{first, second} {
				observer.Hear([]byte(token))
				bearer(token, "sub")
				if _, judge, err := login.Step(token); err == nil && judge != nil {
					if _, err := judge(); err == nil && !strings.Contains(token, oddPassword) {
						t.Errorf("%s let %q in", mechanism, token)
					}
				}
			}
		}
	})
}
