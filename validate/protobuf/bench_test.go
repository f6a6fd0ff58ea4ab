package protobuf

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/internal/specimen"
)

// workload is a schema, and a maker of its valid records.
type workload struct {
	name, schema string
	record       func(seed uint64, random *rand.Rand) []byte
}

var workloads = []workload{
	{"order-1KB", specimen.ProtobufSchema, func(seed uint64, _ *rand.Rand) []byte {
		return specimen.NewOrder(seed, specimen.ProtobufLinesPerKB).Protobuf()
	}},
	{"order-10KB", specimen.ProtobufSchema, func(seed uint64, _ *rand.Rand) []byte {
		return specimen.NewOrder(seed, 12*specimen.ProtobufLinesPerKB).Protobuf()
	}},
	{"order-chinese", specimen.ProtobufSchema, func(seed uint64, random *rand.Rand) []byte {
		order := specimen.NewOrder(seed, specimen.ProtobufLinesPerKB)
		for i := range order.Lines {
			title := make([]rune, 8+random.IntN(8))
			for j := range title {
				title[j] = 0x4e00 + random.Int32N(0x5000)
			}
			order.Lines[i].Title = string(title)
		}
		return order.Protobuf()
	}},
	{"under-100B", proto3("message M { string id = 1; int64 at = 2; string page = 3; int32 n = 4; double x = 5; }"), smallRecord},
	{"required", proto2("message M { required string id = 1; required int64 at = 2; required string page = 3;" +
		"required int32 n = 4; required double x = 5; }"), smallRecord},
	{"500-fields", wideSchema(1), func(_ uint64, random *rand.Rand) []byte { return wideRecord(1, random) }},
	{"500-sparse-fields", wideSchema(1001), func(_ uint64, random *rand.Rand) []byte { return wideRecord(1001, random) }},
	{"100-levels", proto3("message M { M next = 1; string name = 2; int32 n = 3; }"), func(_ uint64, random *rand.Rand) (record []byte) {
		for range 90 + random.IntN(10) {
			record = join(sized(2, letters(random, 12)), varint(3, random.Uint64N(100)), sized(1, record))
		}
		return record
	}},
	{"packed", proto3("message M { repeated int64 counts = 1; repeated double values = 2; }"), func(_ uint64, random *rand.Rand) []byte {
		counts := make([]uint64, 200+random.IntN(50))
		for i := range counts {
			counts[i] = random.Uint64() >> random.IntN(64)
		}
		return join(sized(1, packed(counts...)), sized(2, make([]byte, 8*random.IntN(16))))
	}},
	{"packed-enums", proto2("message M { repeated E e = 1 [packed = true]; } enum E { A = 0; B = 1; C = 2; }"),
		func(_ uint64, random *rand.Rand) []byte {
			values := make([]uint64, 500+random.IntN(50))
			for i := range values {
				values[i] = random.Uint64N(3)
			}
			return sized(1, packed(values...))
		}},
}

func smallRecord(seed uint64, random *rand.Rand) []byte {
	return join(sized(1, fmt.Appendf(nil, "%036x", seed)), varint(2, 1_790_000_000_000+seed),
		sized(3, letters(random, 30)), varint(4, random.Uint64N(100)), fixed64(5))
}

func letters(random *rand.Rand, most int) []byte {
	return []byte(strings.Repeat("x", 1+random.IntN(most)))
}

func wideSchema(stride int) string {
	var fields strings.Builder
	for i := range 500 {
		fmt.Fprintf(&fields, "%s f%d = %d;\n", []string{"string", "int64", "double", "bool"}[i%4], i, 1+i*stride)
	}
	return proto3("message M {" + fields.String() + "}")
}

func wideRecord(stride int, random *rand.Rand) (record []byte) {
	for i := range 500 {
		number := 1 + i*stride
		record = append(record, [][]byte{
			sized(number, letters(random, 16)), varint(number, random.Uint64N(1e9)), fixed64(number), varint(number, 1),
		}[i%4]...)
	}
	return record
}

func (w workload) records(count int) (records [][]byte, meanSize int) {
	random, total := rand.New(rand.NewPCG(1, 2)), 0
	for seed := range uint64(count) {
		records = append(records, w.record(seed, random))
		total += len(records[seed])
	}
	return records, total / count
}

func BenchmarkCheck(b *testing.B) {
	const count = 2048
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			m, scratch := firstMessage(b, w.schema), new(Scratch)
			records, meanSize := w.records(count)
			b.SetBytes(int64(meanSize))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if fault := m.Check(records[i%count], Options{}, scratch); fault != nil {
					b.Fatal(verdict(fault))
				}
			}
			b.ReportMetric(float64(meanSize), "B/record")
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		mustCompile(b, specimen.ProtobufSchema)
	}
}

func TestCleanRecordsCostNoAllocation(t *testing.T) {
	for _, w := range workloads {
		program, scratch := mustCompile(t, w.schema), new(Scratch)
		records, _ := w.records(8)
		for i, record := range records {
			records[i] = join([][]byte{{0}, {2, 0}}[i%2], record)
		}
		allocations := testing.AllocsPerRun(3, func() {
			for _, record := range records {
				m, rest, fault := program.Select(record)
				if fault != nil || m.Check(rest, Options{}, scratch) != nil {
					t.Fatalf("%s: a valid record is refused", w.name)
				}
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", w.name, allocations)
		}
	}
}
