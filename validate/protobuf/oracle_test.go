package protobuf

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// oracle is a schema as protocompile links it and google.golang.org/protobuf reads by it.
type oracle struct {
	text, base64 string
	file         protoreflect.FileDescriptor
	types        *dynamicpb.Types
}

func newOracle(t testing.TB, text string) *oracle {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	}
	sources := protocompile.SourceAccessorFromMap(map[string]string{"a.proto": text})
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{Accessor: sources}}
	linked, err := compiler.Compile(t.Context(), "a.proto")
	must(err)
	descriptor := protodesc.ToFileDescriptorProto(linked[0])
	encoded, err := proto.Marshal(descriptor)
	must(err)
	file, err := protodesc.NewFile(descriptor, nil)
	must(err)
	files := new(protoregistry.Files)
	must(files.RegisterFile(file))
	return &oracle{text, base64.StdEncoding.EncodeToString(encoded), file, dynamicpb.NewTypes(files)}
}

// Agreements, and the differences that docs/protobuf.md lists.
const (
	bothPass       = "both pass"
	bothRefuse     = "both refuse"
	unknownKept    = "unknown field"
	wrongWireKept  = "wrong wire type"
	closedEnumKept = "closed enum"
	replacedValue  = "value that a later one replaces or completes"
	hugeNumber     = "field number past the limit in an unknown group"
	extensionText  = "text in an extension"
	depthLimit     = "depth"
)

// compare fails the test unless Check agrees with the library, or differs in a named way that the
// library's own reading of the bytes bears out.
func (o *oracle) compare(t testing.TB, m *Message, data []byte, options Options, s *Scratch) (class string) {
	t.Helper()
	fault := m.Check(data, options, s)
	says := func(words string) bool { return fault != nil && strings.Contains(fault.Reason, words) }
	read, err := o.read(data)
	found := findings{o, options, map[string]bool{}}
	if err == nil {
		found.inMessage(read)
		found.inBytes(read.Descriptor(), data)
	}
	switch kept := found.classes; {
	case err != nil && fault != nil:
		return bothRefuse
	case err != nil:
	case fault == nil && !kept[unknownKept] && !kept[wrongWireKept] && !kept[closedEnumKept]:
		return bothPass
	case says("not in the schema") && kept[unknownKept]:
		return unknownKept
	case says("needs wire type") && kept[wrongWireKept]:
		return wrongWireKept
	case says("closed enum") && kept[closedEnumKept]:
		return closedEnumKept
	case (says("required") || says("closed enum")) && kept[replacedValue]:
		return replacedValue
	case says("no valid number") && kept[hugeNumber]:
		return hugeNumber
	case says("UTF-8") && kept[extensionText]:
		return extensionText
	case says("deeper") && len(data) >= 2*DefaultMaxDepth:
		return depthLimit
	}
	t.Fatalf("%x with %+v\nCheck: %s\nlibrary: %v %v\n%s", data, options, verdict(fault), err, found.classes, o.text)
	return ""
}

func (o *oracle) read(data []byte) (m *dynamicpb.Message, err error) {
	defer func() {
		if recover() != nil { // it does on a map entry whose second key has the wrong wire type
			err = proto.Error
		}
	}()
	m = dynamicpb.NewMessage(o.file.Messages().Get(0))
	return m, proto.UnmarshalOptions{Resolver: o.types}.Unmarshal(data, m)
}

// findings are what the library lets pass and Check does not.
type findings struct {
	*oracle
	options Options
	classes map[string]bool
}

func (c findings) inMessage(m protoreflect.Message) {
	m.Range(func(f protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case f.IsMap():
			value.Map().Range(func(_ protoreflect.MapKey, value protoreflect.Value) bool {
				c.inValue(f.MapValue(), value)
				return true
			})
		case f.IsList():
			for i := range value.List().Len() {
				c.inValue(f, value.List().Get(i))
			}
		default:
			c.inValue(f, value)
		}
		return true
	})
}

func (c findings) inValue(f protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch {
	case f.Message() != nil:
		c.inMessage(value.Message())
	case f.Enum() != nil && f.Enum().IsClosed() && f.Enum().Values().ByNumber(value.Enum()) == nil:
		c.classes[closedEnumKept] = true
	}
}

// inBytes finds what leaves no trace in a decoded message. A nil descriptor stands for an unknown group.
func (c findings) inBytes(descriptor protoreflect.MessageDescriptor, data []byte) {
	type slot struct {
		of  protoreflect.FullName
		key any
	}
	filled := map[slot]bool{}
	for _, encoded := range splitFields(data) {
		number, wire, size := protowire.ConsumeTag(encoded)
		content, _ := protowire.ConsumeBytes(encoded[size:])
		if wire == protowire.StartGroupType {
			content, _ = protowire.ConsumeGroup(number, encoded[size:])
		}
		f := c.field(descriptor, number)
		if f == nil || c.setsAside(descriptor, encoded) {
			switch {
			case f != nil:
				c.classes[wrongWireKept] = true
			case number > protowire.MaxValidNumber:
				c.classes[hugeNumber] = true
			case descriptor != nil && !c.options.AllowUnknownFields && !descriptor.ExtensionRanges().Has(number):
				c.classes[unknownKept] = true
			}
			if wire == protowire.StartGroupType {
				c.inBytes(nil, content)
			}
			continue
		}
		place := slot{of: f.FullName()}
		if f.ContainingOneof() != nil {
			place.of = f.ContainingOneof().FullName()
		}
		if f.IsMap() {
			place.key = c.partial(f.Message(), content).Get(f.MapKey()).Interface()
		}
		if filled[place] && !f.IsList() {
			c.classes[replacedValue] = true
		}
		filled[place] = true
		if f.IsExtension() && f.Kind() == protoreflect.StringKind && f.Syntax() == protoreflect.Editions {
			c.classes[extensionText] = true
		}
		if f.Message() != nil {
			c.inBytes(f.Message(), content)
		}
	}
}

func (c findings) field(descriptor protoreflect.MessageDescriptor, number protowire.Number) protoreflect.FieldDescriptor {
	if descriptor == nil {
		return nil
	}
	if extension, err := c.types.FindExtensionByNumber(descriptor.FullName(), number); err == nil {
		return extension.TypeDescriptor()
	}
	return descriptor.Fields().ByNumber(number)
}

// setsAside reports whether the library keeps a field as unknown.
func (c findings) setsAside(descriptor protoreflect.MessageDescriptor, field []byte) bool {
	return len(c.partial(descriptor, field).GetUnknown()) > 0
}

func (c findings) partial(descriptor protoreflect.MessageDescriptor, data []byte) *dynamicpb.Message {
	m := dynamicpb.NewMessage(descriptor)
	_ = proto.UnmarshalOptions{Resolver: c.types, AllowPartial: true}.Unmarshal(data, m) // it has read these bytes before
	return m
}
