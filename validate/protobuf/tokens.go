package protobuf

import (
	"regexp"
	"slices"
	"strings"
)

var tokenPattern = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?(?:\*/|$)|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\w+|\S`)

// tokens is .proto text, cut up just well enough to tell code from strings and comments.
type tokens struct {
	text  string
	spans [][]int
	out   []byte // the text, as rewritten
}

func tokenize(text string) *tokens {
	spans := slices.DeleteFunc(tokenPattern.FindAllStringIndex(text, -1), func(span []int) bool {
		return strings.HasPrefix(text[span[0]:], "//") || strings.HasPrefix(text[span[0]:], "/*")
	})
	return &tokens{text, spans, []byte(text)}
}

func (t *tokens) at(i int) string {
	if i >= len(t.spans) {
		return ""
	}
	return t.text[t.spans[i][0]:t.spans[i][1]]
}

func (t *tokens) blank(from, to int) {
	for i := t.spans[from][0]; i < t.spans[to-1][1]; i++ {
		if t.out[i] != '\n' {
			t.out[i] = ' '
		}
	}
}

// The parser spends tens of kilobytes on each level of braces before it refuses any.
const deepestBraces = 100

func nestsTooDeep(text string) bool {
	if strings.Count(text, "{")+strings.Count(text, "<") <= deepestBraces {
		return false
	}
	t, depth := tokenize(text), 0
	for i := 0; i < len(t.spans) && depth <= deepestBraces; i++ {
		switch t.at(i) {
		case "{", "<":
			depth++
		case "}", ">":
			depth--
		}
	}
	return depth > deepestBraces
}
