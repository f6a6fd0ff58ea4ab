package avro_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"weir/validate/avro"
	"weir/validate/payload"
)

const depthLimit = 200

var linkedList = record("Link", `"long"`, `["null","Link"]`)

func compile(t testing.TB, schema string, refs ...payload.Source) *avro.Program {
	program, err := avro.Compile(schema, refs)
	if err != nil {
		t.Fatalf("%.300s does not compile: %v", schema, err)
	}
	return program
}

// verdict is empty for a clean value, and otherwise the fault's path and reason.
func verdict(program *avro.Program, data []byte) string {
	return verdictWithin(program, data, depthLimit)
}

func verdictWithin(program *avro.Program, data []byte, maxDepth int) string {
	if fault := program.Check(data, maxDepth, new(avro.Scratch)); fault != nil {
		return fault.Path() + ": " + fault.Reason
	}
	return ""
}

// record is a schema whose fields are named f0, f1 and so on.
func record(name string, types ...string) string {
	fields := make([]string, len(types))
	for i, fieldType := range types {
		fields[i] = fmt.Sprintf(`{"name":"f%d","type":%s}`, i, fieldType)
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func arrayOf(items string) string { return `{"type":"array","items":` + items + `}` }
func mapOf(values string) string  { return `{"type":"map","values":` + values + `}` }

func fixed(name string, size int) string {
	return fmt.Sprintf(`{"type":"fixed","name":%q,"size":%d}`, name, size)
}

func logical(base, name string) string {
	return fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name)
}

// with adds attributes to a schema that is an object.
func with(schema, attributes string) string { return "{" + attributes + "," + schema[1:] }

func long(n int64) []byte          { return binary.AppendVarint(nil, n) }
func blob(content []byte) []byte   { return join(long(int64(len(content))), content) }
func text(content string) []byte   { return blob([]byte(content)) }
func zeros(n int) []byte           { return make([]byte, n) }
func join(pieces ...[]byte) []byte { return slices.Concat(pieces...) }

func decimal(precision int) string {
	return with(logical("bytes", "decimal"), fmt.Sprintf(`"precision":%d`, precision))
}

// enum lacks a name.
func enum(size int) string {
	symbols := make([]string, size)
	for i := range symbols {
		symbols[i] = fmt.Sprintf(`"S%d"`, i)
	}
	return `{"type":"enum","symbols":[` + strings.Join(symbols, ",") + `]}`
}
