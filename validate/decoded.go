package validate

import (
	"unicode/utf8"

	"weir/validate/jsonschema"
	"weir/validate/payload"
	"weir/validate/protobuf"
)

// decoded is the payload that was last checked for a key, or for a value.
type decoded struct {
	schema  *Schema
	message *protobuf.Message
	watch   protobuf.Watch
	data    []byte
	bare    bool // data is an Avro schema's bytes, with no length in front
	reader  payload.Reader
	json    *jsonschema.Scratch // for choosing among the branches of a JSON schema
}

func (s *Scratch) decoded(part Part) *decoded {
	if part == Key {
		return &s.decodedKey
	}
	return &s.decodedValue
}

func (d *decoded) begin(schema *Schema, data []byte) {
	d.schema, d.data, d.bare = schema, data, false
	d.reader.Reset()
	d.watch.Forget()
}

func (d *decoded) root() payload.Value {
	switch {
	case d.schema.rules.SealsPayload():
		return payload.Value{Kind: payload.Hidden}
	case d.bare:
		return payload.Value{Kind: payload.Bytes, Data: d.data}
	case d.schema.avro != nil:
		return d.schema.avro.Value(d.data, &d.reader)
	case d.schema.json != nil:
		return jsonschema.Value(d.data, &d.reader)
	}
	return d.watch.Value(d.schema.protobuf, d.message, d.data)
}

// FieldIsNull is the one problem of Field that a schema may allow.
const FieldIsNull = "is null"

// Field finds a string or bytes in the part's last payload, which passed its Check. The content lasts until
// the next Check. A field that is stored twice is a problem, since the value that consumers skip is stored too.
func (s *Scratch) Field(part Part, path []string) (content []byte, isText bool, problem string) {
	value, problem := s.decoded(part).find(path)
	switch {
	case problem != "":
		return nil, false, problem
	case value.Kind == payload.Null:
		return nil, false, FieldIsNull
	case value.Kind != payload.String && value.Kind != payload.Bytes && value.Kind != payload.Fixed:
		return nil, false, "is neither bytes nor a string"
	}
	return value.Data, value.Kind == payload.String, ""
}

// Reveal has rules see plaintext in place of what Field found: as a string if the field is one
// and the plaintext is UTF-8, and otherwise as bytes. The plaintext must last until they have run.
// With none, the field is hidden from them.
func (s *Scratch) Reveal(part Part, path []string, plaintext []byte) {
	decoded := s.decoded(part)
	decoded.reader.KeepPlaces()
	if sealed, problem := decoded.find(path); problem == "" {
		opened := payload.Value{Kind: payload.Bytes, Data: plaintext}
		if plaintext == nil {
			opened.Kind = payload.Hidden
		} else if sealed.Kind == payload.String && utf8.Valid(plaintext) {
			opened.Kind = payload.String
		}
		decoded.reader.Substitute(sealed, opened)
	}
}

func (d *decoded) find(path []string) (value payload.Value, problem string) {
	// Each level is passed over once, so the work needs no limit of its own.
	d.reader.Left = 1 << 62
	value = d.root()
	for _, name := range path {
		if !value.IsContainer() || value.Kind == payload.List {
			return value, "is missing"
		}
		count := 0
		for entry := range d.reader.Entries(value) {
			if string(entry.Key.Data) == name {
				value, count = entry.Value, count+1
			}
		}
		switch {
		case count == 0:
			return value, "is missing"
		case count > 1 && value.Kind != payload.List:
			return value, "is stored more than once"
		}
	}
	return value, ""
}
