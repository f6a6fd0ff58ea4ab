// Package sasl follows a client's authentication with a broker, or judges it in the broker's place.
package sasl

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"strings"

	"weir/config"
)

// Observer follows an exchange between a client and its broker. It keeps no password.
type Observer struct {
	mechanism config.Mechanism
	claim     string
	steps     int
	claimed   string
}

// Observe starts on an exchange whose mechanism the broker has accepted. claim is the one
// from which the brokers take an OAuth token's principal, or empty if that is not known.
func Observe(mechanism config.Mechanism, claim string) *Observer {
	return &Observer{mechanism: mechanism, claim: claim}
}

// Followable reports whether an Observer can tell when an exchange of the mechanism has ended.
func Followable(mechanism config.Mechanism) bool {
	return mechanism == config.Plain || mechanism == config.OAuthBearer || isScram(mechanism)
}

func isScram(mechanism config.Mechanism) bool { return strings.HasPrefix(string(mechanism), "SCRAM-") }

// Hear takes a client's token on its way to the broker.
func (o *Observer) Hear(token []byte) {
	switch o.steps++; {
	case o.mechanism == config.Plain:
		_, name, _, _ := splitPlain(string(token))
		o.claimed = strings.Clone(name)
	case o.steps > 1:
	case o.mechanism == config.OAuthBearer:
		o.claimed = strings.Clone(bearer(string(token), o.claim))
	case isScram(o.mechanism):
		o.claimed = scramUser(string(token))
	}
}

// Claimed is whom the client claims to be, where the exchange shows it. Believe it only once Admits has said so.
func (o *Observer) Claimed() string { return o.claimed }

// Admits reports whether the answer with which the broker accepted the last token lets the client in.
func (o *Observer) Admits(answer []byte) bool {
	if o.mechanism == config.OAuthBearer {
		// A refusal comes as a challenge, with no error code.
		return o.steps == 1 && len(answer) == 0
	}
	return o.mechanism == config.Plain || isScram(o.mechanism) && o.steps == 2 && bytes.HasPrefix(answer, []byte("v="))
}

func scramUser(first string) string {
	fields := strings.SplitN(first, ",", 4)
	// A delegation token's principal is its owner, whom only the broker knows.
	if len(fields) < 4 || !strings.HasPrefix(fields[2], "n=") || strings.Contains(first, ",tokenauth=") {
		return ""
	}
	return scramEscapes.Replace(fields[2][len("n="):])
}

var (
	bearerIdentity = regexp.MustCompile(`^n,a=([^=,\x00\x01]+),\x01`)
	bearerToken    = regexp.MustCompile(`\x01auth=(?i:bearer) +[\w-]+\.([\w-]+)\.[\w-]*\x01`)
)

// bearer names a token's holder in the two cases where a broker that accepts the token vouches for
// the name: Kafka refuses an authorisation ID that is not the principal, and checks the claims' signature.
func bearer(message, claim string) string {
	if identity := bearerIdentity.FindStringSubmatch(message); identity != nil {
		return identity[1]
	}
	token := bearerToken.FindStringSubmatch(message)
	// Of two tokens, the broker might check one and weir read the other.
	if claim == "" || token == nil || strings.Count(strings.ToLower(message), "bearer ") != 1 || strings.Count(message, "\x01auth") != 1 {
		return ""
	}
	var claims map[string]json.RawMessage
	var name string
	payload, err := base64.RawURLEncoding.DecodeString(token[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || json.Unmarshal(claims[claim], &name) != nil {
		return ""
	}
	return name
}
