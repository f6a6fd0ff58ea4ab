package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/batchtest"
	"weir/policy"
)

func TestEachStrategyTakesOnlyItsOwnSubjects(t *testing.T) {
	for _, format := range []struct {
		kind                  sr.SchemaType
		schema, name, payload string
	}{
		{sr.TypeAvro, avroCount, "shop.Count", "\x02"},
		{sr.TypeJSON, jsonCount, "Count", "{}"},
		{sr.TypeProtobuf, protoCount, "shop.Count.Note", "\x04\x00\x00"},
	} {
		subjects := map[string]string{"topic": "t-value", "record": format.name, "topic_record": "t-" + format.name, "[x, listed]": "listed"}
		for strategy, own := range subjects {
			b := newSchemaBed(t, "{match: t, value: {subjects: "+strategy+"}}")
			for _, subject := range subjects {
				if subject != own {
					b.expect("t", valued(b.register(subject, format.kind, format.schema)+format.payload), "wrong_subject")
				}
			}
			// The "no" from a moment ago must not refuse this.
			b.expect("t", valued(b.register(own, format.kind, format.schema)+format.payload), "ok")
		}
	}
}

func TestEachProtobufMessageOfABatchNeedsItsOwnSubject(t *testing.T) {
	b := newSchemaBed(t, "{match: t, on_violation: tag, value: {subjects: record}}")
	prefix := b.register("shop.Count", sr.TypeProtobuf, protoCount)
	count, other := valued(prefix+"\x00"), valued(prefix+"\x02\x02")
	for i, got := range b.outcomes("t", count, other, other, count) {
		if strings.HasPrefix(got, "wrong_subject") != (i == 1 || i == 2) {
			t.Errorf("record %d: %s", i, got)
		}
	}
}

func TestAnIDCountsOnlyInItsContext(t *testing.T) {
	b := newSchemaBed(t, "{match: eu, value: {context: eu, subjects: [s]}}, {match: home, value: {subjects: [s]}}")
	prefix := b.register(":.eu:s", sr.TypeAvro, avroCount)
	b.expect("eu", valued(prefix+"\x02"), "ok")
	b.expect("eu", valued(b.guidPrefix(":.eu:s")+"\x02"), "ok")
	b.expect("eu", valued(prefix+"\x80"), "bad_payload")
	for _, id := range []string{prefix, b.guidPrefix(":.eu:s")} {
		if got := b.outcomes("home", valued(id+"\x02"))[0]; got == "ok" {
			t.Errorf("%q passes outside its context", id)
		}
	}
}

func TestIDsMayBeGUIDsAndMayBeInHeaders(t *testing.T) {
	b := newSchemaBed(t, "")
	other := b.register("other-value", sr.TypeAvro, `"long"`)
	for _, format := range []struct {
		kind                       sr.SchemaType
		schema, indexes, good, bad string
	}{
		{sr.TypeAvro, avroCount, "", "\x02", "\x80"},
		{sr.TypeJSON, jsonCount, "", "{}", `{"n":""}`},
		{sr.TypeProtobuf, protoCount, "\x02\x00", "\x08\x01", "\x0a\x00"},
	} {
		topic := format.kind.String()
		for _, id := range []string{b.register(topic+"-value", format.kind, format.schema), b.guidPrefix(topic + "-value")} {
			id += format.indexes
			b.expect(topic, valued(id+format.good), "ok")
			b.expect(topic, valued(format.good, id), "ok")
			b.expect(topic, valued(id+format.bad), "bad_payload: value $.n")
			b.expect(topic, valued(format.bad, id), "bad_payload: value $.n")
			// The header wins.
			b.expect(topic, valued(id+format.good, id), "bad_payload")
			b.expect(topic, valued(id+format.good, other), "wrong_subject")
			for _, headers := range [][]string{{id, id}, {id + "\x00"}, {id[:4]}, {""}} {
				b.expect(topic, valued(format.good, headers...), "no_schema_id")
			}
		}
		b.expect(topic, valued("\x01"+strings.Repeat("g", 16)+format.good), "unknown_schema")
	}
}

func TestKeysAreCheckedOnlyOnRequest(t *testing.T) {
	b := newSchemaBed(t, "{match: keyed, key: {schema: required}}, {match: bare, key: {format: json, framing: none}, value: {schema: none}}")
	value := []byte(b.register("plain-value", sr.TypeAvro, avroCount) + "\x02")
	b.register("keyed-value", sr.TypeAvro, avroCount)
	b.register("plain-key", sr.TypeAvro, `"string"`)
	key := b.register("keyed-key", sr.TypeAvro, `"string"`)

	b.expect("plain", batchtest.Record{Key: []byte("text"), Value: value}, "ok")
	b.expect("keyed", batchtest.Record{Value: value}, "ok")
	for text, want := range map[string]string{key + "\x02a": "ok", key + "\x04a": "bad_payload: key", "text": "no_schema_id: key", string(value): "wrong_subject: key"} {
		b.expect("keyed", batchtest.Record{Key: []byte(text), Value: value}, want)
		b.expect("keyed", batchtest.Record{Key: []byte(text)}, want)
	}
	b.expect("keyed", batchtest.Record{Key: []byte("\x02a"), Value: value, Headers: []batchtest.Header{{Key: "__key_schema_id", Value: []byte(key)}}}, "ok")
	b.expect("bare", batchtest.Record{Key: []byte("{"), Value: value}, "bad_payload: key")
}

func TestATopicsSuffixImpliesItsFormat(t *testing.T) {
	b := newSchemaBed(t, "{match: any.avro, value: {format: any}}, {match: named, value: {format: protobuf}}")
	for topic, want := range map[string]string{"t.json": "ok", "t": "ok", "t-avro": "ok", "any.avro": "ok", "t.avro": "wrong_format", "t.protobuf": "wrong_format", "named": "wrong_format"} {
		b.expect(topic, valued(b.register(topic+"-value", sr.TypeJSON, jsonCount)+"{}"), want)
	}
}

func TestADeletedVersionPassesOnlyWhereItIsStored(t *testing.T) {
	b := newSchemaBed(t, "{match: t, on_fetch: audit}")
	record := valued(b.register("t-value", sr.TypeAvro, avroCount) + "\x02")
	b.register("t-value", sr.TypeAvro, `"long"`)
	b.registry.DeleteVersion("t-value", 1)
	b.expect("t", record, "wrong_subject: value: the schema has been deleted from t-value")
	if verdict, err := b.settle("t", policy.Fetch, time.Minute, record); err != nil || !verdict.Checked || verdict.Violations > 0 {
		t.Errorf("stored: %+v, %v", verdict, err)
	}
}

func TestPromise4DoubtIsNotAVerdict_AtTheJudge(t *testing.T) {
	b := newSchemaBed(t, "{match: t}")
	known := valued(b.register("t-value", sr.TypeAvro, avroCount) + "\x02")
	b.expect("t", known, "ok")
	unknown := valued(b.register("t-value", sr.TypeAvro, `"long"`) + "\x02")
	b.registry.Down()
	b.expect("t", known, "ok")
	for topic, record := range map[string]batchtest.Record{"t": unknown, "perhaps-registered": valued("text")} {
		if verdict, err := b.settle(topic, policy.Produce, 50*time.Millisecond, record); err == nil || verdict.Violations > 0 || len(verdict.Missing) == 0 {
			t.Errorf("%s: %+v, %v", topic, verdict, err)
		}
	}
	if got := b.outcomes("t", unknown, valued("text"))[1]; !strings.HasPrefix(got, "no_schema_id") {
		t.Errorf("a certain violation did not settle its batch: %s", got)
	}
	b.registry.Up()
	b.expect("t", unknown, "ok")
}

func TestPromise7PayloadsStayPrivate_BytesThatOnlyLookLikeAnID(t *testing.T) {
	b := newSchemaBed(t, "{match: t}")
	for value, want := range map[string]string{"\x00\x00\x00\x12\x67": " (schema 4711)", "\x00PIN7": "", "\x01a secret of sixteen": ""} {
		if got := b.outcomes("t", valued(value))[0]; got != "unknown_schema: value: the registry has no schema with this ID"+want {
			t.Errorf("%q: %s", value, got)
		}
	}
}

func TestUnframedPayloadsFollowAFileOrTheLatestVersion(t *testing.T) {
	b := newSchemaBed(t, `
		{match: avro, value: {file: count.avsc}}, {match: json, value: {file: top.json, references: [count.json]}},
		{match: first, value: {file: count.proto}}, {match: note, value: {file: count.proto, message: shop.Count.Note}},
		{match: "latest*", value: {framing: none}}, {match: "any*", value: {framing: none, format: json}}`,
		"count.avsc", "\ufeff"+avroCount, "top.json", `{"items":{"$ref":"count.json"}}`, "count.json", jsonCount, "count.proto", protoCount)
	b.register("latest-value", sr.TypeAvro, `"string"`)
	framed := b.register("latest-value", sr.TypeAvro, avroCount) + "\x02"
	b.register("any-registered-value", sr.TypeJSON, jsonCount)
	for topic, values := range map[string]map[string]string{
		"avro":           {"\x02": "ok", "\x80": "bad_payload: value $.n", framed: "bad_payload"},
		"json":           {`[{"n":1}]`: "ok", `[{},{"n":""}]`: "bad_payload: value $[1].n"},
		"first":          {"": "ok", "\x08\x01": "ok", "\x0a\x00": "bad_payload: value $.n"},
		"note":           {"\x0a\x00": "ok", "\x08\x01": "bad_payload: value $.text"},
		"latest":         {"\x02": "ok", "\x02a": "bad_payload"},
		"latest-absent":  {"\x02": "unknown_schema"},
		"any":            {`{"n":""}`: "ok", "1": "ok", "{": "bad_payload", "": "bad_payload", `{"a":1,"a":1}`: "bad_payload"},
		"any-registered": {`{"n":1}`: "ok", `{"n":""}`: "bad_payload: value $.n"},
	} {
		for value, want := range values {
			b.expect(topic, valued(value), want)
		}
	}
}
