package validate

import (
	"fmt"

	"weir/validate/avro"
	"weir/validate/jsonschema"
	"weir/validate/protobuf"
	"weir/validate/registry"
)

// Schema is a compiled schema of any format. Exactly one program is set.
type Schema struct {
	avro     *avro.Program
	protobuf *protobuf.Program
	json     *jsonschema.Program
}

// Schemas is the registry's answers, with each schema compiled.
type Schemas = registry.Cache[*Schema]

type answer = registry.Answer[*Schema]

// Compile compiles a schema from the registry or from a file.
func Compile(definition registry.Definition) (schema *Schema, err error) {
	schema = new(Schema)
	switch definition.Format {
	case registry.Avro:
		schema.avro, err = avro.Compile(definition.Text, definition.References)
	case registry.Protobuf:
		schema.protobuf, err = protobuf.Compile(definition.Text, definition.References)
	case registry.JSON:
		schema.json, err = jsonschema.Compile(definition.Text, definition.References)
	default:
		err = fmt.Errorf("weir does not know the schema type %q", definition.Format)
	}
	return schema, err
}

// HasMessage reports whether an unframed payload can be checked as the named Protobuf
// message. The empty name is the first one. Other formats have nothing to choose.
func (s *Schema) HasMessage(name string) bool {
	if s.protobuf == nil {
		return true
	}
	_, found := s.protobuf.Message(name)
	return found
}

// name is what the record strategies call the schema.
func (s *Schema) name(message *protobuf.Message) string {
	switch {
	case s.avro != nil:
		return s.avro.Name()
	case s.json != nil:
		return s.json.Name()
	}
	return message.Name()
}
