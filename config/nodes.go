package config

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Merges may nest this deep. The limit also ends an anchor that merges itself.
const maxMergeDepth = 4

type entry struct{ key, value *yaml.Node }

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return unalias(node).ShortTag() == "!!null" }

// entries lists a mapping's keys, with those that it takes from others through <<.
func entries(node *yaml.Node, at Place, depth int) ([]entry, error) {
	var own []entry
	var sources []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], unalias(pair[1])
		name := strings.ToLower(key.Value)
		switch first, repeated := lines[name]; {
		case repeated:
			return nil, at.under(name, key.Line).Errorf("written twice, first on line %d; keep one", first)
		case key.ShortTag() != "!!merge":
			own = append(own, entry{key, value})
		case value.Kind == yaml.SequenceNode:
			sources = value.Content
		default:
			sources = pair[1:]
		}
		lines[name] = key.Line
	}
	for _, source := range sources {
		if unalias(source).Kind != yaml.MappingNode || depth == maxMergeDepth {
			return nil, at.Errorf("<< takes anchors of keys, nested at most %d deep", maxMergeDepth)
		}
		merged, err := entries(unalias(source), at, depth+1)
		if err != nil {
			return nil, err
		}
		for _, candidate := range merged {
			if name := strings.ToLower(candidate.key.Value); lines[name] == 0 {
				own, lines[name] = append(own, candidate), candidate.key.Line
			}
		}
	}
	return own, nil
}

var substitution = regexp.MustCompile(`\$?\$\{(env|file):([^}]*)\}`)

// text returns a scalar with ${env:NAME} and ${file:PATH} filled in.
func (d *decoder) text(node *yaml.Node, at Place) (text string, err error) {
	if node.Kind != yaml.ScalarNode {
		return "", at.Errorf("expected one value here, not a list or keys; quote it if it starts with [ or {")
	}
	text = substitution.ReplaceAllStringFunc(node.Value, func(whole string) string {
		if strings.HasPrefix(whole, "$$") {
			return whole[1:]
		}
		parts := substitution.FindStringSubmatch(whole)
		if parts[1] == "env" {
			value, set := os.LookupEnv(parts[2])
			if !set {
				err = at.Errorf("the environment variable %s is not set; set it", parts[2])
			}
			return value
		}
		content, failure := ReadText(d.input(parts[2]))
		if failure != nil {
			err = at.Errorf("%v", failure)
		}
		return strings.TrimRight(content, "\r\n")
	})
	return text, err
}
