package jsonschema

import (
	"maps"
	"slices"

	"weir/validate/payload"
)

// admitCiphertext lets each sealed property be any string, since its lengths, patterns and formats describe the plaintext.
func (s *sources) admitCiphertext(value any, path string) {
	list, _ := value.([]any)
	for _, item := range list {
		s.admitCiphertext(item, path)
	}
	keywords, _ := value.(map[string]any)
	for keyword, inner := range keywords {
		if keyword != "properties" {
			s.admitCiphertext(inner, path)
			continue
		}
		properties, _ := inner.(map[string]any)
		for name, property := range properties {
			s.admitCiphertext(property, path+"."+name)
			if schema, ok := property.(map[string]any); ok && s.sealed(path+"."+name, payload.TagsIn(schema)) {
				admitAnyString(schema)
			}
		}
	}
}

func admitAnyString(schema map[string]any) {
	if items, ok := schema["items"].(map[string]any); ok {
		admitAnyString(items)
		return
	}
	types, _ := schema["type"].([]any)
	if schema["type"] != nil && schema["type"] != "string" && !slices.Contains(payload.Texts(types), "string") || schema["properties"] != nil {
		return
	}
	original := maps.Clone(schema)
	clear(schema)
	schema["confluent:tags"], schema["anyOf"] = original["confluent:tags"], []any{map[string]any{"type": "string"}, original}
}
