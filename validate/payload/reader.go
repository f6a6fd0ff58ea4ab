package payload

import (
	"hash/maphash"
	"iter"
	"math/bits"
)

// Work is counted in steps, each about what it takes to read one byte.
const (
	// EntrySteps is what it takes to come to one value.
	EntrySteps = 16
	// SkippedPerStep is how many bytes are passed over in one step.
	SkippedPerStep = 4
)

const maxKeptBytes = 1 << 20

// Reader is the working memory for reading the values of one payload.
type Reader struct {
	// Left is how many steps may still be spent. Below zero, containers end early, and nothing read can be trusted.
	Left int
	// Marks are places that the check noted on its way, so that the payload is not walked again to find them.
	Marks []int
	// Buffer holds what cannot be read in place. It is only appended to.
	Buffer []byte

	placing     bool
	substitutes map[uint64]Value // by place
	entered     Value
	cursors     []*cursor
	depth       int
}

// A cursor is kept with its container, as a Shape's arguments would otherwise move to the heap.
type cursor struct {
	Cursor
	in Value
}

// Reset starts on another payload.
func (r *Reader) Reset() {
	if r.depth > 0 || cap(r.Buffer) > maxKeptBytes || cap(r.Marks) > maxKeptBytes/8 || len(r.substitutes) > 1024 {
		*r = Reader{}
	}
	r.Marks, r.Buffer, r.placing = r.Marks[:0], r.Buffer[:0], false
	if len(r.substitutes) > 0 {
		clear(r.substitutes)
	}
}

// Enter replaces a Map, a Record or a Message with the value under a name in it.
func (r *Reader) Enter(v *Value, name string) bool {
	r.Left -= EntrySteps
	outer := v.place
	found := v.Shape.Enter(r, v, name)
	if r.placing {
		r.settle(v, under(outer, maphash.String(seed, name)))
	}
	return found
}

// Find is Enter for a container that is still needed.
func (r *Reader) Find(in Value, name string) (value Value, found bool) {
	if r.entered = in; r.Enter(&r.entered, name) {
		value, found = r.entered, true
	}
	r.entered.Data = nil
	return value, found
}

// Search is Shape.Enter for a map in which the last of equal keys counts.
func (r *Reader) Search(v *Value, name string) (found bool) {
	for entry := range r.Entries(*v) {
		if entry.Key.Kind == String && string(entry.Key.Data) == name {
			*v, found = entry.Value, true
		}
	}
	return found
}

// Count returns how many items a List has, or any number past enough if it has that many.
func (r *Reader) Count(list *Value, enough int) (count int) {
	if counter, ok := list.Shape.(Counter); ok {
		return counter.Count(r, list, enough)
	}
	return r.CountEntries(list, enough)
}

// CountEntries is Count for a list whose items must be decoded to be told apart.
func (r *Reader) CountEntries(list *Value, enough int) (count int) {
	for range r.Entries(*list) {
		if count++; count > enough {
			break
		}
	}
	return count
}

// Entries yields all that a container stores. Each entry lasts until the next.
func (r *Reader) Entries(in Value) iter.Seq[*Cursor] {
	return func(yield func(*Cursor) bool) {
		at := r.open(in)
		for r.advance(at) && yield(&at.Cursor) { //nolint:revive // the condition does the work
		}
		*at = cursor{}
		r.depth--
	}
}

func (r *Reader) open(in Value) *cursor {
	if r.depth == len(r.cursors) {
		r.cursors = append(r.cursors, new(cursor))
	}
	at := r.cursors[r.depth]
	at.in = in
	r.depth++
	return at
}

func (r *Reader) advance(at *cursor) bool {
	from := at.Pos
	if r.Left < 0 || !at.in.Shape.Next(r, &at.in, &at.Cursor) {
		return false
	}
	r.Left -= EntrySteps + (at.Pos-from)/SkippedPerStep
	switch {
	case !r.placing:
	case at.in.Kind == List:
		r.settle(&at.Value, at.in.place)
	default:
		r.settle(&at.Value, under(at.in.place, maphash.Bytes(seed, at.Key.Data)))
	}
	return true
}

// A place stands for the names on the way to a value. The items of a list share the list's.
var seed = maphash.MakeSeed()

func under(place, name uint64) uint64 { return bits.RotateLeft64(place, 23)*0x9E3779B97F4A7C15 + name }

func (r *Reader) settle(value *Value, place uint64) {
	if len(r.substitutes) > 0 && !value.IsContainer() && value.Kind != Null {
		if substitute, found := r.substitutes[place]; found {
			*value = substitute
		}
	}
	value.place = place
}

// KeepPlaces must come before the reading of any value for which there will be a substitute.
func (r *Reader) KeepPlaces() { r.placing = true }

// Substitute makes the reader give another value in the place of one that it gave.
func (r *Reader) Substitute(original, with Value) {
	if r.substitutes == nil {
		r.substitutes = map[uint64]Value{}
	}
	r.substitutes[original.place] = with
}

// Restore undoes Substitute.
func (r *Reader) Restore(original Value) { delete(r.substitutes, original.place) }
