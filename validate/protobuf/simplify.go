package protobuf

import (
	"slices"
	"strings"
)

// wireOptions are the options that have a bearing on the wire.
var wireOptions = []string{"features", "map_entry", "message_set_wire_format"}

// simplify rewrites text that the parser refused, in ways that change neither the wire format nor any position:
//   - Edition 2024 becomes 2023, less its keywords for visibility and its imports of options.
//   - Values of options become 0, since registries take lists and escapes there that protoc does not.
//     With keepTags, those that may hold a field's tags stay.
func simplify(text string, keepTags bool) string {
	t := tokenize(text)
	inList := false // of a field's options
	for i := 0; i < len(t.spans); i++ {
		opens := i == 0 || strings.IndexByte(";{}", t.at(i - 1)[0]) >= 0 // a statement
		switch token, next := t.at(i), t.at(i+1); {
		case opens && token == "edition" && strings.Trim(t.at(i+2), `"'`) == "2024":
			copy(t.out[t.spans[i+2][0]:], strings.Replace(t.at(i+2), "4", "3", 1))
		case opens && (token == "export" || token == "local") && (next == "message" || next == "enum") && t.at(i+3) == "{":
			t.blank(i, i+1)
		case opens && token == "import" && next == "option" && t.at(i+3) == ";":
			t.blank(i, i+4)
		case opens && token == "option", token == "[", inList && token == ",":
			inList = inList || token == "["
			i = t.simplifyOption(i+1, keepTags) - 1
		case token == "]":
			inList = false
		}
	}
	return string(t.out)
}

// simplifyOption takes the option whose name begins at a token, and returns the token that follows its value.
func (t *tokens) simplifyOption(name int, keepTags bool) (end int) {
	value, depth := 0, 0
	for end = name; end < len(t.spans); end++ {
		token := t.at(end)
		if depth == 0 && strings.IndexByte(",;]}", token[0]) >= 0 {
			break
		}
		switch {
		case token == "{" || token == "[":
			depth++
		case token == "}" || token == "]":
			depth--
		case token == "=" && value == 0:
			value = end + 1
		case token == "field_meta" && value == 0 && keepTags:
			value = -1
		}
	}
	// A value that never ends is left for the parser to refuse.
	if value > 0 && value < end && end < len(t.spans) && !slices.Contains(wireOptions, t.at(name)) {
		t.blank(value, end)
		t.out[t.spans[value][0]] = '0'
	}
	return end
}
