package rules

import (
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"google.golang.org/protobuf/types/known/durationpb"

	"weir/validate/payload"
)

// message gives Protobuf's well-known types the meanings that CEL defines for them.
func (m *Machine) message(r *payload.Reader, value payload.Value) ref.Val {
	field := func(name string) payload.Value {
		found, _ := r.Find(value, name)
		return found
	}
	// A schema may declare these names itself, as anything at all.
	unwrapped := func(name string) ref.Val {
		if inner := field(name); inner.Kind != payload.Message {
			return m.toCEL(r, inner)
		}
		return types.NoSuchOverloadErr()
	}
	if !isWellKnown(&value) {
		return messageObject{m.newObject(r, value)}
	}
	declared := value.Shape.Declared()
	switch strings.TrimPrefix(declared.Name, wellKnownPrefix) {
	case "Timestamp":
		return types.Timestamp{Time: time.Unix(int64(field("seconds").Number), int64(field("nanos").Number)).UTC()}
	case "Duration":
		length := durationpb.Duration{Seconds: int64(field("seconds").Number), Nanos: int32(field("nanos").Number)}
		return types.Duration{Duration: length.AsDuration()}
	case "BoolValue", "BytesValue", "DoubleValue", "FloatValue", "Int32Value", "Int64Value", "StringValue", "UInt32Value", "UInt64Value":
		if value.Unset {
			return types.NullValue
		}
		return unwrapped("value")
	case "Struct":
		return unwrapped("fields")
	case "ListValue":
		return unwrapped("values")
	case "Value":
		for _, choice := range declared.Fields {
			if chosen := field(choice.Name); !chosen.Unset && chosen.Kind != payload.Enum {
				return m.toCEL(r, chosen)
			}
		}
		return types.NullValue
	}
	return messageObject{m.newObject(r, value)}
}
