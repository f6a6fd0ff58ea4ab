package protobuf

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// generator makes schemas, messages of them, and damage.
type generator struct {
	*rand.Rand
	syntax string
	names  int
}

func newGenerator(seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 3)), syntax: []string{"proto2", "proto3", "editions"}[seed%3]}
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

var keyTypes = strings.Fields("string string int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool")

const generatedMessages = 4

func (g *generator) schema() string {
	text := map[string]string{"proto2": proto2(""), "proto3": proto3(""), "editions": edition("")}[g.syntax] + "package p;\n"
	closed := ""
	if g.syntax == "editions" {
		text += pick(g, "", "option features = { message_encoding: DELIMITED };") + pick(g, "", "option features.utf8_validation = NONE;") +
			pick(g, "", "option features.enum_type = CLOSED;")
		closed = pick(g, "", "option features.enum_type = OPEN;", "option features.enum_type = CLOSED;")
	}
	text += "enum E { " + closed + " A = 0; B = 1; C = 5; D = 70; F = 300; G = -2; }\n"
	for i := range generatedMessages {
		text += fmt.Sprintf("message M%d {\n%s", i, g.fields(i, true))
		if g.syntax == "proto3" || g.IntN(2) == 0 {
			text += "}\n"
			continue
		}
		text += fmt.Sprintf("extensions 50 to 60; }\nextend M%d { %s }\n", i, g.field(i, 55, pick(g, "optional", "repeated")))
	}
	return text
}

func (g *generator) fields(message int, mayNest bool) (text string) {
	numbers := []int{1, 2, 3, 4, 5, 6, 7, 8, 15, 16, 17, 30, 300, 2047, 2048, 70000, 1<<29 - 1}
	g.Shuffle(len(numbers), func(i, j int) { numbers[i], numbers[j] = numbers[j], numbers[i] })
	for i := range 1 + g.IntN(8) {
		number := numbers[2*i]
		g.names++
		switch choice := g.IntN(8); {
		case choice == 0:
			text += fmt.Sprintf("map<%s, %s> f%d = %d;\n", pick(g, keyTypes...), g.typeName(0), g.names, number)
		case choice == 1:
			text += fmt.Sprintf("oneof o%d {%s%s}\n", g.names, g.field(message, number, ""), g.field(message, numbers[2*i+1], ""))
		case choice == 2 && g.syntax == "proto2" && mayNest:
			name := g.names
			text += fmt.Sprintf("%s group G%d = %d {%s}\n", pick(g, "optional", "repeated", "required"), name, number, g.fields(message, false))
		default:
			text += g.field(message, number, pick(g, "optional", "optional", "optional", "repeated", "repeated", "required"))
		}
	}
	return text
}

func (g *generator) typeName(firstMessage int) string {
	if firstMessage < generatedMessages && g.IntN(4) == 0 {
		return fmt.Sprint(pick(g, "M", "p.M", ".p.M"), firstMessage+g.IntN(generatedMessages-firstMessage))
	}
	return pick(g, pick(g, keyTypes...), pick(g, "string", "bytes", "double", "float", "E", "E"))
}

func (g *generator) field(message, number int, label string) string {
	kind := g.typeName(0)
	if label == "required" {
		kind = g.typeName(message + 1) // or no message could be complete
	}
	var options []string
	switch g.syntax {
	case "editions":
		if label == "required" {
			options = append(options, "features.field_presence = LEGACY_REQUIRED")
		}
		if kind == "string" && g.IntN(2) == 0 {
			options = append(options, "features.utf8_validation = "+pick(g, "NONE", "VERIFY"))
		}
		if strings.Contains(kind, "M") && g.IntN(2) == 0 {
			options = append(options, "features.message_encoding = "+pick(g, "DELIMITED", "LENGTH_PREFIXED"))
		}
		label = strings.NewReplacer("required", "", "optional", "").Replace(label)
	case "proto3":
		label = strings.TrimPrefix(label, "required")
		fallthrough
	default:
		if label == "repeated" && kind != "string" && kind != "bytes" && !strings.Contains(kind, "M") {
			options = append(options, pick(g, "packed = true", "packed = false"))
		}
	}
	g.names++
	return fmt.Sprintf("%s %s f%d = %d [%s];\n", label, kind, g.names, number, strings.Join(append(options, "deprecated = false"), ", "))
}

func (g *generator) message(o *oracle, descriptor protoreflect.MessageDescriptor, depth int) *dynamicpb.Message {
	m := dynamicpb.NewMessage(descriptor)
	var fields []protoreflect.FieldDescriptor
	for i := range descriptor.Fields().Len() {
		fields = append(fields, descriptor.Fields().Get(i))
	}
	if extension, err := o.types.FindExtensionByNumber(descriptor.FullName(), 55); err == nil {
		fields = append(fields, extension.TypeDescriptor())
	}
	for _, f := range fields {
		switch {
		case f.Cardinality() != protoreflect.Required && g.IntN(4) <= depth:
		case f.IsMap():
			for range g.IntN(3) {
				m.Mutable(f).Map().Set(g.value(o, f.MapKey(), depth).MapKey(), g.value(o, f.MapValue(), depth))
			}
		case f.IsList():
			for range g.IntN(pick(g, 3, 3, 12)) {
				m.Mutable(f).List().Append(g.value(o, f, depth))
			}
		default:
			m.Set(f, g.value(o, f, depth))
		}
	}
	return m
}

func (g *generator) value(o *oracle, f protoreflect.FieldDescriptor, depth int) protoreflect.Value {
	bits := g.Uint64() >> pick(g, 0, 60, g.IntN(64))
	words := strings.Repeat("x", g.IntN(pick(g, 4, 20, 70, 200))) + pick(g, "", "", "", "é", "订单", "🙂x")
	switch f.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		return protoreflect.ValueOf(g.message(o, f.Message(), depth+1))
	case protoreflect.EnumKind:
		if !f.Enum().IsClosed() && g.IntN(2) == 0 {
			return protoreflect.ValueOf(protoreflect.EnumNumber(bits))
		}
		return protoreflect.ValueOf(f.Enum().Values().Get(g.IntN(f.Enum().Values().Len())).Number())
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(bits&1 == 1)
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(int32(bits))
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		return protoreflect.ValueOf(int64(bits))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(uint32(bits))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(g.Float32())
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(g.Float64())
	case protoreflect.StringKind:
		return protoreflect.ValueOf(words)
	case protoreflect.BytesKind:
		return protoreflect.ValueOf([]byte(words + "\xff"))
	}
	return protoreflect.ValueOf(bits)
}

// damage mostly keeps the lengths around the harm right, so that it is found deep inside.
func (g *generator) damage(data []byte) []byte {
	fields := splitFields(data)
	if len(fields) == 0 || g.IntN(8) == 0 {
		return g.damageBytes(data)
	}
	i := g.IntN(len(fields))
	number, wire, size := protowire.ConsumeTag(fields[i])
	switch choice := g.IntN(12); {
	case choice == 0:
		fields = slices.Delete(fields, i, i+1)
	case choice == 1:
		fields = append(fields, g.damage(fields[i]))
	case choice == 2:
		fields[i] = join(tag(pick(g, 1+g.IntN(60), int(number)), pick(g, wire, protowire.Type(g.IntN(8)))), fields[i][size:])
	case choice == 3:
		fields[i] = pick(g, varint(int(number), g.Uint64N(8)), group(1+g.IntN(60), fields[i]), sized(int(number), fields[i][size:]))
	case wire == protowire.BytesType:
		content, _ := protowire.ConsumeBytes(fields[i][size:])
		fields[i] = sized(int(number), g.damage(content))
	case wire == protowire.StartGroupType:
		content, _ := protowire.ConsumeGroup(number, fields[i][size:])
		fields[i] = group(int(number), g.damage(content))
	default:
		fields[i] = g.damageBytes(fields[i])
	}
	return join(fields...)
}

func (g *generator) damageBytes(data []byte) []byte {
	at, data := g.IntN(len(data)+1), slices.Clone(data)
	switch choice := g.IntN(5); {
	case choice == 0:
		return data[:at]
	case choice == 1:
		return slices.Insert(data, at, slices.Repeat([]byte{0x80}, 1+g.IntN(10))...)
	case choice == 2 || at == len(data):
		return slices.Insert(data, at, byte(g.Uint32()))
	}
	data[at] ^= pick[byte](g, 0x80, 1<<g.IntN(8))
	return data
}

// splitFields returns nil unless data is well formed.
func splitFields(data []byte) (fields [][]byte) {
	for len(data) > 0 {
		_, _, size := protowire.ConsumeField(data)
		if size < 0 {
			return nil
		}
		fields, data = append(fields, data[:size]), data[size:]
	}
	return fields
}
