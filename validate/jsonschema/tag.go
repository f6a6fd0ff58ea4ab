package jsonschema

import (
	"maps"
	"slices"
)

// Past these, a tag is not worth its search or its table.
const (
	maxTagSearchDepth = 3
	maxTagTable       = 100_000
)

// findTag picks the property that most branches confine to a list of strings, if any tells two apart.
func findTag(branches []*node) *tag {
	lists := make([]map[string]*enum, len(branches))
	byName := map[string][]*enum{}
	for i, branch := range branches {
		lists[i] = map[string]*enum{}
		branch.listedProperties(lists[i], maxTagSearchDepth)
		for name, values := range lists[i] {
			byName[name] = append(byName[name], values)
		}
	}
	t, tagged := new(tag), 1
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		enums := byName[name]
		differ := slices.ContainsFunc(enums, func(e *enum) bool { return !slices.Equal(e.values.names, enums[0].values.names) })
		if len(enums) > tagged && differ {
			t.name, tagged = name, len(enums)
		}
	}
	if tagged < 2 {
		return nil
	}
	t.values = joinEnums(byName[t.name])
	if len(t.values.values.names)*(len(branches)-tagged) > maxTagTable {
		return nil
	}
	t.branches = make([][]*node, len(t.values.values.names))
	for i, branch := range branches {
		list := lists[i][t.name]
		if list == nil {
			if branch.kinds&kindObject == 0 {
				continue
			}
			t.untagged, list = append(t.untagged, branch), t.values
		}
		for _, value := range list.values.names {
			index := t.values.values.find([]byte(value.text))
			t.branches[index] = append(t.branches[index], branch)
		}
	}
	return t
}

func (n *node) listedProperties(lists map[string]*enum, depth int) {
	if n.object != nil {
		for i, property := range n.object.properties {
			if property != nil && property.text != nil && property.text.enum != nil {
				lists[*n.object.name(i)] = property.text.enum
			}
		}
	}
	if n.combination != nil && depth > 0 {
		for _, part := range n.combination.all[:min(len(n.combination.all), 8)] {
			part.listedProperties(lists, depth-1)
		}
	}
}
