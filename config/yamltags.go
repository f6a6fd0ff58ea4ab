package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// refuseTags finds a value that starts with a bare !, which YAML takes for a tag and drops:
// that would turn a rule into its opposite. The library keeps no trace of a lone one, so the text is looked at.
func refuseTags(root *yaml.Node, text string, at Place) error {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	characters := map[int][]rune{}
	for queue := []*yaml.Node{root}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		queue = append(queue, node.Content...)
		tagged := node.Style&yaml.TaggedStyle != 0
		standard := tagged && strings.HasPrefix(node.Tag, "!!")
		if !tagged && node.Line <= len(lines) {
			if characters[node.Line] == nil {
				characters[node.Line] = []rune(lines[node.Line-1])
			}
			line := characters[node.Line]
			tagged = node.Kind == yaml.ScalarNode && node.Column <= len(line) && line[node.Column-1] == '!'
		}
		if tagged && !standard {
			at.line = node.Line
			return at.Errorf("YAML takes a value that starts with ! for a tag; quote the value")
		}
	}
	return nil
}
