package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"

	"weir/validate/payload"
)

func (m *Message) value(data []byte) payload.Value {
	return payload.Value{Kind: payload.Message, Data: data, Shape: messageShape{m}}
}

type messageShape struct{ *Message }

func (m messageShape) Declared() *payload.Declaration { return &m.about.Declaration }

func (m messageShape) Enter(r *payload.Reader, in *payload.Value, name string) bool {
	i, found := m.about.Index(name)
	if found {
		m.fieldValue(r, in.Data, m.about.details[i], in)
	}
	return found
}

// fieldValue reads as consumers do: the last value counts, messages merge, and a member of a oneof clears the others.
func (m *Message) fieldValue(r *payload.Reader, data []byte, d *detail, into *payload.Value) {
	var at, last stored
	count, from := 0, 0 // the occurrences that count, and where the first begins
	for before := 0; at.next(data); before = at.end {
		r.Left -= 4
		if at.number == d.number {
			if count++; count == 1 {
				from = before
			}
			last = at
		} else if d.oneof != 0 && count > 0 && m.oneofOf(at.number) == d.oneof {
			count = 0
		}
	}
	if d.op == opGroup {
		r.Left -= len(data)
	}
	switch {
	case d.repeated:
		*into = d.collection(data[from:last.end])
	case count == 0:
		*into = d.unset
	case count > 1 && d.message != nil:
		*into = d.message.value(merged(r, data[from:last.end], d.number))
	default:
		d.decode(last.bits, last.content(data), into)
		into.Unset = d.implicit && into.Number == 0 && (len(into.Data) == 0 || into.Kind == payload.Enum)
	}
}

func (m *Message) oneofOf(number int32) int32 {
	if i, found := m.find(number); found {
		return m.about.details[i].oneof
	}
	return 0
}

// merged joins the occurrences of a message field, which is how they merge.
func merged(r *payload.Reader, data []byte, number int32) []byte {
	r.Left -= 4 * len(data)
	start := len(r.Buffer)
	for at := (stored{}); at.next(data); {
		if at.number == number {
			r.Buffer = append(r.Buffer, at.content(data)...)
		}
	}
	return r.Buffer[start:]
}

// Next gives each occurrence of a repeated field as a collection of its own.
func (m messageShape) Next(_ *payload.Reader, in *payload.Value, cursor *payload.Cursor) bool {
	at := stored{end: cursor.Pos}
	if !at.next(in.Data) {
		return false
	}
	if i, declared := m.find(at.number); !declared {
		cursor.Key, cursor.Value = payload.Value{}, payload.Value{Kind: payload.Bytes, Data: at.content(in.Data)}
	} else {
		d := m.about.details[i]
		cursor.Key = payload.Value{Kind: payload.String, Data: d.label, Number: uint64(i)}
		if d.repeated {
			cursor.Value = d.collection(in.Data[cursor.Pos:at.end])
		} else {
			d.decode(at.bits, at.content(in.Data), &cursor.Value)
		}
	}
	cursor.Pos = at.end
	return true
}

// collection is the list or map that a repeated field has in a run of its message's fields.
func (d *detail) collection(fields []byte) payload.Value {
	value := payload.Value{Kind: payload.List, Data: fields, Shape: d, Unset: len(fields) == 0}
	if m := d.message; m != nil && m.mapEntry && len(m.fields) == 2 {
		value.Kind = payload.Map
	}
	return value
}

func (d *detail) Declared() *payload.Declaration { return nil }

func (d *detail) Enter(r *payload.Reader, in *payload.Value, name string) bool {
	return r.Search(in, name)
}

// Count takes packed numbers one by one, and passes over anything else.
func (d *detail) Count(r *payload.Reader, list *payload.Value, enough int) (count int) {
	if d.op.packed() != opLookUp {
		return r.CountEntries(list, enough)
	}
	at := stored{}
	for count <= enough && at.next(list.Data) {
		if r.Left -= 4; at.number == d.number {
			count++
		}
	}
	r.Left -= at.end / payload.SkippedPerStep
	return count
}

// Next keeps in the cursor's Left the end of the packed numbers that it is in.
func (d *detail) Next(r *payload.Reader, in *payload.Value, cursor *payload.Cursor) bool {
	at := stored{end: cursor.Pos}
	for at.end >= cursor.Left {
		if !at.next(in.Data) {
			r.Left -= len(in.Data) - cursor.Pos
			return false
		}
		switch {
		case at.number != d.number:
		case at.wire == protowire.BytesType && d.op.packed() != opLookUp:
			cursor.Left, at.end = at.end, at.start
		case in.Kind == payload.Map:
			entry, content := d.message, at.content(in.Data)
			entry.fieldValue(r, content, entry.about.details[0], &cursor.Key)
			entry.fieldValue(r, content, entry.about.details[1], &cursor.Value)
			cursor.Value.Unset, cursor.Pos = false, at.end
			return true
		default:
			d.decode(at.bits, at.content(in.Data), &cursor.Value)
			cursor.Pos = at.end
			return true
		}
	}
	at.wire = d.op.wireType()
	at.read(in.Data, at.end)
	d.decode(at.bits, nil, &cursor.Value)
	cursor.Pos = at.end
	return true
}
