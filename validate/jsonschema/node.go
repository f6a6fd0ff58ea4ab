package jsonschema

import "strings"

// node is a compiled schema: either rules for each kind of value, or a combination of other nodes.
type node struct {
	kinds       kinds // no other kind can pass
	text        *stringRules
	number      *numberRules
	object      *objectRules
	array       *arrayRules
	combination *combination
}

// kinds is a set of the kinds of JSON value.
type kinds uint8

const (
	kindObject kinds = 1 << iota
	kindArray
	kindString
	kindInteger
	kindFraction
	kindTrue
	kindFalse
	kindNull

	kindNumber  = kindInteger | kindFraction
	kindBoolean = kindTrue | kindFalse
	kindAny     = ^kinds(0)
)

var kindStartedBy = [256]kinds{
	'{': kindObject, '[': kindArray, '"': kindString, 't': kindTrue, 'f': kindFalse, 'n': kindNull, '-': kindNumber,
	'0': kindNumber, '1': kindNumber, '2': kindNumber, '3': kindNumber, '4': kindNumber,
	'5': kindNumber, '6': kindNumber, '7': kindNumber, '8': kindNumber, '9': kindNumber,
}

var kindNames = []struct {
	kinds           kinds
	keyword, phrase string
}{
	{kindObject, "object", "an object"}, {kindArray, "array", "an array"}, {kindString, "string", "a string"},
	{kindNumber, "number", "a number"}, {kindInteger, "integer", "an integer"},
	{kindBoolean, "boolean", "a boolean"}, {kindTrue, "", "true"}, {kindFalse, "", "false"}, {kindNull, "null", "null"},
}

func (k kinds) String() string {
	var phrases []string
	for _, name := range kindNames {
		if k&name.kinds == name.kinds {
			phrases = append(phrases, name.phrase)
			k &^= name.kinds
		}
	}
	return strings.Join(phrases, " or ")
}

var (
	anything = &node{kinds: kindAny}
	nothing  = &node{}
)

// value checks the value that starts at pos, and returns the position after it.
// Success means that all of it was read and is well-formed.
func (s *Scratch) value(n *node, pos int) int {
	kind := kindStartedBy[at(s.data, pos)] & n.kinds
	switch {
	case kind == 0:
		return s.failKind(n, pos)
	case n.combination != nil:
		return s.remembered(n.combination, pos)
	case kind == kindString:
		return s.string(n.text, pos)
	case kind&kindNumber != 0:
		return s.number(n, pos)
	case kind == kindObject:
		return s.object(n.object, pos, unmarked)
	case kind == kindArray:
		return s.array(n.array, pos, unmarked)
	case kind == kindNull:
		return s.literal("null", pos)
	case kind == kindTrue:
		return s.literal("true", pos)
	}
	return s.literal("false", pos)
}

func (s *Scratch) literal(spelling string, pos int) int {
	end := pos + len(spelling)
	if end > len(s.data) || string(s.data[pos:end]) != spelling {
		return s.malformed(pos, noValue)
	}
	return end
}
