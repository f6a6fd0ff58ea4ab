package config

import (
	"strings"
	"testing"
)

func TestWrongKeysAndEnvelopesGetOneLine(t *testing.T) {
	const (
		vault    = `transit_key: k, wrapped: "vault:v1:AAAA"`
		contract = "keys: [{name: a, file: a.key}, {name: b, fingerprint: ab}, {name: c, fingerprint: AB}]\ntopics:\n- match: t\n  "
	)
	for text, want := range map[string]string{
		`keys: [{file: a.key}]`:                                                              "keys[0].name: give the key a name",
		`keys: [{name: a}]`:                                                                  "say where the key is",
		`keys: [{name: a, file: "", fingerprint: ab}]`:                                       "keys[0].file: is empty",
		`keys: [{name: a, file: a}, {name: a, file: b}]`:                                     `keys[1].name: "a" is also the name`,
		`keys: [{name: a, file: a, aws_kms: {}}]`:                                            "only one of",
		`keys: [{name: a, aws_kms: {}}]`:                                                     "aws_kms.wrapped: missing",
		`keys: [{name: a, aws_kms: {wrapped: hunter2!}}]`:                                    "aws_kms.wrapped: not base64",
		`keys: [{name: a, aws_kms: {wrapped: AAAA, endpoint: "http://kms.example"}}]`:        "in the clear",
		`keys: [{name: a, vault: {` + vault + `}}]`:                                          "vault.address: missing",
		`keys: [{name: a, vault: {address: "http://vault.example", ` + vault + `}}]`:         "in the clear",
		`keys: [{name: a, vault: {address: "http://localhost", tls: {}, ` + vault + `}}]`:    "vault.tls: has no effect",
		`keys: [{name: a, vault: {address: "https://v", wrapped: "vault:v1:AAAA"}}]`:         "transit_key: missing",
		`keys: [{name: a, vault: {address: "https://v", transit_key: k, wrapped: hunter2}}]`: "starts like vault:v1:",
		`keys: [{name: a, vault: {address: "https://v", token: "token hunter2"}}]`:           "give the token alone",

		contract + `key: {envelope: {keys: a}}`:                                    "only values can be envelopes",
		contract + `value: {envelope: }`:                                           "envelope.keys: missing",
		contract + `value: {envelope: {keys: z}}`:                                  `no key named "z"`,
		contract + `value: {envelope: {keys: a, retired_keys: a}}`:                 "retired_keys: a is listed twice",
		contract + `value: {schema: none, envelope: {keys: [b, c]}}`:               "b and c have the same fingerprint",
		contract + `value: {envelope: {keys: [a, b]}}`:                             "only the fingerprint of b",
		contract + `value: {envelope: {keys: a, header: ""}}`:                      "header: is empty",
		contract + `value: {envelope: {keys: a, field: "lines[0].text"}}`:          "give one field's name",
		contract + `value: {envelope: {keys: a, field: a..b}}`:                     "give one field's name",
		contract + `value: {schema: if_registered, envelope: {keys: a, field: f}}`: "cannot be found without a schema",
	} {
		_, err := Parse("weir.yaml", text, Overrides{NoCluster: true, Registry: "http://registry.example"})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "weir.yaml:") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}
