package protobuf

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/descriptorpb"
)

// A full name is copied for each type inside it, so its length bounds the work per type.
const longestName = 1024

// declaration is a message, an enum, or a file's package.
type declaration struct {
	name        string
	file        *file
	features    features
	message     *descriptorpb.DescriptorProto
	enum        *descriptorpb.EnumDescriptorProto
	nested      []*declaration // messages only
	extensions  []member       // of this message, wherever they are declared
	hasRequired bool
}

// member is a field or an extension.
type member struct {
	*descriptorpb.FieldDescriptorProto
	name     string
	scope    *declaration
	features features
}

func (m member) isRequired() bool {
	label := m.GetLabel()
	return m.Extendee == nil && (label == descriptorpb.FieldDescriptorProto_LABEL_REQUIRED ||
		m.features.required && label != descriptorpb.FieldDescriptorProto_LABEL_REPEATED && m.OneofIndex == nil)
}

func (d *declaration) isMapEntry() bool {
	options := d.message.GetOptions()
	return options.GetMapEntry() || isTrue(options, "map_entry")
}

func isMessageSet(message *descriptorpb.DescriptorProto) bool {
	options := message.GetOptions()
	return options.GetMessageSetWireFormat() || isTrue(options, "message_set_wire_format")
}

func (d *declaration) members() []member {
	members := make([]member, len(d.message.GetField()))
	for i, f := range d.message.GetField() {
		members[i] = member{f, f.GetName(), d, d.features.with(f.GetOptions())}
	}
	return members
}

func (s *schema) declareFile(f *file) error {
	defaults, err := editionDefaults(f.proto)
	if err != nil {
		return err
	}
	scope := &declaration{name: f.proto.GetPackage(), file: f, features: defaults.with(f.proto.GetOptions())}
	err = s.declare(scope, f.proto.GetMessageType(), f.proto.GetEnumType(), f.proto.GetExtension())
	f.messages = scope.nested
	return err
}

func (s *schema) declare(scope *declaration, messages []*descriptorpb.DescriptorProto,
	enums []*descriptorpb.EnumDescriptorProto, extensions []*descriptorpb.FieldDescriptorProto,
) error {
	if len(scope.name) > longestName {
		return fmt.Errorf("the name %.40s... is longer than %d bytes", scope.name, longestName)
	}
	for _, x := range extensions {
		scope.file.extensions = append(scope.file.extensions,
			member{x, qualify(scope.name, x.GetName()), scope, scope.features.with(x.GetOptions())})
	}
	for _, enum := range enums {
		if err := s.add(scope, enum.GetName(), &declaration{enum: enum, features: scope.features.with(enum.GetOptions())}); err != nil {
			return err
		}
	}
	for _, message := range messages {
		d := &declaration{message: message, features: scope.features.with(message.GetOptions())}
		if err := s.add(scope, message.GetName(), d); err != nil {
			return err
		}
		d.hasRequired = slices.ContainsFunc(d.members(), member.isRequired)
		d.file.entriesWritten = d.file.entriesWritten || isTrue(message.GetOptions(), "map_entry")
		scope.nested = append(scope.nested, d)
		if err := s.declare(d, message.GetNestedType(), message.GetEnumType(), message.GetExtension()); err != nil {
			return err
		}
	}
	return nil
}

func (s *schema) add(scope *declaration, name string, d *declaration) error {
	d.name, d.file = qualify(scope.name, name), scope.file
	// Files are declared one after the other, so a twin from the same file would be the last.
	if twins := s.types[d.name]; len(twins) > 0 && twins[len(twins)-1].file == d.file {
		return fmt.Errorf("%s is declared twice", d.name)
	}
	s.types[d.name] = append(s.types[d.name], d)
	return nil
}

func qualify(scope, name string) string {
	if scope == "" {
		return name
	}
	return scope + "." + name
}

// find looks for a type from the innermost scope outwards: first among the files that
// the scope's own file sees, as protoc does, and then among the imports of its imports.
func (s *schema) find(from *declaration, name string) *declaration {
	scope := from.name
	if absolute, ok := strings.CutPrefix(name, "."); ok {
		scope, name = "", absolute
	}
	var unseen *declaration
	for {
		for _, d := range s.types[qualify(scope, name)] {
			if from.file.sees(d.file) {
				return d
			}
			if unseen == nil {
				unseen = d
			}
		}
		if scope == "" {
			return unseen
		}
		scope = scope[:max(strings.LastIndexByte(scope, '.'), 0)]
	}
}
