package protobuf

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/validate/payload"
)

func proto2(body string) string  { return `syntax = "proto2"; ` + body }
func proto3(body string) string  { return `syntax = "proto3"; ` + body }
func edition(body string) string { return `edition = "2023"; ` + body }

func mustCompile(t testing.TB, text string, refs ...payload.Source) *Program {
	t.Helper()
	program, err := Compile(text, refs)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return program
}

func firstMessage(t testing.TB, text string, refs ...payload.Source) *Message {
	t.Helper()
	m, found := mustCompile(t, text, refs...).Message("")
	if !found {
		t.Fatalf("no message in %s", text)
	}
	return m
}

const clean = "clean"

func verdict(fault *payload.Fault) string {
	if fault == nil {
		return clean
	}
	return fault.Path() + ": " + fault.Reason
}

func join(parts ...[]byte) []byte { return slices.Concat(parts...) }

func tag(number int, wire protowire.Type) []byte {
	return protowire.AppendTag(nil, protowire.Number(number), wire)
}

func varint(number int, value uint64) []byte {
	return protowire.AppendVarint(tag(number, protowire.VarintType), value)
}

func fixed64(number int) []byte {
	return protowire.AppendFixed64(tag(number, protowire.Fixed64Type), 0x400921fb54442d18)
}

func fixed32(number int) []byte {
	return protowire.AppendFixed32(tag(number, protowire.Fixed32Type), 0x40490fdb)
}

func sized(number int, parts ...[]byte) []byte {
	return protowire.AppendBytes(tag(number, protowire.BytesType), join(parts...))
}

func text(number int, value string) []byte { return sized(number, []byte(value)) }

func group(number int, parts ...[]byte) []byte {
	return join(tag(number, protowire.StartGroupType), join(parts...), tag(number, protowire.EndGroupType))
}

func packed(values ...uint64) (content []byte) {
	for _, value := range values {
		content = protowire.AppendVarint(content, value)
	}
	return content
}

func cut(data []byte) []byte { return data[:len(data)-1] }
