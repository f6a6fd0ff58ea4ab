package avro_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/internal/specimen"
	"weir/validate/avro"
)

// So many distinct records keep the branch predictor from learning them.
const distinctRecords = 4096

// A workload is a schema and a way to make its records.
type workload struct {
	name, schema string
	record       func(random *rand.Rand) []byte
}

func workloads() []workload {
	return []workload{
		{"order", specimen.AvroSchema, func(r *rand.Rand) []byte {
			return specimen.NewOrder(r.Uint64(), specimen.AvroLinesPerKB).Avro()
		}},
		{"chinese", specimen.AvroSchema, chineseOrder},
		{"small", record("Click", `"long"`, `"string"`, `"string"`, `"int"`, `["null","double"]`, `"boolean"`), func(r *rand.Rand) []byte {
			return join(long(1_790_000_000_000+r.Int64N(1e9)), letters(r, 8, 8), letters(r, 20, 30), long(r.Int64N(5000)),
				optional(r, zeros(8)), long(0))
		}},
		{"prose", arrayOf(`"string"`), func(r *rand.Rand) []byte {
			return join(long(4), letters(r, 70, 300), letters(r, 70, 300), letters(r, 70, 300), letters(r, 70, 300), long(0))
		}},
		wideWorkload(),
		deepWorkload(),
		{"list", linkedList, func(r *rand.Rand) (data []byte) {
			for range 50 + r.IntN(50) {
				data = join(data, long(r.Int64N(1e6)), long(1))
			}
			return join(data, long(0), long(0))
		}},
	}
}

func chineseOrder(r *rand.Rand) []byte {
	order := specimen.NewOrder(r.Uint64(), specimen.AvroLinesPerKB)
	for i := range order.Lines {
		title := make([]rune, 8+r.IntN(10))
		for j := range title {
			if title[j] = 0x4e00 + r.Int32N(0x5000); r.IntN(10) == 0 {
				title[j] = '0' + r.Int32N(10)
			}
		}
		order.Lines[i].Title = string(title)
	}
	return order.Avro()
}

// wideWorkload is a table's row: 500 columns in no pattern, half of them nullable.
func wideWorkload() workload {
	columns := []workload{
		{schema: `"string"`, record: func(r *rand.Rand) []byte { return letters(r, 2, 14) }},
		{schema: `"long"`, record: func(r *rand.Rand) []byte { return long(r.Int64N(1e12)) }},
		{schema: `"int"`, record: func(r *rand.Rand) []byte { return long(r.Int64N(1e4)) }},
		{schema: `"double"`, record: func(*rand.Rand) []byte { return zeros(8) }},
	}
	for _, column := range columns {
		columns = append(columns, workload{schema: `["null",` + column.schema + `]`, record: func(r *rand.Rand) []byte {
			return optional(r, column.record(r))
		}})
	}
	layout := rand.New(rand.NewPCG(1, 1))
	fields, types := make([]workload, 500), make([]string, 500)
	for i := range fields {
		fields[i] = columns[layout.IntN(len(columns))]
		types[i] = fields[i].schema
	}
	return workload{"wide", record("Row", types...), func(r *rand.Rand) (data []byte) {
		for _, field := range fields {
			data = append(data, field.record(r)...)
		}
		return data
	}}
}

func deepWorkload() workload {
	const levels = 50
	schema := `"int"`
	for level := range levels {
		schema = record(fmt.Sprint("Level", level), `"string"`, `"long"`, schema)
	}
	return workload{"deep", schema, func(r *rand.Rand) (data []byte) {
		for range levels {
			data = join(data, letters(r, 6, 10), long(r.Int64N(1e6)))
		}
		return join(data, long(7))
	}}
}

func letters(r *rand.Rand, least, spread int) []byte {
	return text(strings.Repeat("x", least+r.IntN(spread)))
}

func optional(r *rand.Rand, value []byte) []byte {
	if r.IntN(4) == 0 {
		return long(0)
	}
	return join(long(1), value)
}

// records lie one after another in one buffer, as they do in a batch.
func (w workload) records(count int) (records [][]byte, size int) {
	random := rand.New(rand.NewPCG(2, 2))
	for range count {
		records = append(records, w.record(random))
	}
	batch := join(records...)
	for i, record := range records {
		records[i] = batch[size : size+len(record)]
		size += len(record)
	}
	return records, size
}

func BenchmarkCheck(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			program := compile(b, w.schema)
			records, size := w.records(distinctRecords)
			b.SetBytes(int64(size / distinctRecords))
			var scratch avro.Scratch
			for i := 0; b.Loop(); i++ {
				if fault := program.Check(records[i%distinctRecords], depthLimit, &scratch); fault != nil {
					b.Fatal(fault.Path(), fault.Reason)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		compile(b, specimen.AvroSchema)
	}
}
