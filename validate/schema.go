package validate

import (
	"fmt"

	"weir/validate/avro"
	"weir/validate/jsonschema"
	"weir/validate/payload"
	"weir/validate/protobuf"
	"weir/validate/registry"
	"weir/validate/rules"
)

// Schema is a compiled schema of any format. Exactly one program is set.
type Schema struct {
	avro     *avro.Program
	protobuf *protobuf.Program
	json     *jsonschema.Program

	rules *rules.RuleSet // nil if it has none
}

// Schemas is the registry's answers, with each schema compiled.
type Schemas = registry.Cache[*Schema]

type answer = registry.Answer[*Schema]

// Compile compiles a schema from the registry or from a file.
func Compile(definition registry.Definition) (schema *Schema, err error) {
	schema = new(Schema)
	if schema.rules, err = rules.ParseRuleSet(definition.RuleSet, definition.Metadata); err != nil {
		return nil, err
	}
	var sealed payload.Sealed
	if schema.rules.SealsFields() {
		sealed = schema.rules.SealsField
	}
	switch definition.Format {
	case registry.Avro:
		schema.avro, err = avro.CompileSealed(definition.Text, definition.References, sealed)
	case registry.Protobuf:
		schema.protobuf, err = protobuf.Compile(definition.Text, definition.References)
	case registry.JSON:
		schema.json, err = jsonschema.CompileSealed(definition.Text, definition.References, sealed)
	default:
		err = fmt.Errorf("weir does not know the schema type %q", definition.Format)
	}
	if err == nil && schema.rules != nil {
		schema.rules.Compile(schema.constants)
	}
	return schema, err
}

func (s *Schema) constants(yield func(name string, number int32) bool) {
	if s.protobuf != nil {
		s.protobuf.Constants()(yield)
	}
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
