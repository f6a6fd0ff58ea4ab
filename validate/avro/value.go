package avro

import (
	"encoding/binary"
	"math"

	"weir/validate/payload"
)

// marked, as a record's Number, says that the reader's marks are where its stretches start.
const marked = 1

// Value returns what checked data holds. The reader has been reset since any other payload.
func (p *Program) Value(data []byte, r *payload.Reader) (value payload.Value) {
	p.reading().read(data, 0, &value)
	if len(r.Marks) > 0 {
		value.Number = marked
	}
	return value
}

// read decodes the value at pos, and returns its end. Of a container it returns the start, and decodes nothing.
func (s *shape) read(data []byte, pos int, into *payload.Value) (end int) {
	var number int64
	switch s.kind {
	case kindUnion:
		number, pos, _ = readLong(data, pos)
		return s.inner[number].read(data, pos, into)
	case kindNull:
		*into, end = payload.Value{}, pos
	case kindBoolean:
		*into, end = payload.Value{Kind: payload.Bool, Number: uint64(data[pos])}, pos+1
	case kindInt, kindLong:
		number, end, _ = readLong(data, pos)
		if *into = payload.IntValue(number, s.kind == kindInt); s.digits > 0 {
			into.Kind, into.Digits = payload.Instant, s.digits
		}
	case kindFloat:
		*into, end = payload.DoubleValue(float64(math.Float32frombits(binary.LittleEndian.Uint32(data[pos:]))), true), pos+4
	case kindDouble:
		*into, end = payload.Value{Kind: payload.Double, Number: binary.LittleEndian.Uint64(data[pos:])}, pos+8
	case kindEnum:
		number, end, _ = readLong(data, pos)
		*into = payload.Value{Kind: payload.Symbol, Data: s.labels[number]}
	case kindString, kindBytes:
		pos, end, _ = readSpan(data, pos)
		*into = payload.Value{Kind: valueKinds[s.kind], Data: data[pos:end]}
	case kindFixed:
		*into, end = payload.Value{Kind: payload.Fixed, Data: data[pos : pos+s.size]}, pos+s.size
	default:
		*into, end = payload.Value{Kind: valueKinds[s.kind], Data: data[pos:], Shape: s}, pos
	}
	if s.logical == kindDecimal {
		into.Kind, into.Number = payload.Decimal, uint64(s.scale)
	}
	return end
}

var valueKinds = [...]payload.Kind{
	kindString: payload.String, kindBytes: payload.Bytes, kindRecord: payload.Record, kindArray: payload.List, kindMap: payload.Map,
}

var anyDepth = Scratch{maxDepth: deepest}

// pass returns the end of the values that a routine checks.
func (s *shape) pass(routine int, data []byte, pos int) int {
	w := walker{s.program, &anyDepth}
	end, _, _ := w.run(data, pos, &s.program.routines[routine], 1, 0)
	return end
}

func (s *shape) Declared() *payload.Declaration { return s.declared }

func (s *shape) Enter(r *payload.Reader, in *payload.Value, name string) bool {
	if s.kind != kindRecord {
		return r.Search(in, name)
	}
	i, found := s.declared.Index(name)
	if !found {
		return false
	}
	way, from := s.ways[i], 0
	if in.Number == marked {
		from, way.stretches = r.Marks[way.stretches], 0
	}
	pos := from
	for _, stretch := range s.stretches[:way.stretches] {
		pos = s.pass(stretch, in.Data, pos)
	}
	if way.rest != 0 {
		pos = s.pass(way.rest, in.Data, pos)
	}
	r.Left -= way.stretches*payload.EntrySteps + (pos-from)/payload.SkippedPerStep
	s.inner[i].read(in.Data, pos, in)
	return true
}

func (s *shape) Count(r *payload.Reader, list *payload.Value, enough int) (total int) {
	w := walker{s.program, &anyDepth}
	for pos := 0; r.Left >= 0; {
		count, _, start, _ := readBlockHead(list.Data, pos)
		if total += int(count); count == 0 || total > enough {
			break
		}
		// Items may take no bytes, so they are paid for first.
		if r.Left -= int(count); r.Left >= 0 {
			pos, _, _ = w.run(list.Data, start, &w.routines[s.inner[0].whole], int(count), 0)
			r.Left -= payload.EntrySteps + (pos-start)/payload.SkippedPerStep
		}
	}
	return total
}

// Next counts in the cursor's Left the fields that it has read, or the items that remain of a block.
func (s *shape) Next(_ *payload.Reader, in *payload.Value, at *payload.Cursor) bool {
	var next *shape
	if s.kind == kindRecord {
		if at.Left == len(s.inner) {
			return false
		}
		next, at.Key = s.inner[at.Left], payload.Value{Kind: payload.String, Data: s.labels[at.Left], Number: uint64(at.Left)}
		at.Left++
	} else if next = s.inner[0]; !s.nextItem(in.Data, at) {
		return false
	}
	if at.Pos = next.read(in.Data, at.Pos, &at.Value); at.Value.IsContainer() {
		at.Pos = s.pass(at.Value.Shape.(*shape).whole, in.Data, at.Pos)
	}
	return true
}

func (s *shape) nextItem(data []byte, at *payload.Cursor) bool {
	if at.Left == 0 {
		count, _, start, _ := readBlockHead(data, at.Pos)
		if at.Left, at.Pos = int(count), start; count == 0 {
			return false
		}
	}
	at.Left--
	if s.kind == kindMap {
		start, end, _ := readSpan(data, at.Pos)
		at.Key, at.Pos = payload.Value{Kind: payload.String, Data: data[start:end]}, end
	}
	return true
}
