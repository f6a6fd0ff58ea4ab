// Package sasl follows a client's authentication.
package sasl

import (
	"bytes"
	"strings"
)

// Observer follows an exchange between a client and its broker. It keeps no password.
type Observer struct {
	mechanism string
	steps     int
	claimed   string
}

// Observe starts on an exchange whose mechanism the broker has accepted.
func Observe(mechanism string) *Observer { return &Observer{mechanism: mechanism} }

// Followable reports whether an Observer can tell when an exchange of the mechanism has ended.
func Followable(mechanism string) bool {
	return mechanism == "PLAIN" || mechanism == "OAUTHBEARER" || strings.HasPrefix(mechanism, "SCRAM-")
}

// Step takes a client's token and the answer with which the broker accepted it. Once the
// broker has let the client in, it returns done, with the principal if the exchange shows it.
func (o *Observer) Step(token, answer []byte) (principal string, done bool) {
	o.steps++
	switch {
	case o.mechanism == "PLAIN":
		return plainUser(token), true
	case o.mechanism == "OAUTHBEARER":
		// A refusal comes as a challenge, with no error code.
		return "", o.steps == 1 && len(answer) == 0
	case !strings.HasPrefix(o.mechanism, "SCRAM-"):
		return "", false
	case o.steps == 1:
		o.claimed = scramUser(string(token))
		return "", false
	case bytes.HasPrefix(answer, []byte("v=")):
		return o.claimed, true
	}
	return "", false
}

func plainUser(token []byte) string {
	if fields := bytes.Split(token, []byte{0}); len(fields) == 3 {
		return string(fields[1])
	}
	return ""
}

var scramEscapes = strings.NewReplacer("=2C", ",", "=3D", "=")

func scramUser(first string) string {
	fields := strings.Split(first, ",")
	// A delegation token's principal is its owner, whom only the broker knows.
	if len(fields) < 4 || !strings.HasPrefix(fields[2], "n=") || strings.Contains(first, ",tokenauth=") {
		return ""
	}
	return scramEscapes.Replace(fields[2][len("n="):])
}
