package jsonschema

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"
)

// A reason quotes this much of the schema, so that it fits a log line and a header.
const (
	maxShownValues = 8
	maxShownBytes  = 100
)

func shorten(text string) string {
	if len(text) <= maxShownBytes {
		return text
	}
	end := maxShownBytes
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "..."
}

func newEnum(values, shown []string) *enum {
	slices.Sort(values)
	e := &enum{values: newNameTable(slices.Compact(values))}
	for _, text := range shown {
		if len(e.shown) <= maxShownValues && !slices.Contains(e.shown, text) {
			e.shown = append(e.shown, text)
		}
	}
	switch list := strings.Join(e.shown[:min(len(e.shown), maxShownValues)], ", "); {
	case len(e.shown) == 1:
		e.reason = "must be " + list
	case len(e.shown) > maxShownValues:
		e.reason = "must be one of " + shorten(list+", ...")
	default:
		e.reason = "must be one of " + shorten(list)
	}
	return e
}

func joinEnums(enums []*enum) *enum {
	var values, shown []string
	for _, e := range enums {
		for _, value := range e.values.names {
			values = append(values, value.text)
		}
		shown = append(shown, e.shown...)
	}
	return newEnum(values, shown)
}

// confine lets a node that has no list of values yet pass only these.
func (n *node) confine(allowed []any) {
	var s Scratch
	var listed kinds
	values, shown := map[kinds][]string{}, map[kinds][]string{}
	for _, value := range allowed {
		text, key := s.canonicalOf(value)
		if content, ok := value.(string); ok {
			key = content
		}
		kind := kindStartedBy[text[0]]
		listed |= kind
		values[kind], shown[kind] = append(values[kind], key), append(shown[kind], shorten(text))
	}
	n.kinds &= listed
	for kind := range values {
		n.setEnum(kind, newEnum(values[kind], shown[kind]))
	}
}

// canonicalOf spells a value of the schema as JSON, and in canonical form.
func (s *Scratch) canonicalOf(value any) (text, canonical string) {
	s.data, _ = json.Marshal(value) // it came from JSON
	s.canonical = s.canonical[:0]
	s.appendCanonical(0)
	return string(s.data), string(s.canonical)
}

func (n *node) setEnum(kind kinds, e *enum) {
	switch kind {
	case kindObject:
		n.object = orNew(n.object, objectRules{maxCount: noLimit})
		n.object.enum = e
	case kindArray:
		n.array = orNew(n.array, arrayRules{maxCount: noLimit})
		n.array.enum = e
	case kindString:
		n.text = orNew(n.text, stringRules{maxLength: noLimit})
		n.text.enum = e
	case kindNumber:
		n.number = orNew(n.number, numberRules{})
		n.number.enum = e
		n.number.alwaysExact()
	}
}

func orNew[T any](rules *T, blank T) *T {
	if rules == nil {
		return &blank
	}
	return rules
}
