package inject

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

type operation int

const (
	set     operation = iota // a key's value, or a list's item
	prepend                  // value's items, to a list that has some
	remove                   // an item, from a list that keeps some
)

type change struct {
	operation operation
	target    place
	value     *yaml.Node
}

// changed returns what a document must mean after the changes. It copies whatever it
// changes, so an alias of the original keeps its meaning.
func changed(document *yaml.Node, changes []change) *yaml.Node {
	copies := map[*yaml.Node]bool{}
	own := func(slot **yaml.Node) *yaml.Node {
		if !copies[*slot] {
			*slot = shallowCopy(unalias(*slot))
			copies[*slot] = true
		}
		return *slot
	}
	for _, c := range changes {
		parent, path := own(&document), c.target.path
		for _, step := range path[:len(path)-1] {
			parent = own(&parent.Content[slotOf(parent, step)])
		}
		switch slot := slotOf(parent, path[len(path)-1]); c.operation {
		case set:
			parent.Content[slot] = c.value
		case prepend:
			list := own(&parent.Content[slot])
			list.Content = slices.Concat(c.value.Content, list.Content)
		case remove:
			parent.Content = slices.Delete(parent.Content, slot, slot+1)
		}
	}
	return document
}

func shallowCopy(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return sequence(slices.Clone(node.Content)...)
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for _, e := range entries(node) {
		mapping.Content = append(mapping.Content, e.key, e.value)
	}
	return mapping
}

// slotOf finds a step of a path in a copy's Content, and adds a key that is missing.
func slotOf(node *yaml.Node, step string) int {
	if node.Kind == yaml.SequenceNode {
		index, _ := strconv.Atoi(step) // items wrote it
		return index
	}
	if found := (place{node: node}).at(step); found.node != nil {
		return found.index
	}
	node.Content = append(node.Content, stringNode(step), nil)
	return len(node.Content) - 1
}
