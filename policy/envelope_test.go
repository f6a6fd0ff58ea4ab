package policy

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/config"
	"weir/internal/batchtest"
	"weir/internal/specimen"
)

var plainLetter = []byte("Dear customer, the balance of your account DE02 1203 0000 0000 2020 51 is 1,250.00 EUR.")

func TestWhatMayBePlaintextIsRejectedUnderEveryActionButAudit(t *testing.T) {
	for action, fate := range map[string]string{"reject": "reject exposed", "tag": "reject exposed", "quarantine": "reject exposed", "audit": "audit exposed"} {
		// Every record also breaks the demands that could have it tagged or quarantined.
		s := newSealedTopic(t, "on_violation: "+action+`, key: {required: true}, producers: {principals: [nobody]},
			value: {schema: none, envelope: {keys: [current, theirs], retired_keys: old}}`)
		s.want("not_encrypted "+fate, s.settle(Produce, batchtest.Record{Value: plainLetter}))
		s.want("not_encrypted "+fate, s.settle(Produce, s.labelled("current", plainLetter)))
		s.want("not_encrypted "+fate, s.settle(Produce, s.labelled("theirs", plainLetter)))
		s.want("unknown_key "+fate, s.settle(Produce, s.sealed("old", plainLetter)))
		s.want("bad_envelope "+fate, s.settle(Produce, s.labelled("current", s.secrets["old"].Seal(plainLetter))))
		s.want("producer_not_allowed "+fate, s.settle(Produce, s.sealed("current", plainLetter), batchtest.Record{Value: plainLetter}))
		s.want("producer_not_allowed "+action, s.settle(Produce, s.sealed("current", plainLetter), s.sealed("theirs", plainLetter)))
	}
}

func TestThePlaintextIsHeldToItsSchemaAndTheBatchIsLeftAlone(t *testing.T) {
	s := newSealedTopic(t, "on_violation: quarantine, value: {envelope: {keys: current}}")
	order := s.framer(sr.Schema{Schema: specimen.AvroSchema})(specimen.NewOrder(1, 3).Avro())
	s.want("clean", s.settle(Produce, s.sealed("current", order), batchtest.Record{}))
	s.want("bad_payload quarantine", s.settle(Produce, s.sealed("current", order[:len(order)-1])))
	s.want("no_schema_id quarantine", s.settle(Produce, s.sealed("current", nil)))
	s.want("not_encrypted reject exposed", s.settle(Produce, s.labelled("current", order)))

	batch := batchtest.Batch{Records: []batchtest.Record{s.sealed("current", order)}}.Bytes()
	before := bytes.Clone(batch)
	if s.want("clean", s.pass(Produce, batch)); !bytes.Equal(batch, before) {
		t.Error("opening the envelope changed the batch")
	}
}

func TestFetchAcceptsRetiredKeys(t *testing.T) {
	s := newSealedTopic(t, "on_fetch: tag, value: {format: json, framing: none, schema: none, envelope: {keys: current, retired_keys: [old, theirs]}}")
	s.want("clean", s.settle(Fetch, s.sealed("old", []byte("{}")), s.sealed("theirs", plainLetter)))
	s.want("bad_payload tag", s.settle(Fetch, s.sealed("old", plainLetter)))
	s.want("not_encrypted tag", s.settle(Fetch, batchtest.Record{Value: plainLetter}))
}

func TestABatchThatWasNotSeenThroughIsExposed(t *testing.T) {
	s := newSealedTopic(t, "key: {required: true}, value: {envelope: {keys: current, field: doc.body}}")
	format := letterFormats["Avro bytes"]
	batch := batchtest.Of(s.framer(format.schema)(format.encode(plainLetter))).Bytes()
	if verdict := s.pass(Produce, batch); len(verdict.Missing) == 0 || !verdict.Exposed {
		t.Errorf("with its schema unknown: %+v", verdict)
	}
	if verdict := s.pass(Produce, batch[:len(batch)-1]); verdict.Unreadable == nil || !verdict.Exposed {
		t.Errorf("cut short: %+v", verdict)
	}
	// The tombstone settles the batch before its neighbour's field has been found.
	s.want("missing_key reject exposed", s.pass(Produce, batchtest.Of(nil, specimen.Framed(99, plainLetter)).Bytes()))
}

func TestAFieldEnvelope(t *testing.T) {
	for name, format := range letterFormats {
		t.Run(name, func(t *testing.T) {
			s := newSealedTopic(t, "on_violation: quarantine, value: {envelope: {keys: [current, theirs], field: doc.body}}")
			frame := s.framer(format.schema)
			letter := func(key string, body []byte) batchtest.Record { return s.labelled(key, frame(format.encode(body))) }
			good := letter("current", s.secrets["current"].Seal(plainLetter))
			s.want("clean", s.settle(Produce, good, letter("theirs", s.secrets["theirs"].Seal(plainLetter))))
			s.want("bad_envelope reject exposed", s.settle(Produce, letter("current", s.secrets["old"].Seal(plainLetter))))
			s.want("bad_payload reject exposed", s.settle(Produce, s.labelled("current", good.Value[:len(good.Value)-1])))
			s.want("no_schema_id reject exposed", s.settle(Produce, s.labelled("current", plainLetter)))
			verdict := s.settle(Produce, good, letter("theirs", plainLetter))
			if s.want("not_encrypted reject exposed", verdict); verdict.Findings[0].Path != "$.doc.body" || verdict.Findings[0].Index != 1 {
				t.Errorf("got %v", verdict.Findings)
			}
		})
	}
}

func TestAFieldThatHoldsNoEnvelope(t *testing.T) {
	const refused = "not_encrypted reject exposed"
	s := newSealedTopic(t, "value: {envelope: {keys: current, field: doc.body}}")
	sealed := s.secrets["current"].Seal(plainLetter)
	text := base64.StdEncoding.EncodeToString(sealed)
	for _, c := range []struct{ format, payload, want string }{
		{"Avro bytes", "\x00", "clean"},
		{"JSON", `{"doc": {"body": null}}`, "clean"},
		{"JSON", fmt.Sprintf(`{"doc": {"b\u006fdy": "\u%04x%s"}}`, text[0], text[1:]), "clean"},
		{"JSON", `{"doc": {"Body": "Dear customer"}}`, refused},
		{"JSON", `{"doc": {"body": "Dear customer"}}`, refused},
		{"JSON", `{"doc": {"body": 12}}`, refused},
		{"JSON", `{"doc": {"body": ["` + text + `"]}}`, refused},
		{"JSON", `{"doc": "Dear customer"}`, refused},
		{"Protobuf", "\x00", refused},
		{"Protobuf", "\x00" + string(protobufField(slices.Concat(protobufField(plainLetter), protobufField(sealed)))), refused},
		{"Protobuf", "\x00" + string(slices.Concat(protobufField(protobufField(plainLetter)), protobufField(protobufField(sealed)))), refused},
	} {
		s.want(c.want, s.settle(Produce, s.labelled("current", s.framer(letterFormats[c.format].schema)([]byte(c.payload)))))
	}
	twice := s.framer(letterFormats["JSON"].schema)([]byte(`{"doc": {"body": "Dear customer", "body": "` + text + `"}}`))
	if verdict := s.settle(Produce, s.labelled("current", twice)); !verdict.Exposed {
		t.Errorf("a property that is stored twice: %+v", verdict)
	}
}

func TestRulesSeeThePlaintext(t *testing.T) {
	const rule = `on_violation: tag, on_fetch: tag, rules: [{name: polite, cel: "%s.startsWith('Dear')"}], value: {%s}`
	for name, format := range letterFormats {
		t.Run(name, func(t *testing.T) {
			s := newSealedTopic(t, fmt.Sprintf(rule, "string(message.doc.body)", "envelope: {keys: current, retired_keys: theirs, field: doc.body}"))
			frame := s.framer(format.schema)
			letter := func(key, text string) batchtest.Record {
				return s.labelled(key, frame(format.encode(s.secrets[key].Seal([]byte(text)))))
			}
			s.want("clean", s.settle(Produce, letter("current", "Dear customer"), letter("current", "Dear all")))
			s.want("rule_failed tag", s.settle(Produce, letter("current", "Dear customer"), letter("current", "Hey")))
			// No rule is run on ciphertext.
			s.want("clean", s.settle(Fetch, letter("theirs", "Hey")))
		})
	}
	for subject, value := range map[string]string{"message.text": "format: json, framing: none", "string(message).substring(10)": "schema: none"} {
		s := newSealedTopic(t, fmt.Sprintf(rule, subject, value+", envelope: {keys: current}"))
		s.want("clean", s.settle(Produce, s.sealed("current", []byte(`{"text": "Dear customer"}`))))
		s.want("rule_failed tag", s.settle(Produce, s.sealed("current", []byte(`{"text": "Hey"}`))))
	}
}

func TestARuleCannotHavePlaintextQuarantined(t *testing.T) {
	for _, cel := range []string{"size(message) > 1000", "topic == 'other'"} {
		s := newSealedTopic(t, `on_violation: audit, rules: [{name: r, cel: "`+cel+`", on_violation: quarantine}],
			value: {schema: none, envelope: {keys: current}}`)
		if verdict := s.settle(Produce, batchtest.Record{Value: plainLetter}); verdict.Action != config.Reject || !verdict.Exposed {
			t.Errorf("%s: %+v", cel, verdict)
		}
		s.want("rule_failed quarantine", s.settle(Produce, s.sealed("current", plainLetter)))
	}
}

func TestARuleOnAValueThatStaysSealedIsRefused(t *testing.T) {
	settings, err := config.Parse("weir.yaml", `
keys: [{name: theirs, fingerprint: ab}]
topics: [{match: a, rules: [{name: r, cel: "size(message) > 0"}], value: {schema: none, envelope: {keys: theirs}}}]`, config.Overrides{NoCluster: true})
	if err == nil {
		_, err = New(settings, nil, nil)
	}
	if err == nil || !strings.Contains(err.Error(), "the rule r reads message, and weir has only the fingerprint of theirs") {
		t.Errorf("got %v", err)
	}
}

func TestCleanEnvelopesCostNoAllocation(t *testing.T) {
	for name, format := range letterFormats {
		for _, envelope := range []string{"{keys: current}", "{keys: current, field: doc.body}"} {
			s := newSealedTopic(t, "value: {envelope: "+envelope+"}")
			record := s.labelled("current", s.framer(format.schema)(format.encode(s.secrets["current"].Seal(plainLetter))))
			if !s.contract.entry.sealsField() {
				record = s.sealed("current", record.Value)
			}
			s.want("clean", s.settle(Produce, record))
			batch := batchtest.Batch{Records: slices.Repeat([]batchtest.Record{record}, 20)}.Bytes()
			if count := testing.AllocsPerRun(10, func() { s.pass(Produce, batch) }); count > 0 {
				t.Errorf("%s, %s: %v allocations for a batch", name, envelope, count)
			}
		}
	}
}

// BenchmarkEnvelopes times the judge alone, on the same orders with and without an envelope.
func BenchmarkEnvelopes(b *testing.B) {
	for _, format := range []string{"Avro", "JSON"} {
		for _, lines := range []int{1, 10, 1000} {
			for _, value := range []string{"{}", "{envelope: {keys: current}}"} {
				b.Run(fmt.Sprintf("%s/lines=%d/sealed=%v", format, lines, value != "{}"), func(b *testing.B) {
					s := newSealedTopic(b, "value: "+value)
					schema, encode := sr.Schema{Schema: specimen.AvroSchema}, specimen.Order.Avro
					if format == "JSON" {
						schema, encode = sr.Schema{Type: sr.TypeJSON, Schema: specimen.JSONSchema}, specimen.Order.JSON
					}
					frame, records := s.framer(schema), make([]batchtest.Record, 100)
					for i := range records {
						if records[i].Value = frame(encode(specimen.NewOrder(uint64(i), lines))); s.contract.DemandsEnvelope() {
							records[i] = s.sealed("current", records[i].Value)
						}
					}
					s.want("clean", s.settle(Produce, records...))
					batch := batchtest.Batch{Records: records}.Bytes()
					b.SetBytes(int64(len(batch)))
					b.ReportAllocs()
					for b.Loop() {
						s.pass(Produce, batch)
					}
				})
			}
		}
	}
}
