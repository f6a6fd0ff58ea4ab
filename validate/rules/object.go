package rules

import (
	"reflect"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"weir/validate/payload"
)

// object is a container with names, as the interpreter sees it. It decodes the
// fields that are asked for, and all of them only for what needs all.
type object struct {
	machine *Machine
	reader  *payload.Reader
	value   payload.Value
	whole   traits.Mapper
}

// The first objects of each rule are used again.
const maxKeptObjects = 64

func (m *Machine) newObject(r *payload.Reader, value payload.Value) *object {
	if m.objectsUsed == maxKeptObjects {
		return &object{machine: m, reader: r, value: value}
	}
	if m.objectsUsed == len(m.objects) {
		m.objects = append(m.objects, new(object))
	}
	o := m.objects[m.objectsUsed]
	m.objectsUsed++
	*o = object{machine: m, reader: r, value: value}
	return o
}

// A view is a value that lies in the record.
type view interface{ input() Input }

func (o *object) input() Input { return Input{Value: o.value, Reader: o.reader} }

func (o *object) decoded() traits.Mapper {
	if o.whole != nil {
		return o.whole
	}
	m, entries := o.machine, map[ref.Val]ref.Val{}
	for entry := range o.reader.Entries(o.value) {
		if !m.spend(2 * stepsPerBuiltItem) {
			break
		}
		key, value := entry.Key, entry.Value
		if o.value.Kind == payload.Message {
			// What is stored may be only a piece of a field's value, or a default.
			if value, _ = o.reader.Find(o.value, string(key.Data)); value.Unset || key.Kind == payload.Null {
				continue
			}
		}
		entries[m.toCEL(nil, key)] = m.toCEL(o.reader, value)
	}
	o.whole = types.NewRefValMap(types.DefaultTypeAdapter, entries)
	return o.whole
}

func (o *object) find(key ref.Val) (_ payload.Value, found bool) {
	name, isName := key.(types.String)
	if !isName || !o.machine.spend(0) {
		return payload.Value{}, false
	}
	return o.reader.Find(o.value, string(name))
}

func (o *object) Get(key ref.Val) ref.Val {
	if value, found := (mapObject{o}).Find(key); found {
		return value
	}
	return types.NewErrFromString("no such key")
}

func (o *object) ConvertToNative(to reflect.Type) (any, error) {
	return o.decoded().ConvertToNative(to)
}
func (o *object) ConvertToType(to ref.Type) ref.Val { return o.decoded().ConvertToType(to) }
func (o *object) Value() any                        { return o.decoded().Value() }

func (o *object) Equal(other ref.Val) ref.Val {
	switch other := other.(type) {
	case messageObject:
		return o.Equal(other.decoded())
	case traits.Mapper:
		if o.machine.weigh(o.decoded()); !o.machine.spend(0) {
			return overBudget()
		}
		return o.whole.Equal(other)
	}
	return types.False
}

// mapObject is a map, a JSON object or an Avro record.
type mapObject struct{ *object }

func (mapObject) Type() ref.Type { return types.MapType }

func (o mapObject) Find(key ref.Val) (ref.Val, bool) {
	name, isName := key.(types.String)
	if !o.machine.spend(len(name)) {
		return overBudget(), true
	}
	if !isName || o.whole != nil && o.value.Kind != payload.Message {
		return o.decoded().Find(key)
	}
	if known := o.machine.recall(&o.value, name); known != nil {
		return known, true
	}
	value, found := o.find(name)
	if !found {
		return nil, false
	}
	converted := o.machine.toCEL(o.reader, value)
	if value.IsContainer() {
		o.machine.remember(&o.value, name, converted)
	}
	return converted, true
}

func (o mapObject) Contains(key ref.Val) ref.Val {
	_, found := o.Find(key)
	return types.Bool(found)
}

func (o mapObject) Size() ref.Val             { return o.decoded().Size() }
func (o mapObject) Iterator() traits.Iterator { return o.decoded().Iterator() }

// messageObject is a Protobuf message, whose unset fields have values all the same.
type messageObject struct{ *object }

var messageType = types.NewObjectType("message")

func (messageObject) Type() ref.Type { return messageType }

func (o messageObject) IsSet(name ref.Val) ref.Val {
	value, found := o.find(name)
	return types.Bool(found && !value.Unset)
}
