package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/internal/batchtest"
	"weir/internal/specimen"
	"weir/policy"
)

func TestACleanBatchCostsNoAllocation(t *testing.T) {
	b := newSchemaBed(t, "{match: mixed, value: {subjects: topic_record}}, {match: bare, value: {file: order.json}}", "order.json", specimen.JSONSchema)
	avro, json := b.register("t-value", sr.TypeAvro, specimen.AvroSchema), b.register("t-value", sr.TypeJSON, specimen.JSONSchema)
	protobuf := b.register("t-value", sr.TypeProtobuf, specimen.ProtobufSchema) + "\x00"
	mixed := []string{b.register("mixed-shop.Count", sr.TypeAvro, avroCount) + "\x02", b.register("mixed-Count", sr.TypeJSON, jsonCount) + "{}"}
	guid := b.guidPrefix("t-value")

	batches := map[string][]batchtest.Record{}
	for i := range 100 {
		order := specimen.NewOrder(uint64(i), i%10)
		batches["t"] = append(batches["t"], valued(avro+string(order.Avro())), valued(json+string(order.JSON())),
			valued(protobuf+string(order.Protobuf())), valued(string(order.Avro()), guid))
		batches["mixed"] = append(batches["mixed"], valued(mixed[i%2]))
		batches["bare"] = append(batches["bare"], valued(string(order.JSON())))
	}
	for topic, records := range batches {
		b.outcomes(topic, records...)
		batch, contract := batchtest.Batch{Records: records}.Bytes(), b.Contract(topic)
		var verdict policy.Verdict
		allocations := testing.AllocsPerRun(10, func() {
			verdict = b.judge.Batch(contract, batch, policy.Occasion{Direction: policy.Produce, Arrived: time.Now()}, &b.space)
		})
		if allocations > 0 || verdict.Records != len(records) || verdict.Violations+len(verdict.Missing) > 0 {
			t.Errorf("%s: %v allocations, for %+v", topic, allocations, verdict)
		}
	}
}

// An ID means the same in a header as in a prefix, whatever comes after it.
func FuzzFraming(f *testing.F) {
	b := newSchemaBed(f, "{match: t}")
	prefixes := []string{
		b.register("t-value", sr.TypeAvro, avroCount), b.guidPrefix("t-value"),
		b.register("t-value", sr.TypeJSON, jsonCount), b.register("t-value", sr.TypeProtobuf, protoCount) + "\x00",
	}
	for _, payload := range []string{"\x02", "{}", "\x08\x01", prefixes[0], prefixes[1][:9]} {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		b.TB = t
		for _, prefix := range prefixes {
			inPrefix, inHeader := b.outcomes("t", valued(prefix+payload))[0], b.outcomes("t", valued(payload, prefix))[0]
			if (inPrefix == "ok") != (inHeader == "ok") || inPrefix != "ok" && !strings.HasPrefix(inPrefix, "bad_payload") {
				t.Errorf("after %q: %s; with a header: %s", prefix, inPrefix, inHeader)
			}
		}
		// Where the ID is not known, the judge must want a look-up or have a violation.
		batch := batchtest.Batch{Records: []batchtest.Record{valued("not a value of any schema", payload)}}.Bytes()
		verdict := b.judge.Batch(b.Contract("t"), batch, policy.Occasion{Direction: policy.Produce, Arrived: time.Now()}, &b.space)
		if verdict.Violations+len(verdict.Missing) != 1 {
			t.Errorf("as a header: %+v", verdict)
		}
	})
}
