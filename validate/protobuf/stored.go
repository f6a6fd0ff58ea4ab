package protobuf

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"weir/validate/payload"
)

// stored is one occurrence of a field in a checked message.
type stored struct {
	number     int32
	wire       protowire.Type
	bits       uint64 // of a number; otherwise the length of the content
	start, end int    // of what follows the tag and any length
}

// next moves to the field after this one.
func (s *stored) next(data []byte) bool {
	if s.end >= len(data) {
		return false
	}
	tag, pos := uint64(data[s.end]), s.end+1
	if tag >= 0x80 {
		tag, pos = readVarint(data, s.end)
	}
	s.number, s.wire = int32(tag>>3), protowire.Type(tag&7)
	s.read(data, pos)
	return true
}

// read takes a value of the current wire type.
func (s *stored) read(data []byte, pos int) {
	s.start = pos
	switch s.wire {
	case protowire.Fixed64Type:
		s.bits, s.end = binary.LittleEndian.Uint64(data[pos:]), pos+8
	case protowire.Fixed32Type:
		s.bits, s.end = uint64(binary.LittleEndian.Uint32(data[pos:])), pos+4
	case protowire.StartGroupType:
		inner := stored{end: pos}
		for last := pos; inner.next(data); last = inner.end {
			if inner.wire == protowire.EndGroupType {
				s.bits, s.end = uint64(last-pos), inner.end
				break
			}
		}
	case protowire.EndGroupType:
		s.end = pos
	default:
		if s.bits, s.end = uint64(data[pos]), pos+1; s.bits >= 0x80 {
			s.bits, s.end = readVarint(data, pos)
		}
		if s.wire == protowire.BytesType {
			s.start, s.end = s.end, s.end+int(s.bits)
		}
	}
}

// content is nil for a number.
func (s *stored) content(data []byte) []byte {
	if s.wire != protowire.BytesType && s.wire != protowire.StartGroupType {
		return nil
	}
	return data[s.start : s.start+int(s.bits)]
}

// decode gives one value of the field: from its bits if it is a number, and otherwise from its content.
func (d *detail) decode(bits uint64, content []byte, into *payload.Value) {
	switch d.kind {
	case protoreflect.BoolKind:
		*into = payload.Value{Kind: payload.Bool, Number: min(bits, 1)}
	case protoreflect.EnumKind:
		*into = payload.Value{Kind: payload.Enum, Number: uint64(int32(bits)), Data: d.names.byNumber[int32(bits)]}
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		*into = payload.IntValue(int64(int32(bits)), true)
	case protoreflect.Sint32Kind:
		*into = payload.IntValue(protowire.DecodeZigZag(bits&math.MaxUint32), true)
	case protoreflect.Int64Kind, protoreflect.Sfixed64Kind:
		*into = payload.IntValue(int64(bits), false)
	case protoreflect.Sint64Kind:
		*into = payload.IntValue(protowire.DecodeZigZag(bits), false)
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		*into = payload.Value{Kind: payload.Uint, Number: bits & math.MaxUint32, Narrow: true}
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		*into = payload.Value{Kind: payload.Uint, Number: bits}
	case protoreflect.FloatKind:
		*into = payload.DoubleValue(float64(math.Float32frombits(uint32(bits))), true)
	case protoreflect.DoubleKind:
		*into = payload.Value{Kind: payload.Double, Number: bits}
	case protoreflect.StringKind:
		*into = payload.Value{Kind: payload.String, Data: content}
	case protoreflect.BytesKind:
		*into = payload.Value{Kind: payload.Bytes, Data: content}
	default:
		*into = d.message.value(content)
	}
}
