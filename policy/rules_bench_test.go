package policy

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"

	"weir/internal/batchtest"
	"weir/internal/specimen"
)

const recordsPerBenchBatch = 500

// ruledBatch returns a clean batch whose schema is known.
func ruledBatch(topic *ruledTopic, format orderFormat) []byte {
	order, batch := topic.orders(format), batchtest.Batch{}
	for range recordsPerBenchBatch {
		batch.Records = append(batch.Records, order())
	}
	data := batch.Bytes()
	if verdict := topic.settle(data); verdict.Violations > 0 {
		topic.Fatal(verdict.Findings[0])
	}
	return data
}

// rowFormats are a table's row of about a kilobyte: 80 short strings, and last an amount.
func rowFormats() map[string]orderFormat {
	const columns = 80
	var avro, proto, json strings.Builder
	for i := 1; i <= columns; i++ {
		fmt.Fprintf(&avro, `{"name": "c%d", "type": "string"},`, i)
		fmt.Fprintf(&proto, "string c%d = %d;", i, i)
		fmt.Fprintf(&json, `"c%d": {"type": "string"},`, i)
	}
	row := func(start, end string, column func(data []byte, i int, text string) []byte) func(specimen.Order) []byte {
		return func(o specimen.Order) []byte {
			data, random := []byte(start), rand.New(rand.NewPCG(uint64(o.PlacedAt), 0))
			for i := 1; i <= columns && len(data) < 1000 || i <= columns && start == ""; i++ {
				data = column(data, i, o.ID[:4+random.IntN(14)])
			}
			return append(data, end...)
		}
	}
	return map[string]orderFormat{
		"avro-row": {
			schema: sr.Schema{Schema: `{"type": "record", "name": "Row", "fields": [` + avro.String() + `{"name": "amount", "type": "int"}]}`},
			encode: row("", "\x02", func(data []byte, _ int, text string) []byte {
				return append(binary.AppendVarint(data, int64(len(text))), text...)
			}),
		},
		"protobuf-row": {
			schema: sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; message Row {` + proto.String() + `int32 amount = 81; }`},
			encode: row("\x00", "\x88\x05\x01", func(data []byte, i int, text string) []byte {
				return protowire.AppendString(protowire.AppendTag(data, protowire.Number(i), protowire.BytesType), text)
			}),
		},
		"json-row": {
			schema: sr.Schema{Type: sr.TypeJSON, Schema: `{"properties": {` + json.String() + `"amount": {"type": "number"}}}`},
			encode: row("{", `"amount":1}`, func(data []byte, i int, text string) []byte { return fmt.Appendf(data, `"c%d":%q,`, i, text) }),
		},
	}
}

// BenchmarkRules judges uncompressed batches of 1 KB records, with a rule and without it in turn.
// It reports the quickest pass of each, which a busy machine disturbs least.
func BenchmarkRules(b *testing.B) {
	run := func(name, contract string, format orderFormat) {
		b.Run(name, func(b *testing.B) {
			topics := [2]*ruledTopic{newRuledTopic(b, ""), newRuledTopic(b, contract)}
			plain := format
			plain.schema.SchemaRuleSet = nil
			batches := [2][]byte{ruledBatch(topics[0], plain), ruledBatch(topics[1], format)}
			best := [2]time.Duration{time.Hour, time.Hour}
			for b.Loop() {
				for i, topic := range topics {
					start := time.Now()
					topic.pass(batches[i])
					best[i] = min(best[i], time.Since(start))
				}
			}
			b.ReportMetric(float64(best[0])/recordsPerBenchBatch, "ns/record-without")
			b.ReportMetric(float64(best[1])/recordsPerBenchBatch, "ns/record-with")
			b.ReportMetric(100*float64(best[0])/float64(best[1]), "%-left")
		})
	}
	rows := rowFormats()
	for _, name := range []string{"avro", "protobuf", "json"} {
		format := orderFormats[name]
		run(name+"/amount", oneRule(`message.amount > 0.0`), format)
		run(name+"/nested", oneRule(`size(message.customer.address.postcode) == 5`), format)
		run(name+"/two-fields", oneRule(`message.customer.id < message.placed_at`), format)
		run(name+"/one-of", oneRule(`message.status in ["PLACED", "PAID", "SHIPPED", "CANCELLED"]`), format)
		run(name+"/arithmetic", oneRule(`double(message.amount) * 1.21 < 1e9`), format)
		run(name+"/has", oneRule(`has(message.customer.email)`), format)
		run(name+"/map-key", oneRule(`message.attributes.channel != ""`), format)
		run(name+"/list-size", oneRule(`size(message.lines) > 0`), format)
		run(name+"/every-line", oneRule(`message.lines.all(l, l.qty > 0)`), format)
		run(name+"/cards", oneRule(`!message.containsCardNumber()`), format)
		run(name+"/words", oneRule(`!message.containsWord(["secret", "classified", "do not share"])`), format)
		run(name+"/schema-cel", "", format.with(condition("CEL", `message.amount > 0.0`)))
		run(name+"/schema-field", "", format.with(condition("CEL_FIELD", `name == "amount" ; value > 0.0`)))
		run(name+"-row/amount", oneRule(`message.amount > 0.0`), rows[name+"-row"])
	}
}

func (f orderFormat) with(rules ...sr.SchemaRule) orderFormat {
	f.schema.SchemaRuleSet = &sr.SchemaRuleSet{DomainRules: rules}
	return f
}

func condition(kind, expr string) sr.SchemaRule {
	return sr.SchemaRule{Name: "theirs", Kind: sr.SchemaRuleKindCondition, Mode: sr.SchemaRuleModeWrite, Type: kind, Expr: expr}
}

func TestSimpleRulesCostNoAllocation(t *testing.T) {
	for name, format := range orderFormats {
		topic := newRuledTopic(t, oneRule(`message.amount > 0.0 && size(message.customer.name) > 2 && message.status != "X" &&
			message.customer.email.isEmail() && !message.containsCardNumber() && !headers.containsEmail()`))
		batch := ruledBatch(topic, format.with(condition("CEL", `message.placed_at > 0`)))
		if allocations := testing.AllocsPerRun(3, func() { topic.pass(batch) }); allocations > 0 {
			t.Errorf("%s: %v allocations for a batch", name, allocations)
		}
	}
}
