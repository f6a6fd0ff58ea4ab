package avro

import (
	"errors"
	"fmt"
	"strings"

	"weir/validate/payload"
)

// A parser reads only what decides how values are encoded. It does not look at defaults, aliases
// or the spelling of names, because registries store schemas that get those wrong.
type parser struct {
	spaces  map[string]*namespace
	forward []forwardUse
	sealed  payload.Sealed
}

// A forwardUse is a name that was used before any definition of it.
type forwardUse struct {
	slot  **node
	name  string
	space *namespace
}

// parseText fills the slot with a schema's type, or leaves that to resolveForward.
func (p *parser) parseText(text string, slot **node) error {
	value, err := decodeJSON(text)
	if err != nil {
		return err
	}
	return p.parse(value, p.namespace(""), slot)
}

func (p *parser) parse(value any, space *namespace, slot **node) error {
	switch value := value.(type) {
	case string:
		p.use(value, space, slot)
		return nil
	case []any:
		*slot = &node{kind: kindUnion}
		return p.parseMembers(*slot, space, value...)
	case map[string]any:
		return p.parseObject(value, space, slot)
	default:
		return errors.New("a type is missing, or is not a name, an object or a list")
	}
}

func (p *parser) parseObject(schema object, space *namespace, slot **node) error {
	typeName, _ := schema.text("type")
	if primitive, ok := primitives[typeName]; ok {
		*slot = &node{kind: primitive}
		(*slot).annotate(schema)
		return nil
	}
	switch typeName {
	case "array":
		*slot = &node{kind: kindArray}
		return p.parseMembers(*slot, space, schema["items"])
	case "map":
		*slot = &node{kind: kindMap}
		return p.parseMembers(*slot, space, schema["values"])
	case "record", "error", "enum", "fixed":
		return p.parseNamed(schema, typeName, space, slot)
	default: // {"type": "shop.Order"} and the like, which older parsers take as the type inside
		return p.parse(schema["type"], space, slot)
	}
}

func (p *parser) parseMembers(parent *node, space *namespace, types ...any) error {
	parent.members = make([]member, len(types))
	for i, value := range types {
		if err := p.parse(value, space, &parent.members[i].node); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) parseNamed(schema object, typeName string, space *namespace, slot **node) error {
	name, ok := schema.text("name")
	if !ok {
		return fmt.Errorf(`%s has no "name"`, typeName)
	}
	if own, ok := schema.text("namespace"); ok {
		space = p.namespace(own)
	}
	named := new(node)
	named.space, named.name = p.split(name, space)
	// A name that is defined again means the newer definition from here on.
	named.space.types[named.name], *slot = named, named

	switch typeName {
	case "enum":
		symbols, ok := schema.list("symbols")
		if !ok {
			return fmt.Errorf(`enum %q has no list of "symbols"`, name)
		}
		named.kind, named.size, named.symbols = kindEnum, len(symbols), payload.Texts(symbols)
	case "fixed":
		if named.size, ok = schema.count("size"); !ok {
			return fmt.Errorf(`fixed %q needs a "size" from 0 to 2147483647`, name)
		}
		named.kind = kindFixed
		named.annotate(schema)
	default:
		named.kind = kindRecord
		return p.parseFields(schema, named)
	}
	return nil
}

func (p *parser) parseFields(schema object, record *node) error {
	fields, ok := schema.list("fields")
	if !ok {
		return fmt.Errorf(`record %q has no list of "fields"`, record.name)
	}
	record.members = make([]member, len(fields))
	for i, value := range fields {
		field, _ := value.(map[string]any)
		if record.members[i].name, ok = object(field).text("name"); !ok {
			return fmt.Errorf(`field %d of record %q has no "name"`, i+1, record.name)
		}
		if field["type"] == nil {
			return fmt.Errorf(`field %q of record %q has no "type"`, record.members[i].name, record.name)
		}
		if err := p.parse(field["type"], record.space, &record.members[i].node); err != nil {
			return err
		}
		member := &record.members[i]
		member.tags = payload.TagsIn(field)
		if p.sealed != nil && p.sealed(record.space.fullName(record.name)+"."+member.name, member.tags) {
			member.node.seal()
		}
	}
	return nil
}

func (p *parser) use(name string, space *namespace, slot **node) {
	if primitive, ok := primitives[name]; ok {
		*slot = &node{kind: primitive}
	} else if *slot = p.find(name, space); *slot == nil {
		p.forward = append(p.forward, forwardUse{slot, name, space})
	}
}

func (p *parser) resolveForward() error {
	for _, use := range p.forward {
		if *use.slot = p.find(use.name, use.space); *use.slot == nil {
			space, name := p.split(use.name, use.space)
			return fmt.Errorf("type %q is not defined: define it, or add a reference to its schema", space.fullName(name))
		}
	}
	return nil
}

// find tries a short name in the enclosing namespace and then, as Java does, in none.
func (p *parser) find(name string, enclosing *namespace) *node {
	space, short := p.split(name, enclosing)
	if found := space.types[short]; found != nil {
		return found
	}
	return p.namespace("").types[name]
}

func (p *parser) split(name string, enclosing *namespace) (*namespace, string) {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return p.namespace(name[:dot]), name[dot+1:]
	}
	return enclosing, name
}

func (p *parser) namespace(name string) *namespace {
	if p.spaces[name] == nil {
		p.spaces[name] = &namespace{name: name, types: map[string]*node{}}
	}
	return p.spaces[name]
}
