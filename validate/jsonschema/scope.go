package jsonschema

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"

	library "github.com/santhosh-tekuri/jsonschema/v6"
)

// scope is what $dynamicRef and $recursiveRef mean along one way through the
// schemas. Each schema is lowered once for each scope that reaches it, so the
// evaluator sees only plain references. A nil scope has no anchors.
type scope struct {
	anchors map[string]*library.Schema // the outermost of each name
}

// recursiveAnchor stands for $recursiveAnchor, which has no name.
const recursiveAnchor = ""

func (s *scope) lookup(anchor string) *library.Schema {
	if s == nil {
		return nil
	}
	return s.anchors[anchor]
}

func (s *scope) recursiveTarget(static *library.Schema) *library.Schema {
	if static == nil || !static.RecursiveAnchor {
		return static
	}
	return cmp.Or(s.lookup(recursiveAnchor), static)
}

func (s *scope) dynamicTarget(ref *library.DynamicRef) *library.Schema {
	if ref == nil {
		return nil
	}
	if ref.Anchor == "" || ref.Ref.DynamicAnchor != ref.Anchor {
		return ref.Ref
	}
	return cmp.Or(s.lookup(ref.Anchor), ref.Ref)
}

type scopes struct {
	compiler *library.Compiler
	entered  map[entry]*scope
	err      error
}

type entry struct {
	outer    *scope
	resource string
}

func newScopes(compiler *library.Compiler) *scopes {
	return &scopes{compiler: compiler, entered: map[entry]*scope{}}
}

// enter adds the anchors of the schema's resource that the outer scope lacks.
func (ss *scopes) enter(outer *scope, schema *library.Schema) *scope {
	if schema.DraftVersion < 2019 {
		return outer
	}
	// The library exports neither a schema's resource nor a resource's anchors, only their locations.
	resource := reflect.ValueOf(schema).Elem().FieldByName("resource")
	key := entry{outer, location(resource)}
	if inner, ok := ss.entered[key]; ok {
		return inner
	}
	added := map[string]*library.Schema{}
	for name, anchored := range resource.Elem().FieldByName("dynamicAnchors").Seq2() {
		added[name.String()] = ss.at(location(anchored))
	}
	if resource.Elem().FieldByName("RecursiveAnchor").Bool() {
		added[recursiveAnchor] = ss.at(key.resource)
	}
	inner := outer
	if maps.DeleteFunc(added, func(name string, _ *library.Schema) bool { return outer.lookup(name) != nil }); len(added) > 0 {
		if outer != nil {
			maps.Copy(added, outer.anchors)
		}
		inner = &scope{added}
	}
	ss.entered[key] = inner
	return inner
}

func location(schema reflect.Value) string { return schema.Elem().FieldByName("Location").String() }

func (ss *scopes) at(location string) *library.Schema {
	schema, err := ss.compiler.Compile(location)
	if err != nil {
		ss.err = fmt.Errorf("resolving a dynamic anchor: %w", err)
	}
	return schema
}
