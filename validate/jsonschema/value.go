package jsonschema

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"weir/validate/payload"
)

// container reads any object or array. A value's Data starts with its bracket, and runs to the end of the payload.
// If its Number is not zero, the reader's marks are where its names start, counted from Number-1 bytes before Data.
type container struct{}

// Value returns what checked data holds. The reader has been reset since any other payload.
func Value(data []byte, r *payload.Reader) (value payload.Value) {
	start := skipSpace(data, 0)
	read(r, data, start, &value)
	if len(r.Marks) > 0 {
		value.Number = uint64(start) + 1
	}
	return value
}

// read decodes the value at pos, and returns its end. Of a container it returns the start, and decodes nothing.
func read(r *payload.Reader, data []byte, pos int, into *payload.Value) (end int) {
	switch kind := kindStartedBy[data[pos]]; kind {
	case kindObject:
		*into = payload.Value{Kind: payload.Map, Data: data[pos:], Shape: container{}}
		return pos
	case kindArray:
		*into = payload.Value{Kind: payload.List, Data: data[pos:], Shape: container{}}
		return pos
	case kindString:
		end = skipString(data, pos)
		*into = payload.Value{Kind: payload.String, Data: unescaped(r, data[pos+1:end-1])}
		return end
	case kindNull:
		*into = payload.Value{}
	case kindTrue:
		*into = payload.Value{Kind: payload.Bool, Number: 1}
	case kindFalse:
		*into = payload.Value{Kind: payload.Bool}
	default:
		end = skipValue(data, pos)
		*into = numberValue(data[pos:end])
		return end
	}
	return skipValue(data, pos)
}

// numberValue gives an Int for digits alone that fit one, and otherwise the nearest Double.
func numberValue(text []byte) payload.Value {
	if end, _ := readDigits(text, 1, 0); end == len(text) {
		if number, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return payload.IntValue(number, false)
		}
	}
	number, _ := strconv.ParseFloat(string(text), 64) // out of range, it is an infinity
	return payload.DoubleValue(number, false)
}

func unescaped(r *payload.Reader, text []byte) []byte {
	escape := bytes.IndexByte(text, '\\')
	if escape < 0 {
		return text
	}
	r.Left -= 4 * len(text)
	start := len(r.Buffer)
	for ; escape >= 0; escape = bytes.IndexByte(text, '\\') {
		character, width := unescape(text[escape:])
		r.Buffer, text = utf8.AppendRune(append(r.Buffer, text[:escape]...), character), text[escape+width:]
	}
	r.Buffer = append(r.Buffer, text...)
	return r.Buffer[start:]
}

func (container) Declared() *payload.Declaration { return nil }

// Enter takes the first member of the name, since the check refuses a second.
func (container) Enter(r *payload.Reader, in *payload.Value, name string) (found bool) {
	data, key := in.Data, 0
	if in.Number != 0 {
		for i := 0; i < len(r.Marks) && !found; i++ {
			key = r.Marks[i] - int(in.Number-1)
			found = isNamed(r, data, key, name)
			r.Left -= 2
		}
	} else {
		for key, found = nextEntry(data, 0, true); found && !isNamed(r, data, key, name); {
			key, found = nextEntry(data, skipValue(data, valueOf(data, key)), false)
		}
		r.Left -= key
	}
	if found {
		r.Left -= (read(r, data, valueOf(data, key), in) - key) / payload.SkippedPerStep
	}
	return found
}

// isNamed compares in place until it meets an escape.
func isNamed(r *payload.Reader, data []byte, key int, name string) bool {
	for i, c := range data[key+1:] {
		switch {
		case c == '\\':
			return string(unescaped(r, data[key+1:skipString(data, key)-1])) == name
		case c == '"' || i == len(name) || c != name[i]:
			return c == '"' && i == len(name)
		}
	}
	return false
}

func (container) Next(r *payload.Reader, in *payload.Value, at *payload.Cursor) bool {
	pos, found := nextEntry(in.Data, at.Pos, at.Pos == 0)
	if !found {
		return false
	}
	if in.Kind == payload.Map {
		pos = skipSpace(in.Data, skipSpace(in.Data, read(r, in.Data, pos, &at.Key))+1)
	}
	if at.Pos = read(r, in.Data, pos, &at.Value); at.Value.IsContainer() {
		at.Pos = skipValue(in.Data, pos)
	}
	return true
}
