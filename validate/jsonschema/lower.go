package jsonschema

import (
	"maps"
	"math/rand/v2"
	"slices"

	library "github.com/santhosh-tekuri/jsonschema/v6"
)

// lowering turns the library's schemas into nodes, and keeps nothing of them.
type lowering struct {
	scopes   *scopes
	patterns patterns
	nodes    map[placed]*node
	order    []placed
	salt     uint16 // random, so that programs sharing a Scratch seldom spoil each other's guesses
}

// placed is a schema in a dynamic scope.
type placed struct {
	schema *library.Schema
	scope  *scope
}

func lower(root *library.Schema, compiler *library.Compiler, patterns patterns) (*node, map[placed]*node, error) {
	l := lowering{scopes: newScopes(compiler), patterns: patterns, nodes: map[placed]*node{}, salt: uint16(rand.Uint32())}
	top := l.node(root, nil)
	var nodes []*node
	for len(nodes) < len(l.order) { // filling one node may add others
		if len(nodes) >= maxSchemas {
			return nil, nil, errTooManySchemas
		}
		next := l.order[len(nodes)]
		n := l.nodes[next]
		*n = l.fill(next)
		nodes = append(nodes, n)
	}
	simplify(nodes)
	return top, l.nodes, l.scopes.err
}

// node returns a schema's node, which is filled in later: schemas may form cycles.
func (l *lowering) node(schema *library.Schema, outer *scope) *node {
	if schema == nil {
		return nil
	}
	if schema.Bool != nil {
		return boolean(*schema.Bool)
	}
	key := placed{schema, l.scopes.enter(outer, schema)}
	if l.nodes[key] == nil {
		l.nodes[key], l.order = new(node), append(l.order, key)
	}
	return l.nodes[key]
}

func boolean(passes bool) *node {
	if passes {
		return anything
	}
	return nothing
}

func (l *lowering) list(schemas []*library.Schema, outer *scope) (nodes []*node) {
	for _, schema := range schemas {
		if schema != nil {
			nodes = append(nodes, l.node(schema, outer))
		}
	}
	return nodes
}

// either is for the keywords that the library keeps as a boolean or a schema.
func (l *lowering) either(value any, outer *scope) *node {
	if passes, ok := value.(bool); ok {
		return boolean(passes)
	}
	schema, _ := value.(*library.Schema)
	return l.node(schema, outer)
}

func (l *lowering) fill(p placed) node {
	s, scope := p.schema, p.scope
	c := new(combination)
	if s.Ref != nil && s.DraftVersion < 2019 { // its siblings are ignored
		c.all = []*node{l.node(s.Ref, scope)}
		return node{kinds: kindAny, combination: c}
	}
	own := &node{kinds: kindsOf(s.Types), text: l.stringRules(s), number: newNumberRules(s), object: l.objectRules(p), array: l.arrayRules(p)}
	c.all = append(c.all, own)
	if s.Enum != nil {
		own.confine(s.Enum.Values)
	}
	if s.Const != nil {
		if s.Enum != nil {
			own = &node{kinds: kindAny}
			c.all = append(c.all, own)
		}
		own.confine([]any{*s.Const})
	}
	references := []*library.Schema{s.Ref, scope.recursiveTarget(s.RecursiveRef), scope.dynamicTarget(s.DynamicRef)}
	c.all = append(c.all, l.list(append(references, s.AllOf...), scope)...)
	if len(s.AnyOf) > 0 {
		c.unions = append(c.unions, union{branches: l.list(s.AnyOf, scope)})
	}
	if len(s.OneOf) > 0 {
		c.unions = append(c.unions, union{branches: l.list(s.OneOf, scope), exclusive: true})
	}
	c.not, c.conditions = l.node(s.Not, scope), l.conditions(p)
	c.unevaluatedProperties, c.unevaluatedItems = l.node(s.UnevaluatedProperties, scope), l.node(s.UnevaluatedItems, scope)
	return node{kinds: kindAny, combination: c}
}

func kindsOf(types *library.Types) (set kinds) {
	if types == nil {
		return kindAny
	}
	for _, name := range kindNames {
		if slices.Contains(types.ToStrings(), name.keyword) {
			set |= name.kinds
		}
	}
	return set
}

func (l *lowering) conditions(p placed) (conditions []condition) {
	s := p.schema
	if s.If != nil {
		conditions = append(conditions, condition{l.node(s.If, p.scope), l.node(s.Then, p.scope), l.node(s.Else, p.scope)})
	}
	for _, dependents := range []map[string]*library.Schema{s.DependentSchemas, valuesOfType[*library.Schema](s.Dependencies)} {
		for _, name := range slices.Sorted(maps.Keys(dependents)) {
			present := l.objectRules(placed{schema: &library.Schema{Required: []string{name}}})
			conditions = append(conditions, condition{test: &node{kinds: kindObject, object: present}, then: l.node(dependents[name], p.scope)})
		}
	}
	return conditions
}

func valuesOfType[T any](mixed map[string]any) map[string]T {
	typed := map[string]T{}
	for name, value := range mixed {
		if value, ok := value.(T); ok {
			typed[name] = value
		}
	}
	return typed
}
