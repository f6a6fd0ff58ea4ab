package inject

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const blanks = " \t\r\n"

var (
	// These are the line ends that the YAML parser counts.
	lineEnd = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)

	properties   = regexp.MustCompile(`^(?:(?:&[\w-]+|![^\s]*)(?:\s|#[^\r\n]*)*)*`)
	closing      = regexp.MustCompile(`^(?:[\s,:]|#[^\r\n]*)*[\]}]`)
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
	restOfLine   = regexp.MustCompile(`^[^\r\n]*`)
	indentedLine = regexp.MustCompile(`[\r\n]([ \t]+)\S`)
)

// source is a manifest's text, and where each value stands in it.
type source struct {
	text      string
	documents []*yaml.Node
	lines     []int              // where each starts
	offsets   map[*yaml.Node]int // for JSON
	maxValues int                // for JSON; 0 for no limit
	newline   string
	step      string // of indentation
}

func parse(text string) (*source, error) {
	s := &source{text: text, lines: []int{0}, newline: "\n", step: "  "}
	for _, end := range lineEnd.FindAllStringIndex(text, -1) {
		s.lines = append(s.lines, end[1])
	}
	if first := lineEnd.FindString(text); strings.HasPrefix(first, "\r") {
		s.newline = first
	}
	if indented := indentedLine.FindStringSubmatch(text); indented != nil {
		s.step = indented[1]
	}
	if isJSON(text) {
		return s, s.readJSON()
	}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return nil, fmt.Errorf("neither YAML nor JSON: %s; indent with spaces, and render any template first", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		s.documents = append(s.documents, document.Content...)
	}
}

// start is where a value begins, with its anchor or tag.
func (s *source) start(node *yaml.Node) int {
	if s.offsets != nil {
		return s.offsets[node]
	}
	offset := s.lines[min(node.Line, len(s.lines))-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

// content is where a value begins, after its anchor or tag.
func (s *source) content(node *yaml.Node) int { return s.skip(s.start(node), properties) }

// end is just past a value's last character. The parser does not tell.
func (s *source) end(node *yaml.Node) int {
	switch {
	case node.Kind == yaml.AliasNode:
		return s.start(node) + len("*") + len(node.Value)
	case len(node.Content) > 0 && !isFlow(node):
		return s.end(node.Content[len(node.Content)-1])
	case len(node.Content) > 0:
		return s.skip(s.end(node.Content[len(node.Content)-1]), closing)
	case isFlow(node):
		return s.skip(min(s.content(node)+1, len(s.text)), closing)
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return s.skip(s.content(node), doubleQuoted)
	case node.Style&yaml.SingleQuotedStyle != 0:
		return s.skip(s.content(node), singleQuoted)
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		return s.skipUnquoted(s.skip(s.content(node), restOfLine), node.Value)
	}
	return s.skipUnquoted(s.content(node), node.Value)
}

// skipUnquoted relies on folding and indentation changing nothing but white space.
func (s *source) skipUnquoted(offset int, value string) int {
	for word := range strings.FieldsSeq(value) {
		offset = len(s.text) - len(strings.TrimPrefix(strings.TrimLeftFunc(s.text[offset:], unicode.IsSpace), word))
	}
	return offset
}

func (s *source) skip(offset int, pattern *regexp.Regexp) int {
	return offset + len(pattern.FindString(s.text[offset:]))
}

// line counts from 1.
func (s *source) line(offset int) int { return sort.SearchInts(s.lines, offset+1) }

// before is what precedes the offset on its line.
func (s *source) before(offset int) string { return s.text[s.lines[s.line(offset)-1]:offset] }

func (s *source) startsLine(offset int) bool { return strings.TrimLeft(s.before(offset), blanks) == "" }

// aboveComments goes back from the first word of a line over the comments that are lined up with it.
func (s *source) aboveComments(offset int) int {
	indent := s.before(offset)
	for line := s.line(offset) - 1; line > 0 && s.startsLine(offset); line-- {
		if !strings.HasPrefix(s.text[s.lines[line-1]:], indent+"#") {
			break
		}
		offset = s.lines[line-1] + len(indent)
	}
	return offset
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }
