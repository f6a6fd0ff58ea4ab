package payload

// Sealed reports whether a field holds ciphertext, given its full name and the tags that its schema puts on it.
type Sealed func(fullName string, tags []string) bool

// TagsIn returns the tags of an Avro field or a JSON Schema.
func TagsIn(keywords map[string]any) []string {
	list, _ := keywords["confluent:tags"].([]any)
	return Texts(list)
}

// Texts returns a JSON list's strings, with an empty one for whatever else it holds.
func Texts(list []any) (texts []string) {
	for _, item := range list {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}
