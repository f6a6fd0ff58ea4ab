package validate

import (
	"encoding/binary"

	"weir/validate/registry"
)

// Input is a key or a value, with what its record's headers say of its schema.
type Input struct {
	Data []byte
	// IDHeader is the value of the __key_schema_id or __value_schema_id header,
	// of which the record has IDHeaders.
	IDHeader  []byte
	IDHeaders int
}

const (
	numberMagic, numberLength = 0, 1 + 4
	guidMagic, guidLength     = 1, 1 + 16
)

// frame finds the schema's ID and what follows it, or says what is wrong.
func (in *Input) frame() (id registry.ID, rest []byte, problem string) {
	switch in.IDHeaders {
	case 0:
		if id, rest, ok := cutID(in.Data); ok {
			return id, rest, ""
		}
		return id, nil, "does not start with a schema ID; send it through a Schema Registry serializer"
	case 1:
		if id, rest, ok := cutID(in.IDHeader); ok {
			return id, rest, ""
		}
		return id, nil, malformedIDHeader
	}
	return id, nil, "the schema ID header is repeated, and consumers disagree on which one counts"
}

// startsWith is frame for the usual record, which has the last one's number in front.
// Building an ID only to compare it costs as much as checking a small record's fields.
func (in *Input) startsWith(id *registry.ID) bool {
	return in.IDHeaders == 0 && len(in.Data) >= numberLength && in.Data[0] == numberMagic &&
		int32(binary.BigEndian.Uint32(in.Data[1:])) == id.Number && id.GUID == [16]byte{}
}

const malformedIDHeader = "the schema ID header is malformed"

func cutID(data []byte) (id registry.ID, rest []byte, ok bool) {
	switch {
	case len(data) >= numberLength && data[0] == numberMagic:
		id.Number = int32(binary.BigEndian.Uint32(data[1:]))
		return id, data[numberLength:], true
	case len(data) >= guidLength && data[0] == guidMagic:
		id.GUID = [16]byte(data[1:guidLength])
		return id, data[guidLength:], id != registry.ID{}
	}
	return id, nil, false
}

// safeToName reports whether an ID that the registry lacks looks like an ID. If it does
// not, it may be the first bytes of an unframed payload, and so content.
func safeToName(id registry.ID) bool { return id.Number > 0 && id.Number < 1<<24 }
