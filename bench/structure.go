package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// structure is a made-up record. Its fields are in turn text, an integer and a double.
// Below its fields, it holds another like it, to the given depth.
type structure struct{ fields, depth int }

const (
	textField = iota
	integerField
	doubleField
	fieldKinds
)

func (s structure) inner() structure { return structure{s.fields, s.depth - 1} }

type values struct{ *rand.Rand }

func newValues(seed uint64) *values { return &values{rand.New(rand.NewPCG(seed, 2))} }

func (v *values) integer() int64  { return v.Int64N(1 << (4 + v.IntN(36))) }
func (v *values) double() float64 { return float64(v.IntN(1e6)) / 100 }

func (v *values) text() []byte {
	text := make([]byte, 4+v.IntN(20))
	for i := range text {
		text[i] = 'a' + byte(v.IntN(26))
	}
	return text
}

// members spells each field, and then the inner record.
func (s structure) members(field func(i int) string, inner func() string) string {
	var members []string
	for i := range s.fields {
		members = append(members, field(i))
	}
	if s.depth > 1 {
		members = append(members, inner())
	}
	return strings.Join(members, ",")
}

func avroSchema(s structure) string {
	types := [fieldKinds]string{"string", "long", "double"}
	return fmt.Sprintf(`{"type":"record","name":"Level%d","fields":[%s]}`, s.depth, s.members(
		func(i int) string { return fmt.Sprintf(`{"name":"field_%d","type":%q}`, i, types[i%fieldKinds]) },
		func() string { return `{"name":"inner","type":` + avroSchema(s.inner()) + `}` }))
}

func avroMessage(s structure, v *values) (message []byte) {
	for i := range s.fields {
		switch i % fieldKinds {
		case textField:
			text := v.text()
			message = append(binary.AppendVarint(message, int64(len(text))), text...)
		case integerField:
			message = binary.AppendVarint(message, v.integer())
		case doubleField:
			message = binary.LittleEndian.AppendUint64(message, math.Float64bits(v.double()))
		}
	}
	if s.depth > 1 {
		message = append(message, avroMessage(s.inner(), v)...)
	}
	return message
}

func protobufSchema(s structure) string {
	types := [fieldKinds]string{"string", "int64", "double"}
	var schema strings.Builder
	schema.WriteString(`syntax = "proto3";`)
	for ; s.depth > 0; s = s.inner() {
		fields := s.members(
			func(i int) string { return fmt.Sprintf("%s field_%d = %d", types[i%fieldKinds], i, i+1) },
			func() string { return fmt.Sprintf("Level%d inner = %d", s.depth-1, s.fields+1) })
		fmt.Fprintf(&schema, "\nmessage Level%d { %s; }", s.depth, strings.ReplaceAll(fields, ",", "; "))
	}
	return schema.String()
}

func protobufMessage(s structure, v *values) (message []byte) {
	tagged := func(i int, kind protowire.Type) []byte {
		return protowire.AppendTag(message, protowire.Number(i+1), kind)
	}
	for i := range s.fields {
		switch i % fieldKinds {
		case textField:
			message = protowire.AppendBytes(tagged(i, protowire.BytesType), v.text())
		case integerField:
			message = protowire.AppendVarint(tagged(i, protowire.VarintType), uint64(v.integer()))
		case doubleField:
			message = protowire.AppendFixed64(tagged(i, protowire.Fixed64Type), math.Float64bits(v.double()))
		}
	}
	if s.depth > 1 {
		message = protowire.AppendBytes(tagged(s.fields, protowire.BytesType), protobufMessage(s.inner(), v))
	}
	return message
}

func jsonSchema(s structure) string {
	types := [fieldKinds]string{"string", "integer", "number"}
	return fmt.Sprintf(`{"type":"object","additionalProperties":false,"required":["field_0"],"properties":{%s}}`, s.members(
		func(i int) string { return fmt.Sprintf(`"field_%d":{"type":%q}`, i, types[i%fieldKinds]) },
		func() string { return `"inner":` + jsonSchema(s.inner()) }))
}

func jsonMessage(s structure, v *values) []byte {
	field := func(i int) string {
		switch i % fieldKinds {
		case textField:
			return fmt.Sprintf(`"field_%d":%q`, i, v.text())
		case integerField:
			return fmt.Sprintf(`"field_%d":%d`, i, v.integer())
		}
		return fmt.Sprintf(`"field_%d":%.2f`, i, v.double())
	}
	return fmt.Appendf(nil, "{%s}", s.members(field, func() string { return `"inner":` + string(jsonMessage(s.inner(), v)) }))
}
