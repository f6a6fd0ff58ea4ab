package protobuf

import (
	"iter"
	"math"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"weir/validate/payload"
)

// reading is a schema compiled once more, with all that it takes to read values. Most schemas never need one.
type reading struct {
	messages []*Message // by serial
	enums    []enumNames
}

// about is what it takes to read a message's values, beyond checking them. Its lists are in the order of the fields.
type about struct {
	payload.Declaration
	details []*detail
}

type detail struct {
	*field
	label    []byte
	oneof    int32 // counted from one
	implicit bool
	names    enumNames
	unset    payload.Value
}

type enumNames struct {
	name     string
	byNumber map[int32][]byte
	byName   map[string]int32
	first    int32
}

func newAbout(name string) *about {
	return &about{Declaration: payload.Declaration{Name: name}}
}

// Constants yields the enum values that the schema's fields can hold, by full names such as shop.Status.PAID.
func (p *Program) Constants() iter.Seq2[string, int32] {
	return func(yield func(string, int32) bool) {
		for _, enum := range p.reading().enums {
			for name, number := range enum.byName {
				if !yield(enum.name+"."+name, number) {
					return
				}
			}
		}
	}
}

func (b *builder) describe(a *about, from member, f *field) {
	d := &detail{field: f, label: []byte(f.name)}
	if from.OneofIndex != nil && !from.GetProto3Optional() {
		d.oneof = from.GetOneofIndex() + 1
	}
	d.implicit = from.features.implicit && !f.repeated && f.message == nil &&
		from.OneofIndex == nil && !from.GetProto3Optional() && from.Extendee == nil
	if f.kind == protoreflect.EnumKind && from.GetTypeName() != "" {
		d.names = b.namesOf(b.schema.find(from.scope, from.GetTypeName()))
	}
	d.unset = d.defaultValue(defaultText(from.FieldDescriptorProto))
	d.unset.Unset = true
	a.details = append(a.details, d)
	declared := payload.Field{Name: f.name, Tags: tagsOf(from.GetOptions()), Implicit: d.implicit}
	if f.message != nil {
		declared.Holds = []*payload.Declaration{&f.message.about.Declaration}
	}
	a.Add(declared)
}

func (b *builder) namesOf(d *declaration) enumNames {
	names, known := b.names[d]
	if !known {
		names = enumNames{name: d.name, byNumber: map[int32][]byte{}, byName: map[string]int32{}}
		for i, value := range d.enum.GetValue() {
			if i == 0 {
				names.first = value.GetNumber()
			}
			if names.byName[value.GetName()] = value.GetNumber(); names.byNumber[value.GetNumber()] == nil {
				names.byNumber[value.GetNumber()] = []byte(value.GetName())
			}
		}
		b.names[d] = names
	}
	return names
}

func defaultText(f *descriptorpb.FieldDescriptorProto) string {
	for _, o := range f.GetOptions().GetUninterpretedOption() {
		switch {
		case !isNamed(o, "default"):
		case o.PositiveIntValue != nil:
			return strconv.FormatUint(o.GetPositiveIntValue(), 10)
		case o.NegativeIntValue != nil:
			return strconv.FormatInt(o.GetNegativeIntValue(), 10)
		case o.DoubleValue != nil:
			return strconv.FormatFloat(o.GetDoubleValue(), 'g', -1, 64)
		default:
			return o.GetIdentifierValue() + string(o.GetStringValue())
		}
	}
	if f.GetType() == descriptorpb.FieldDescriptorProto_TYPE_BYTES {
		text, _ := strconv.Unquote(`"` + f.GetDefaultValue() + `"`)
		return text
	}
	return f.GetDefaultValue()
}

// defaultValue gives the type's zero for a default that is absent or makes no sense.
func (d *detail) defaultValue(text string) payload.Value {
	var value payload.Value
	d.decode(0, nil, &value)
	switch value.Kind {
	case payload.String, payload.Bytes:
		value.Data = []byte(text)
	case payload.Bool:
		if text == "true" {
			value.Number = 1
		}
	case payload.Int:
		number, _ := strconv.ParseInt(text, 10, 64)
		value.Number = uint64(number)
	case payload.Uint:
		value.Number, _ = strconv.ParseUint(text, 10, 64)
	case payload.Double:
		number, _ := strconv.ParseFloat(text, 64)
		if value.Narrow {
			number = float64(float32(number))
		}
		value.Number = math.Float64bits(number)
	case payload.Enum:
		number, named := d.names.byName[text]
		if !named {
			number = d.names.first
		}
		d.decode(uint64(number), nil, &value)
	}
	return value
}
