package inject

import (
	"maps"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// place is a value in an object, and the way to it.
type place struct {
	node   *yaml.Node // nil where there is no such key; never an alias
	path   []string
	parent *yaml.Node // the list or mapping in whose text it stands, or would stand
	index  int        // in parent.Content
}

func (p place) at(keys ...string) place {
	for _, key := range keys {
		child := place{parent: p.node, path: append(slices.Clip(p.path), key)}
		for _, e := range entries(p.node) {
			if e.key.Value == key {
				child.node, child.parent, child.index = unalias(e.value), e.mapping, e.index
			}
		}
		p = child
	}
	return p
}

func (p place) items() []place {
	if p.node == nil || p.node.Kind != yaml.SequenceNode {
		return nil
	}
	items := make([]place, len(p.node.Content))
	for i, item := range p.node.Content {
		items[i] = place{unalias(item), append(slices.Clip(p.path), strconv.Itoa(i)), p.node, i}
	}
	return items
}

func (p place) text() string {
	if p.node == nil {
		return ""
	}
	return p.node.Value
}

func (p place) name() string { return p.at("name").text() }

func (p place) isListOfNamed() bool {
	if p.node == nil || p.node.ShortTag() == "!!null" {
		return true
	}
	return p.node.Kind == yaml.SequenceNode && named(p.items(), "") < 0
}

func named(items []place, name string) int {
	return slices.IndexFunc(items, func(item place) bool { return item.name() == name })
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func unalias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

type entry struct {
	key, value, mapping *yaml.Node
	index               int // of the value, in mapping.Content
}

// entries lists a mapping's keys, with those that it merges in. A later one outranks an earlier one.
func entries(mapping *yaml.Node) []entry {
	var found []entry
	seen := map[*yaml.Node]bool{}
	var visit func(*yaml.Node)
	visit = func(node *yaml.Node) {
		if node == nil || node.Kind != yaml.MappingNode || seen[node] {
			return
		}
		seen[node] = true
		var merged []*yaml.Node
		for i := len(node.Content) - 1; i > 0; i -= 2 {
			switch key, value := unalias(node.Content[i-1]), node.Content[i]; {
			case key.Tag != "!!merge":
				found = append(found, entry{key, value, node, i})
			case value.Kind == yaml.SequenceNode:
				merged = append(merged, value.Content...)
			default:
				merged = append(merged, value)
			}
		}
		for _, other := range merged {
			visit(unalias(other))
		}
	}
	visit(mapping)
	slices.Reverse(found)
	return found
}

// same reports whether two values mean the same, however they are written.
func same(a, b *yaml.Node) bool { return comparison{}.same(a, b) }

// comparison remembers the pairs that it has met, since aliases can repeat them without end.
type comparison map[[2]*yaml.Node]bool

func (met comparison) same(a, b *yaml.Node) bool {
	a, b = unalias(a), unalias(b)
	switch {
	case a == nil || b == nil || a.Kind != b.Kind:
		return false
	case a.Kind == yaml.ScalarNode:
		return a.Value == b.Value && a.ShortTag() == b.ShortTag()
	case met[[2]*yaml.Node{a, b}]:
		return true
	}
	met[[2]*yaml.Node{a, b}] = true
	if a.Kind == yaml.SequenceNode {
		return slices.EqualFunc(a.Content, b.Content, met.same)
	}
	return maps.EqualFunc(byKey(a), byKey(b), met.same)
}

func byKey(mapping *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for _, e := range entries(mapping) {
		values[e.key.Value] = e.value
	}
	return values
}
