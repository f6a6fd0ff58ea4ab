package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/batchtest"
)

func TestSchemasAndPayloadsAsTheyOccurInTheField(t *testing.T) {
	const bad, trillion = "bad_payload: value ", "\x80\x80\x80\x80\x80\x40"
	field := func(kind string) string { return avroRecord("R", `{"name":"f","type":`+kind+`}`) }
	b := newSchemaBed(t, "")
	for i, row := range []struct {
		kind     sr.SchemaType
		schema   string
		payloads map[string]string
	}{
		{sr.TypeAvro, field(`["null","string"],"default":""`), map[string]string{"\x00": "ok", "\x02\x02a": "ok", "\x04": bad + "$.f", "\x02\x02\xff": bad + "$.f"}},
		{sr.TypeAvro, field(`"int","default":"none"`), map[string]string{"\x02": "ok", "": bad + "$.f", "\x80": bad + "$.f", "\x02\x00": bad}},
		{sr.TypeAvro, avroRecord("my-team.1st.R-2", `{"name":"is-set","type":"boolean"}`), map[string]string{"\x01": "ok", "\x02": bad}},
		{sr.TypeAvro, field(`{"type":"enum","name":"E","symbols":["a-b","c"]}`), map[string]string{"\x02": "ok", "\x04": bad + "$.f", "\x01": bad + "$.f"}},
		{sr.TypeAvro, field(`{"type":"array","items":"null"}`), map[string]string{"\x06\x00": "ok", trillion: bad + "$.f"}},
		{sr.TypeAvro, field(`{"type":"array","items":"int"}`), map[string]string{trillion + "\x00": bad + "$.f"}},
		{sr.TypeAvro, field(`["null","R"]`), map[string]string{"\x02\x02\x00": "ok", strings.Repeat("\x02", 1<<20): bad + "$.f"}},
		{sr.TypeAvro, `"bytes"`, map[string]string{"with no length": "ok", "": "ok"}},
		{sr.TypeAvro, `{"type":"nonsense"}`, map[string]string{"": "unusable_schema"}},
		{sr.TypeProtobuf, protoCount, map[string]string{
			"\x00": "ok", "\x02\x00\x08\x01": "ok", "\x02\x02\x10\x01": "ok", "\x04\x00\x00\x0a\x01a": "ok",
			"\x08\x01":                 bad + "$: the message indexes are left out",
			"":                         bad + "$: the message indexes are left out",
			"\x02\x04":                 bad + "$: message indexes name no message",
			"\x00\x10\x01":             bad,
			"\x00\x0a\x00":             bad + "$.n",
			"\x04\x00\x00\x0a\x01\xff": bad + "$.text",
		}},
		{sr.TypeProtobuf, `syntax = "proto3"; message M { int32 n = 1 [(confluent.field_meta).tags = "PII"]; }`, map[string]string{"\x00\x08\x01": "ok"}},
		{
			sr.TypeProtobuf, `syntax = "proto3"; import "google/type/date.proto"; import "confluent/type/decimal.proto";
				message M { google.type.Date d = 1; confluent.type.Decimal x = 2; }`,
			map[string]string{"\x00\x0a\x02\x10\x05": "ok", "\x00\x0a\x02\x12\x00": bad + "$.d.month"},
		},
		{sr.TypeJSON, jsonCount, map[string]string{
			"{\"n\":1}\n": "ok", `{"n":1.0}`: "ok", `{"n":"1"}`: bad + "$.n", `{"n":1,"n":2}`: bad, `{"n":1,"\u006e":2}`: bad, `{"n":1}{}`: bad, ``: bad,
		}},
		{sr.TypeJSON, `{"format":"date"}`, map[string]string{`"2026-05-01"`: "ok", `"May"`: bad}},
		{sr.TypeJSON, `{"$schema":"https://json-schema.org/draft/2020-12/schema","format":"date"}`, map[string]string{`"May"`: "ok"}},
		{sr.TypeJSON, `{"$ref":"testdata/absent.json"}`, map[string]string{`1`: "unusable_schema"}},
	} {
		topic := fmt.Sprint("row", i)
		prefix := b.register(topic+"-value", row.kind, row.schema)
		for payload, want := range row.payloads {
			b.expect(topic, valued(prefix+payload), want)
		}
	}
}

func TestWhatHasNoSchemaIDCostsNoLookUp(t *testing.T) {
	b := newSchemaBed(t, "{match: t}")
	b.expect("t", batchtest.Record{Key: []byte("a tombstone")}, "ok")
	for _, value := range []string{"", "plain text", `{"n":1}`, "\x00\x00\x00\x01", "\x01too short", "\x01" + strings.Repeat("\x00", 16), "\x02\x00\x00\x00\x01"} {
		b.expect("t", valued(value), "no_schema_id: value")
	}
	b.expect("t", valued("\x00\xff\xff\xff\xff"), "unknown_schema: value")
	if calls := b.registry.Calls(); calls > 0 {
		t.Errorf("%d calls", calls)
	}
}

func TestTwoReferencesMayShareAThird(t *testing.T) {
	b := newSchemaBed(t, "")
	const proto = `syntax = "proto3"; `
	for _, row := range []struct {
		kind                   sr.SchemaType
		names                  [3]string
		base, left, right, top string
		good, bad              string
	}{
		{
			sr.TypeAvro, [3]string{"B", "L", "R"}, avroRecord("B", `{"name":"n","type":"boolean"}`),
			avroRecord("L", `{"name":"b","type":"B"}`), avroRecord("R", `{"name":"b","type":"B"}`),
			avroRecord("T", `{"name":"l","type":"L"},{"name":"r","type":"R"}`), "\x01\x01", "\x01\x02",
		},
		{
			sr.TypeProtobuf, [3]string{"a/b.proto", "l.proto", "r.proto"}, proto + `message B { bool n = 1; }`,
			proto + `import "a/b.proto"; message L { B b = 1; }`, proto + `import "a/b.proto"; message R { B b = 1; }`,
			proto + `import "l.proto"; import "r.proto"; message T { L l = 1; R r = 2; }`, "\x00\x12\x04\x0a\x02\x08\x01", "\x00\x12\x04\x0a\x02\x0a\x00",
		},
		{
			sr.TypeJSON, [3]string{"b.json", "l.json", "r.json"}, `{"properties":{"n":{"type":"boolean"}}}`,
			`{"title":"L","properties":{"b":{"$ref":"b.json"}}}`, `{"title":"R","properties":{"b":{"$ref":"b.json"}}}`,
			`{"properties":{"l":{"$ref":"l.json"},"r":{"$ref":"r.json"}}}`, `{"r":{"b":{"n":true}}}`, `{"r":{"b":{"n":1}}}`,
		},
	} {
		var references [3]sr.SchemaReference
		for i, name := range row.names {
			references[i] = sr.SchemaReference{Name: name, Subject: name, Version: 1}
			b.register(name, row.kind, []string{row.base, row.left, row.right}[i], references[:min(i, 1)]...)
		}
		topic := row.kind.String()
		prefix := b.register(topic+"-value", row.kind, row.top, references[1:]...)
		b.expect(topic, valued(prefix+row.good), "ok")
		b.expect(topic, valued(prefix+row.bad), "bad_payload: value $.r.b.n:")
	}
}

func TestTwoIDsMayDefineOneNameDifferently(t *testing.T) {
	b := newSchemaBed(t, "")
	first := b.register("t-value", sr.TypeAvro, avroRecord("R", `{"name":"f","type":"boolean"}`))
	second := b.register("t-value", sr.TypeAvro, avroRecord("R", `{"name":"f","type":"string"}`))
	got := b.outcomes("t", valued(first+"\x01"), valued(second+"\x02a"), valued(first+"\x00"))
	if strings.Join(got, " ") != "ok ok ok" {
		t.Errorf("got %q", got)
	}
	b.expect("t", valued(first+"\x02a"), "bad_payload")
}

func TestTheDefaultPolicyChecksTopicsWithASubjectButNotInternalOnes(t *testing.T) {
	b := newSchemaBed(t, "{match: kept-changelog}")
	b.expect("no-subject", valued("text"), "unchecked")
	for topic, want := range map[string]string{
		"orders": "no_schema_id", "changelog-of-orders": "no_schema_id", "kept-changelog": "no_schema_id",
		"_schemas": "unchecked", "app-store-changelog": "unchecked", "app-KSTREAM-KEY-SELECT-0000000001-repartition": "unchecked",
		"app-KTABLE-FK-JOIN-SUBSCRIPTION-REGISTRATION-0000000006-topic": "unchecked", "app-join-subscription-response-topic": "unchecked",
	} {
		b.register(topic+"-value", sr.TypeAvro, avroCount)
		b.expect(topic, valued("text"), want)
	}
}

func TestUnknownProtobufFieldsPassOnlyOnRequest(t *testing.T) {
	b := newSchemaBed(t, "{match: lax, value: {unknown_fields: allow, subjects: [t-value]}}")
	prefix := b.register("t-value", sr.TypeProtobuf, protoCount)
	b.expect("t", valued(prefix+"\x00\x48\x01"), "bad_payload")
	b.expect("lax", valued(prefix+"\x00\x48\x01"), "ok")
	b.expect("lax", valued(prefix+"\x00\x4a\x05"), "bad_payload")
}
