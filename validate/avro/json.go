package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// An object is a JSON object of a schema. Its attributes may hold anything.
type object map[string]any

// notJSON finds what schema parsers take and JSON does not: Java's comments and Python's
// non-finite numbers. It matches strings too, so as not to look inside them.
var notJSON = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.?)*(?:"|$)|//[^\r\n]*|/\*.*?(?:\*/|$)|NaN|-?Infinity`)

func decodeJSON(text string) (any, error) {
	if value, err := decodeStrictJSON(text); err == nil {
		return value, nil
	}
	return decodeStrictJSON(notJSON.ReplaceAllStringFunc(strings.TrimPrefix(text, "\ufeff"), func(match string) string {
		switch match[0] {
		case '"':
			return match
		case '/':
			return " "
		default:
			return "null"
		}
	}))
}

func decodeStrictJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("schema is not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("schema is not JSON: text follows its end")
	}
	return value, nil
}

func (o object) text(key string) (string, bool) {
	text, ok := o[key].(string)
	return text, ok
}

func (o object) list(key string) ([]any, bool) {
	list, ok := o[key].([]any)
	return list, ok
}

// count reads a whole number from 0 to 2^31-1.
func (o object) count(key string) (int, bool) {
	number, _ := o[key].(json.Number)
	count, err := strconv.ParseInt(string(number), 10, 32)
	return int(count), err == nil && count >= 0
}
