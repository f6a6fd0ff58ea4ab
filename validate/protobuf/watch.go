package protobuf

import (
	"slices"

	"weir/validate/payload"
)

// More watched fields than this would slow the walk by more than they save.
const maxWatched = 16

// Watch lets the check find the fields that will be read. It learns which those are from the
// payloads before, and takes them out of a copy of the message's table, so that the walk stops at them.
// The zero value is ready; it serves one goroutine at a time.
type Watch struct {
	original *Message
	copy     Message
	fields   []watched
	active   bool // fields says where they lie in the last payload
	messageShape
}

type watched struct {
	number      int32
	first, last int // where its occurrences begin; first is negative if there is none
}

// MatchToRead is Match, for a payload whose Value will be taken from the watch.
func (m *Message) MatchToRead(data []byte, o Options, s *Scratch, w *Watch) (*Message, *payload.Fault) {
	if w.active = m.other == nil; !w.active {
		return m.Match(data, o, s)
	}
	if w.original != m {
		steps := w.copy.steps[:0]
		w.original, w.copy, w.fields = m, *m, w.fields[:0]
		steps = append(steps, m.steps...)
		w.copy.steps = steps
	}
	for i := range w.fields {
		w.fields[i].first = -1
	}
	s.watch = w
	_, fault := w.copy.Match(data, o, s)
	s.watch = nil
	return m, fault
}

// Forget is for a payload that was checked without the watch.
func (w *Watch) Forget() { w.active = false }

func (w *Watch) note(number int32, tagAt int) {
	for i := range w.fields {
		if f := &w.fields[i]; f.number == number {
			if f.last = tagAt; f.first < 0 {
				f.first = tagAt
			}
		}
	}
}

// Value returns what data holds, which has just passed as one of the program's messages.
func (w *Watch) Value(p *Program, m *Message, data []byte) payload.Value {
	w.Message = p.reading().messages[m.serial]
	return payload.Value{Kind: payload.Message, Data: data, Shape: w}
}

// Enter implements payload.Shape.
func (w *Watch) Enter(r *payload.Reader, in *payload.Value, name string) bool {
	i, found := w.about.Index(name)
	if !found {
		return false
	}
	d, data := w.about.details[i], in.Data
	// A member of a oneof depends on where the others lie.
	if w.active && d.oneof == 0 && len(data) > 0 {
		data = w.narrow(data, d.number)
	}
	w.fieldValue(r, data, d, in)
	return true
}

// narrow returns the run of fields that holds all of one's occurrences.
func (w *Watch) narrow(data []byte, number int32) []byte {
	i := slices.IndexFunc(w.fields, func(f watched) bool { return f.number == number })
	switch {
	case i < 0 && len(w.fields) < maxWatched:
		w.fields = append(w.fields, watched{number: number, last: -1})
		if tags := int(number) << 3; tags < len(w.copy.steps) {
			clear(w.copy.steps[tags : tags+8])
		}
		return data
	case i < 0 || w.fields[i].first >= 0 && w.fields[i].last < 0: // it was not yet watched when the walk passed it
		return data
	case w.fields[i].first < 0:
		return nil
	}
	last := stored{end: w.fields[i].last}
	last.next(data)
	return data[w.fields[i].first:last.end]
}
