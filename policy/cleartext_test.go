package policy

import (
	"encoding/base64"
	"strings"
	"testing"

	"weir/internal/batchtest"
)

func (p people) wantExposed(want bool, records ...batchtest.Record) {
	p.Helper()
	if got := p.settle(batchtest.Batch{Records: records}.Bytes()).Exposed; got != want {
		p.Errorf("exposed is %t", got)
	}
}

func TestPromise7PayloadsStayPrivate_WhatASchemaEncryptsIsNeverKeptInTheClear(t *testing.T) {
	sealed := base64.StdEncoding.EncodeToString(ciphertext(37))
	for _, action := range []string{"tag", "quarantine", "reject"} {
		contract := "dead_letter: dead, on_violation: " + action + ", " + oneRule(`message.name != "x"`)
		forPeople(t, contract, domainRules(encryptPII), func(p people) {
			inTheClear, cutShort := p.person("ann", "123456789"), p.framed(p.encode("ann", "123456789", nil)[:15])
			p.want("reject rule_failed seal", inTheClear)
			p.wantExposed(true, inTheClear, p.person("bo", sealed))
			p.wantExposed(true, cutShort)
			p.want(action+" rule_failed it", p.person("x", sealed))
			p.wantExposed(false, p.person("x", sealed), batchtest.Record{Value: []byte("no ID")})

			// A fault that is found before the value is looked at must not hide the cleartext.
			inTheClear.Headers = []batchtest.Header{{Key: PlaceholderHeader}}
			p.wantExposed(true, inTheClear)
		})
	}
	const whole = `{"encodingRules": [{"name": "seal", "type": "ENCRYPT_PAYLOAD"}]}`
	forPeople(t, "on_violation: tag", whole, func(p people) {
		record := p.person(strings.Repeat("ann", 40), "1")
		record.Headers = []batchtest.Header{{Key: PlaceholderHeader}}
		p.want("reject rule_failed seal", record)
	})
}

func TestCleartextIsLetThroughWhereWeirOnlyWatches(t *testing.T) {
	for _, contract := range []string{"on_violation: audit", "on_violation: tag, schema_rules: audit"} {
		forPeople(t, contract, domainRules(encryptPII), func(p people) { p.want("audit rule_failed seal", p.person("ann", "123456789")) })
	}
}
