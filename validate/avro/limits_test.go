package avro_test

import (
	"bytes"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"weir/internal/specimen"
	"weir/validate/avro"
)

// doubling is a record of 2^levels values of the leaf type.
func doubling(levels int, leaf string) string {
	schema := record("L0", leaf)
	for level := 1; level <= levels; level++ {
		schema = record(fmt.Sprint("L", level), schema, fmt.Sprintf(`"L%d"`, level-1))
	}
	return schema
}

// Done the obvious way, none of these would ever finish.
func TestPromise8Bounded_AvroThatPromisesMuchGetsAVerdict(t *testing.T) {
	manyNulls := join(long(math.MaxInt32-8), long(0))
	for _, c := range []checkCase{
		{arrayOf(`"null"`), join(long(1<<40), long(0)), ": array has more than 2147483639 items"},
		{arrayOf(`"null"`), join(long(1<<30), long(1<<30), long(0)), ": array has more than 2147483639 items"},
		{arrayOf(arrayOf(`"null"`)), join(long(10_000), bytes.Repeat(manyNulls, 10_000), long(0)), ""},
		{arrayOf(doubling(100, fixed("Nothing", 0))), manyNulls, ""},
		{arrayOf(`"int"`), manyNulls, "[1]: int is cut short"},
		{mapOf(`"null"`), manyNulls, ".*: map key is cut short"},
		{arrayOf(fixed("Huge", math.MaxInt32)), manyNulls, "[0]: fixed is cut short"},
		{doubling(100, `"null"`), nil, ""},
		{doubling(100, `"int"`), zeros(5), strings.Repeat(".f0", 12) + ".(...)" + strings.Repeat(".f0", 8) + ".f1.f0.f1.f0: int is cut short"},
		{record("R", `"R"`, `"R"`), nil, ".f0: record always contains itself, so it has no finite value"},
		{record("A", `"int"`, record("B", `"A"`)), zeros(9), ".f1.f0: record always contains itself, so it has no finite value"},
		{`["null",` + record("R", `"R"`) + `]`, long(0), ""},
	} {
		c.run(t)
	}
}

func TestDepthCountsRecordsArraysAndMaps(t *testing.T) {
	wide := record("Wide", slices.Repeat([]string{`"int"`}, 40)...)
	for _, c := range []struct {
		schema string
		data   []byte
		depth  int
	}{
		{record("R"), nil, 1},
		{doubling(9, `"null"`), nil, 10},
		{doubling(9, `"int"`), zeros(512), 10},
		{record("A", record("B", wide)), zeros(40), 3},
		{record("A", record("B", arrayOf(record("C")))), long(0), 3},
		{record("A", record("B", arrayOf(record("C")))), join(long(5), long(0)), 4},
		{mapOf(record("A", mapOf(`"null"`))), join(long(1), text(""), zeros(2)), 3},
		{record("A", `["int","long",`+record("B", record("C"))+`]`), zeros(2), 1},
		{record("A", `["int","long",`+record("B", record("C"))+`]`), long(2), 3},
		{record("A", record("B", `["null",`+arrayOf(`"int"`)+`]`)), join(long(1), long(0)), 3},
		{linkedList, join(bytes.Repeat([]byte{0, 2}, 99), zeros(2)), 100},
	} {
		program := compile(t, c.schema)
		if got := verdictWithin(program, c.data, c.depth); got != "" {
			t.Errorf("%.200s at a limit of %d: %s", c.schema, c.depth, got)
		}
		if got := verdictWithin(program, c.data, c.depth-1); !strings.HasSuffix(got, fmt.Sprintf("nested more than %d deep", c.depth-1)) {
			t.Errorf("%.200s at a limit of %d: %q", c.schema, c.depth-1, got)
		}
	}
}

func TestPromise8Bounded_EndlessAvroNestingStopsUnderAnyLimit(t *testing.T) {
	for _, schema := range []string{linkedList, record("Tree", arrayOf(`"Tree"`))} {
		got := verdictWithin(compile(t, schema), bytes.Repeat([]byte{2}, 1<<24), math.MaxInt)
		if !strings.HasSuffix(got, "nested more than 10000 deep") || len(got) > 200 {
			t.Errorf("%s got %.300q", schema, got)
		}
	}
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats
}

func TestPromise8Bounded_AvroCompilesInLinearMemory(t *testing.T) {
	usedOften := func(n int, definition string) string {
		return record("Top", append([]string{definition}, slices.Repeat([]string{`"Used"`}, n)...)...)
	}
	for name, schemaOf := range map[string]func(n int) string{
		"doubling":    func(n int) string { return doubling(n, `"int"`) },
		"wide record": func(n int) string { return usedOften(n, record("Used", slices.Repeat([]string{`"int"`}, n)...)) },
		"wide union": func(n int) string {
			return usedOften(n, record("Used", "["+strings.Repeat(`"int",`, n)+`"null"]`))
		},
		"long chain": func(n int) string {
			schema := `"int"`
			for i := range n {
				schema = record(fmt.Sprint("C", i), schema)
			}
			return usedOften(n, record("Used", schema))
		},
		"long namespace": func(n int) string {
			return with(usedOften(n, fixed("Used", 1)), `"namespace":"`+strings.Repeat("space", 20*n)+`"`)
		},
	} {
		cost := func(n int) uint64 {
			schema, before := schemaOf(n), memory().TotalAlloc
			compile(t, schema)
			return memory().TotalAlloc - before
		}
		if small, large := cost(100), cost(1000); large > 20*small {
			t.Errorf("%s: ten times the schema takes %d bytes, up from %d", name, large, small)
		}
	}
}

func TestProgramsAreSmall(t *testing.T) {
	programs, before := make([]*avro.Program, 500), memory().HeapAlloc
	for i := range programs {
		programs[i] = compile(t, specimen.AvroSchema)
	}
	each := (int(memory().HeapAlloc) - int(before)) / len(programs)
	t.Logf("the order's program holds %d bytes", each)
	if each > 2048 {
		t.Error("that is more than 2 KiB")
	}
	runtime.KeepAlive(programs)
}
