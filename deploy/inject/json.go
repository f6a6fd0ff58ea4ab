package inject

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// isJSON reports whether the text is one or more JSON objects, and nothing else.
func isJSON(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return false
	}
	values := json.NewDecoder(strings.NewReader(text))
	for values.More() {
		if values.Decode(new(json.RawMessage)) != nil {
			return false
		}
	}
	return strings.TrimSpace(text[values.InputOffset():]) == ""
}

// readJSON is for text that isJSON. The YAML parser would do, but for surrogate pairs,
// control characters, and objects that follow each other.
func (s *source) readJSON() error {
	tokens := json.NewDecoder(strings.NewReader(s.text))
	tokens.UseNumber()
	s.offsets = map[*yaml.Node]int{}
	for tokens.More() {
		document, err := s.readJSONValue(tokens)
		if err != nil {
			return err
		}
		s.documents = append(s.documents, document)
	}
	return nil
}

func (s *source) readJSONValue(tokens *json.Decoder) (*yaml.Node, error) {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	s.offsets[node] = len(s.text) - len(strings.TrimLeft(s.text[tokens.InputOffset():], blanks+",:"))
	if s.maxValues > 0 && len(s.offsets) > s.maxValues {
		return nil, fmt.Errorf("it has more than %d keys and values; use weir inject for it", s.maxValues)
	}
	token, err := tokens.Token()
	switch token := token.(type) {
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case nil:
		node.Value = "null"
	case json.Delim:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for tokens.More() {
			child, err := s.readJSONValue(tokens)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = tokens.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

// asJSON writes a part of the sidecar, with its keys in order.
func asJSON(node *yaml.Node) string {
	parts := make([]string, len(node.Content))
	for i, child := range node.Content {
		parts[i] = asJSON(child)
	}
	switch {
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ",") + "]"
	case node.Kind == yaml.MappingNode:
		pairs := make([]string, len(parts)/2)
		for i := range pairs {
			pairs[i] = parts[2*i] + ":" + parts[2*i+1]
		}
		return "{" + strings.Join(pairs, ",") + "}"
	case node.ShortTag() == "!!str":
		quoted, _ := json.Marshal(node.Value) // a string always encodes
		return string(quoted)
	}
	return node.Value
}
