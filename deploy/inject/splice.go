package inject

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splice puts text in the place of source.text[from:to].
type splice struct {
	from, to int
	text     string
}

// editor turns changes into splices, in the style of the text around them.
type editor struct {
	*source
	// flushLists is for a file whose dashes stand right under their key, as kubectl writes them.
	flushLists bool
}

func (s *source) editorFor(spec place) editor {
	containers := spec.at("containers")
	return editor{s, containers.node.Column == containers.parent.Content[containers.index-1].Column}
}

func (e editor) splice(c change) splice {
	parent, index := c.target.parent, c.target.index
	switch {
	case c.operation == remove && index == 0:
		return splice{e.start(parent.Content[0]), e.start(parent.Content[1]), ""}
	case c.operation == remove:
		return splice{e.end(parent.Content[index-1]), e.end(parent.Content[index]), ""}
	case c.operation == prepend && isFlow(c.target.node):
		return e.insert(e.start(c.target.node.Content[0]), c.value)
	case c.operation == prepend:
		return e.insertBlock(e.content(c.target.node), c.value)
	case c.target.node != nil:
		return e.replace(parent, index, c.value)
	}
	// Before the last key, not after it: a block of text at the file's end would gain a line end.
	at, pair := e.start(parent.Content[len(parent.Content)-2]), pairOf(c.target.path[len(c.target.path)-1], c.value)
	if isFlow(parent) {
		return e.insert(at, pair)
	}
	return e.insertBlock(at, pair)
}

func pairOf(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{stringNode(key), value}}
}

func (e editor) replace(parent *yaml.Node, index int, value *yaml.Node) splice {
	old := parent.Content[index]
	from, to := e.start(old), e.end(old)
	switch {
	case value.Kind == yaml.ScalarNode && old.Kind == yaml.ScalarNode && old.Value != "":
		return splice{e.content(old), to, requoted(value, old.Style)}
	case parent.Kind == yaml.MappingNode:
		key := parent.Content[index-1]
		from, value = e.start(key), pairOf(unalias(key).Value, value)
	case isFlow(parent):
		value = sequence(value)
	}
	if isFlow(parent) {
		return splice{from, to, e.flow(from, value)}
	}
	return splice{from, to, e.block(from, value)}
}

// requoted keeps the old value's quotes, or its lack of them where YAML 1.1 could not misread the new one.
func requoted(value *yaml.Node, old yaml.Style) string {
	switch {
	case old&yaml.SingleQuotedStyle != 0:
		return "'" + value.Value + "'"
	case old == 0 && plainText.MatchString(value.Value):
		return value.Value
	}
	return asJSON(value)
}

// plainText is an image with a tag, or an address.
var plainText = regexp.MustCompile(`^([a-zA-Z][\w./@:-]*|127\.0\.0\.1):\w[\w.-]*$`)

// insert puts a collection's members before the member of a flow collection that starts at the offset.
func (e editor) insert(at int, members *yaml.Node) splice {
	gap := ""
	if e.startsLine(at) {
		gap = e.newline + e.before(at)
	} else if e.offsets == nil {
		gap = " "
	}
	return splice{at, at, e.flow(at, members) + "," + gap}
}

// flow writes a collection's members without its brackets, as JSON, which is YAML too.
func (e editor) flow(at int, members *yaml.Node) string {
	text := asJSON(members)
	if e.startsLine(at) {
		var indented bytes.Buffer
		_ = json.Indent(&indented, []byte(text), "", e.step) // asJSON wrote it
		text = strings.ReplaceAll(indented.String(), "\n"+e.step, e.newline+e.before(at))
	}
	return strings.TrimSpace(text[1 : len(text)-1])
}

func (e editor) insertBlock(at int, members *yaml.Node) splice {
	at = e.aboveComments(at)
	return splice{at, at, e.block(at, members) + e.nextLine(at)}
}

func (e editor) block(at int, value *yaml.Node) string {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if e.flushLists {
		encoder.CompactSeqIndent()
	}
	_ = encoder.Encode(value) // the library has parsed it, and the result is checked
	_ = encoder.Close()
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\n", e.nextLine(at))
}

// nextLine leads to the same column of a new line.
func (e editor) nextLine(at int) string { return e.newline + strings.Repeat(" ", len(e.before(at))) }

// spliced makes the splices. Aliases can lead to one twice, and then it is made once.
// One that overlaps another is left out, for the check of the result to find.
func (s *source) spliced(splices []splice) string {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var text strings.Builder
	made, done := map[splice]bool{}, 0
	for _, next := range splices {
		if !made[next] && done <= next.from && next.from <= next.to {
			text.WriteString(s.text[done:next.from])
			text.WriteString(next.text)
			made[next], done = true, next.to
		}
	}
	return text.String() + s.text[done:]
}
