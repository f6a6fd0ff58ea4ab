package protobuf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// builder turns declarations into Messages, which keep nothing of the descriptors but names.
type builder struct {
	schema    *schema
	messages  map[*declaration]*Message
	enums     map[*declaration]*enum
	names     map[*declaration]enumNames // nil unless values will be read
	made      []*Message
	queue     []*declaration
	ambiguous []ambiguity
}

// message returns a Message that may be filled only later, so that types can refer to each other.
func (b *builder) message(d *declaration) *Message {
	if b.messages[d] == nil {
		b.messages[d] = &Message{name: d.name, mapEntry: d.isMapEntry(), serial: int32(len(b.made))}
		b.made = append(b.made, b.messages[d])
		if b.names != nil {
			b.messages[d].about = newAbout(d.name)
		}
		b.queue = append(b.queue, d)
	}
	return b.messages[d]
}

func (b *builder) fill(d *declaration) (*Message, error) {
	m := b.messages[d]
	if isMessageSet(d.message) {
		m.open = everyNumber
		return m, nil
	}
	members := slices.Concat(d.members(), d.extensions)
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.GetNumber(), b.GetNumber()) })
	m.fields = make([]field, 0, len(members))
	for i, member := range members {
		if i > 0 && members[i-1].GetNumber() == member.GetNumber() {
			if members[i-1].name == member.name && member.Extendee != nil {
				continue // one file, imported under two names
			}
			return nil, fmt.Errorf("%s: fields %s and %s share the number %d", d.name, members[i-1].name, member.name, member.GetNumber())
		}
		f, required, err := b.field(member, m.mapEntry)
		if err != nil {
			return nil, fmt.Errorf("%s: field %s: %w", d.name, member.name, err)
		}
		if required {
			m.required++
			f.required = m.required
		}
		m.fields = append(m.fields, f)
		if m.about != nil {
			b.describe(m.about, member, &m.fields[len(m.fields)-1])
		}
	}
	m.open = extensionRanges(d.message)
	m.tabulate()
	return m, nil
}

func (b *builder) field(from member, inMapEntry bool) (f field, required bool, err error) {
	if from.GetNumber() < 1 || from.GetNumber() > int32(protowire.MaxValidNumber) {
		return f, false, fmt.Errorf("its number must be from 1 to %d", protowire.MaxValidNumber)
	}
	f = field{
		name:     from.name,
		number:   from.GetNumber(),
		kind:     protoreflect.Kind(from.GetType()),
		repeated: from.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED,
	}
	required = from.isRequired()
	if from.GetTypeName() != "" {
		target, err := b.schema.resolve(from.scope, from.GetTypeName())
		if err != nil {
			return f, false, err
		}
		if target.enum != nil {
			f.kind, f.enum = protoreflect.EnumKind, b.closedEnum(target)
		} else {
			if target.isMapEntry() && b.messages[target] == nil {
				target.features = from.features // a map field's features are those of its keys and values
			}
			f.message = b.message(target)
			if f.kind == protoreflect.GroupKind || from.features.delimited && !inMapEntry && !f.message.mapEntry {
				f.kind = protoreflect.GroupKind
			} else {
				f.kind = protoreflect.MessageKind
			}
			// An entry that has no value stands for an empty message.
			required = required || inMapEntry && target.hasRequired
		}
	}
	if f.op = opOf(f, from.features); f.op == opLookUp || from.Type == nil && from.GetTypeName() == "" {
		return f, false, errors.New("it has no type")
	}
	return f, required, nil
}

func opOf(f field, with features) op {
	switch f.kind {
	case protoreflect.EnumKind:
		if f.enum != nil {
			return opEnum
		}
		return opVarint
	case protoreflect.BoolKind, protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Uint32Kind,
		protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Uint64Kind:
		return opVarint
	case protoreflect.DoubleKind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		return opFixed64
	case protoreflect.FloatKind, protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind:
		return opFixed32
	case protoreflect.StringKind:
		if with.verifyText {
			return opText
		}
		return opBytes
	case protoreflect.BytesKind:
		return opBytes
	}
	switch {
	case f.message == nil:
		return opLookUp
	case f.kind == protoreflect.GroupKind:
		return opGroup
	}
	return opMessage
}

// closedEnum returns nil for an open enum, which holds any number.
func (b *builder) closedEnum(d *declaration) *enum {
	if d.features.closedEnums && b.enums[d] == nil {
		numbers := make([]int32, len(d.enum.GetValue()))
		for i, value := range d.enum.GetValue() {
			numbers[i] = value.GetNumber()
		}
		b.enums[d] = newEnum(numbers)
	}
	return b.enums[d]
}

func extensionRanges(message *descriptorpb.DescriptorProto) (merged []numberRange) {
	byStart := func(a, b *descriptorpb.DescriptorProto_ExtensionRange) int {
		return cmp.Compare(a.GetStart(), b.GetStart())
	}
	for _, r := range slices.SortedFunc(slices.Values(message.GetExtensionRange()), byStart) {
		if last := len(merged) - 1; last >= 0 && r.GetStart() <= merged[last].end {
			merged[last].end = max(merged[last].end, r.GetEnd())
		} else if r.GetStart() < r.GetEnd() {
			merged = append(merged, numberRange{r.GetStart(), r.GetEnd()})
		}
	}
	return merged
}
