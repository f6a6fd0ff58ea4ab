package jsonschema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/internal/specimen"
)

// workload is a schema with too many clean records for a processor to learn their branches.
type workload struct {
	name, schema string
	record       func(seed uint64) []byte
}

const distinctRecords = 4096

func (w workload) records(count int) (records [][]byte, size int) {
	for seed := range uint64(count) {
		records = append(records, w.record(seed))
		size += len(records[seed])
	}
	return records, size
}

func order(seed uint64) []byte { return specimen.NewOrder(seed, specimen.JSONLinesPerKB).JSON() }

func workloads() []workload {
	return []workload{
		{"order", specimen.JSONSchema, order},
		{"order-10KB", specimen.JSONSchema, func(seed uint64) []byte { return specimen.NewOrder(seed, 90).JSON() }},
		{"pretty", specimen.JSONSchema, func(seed uint64) []byte {
			return must(json.MarshalIndent(specimen.NewOrder(seed, specimen.JSONLinesPerKB), "", "  "))
		}},
		{"chinese", specimen.JSONSchema, chineseOrder},
		{"just-json", "true", order},
		{"small", `{"type":"object","required":["id","at"],"properties":{"id":{"type":"integer"},
			"at":{"type":"string","format":"date-time"},"celsius":{"type":"number","maximum":100},"ok":{"type":"boolean"}}}`,
			func(seed uint64) []byte {
				random := rand.New(rand.NewPCG(seed, 2))
				return fmt.Appendf(nil, `{"id":%d,"at":"2026-03-01T12:%02d:07Z","celsius":%.2f,"ok":%t}`,
					random.IntN(1e6), random.IntN(60), random.Float64()*99, random.IntN(9) > 0)
			}},
		wideWorkload(),
		{"deep", `{"type":"object","required":["n"],"properties":{"n":{"type":"integer"},"next":{"oneOf":[{"type":"null"},{"$ref":"#"}]}}}`,
			func(seed uint64) []byte {
				depth := 50 + int(seed*seed%97)
				return []byte(strings.Repeat(fmt.Sprintf(`{"n":%d,"next":`, seed), depth) + "null" + strings.Repeat("}", depth))
			}},
		unionWorkload(),
		{"unevaluated", `{` + in2020 + `"allOf":[{"$ref":"#/$defs/order"}],"unevaluatedProperties":false,"$defs":{"order":` +
			strings.Replace(specimen.JSONSchema, `"additionalProperties": false,`, `"$id":"order",`, 1) + `}}`, order},
	}
}

func chineseOrder(seed uint64) []byte {
	o := specimen.NewOrder(seed, specimen.JSONLinesPerKB)
	for i, line := range o.Lines {
		o.Lines[i].Title = strings.Map(func(r rune) rune { return '一' + r*97 }, line.Title[:len(line.Title)/2])
	}
	o.Customer.Name, o.Customer.Address.City = "王小明", "杭州"
	return o.JSON()
}

func wideWorkload() workload {
	types := []string{"integer", "string", "boolean", "number"}
	var properties []string
	for i := range 500 {
		properties = append(properties, fmt.Sprintf(`"column_%d":{"type":[%q,"null"]}`, i, types[i%4]))
	}
	schema := `{"additionalProperties":false,"properties":{` + strings.Join(properties, ",") + `}}`
	return workload{"wide", schema, func(seed uint64) []byte {
		random := rand.New(rand.NewPCG(seed, 3))
		var members []string
		for i := 0; i < 500; i += 4 {
			members = append(members, fmt.Sprintf(`"column_%d":%d,"column_%d":"%x","column_%d":%t,"column_%d":%.2f`,
				i, random.IntN(1e5), i+1, random.Uint64()>>random.IntN(40), i+2, random.IntN(9) > 0, i+3, random.Float64()*500))
		}
		return []byte("{" + strings.Join(members, ",") + "}")
	}}
}

func unionWorkload() workload {
	var events []string
	for i := range 50 {
		events = append(events, fmt.Sprintf(`{"required":["type"],"properties":{"type":{"const":"event-%d"},"order":{"$ref":"order"}}}`, i))
	}
	schema := `{"oneOf":[` + strings.Join(events, ",") + `],"definitions":{"order":{"$id":"order",` + specimen.JSONSchema[1:] + `}}`
	return workload{"50-event-types", schema, func(seed uint64) []byte {
		return fmt.Appendf(nil, `{"type":"event-%d","order":%s}`, seed*seed%50, order(seed))
	}}
}

func (w workload) run(b *testing.B, check func(record []byte) bool) {
	records, size := w.records(distinctRecords)
	b.SetBytes(int64(size / len(records)))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if !check(records[i%distinctRecords]) {
			b.Fatalf("wrong verdict on %s", records[i%distinctRecords])
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			program, scratch := mustCompile(b, w.schema), new(Scratch)
			w.run(b, func(record []byte) bool { return program.Check(record, testDepth, scratch) == nil })
		})
	}
}

func BenchmarkCheckBadRecord(b *testing.B) {
	program, scratch := mustCompile(b, specimen.JSONSchema), new(Scratch)
	damaged := func(seed uint64) []byte { return bytes.Replace(order(seed), []byte(`"qty":`), []byte(`"qty":-`), 1) }
	workload{record: damaged}.run(b, func(record []byte) bool { return program.Check(record, testDepth, scratch) != nil })
}

func BenchmarkLibrary(b *testing.B) {
	oracle := must(compileOracle(specimen.JSONSchema))
	workload{record: order}.run(b, func(record []byte) bool {
		return oracle.Validate(must(library.UnmarshalJSON(bytes.NewReader(record)))) == nil
	})
}

func BenchmarkCompile(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		mustCompile(b, specimen.JSONSchema)
	}
}
