package policy

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/batchtest"
	"weir/internal/specimen"
)

// personFormat has people with a name, an ssn that is tagged PII, and a list of children who are people.
type personFormat struct {
	schema   sr.Schema
	fullName string // of the top name
	prefix   []byte
	encode   func(name, ssn string, child []byte) []byte
}

var personFormats = map[string]personFormat{
	"avro": {
		schema: sr.Schema{Schema: `{"type": "record", "name": "hr.Person", "fields": [{"name": "name", "type": "string"},
			{"name": "ssn", "type": ["null", "string"], "confluent:tags": ["PII"]}, {"name": "children", "type": {"type": "array", "items": "Person"}}]}`},
		fullName: "hr.Person.name",
		encode: func(name, ssn string, child []byte) []byte {
			data := append(binary.AppendVarint(nil, int64(len(name))), name...)
			if data = append(binary.AppendVarint(append(data, 2), int64(len(ssn))), ssn...); child != nil {
				data = append(append(data, 2), child...)
			}
			return append(data, 0)
		},
	},
	"protobuf": {
		schema: sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; package hr;
			message Person { string name = 1; string ssn = 2 [(confluent.field_meta).tags = "PII"]; repeated Person children = 3; }`},
		fullName: "hr.Person.name",
		prefix:   []byte{0},
		encode: func(name, ssn string, child []byte) (data []byte) {
			for i, content := range []string{name, ssn, string(child)} {
				if content != "" {
					data = protowire.AppendString(protowire.AppendTag(data, protowire.Number(i+1), protowire.BytesType), content)
				}
			}
			return data
		},
	},
	"json": {
		schema: sr.Schema{Type: sr.TypeJSON, Schema: `{"properties": {"name": {"type": "string"},
			"ssn": {"type": "string", "maxLength": 11, "confluent:tags": ["PII"]}, "children": {"items": {"oneOf": [{"type": "null"}, {"$ref": "#"}]}}}, "type": "object"}`},
		fullName: "$.name",
		encode: func(name, ssn string, child []byte) []byte {
			return fmt.Appendf(nil, `{"name": %q, "ssn": %q, "children": [%s]}`, name, ssn, child)
		},
	},
}

type people struct {
	*ruledTopic
	personFormat
	id int
}

func forPeople(t *testing.T, contract, ruleSet string, test func(people)) {
	t.Helper()
	for name, format := range personFormats {
		t.Run(name, func(t *testing.T) {
			topic := newRuledTopic(t, contract)
			format.schema.SchemaMetadata = &sr.SchemaMetadata{Tags: map[string][]string{"**.na?e": {"NAME"}}}
			test(people{topic, format, topic.registry.RegisterWithRules("orders-value", format.schema, strings.ReplaceAll(ruleSet, "FULL", format.fullName))})
		})
	}
}

func (p people) framed(payload []byte) batchtest.Record {
	return batchtest.Record{Value: append(specimen.Framed(p.id, p.prefix), payload...)}
}

func (p people) person(name, ssn string) batchtest.Record { return p.framed(p.encode(name, ssn, nil)) }

func domainRules(rules ...string) string {
	return `{"domainRules": [` + strings.Join(rules, ",") + `]}`
}

func schemaRule(kind, expr string, more ...string) string {
	text, _ := json.Marshal(expr)
	return fmt.Sprintf(`{"name": "theirs", "kind": "CONDITION", "mode": "WRITE", "type": %q, "expr": %s%s}`, kind, text, strings.Join(append([]string{""}, more...), ","))
}

const (
	brokeTheirs = "reject rule_failed theirs"
	encryptPII  = `{"name": "seal", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT", "tags": ["PII"], "onFailure": "ERROR,NONE"}`
)

func ciphertext(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return data
}

func TestASchemasConditionsHold(t *testing.T) {
	for _, rule := range []string{
		schemaRule("CEL", `size(message.ssn) == 9 && message.children.all(c, size(c.ssn) == 9)`),
		schemaRule("CEL_FIELD", `size(value) == 9`, `"tags": ["PII"]`),
		schemaRule("CEL_FIELD", `name == "ssn" ; size(value) == 9`, `"mode": "WRITEREAD"`, `"onFailure": "DLQ,NONE"`),
		schemaRule("CEL_FIELD", `typeName == "STRING" && !("NAME" in tags) ; value == message.ssn && size(value) == 9`),
	} {
		forPeople(t, "", domainRules(rule), func(p people) {
			p.want("clean", p.framed(p.encode("ann", "123456789", p.encode("bo", "987654321", nil))))
			p.want(brokeTheirs, p.person("ann", ""))
			if reason := p.want(brokeTheirs, p.framed(p.encode("ann", "123456789", p.encode("bo", "SECRET", nil)))); strings.Contains(reason, "SECRET") {
				p.Error(reason)
			}
		})
	}
}

func TestFieldRulesSeeFullNamesAndTheMetadatasTags(t *testing.T) {
	for _, rule := range []string{schemaRule("CEL_FIELD", `value != "x"`, `"tags": ["NAME"]`), schemaRule("CEL_FIELD", `fullName == "FULL"; value != "x"`)} {
		forPeople(t, "", domainRules(rule), func(p people) {
			p.want("clean", p.person("ann", "x"))
			if reason := p.want(brokeTheirs, p.person("x", "1")); !strings.Contains(reason, "does not hold for "+p.fullName) {
				p.Error(reason)
			}
		})
	}
}

func TestWhichOfASchemasRulesApply(t *testing.T) {
	never := schemaRule("CEL", "false")
	const mask = `{"name": "mask", "kind": "TRANSFORM", "mode": "WRITE", "type": "CEL_FIELD", "expr": "name == 'ssn'; 'XXX'"}`
	for ruleSet, want := range map[string]string{
		domainRules(never): brokeTheirs,
		domainRules(schemaRule("CEL", "false", `"disabled": true`)):                                                     "clean",
		domainRules(schemaRule("CEL", "false", `"mode": "READ"`)):                                                       "clean",
		domainRules(schemaRule("CEL", "false", `"onFailure": "NONE"`)):                                                  "clean",
		domainRules(schemaRule("CEL", "message.name == 'bo'; false")):                                                   "clean",
		domainRules(schemaRule("CEL", "message.absent > 1; false")):                                                     "clean",
		domainRules(schemaRule("CEL", "message.name == ';'", `"params": {"cel.ignore.guard.separator": "true"}`)):       brokeTheirs,
		domainRules(schemaRule("CEL", "variants.isNull(message)")):                                                      brokeTheirs,
		domainRules(schemaRule("JSONATA", "false")):                                                                     "clean",
		domainRules(schemaRule("CEL", "size(message.ssn) == 9"), mask):                                                  "clean",
		domainRules(schemaRule("CEL", "size(message.name) == 9"), mask):                                                 brokeTheirs,
		domainRules(mask, schemaRule("CEL", "size(message.ssn) == 9")):                                                  brokeTheirs,
		domainRules(never, `{"name": "reshape", "kind": "TRANSFORM", "mode": "WRITE", "type": "JSONATA", "expr": "$"}`): "clean",
		`{"migrationRules": [` + never + `]}`:                                                                           "clean",
		`{"enableAt": "CLIENT", "domainRules": [` + never + `]}`:                                                        "clean",
		`{"enableAt": "GATEWAY", "domainRules": [` + never + `]}`:                                                       brokeTheirs,
	} {
		forPeople(t, "", ruleSet, func(p people) {
			if p.want(want, p.person("ann", "XXX")); p.Failed() {
				p.Log(ruleSet)
			}
		})
	}
}

func TestSchemaRulesCanBeTriedOutOrIgnored(t *testing.T) {
	for contract, want := range map[string]string{
		"on_violation: tag": "tag rule_failed theirs", "schema_rules: audit": "audit rule_failed theirs", "schema_rules: ignore": "clean",
		"schema_rules: audit, " + oneRule("false"): "reject rule_failed it",
	} {
		forPeople(t, contract, domainRules(schemaRule("CEL", "false")), func(p people) { p.want(want, p.person("ann", "1")) })
	}
}

func TestEncryptedFieldsAreValidAndTheRestIsChecked(t *testing.T) {
	sealed := base64.StdEncoding.EncodeToString(ciphertext(37))
	ruleSet := domainRules(schemaRule("CEL", `size(message.ssn) == 9 && message.name != "x"`), schemaRule("CEL_FIELD", `size(value) < 10`), encryptPII)
	forPeople(t, oneRule(`message.ssn.startsWith("1") && message.name != "y"`), ruleSet, func(p people) {
		p.want("clean", p.framed(p.encode("ann", sealed, p.encode("bo", sealed, nil))))
		p.want(brokeTheirs, p.person("x", sealed))
		p.want(brokeTheirs, p.person(sealed, sealed))
		p.want("reject rule_failed it", p.person("y", sealed))
		p.want("reject rule_failed seal", p.person("ann", "123456789"))
		p.want("reject bad_payload", p.framed(p.encode("ann", sealed, nil)[:20]))
	})
}

func TestEncryptedPayloadsAreValidAndTheRestIsChecked(t *testing.T) {
	ruleSet := `{"domainRules": [` + schemaRule("CEL", `message.name == "x"`) + `],
		"encodingRules": [{"name": "seal", "kind": "TRANSFORM", "mode": "WRITEREAD", "type": "ENCRYPT_PAYLOAD"}]}`
	forPeople(t, oneRule(`message.name == "y" && key == null`), ruleSet, func(p people) {
		record := p.framed(ciphertext(300))
		p.want("clean", record)
		record.Key = []byte("k")
		p.want("reject rule_failed it", record)
		p.want("reject rule_failed seal", p.person(strings.Repeat("ann", 40), "1"))
		p.id = p.registry.RegisterWithRules("other-value", sr.Schema{Schema: `"int"`}, ruleSet)
		p.want("reject wrong_subject", p.framed(ciphertext(300)))
	})
}

func TestAvrosLogicalTypesAreWhatTheRuleIsWrittenFor(t *testing.T) {
	schema := sr.Schema{Schema: `{"type": "record", "name": "R", "fields": [{"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
		{"name": "sum", "type": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}}]}`}
	for _, cel := range []string{
		`message.at == 1500 && message.sum == -0.01`, `message.at == timestamp("1970-01-01T00:00:01.5Z")`, `message.at.getSeconds() == 1`,
		`timestamp(message.at, 3) == timestamp(1500, 3)`, `decimals.eq(message.sum, decimal("-0.01")) && decimal(message.sum, 0) == decimal(-1)`,
	} {
		topic := newRuledTopic(t, oneRule(cel))
		id := topic.registry.Register("orders-value", schema)
		topic.want("clean", batchtest.Record{Value: specimen.Framed(id, append(binary.AppendVarint(nil, 1500), 2, 0xff))})
		topic.want("reject rule_failed it", batchtest.Record{Value: specimen.Framed(id, []byte{0, 2, 1})})
	}
}

func TestProtobufsOwnTypesMeanWhatCELSays(t *testing.T) {
	const text = `syntax = "proto3"; package p; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
		import "google/protobuf/struct.proto"; import "confluent/type/decimal.proto"; enum E { A = 0; B = 1; }
		message M { E e = 1; google.protobuf.Timestamp at = 2; google.protobuf.Int32Value n = 3; google.protobuf.Int32Value none = 4;
			google.protobuf.Value v = 5; confluent.type.Decimal sum = 6; map<int32, bool> m = 7; M inner = 8; }`
	const data = "\x00\x08\x01\x12\x02\x08\x05\x1a\x00\x2a\x03\x1a\x01x\x32\x05\x0a\x01\x0f\x18\x01\x3a\x04\x08\x07\x10\x01"
	for _, cel := range []string{
		`message.e == 1 && message.e == p.E.B`, `message.at == timestamp(5)`, `message.n == 0 && message.none == null`, `message.v == "x"`,
		`string(decimal(message.sum)) == "1.5"`, `message.m[7] && size(message.m) == 1`, `has(message.e) && !has(message.inner) && message.inner.e == 0`,
	} {
		topic := newRuledTopic(t, "")
		id := topic.registry.RegisterWithRules("orders-value", sr.Schema{Type: sr.TypeProtobuf, Schema: text}, domainRules(schemaRule("CEL", cel)))
		topic.want("clean", batchtest.Record{Value: specimen.Framed(id, []byte(data))})
		topic.want(brokeTheirs, batchtest.Record{Value: specimen.Framed(id, []byte{0})})
	}
}

func TestPromise8Bounded_AWellKnownNameMayBeAnything(t *testing.T) {
	topic := newRuledTopic(t, oneRule(`message.fields == 1`))
	id := topic.registry.Register("orders-value", sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; package google.protobuf; message Struct { Struct fields = 1; }`})
	topic.want("reject rule_failed it", batchtest.Record{Value: specimen.Framed(id, []byte{0})})
}

func TestAFieldRuleCoversEveryColumnOfAWideRow(t *testing.T) {
	for name, format := range rowFormats() {
		for expr, want := range map[string]string{`string(value) != "x"`: "clean", `string(value) != "1"`: brokeTheirs} {
			topic := newRuledTopic(t, "")
			if topic.want(want, topic.orders(format.with(condition("CEL_FIELD", expr)))()); t.Failed() {
				t.Fatal(name, expr)
			}
		}
	}
}

func TestHelpersSeeProtobufValuesThatALaterOneOverrides(t *testing.T) {
	topic, format := newRuledTopic(t, oneRule(`!message.containsEmail()`)), personFormats["protobuf"]
	p := people{topic, format, topic.registry.Register("orders-value", format.schema)}
	p.want("reject rule_failed it", p.framed(append(p.encode("ann@shop.example", "1", nil), p.encode("ann", "1", nil)...)))
}

func TestAnEncryptedAvroFieldNeedNotHaveItsLogicalType(t *testing.T) {
	topic := newRuledTopic(t, "")
	id := topic.registry.RegisterWithRules("orders-value", sr.Schema{Schema: `{"type": "record", "name": "R", "fields": [
		{"name": "id", "type": ["null", {"type": "string", "logicalType": "uuid"}], "confluent:tags": ["PII"]},
		{"name": "pay", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4}, "confluent:tags": ["PII"]}]}`}, domainRules(encryptPII))
	sealedID := append([]byte{2, 2 * 40}, base64.StdEncoding.EncodeToString(ciphertext(30))...)
	topic.want("clean", batchtest.Record{Value: specimen.Framed(id, append(append(sealedID, 2*30), ciphertext(30)...))})
	topic.want("reject rule_failed seal", batchtest.Record{Value: specimen.Framed(id, append(sealedID, 2, 7))})
}
