package jsonschema

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/validate/payload"
)

// An outline is what a schema declares of properties and their tags, which nodes do not keep.
type outline struct {
	declared   payload.Declaration
	properties []*outline // by field
	items      *outline
	parts      []*outline // that apply to the same value: references, allOf, and the branches of anyOf and oneOf
	condition  *node      // of a branch: what a value must pass for it to apply
	kinds      kinds
	listed     bool // it has an enum or a const
}

type outliner struct {
	sources  *sources
	nodes    map[*library.Schema]*node
	outlines map[*library.Schema]*outline
}

func newOutline(c *compiled, sources *sources) *outline {
	o := outliner{sources, map[*library.Schema]*node{}, map[*library.Schema]*outline{}}
	for placed, node := range c.nodes {
		o.nodes[placed.schema] = node
	}
	root := o.outline(c.schema)
	for _, made := range o.outlines {
		for i, property := range made.properties {
			property.declarations(&made.declared.Fields[i].Holds, map[*outline]bool{})
		}
	}
	return root
}

func (o *outliner) outline(s *library.Schema) *outline {
	if known := o.outlines[s]; known != nil {
		return known
	}
	made := &outline{kinds: kindsOf(s.Types), listed: s.Enum != nil || s.Const != nil}
	o.outlines[s] = made
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		made.declared.Add(payload.Field{Name: name, Tags: o.tagsAt(property.Location)})
		made.properties = append(made.properties, o.outline(property))
	}
	if items, ok := s.Items.(*library.Schema); ok {
		made.items = o.outline(items)
	} else if s.Items2020 != nil {
		made.items = o.outline(s.Items2020)
	}
	for _, part := range append([]*library.Schema{s.Ref}, s.AllOf...) {
		if part != nil {
			made.parts = append(made.parts, o.outline(part))
		}
	}
	for _, branch := range slices.Concat(s.AnyOf, s.OneOf) {
		if condition := o.nodes[branch]; condition != nil {
			made.parts = append(made.parts, &outline{kinds: kindAny, condition: condition, parts: []*outline{o.outline(branch)}})
		}
	}
	return made
}

// tagsAt goes back to the schema's text, as the library drops the keywords that it does not know.
func (o *outliner) tagsAt(location string) []string {
	address, pointer, _ := strings.Cut(location, "#")
	value := o.sources.documents[address]
	for _, step := range strings.Split(pointer, "/")[1:] {
		step, _ = url.PathUnescape(step)
		switch outer := value.(type) {
		case map[string]any:
			value = outer[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		case []any:
			index, _ := strconv.Atoi(step)
			value = outer[index]
		}
	}
	keywords, _ := value.(map[string]any)
	return payload.TagsIn(keywords)
}

func (o *outline) declarations(found *[]*payload.Declaration, seen map[*outline]bool) {
	if o == nil || seen[o] {
		return
	}
	if seen[o] = true; len(o.properties) > 0 {
		*found = append(*found, &o.declared)
	}
	o.items.declarations(found, seen)
	for _, part := range o.parts {
		part.declarations(found, seen)
	}
}
