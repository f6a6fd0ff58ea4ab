package jsonschema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	library "github.com/santhosh-tekuri/jsonschema/v6"
)

// Registries store schemas that break their metaschema in ways that leave the
// meaning plain. Those are mended here; any other break is an error.

const (
	maxSchemaDepth  = 500
	maxNumberLength = 2000 // in digits, and as an exponent
)

var (
	draftURL   = regexp.MustCompile(`^(?:https?://)?(?:www\.)?json-schema\.org/(draft-0\d|draft/\d{4}-\d\d)/(?:hyper-)?schema(?:\.json)?/?#?$`)
	anchorName = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9._]*$`)

	holdSchemas = []string{
		"additionalItems", "additionalProperties", "allOf", "anyOf", "contains", "else", "if", "items", "not", "oneOf",
		"prefixItems", "propertyNames", "then", "unevaluatedItems", "unevaluatedProperties",
	}
	nameSchemas = []string{"$defs", "definitions", "dependencies", "dependentSchemas", "patternProperties", "properties"}
	counts      = []string{"maxContains", "maxItems", "maxLength", "maxProperties", "minContains", "minItems", "minLength", "minProperties"}
)

type tidier struct {
	*sources
	ids map[string]bool
}

// tidy mends a document in place, and returns its draft.
func (s *sources) tidy(document any) (*library.Draft, error) {
	if err := s.checkSize(document, 0); err != nil {
		return nil, err
	}
	t := tidier{s, map[string]bool{}}
	keywords, _ := document.(map[string]any)
	draft := t.dialect(keywords, s.draft)
	t.schema(document, draft, rootURL, true)
	return draft, nil
}

// checkSize refuses what the library would choke on.
func (s *sources) checkSize(value any, depth int) error {
	if depth > maxSchemaDepth {
		return fmt.Errorf("it is nested more than %d deep", maxSchemaDepth)
	}
	children, _ := value.([]any)
	switch value := value.(type) {
	case bool:
		s.schemas++
	case map[string]any:
		s.schemas++
		children = slices.Collect(maps.Values(value))
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(value.String()), "e")
		if power, _ := strconv.Atoi(exponent); len(value) > maxNumberLength || power > maxNumberLength || power < -maxNumberLength {
			return fmt.Errorf("it has a number whose length or exponent is over %d", maxNumberLength)
		}
	}
	if s.schemas > maxSchemas {
		return errTooManySchemas
	}
	for _, child := range children {
		if err := s.checkSize(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (t tidier) schema(value any, draft *library.Draft, base string, top bool) {
	if list, ok := value.([]any); ok {
		for _, item := range list {
			t.schema(item, draft, base, false)
		}
		return
	}
	keywords, ok := value.(map[string]any)
	if !ok {
		return
	}
	if own := t.dialect(keywords, draft); idOf(keywords) != "" {
		draft = own
	}
	base = t.identify(keywords, draft, base, top)
	if ref, ok := keywords["$ref"].(string); ok {
		// A reference's name means that reference, whatever $id is in force.
		if name, _, _ := strings.Cut(ref, "#"); name != "" && t.has(name) {
			keywords["$ref"] = resolve(baseURL, name) + ref[len(name):]
		}
	}
	mendAnnotations(keywords)
	mendAssertions(keywords, draft)
	for _, keyword := range holdSchemas {
		if child, ok := keywords[keyword]; ok {
			t.schema(child, draft, base, false)
		}
	}
	for _, keyword := range nameSchemas {
		children, _ := keywords[keyword].(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(children)) {
			t.schema(children[name], draft, base, false)
		}
	}
}

// dialect respells $schema as the library knows it, or drops one that names nothing that we have.
func (t tidier) dialect(keywords map[string]any, outer *library.Draft) *library.Draft {
	name, _ := keywords["$schema"].(string)
	if parts := draftURL.FindStringSubmatch(strings.TrimSpace(name)); parts != nil && drafts[parts[1]] != nil {
		keywords["$schema"] = drafts[parts[1]].String()
		return drafts[parts[1]]
	}
	if name != "" && t.has(name) {
		keywords["$schema"] = resolve(baseURL, name)
	} else {
		delete(keywords, "$schema")
	}
	return outer
}

// identify drops an $id that is malformed or taken, and returns the base URL of what is inside.
func (t tidier) identify(keywords map[string]any, draft *library.Draft, base string, top bool) string {
	keyword := "$id"
	if draft == library.Draft4 {
		keyword = "id"
	}
	id, _ := keywords[keyword].(string)
	delete(keywords, keyword)
	if _, err := url.Parse(id); err != nil || strings.Contains(id, `\`) {
		return base
	}
	name, fragment, _ := strings.Cut(id, "#")
	if address := resolve(base, name); name != "" && !t.ids[address] && (top || address != base) {
		t.ids[address], base = true, address
		keywords[keyword] = name
	} else {
		name = ""
	}
	if anchor := base + "#" + fragment; fragment != "" && fragment[0] != '/' && !t.ids[anchor] {
		t.ids[anchor] = true
		if draft != library.Draft2019 && draft != library.Draft2020 {
			keywords[keyword] = name + "#" + fragment
		} else if keywords["$anchor"] == nil && anchorName.MatchString(fragment) {
			keywords["$anchor"] = fragment
		}
	}
	return base
}

func dropUnless[T any](keywords map[string]any, names ...string) {
	for _, name := range names {
		if _, ok := keywords[name].(T); !ok {
			delete(keywords, name)
		}
	}
}

func mendAnnotations(keywords map[string]any) {
	dropUnless[string](keywords, "title", "description", "$comment", "contentEncoding", "contentMediaType")
	dropUnless[bool](keywords, "readOnly", "writeOnly", "deprecated")
	dropUnless[[]any](keywords, "examples")
}

func mendAssertions(keywords map[string]any, draft *library.Draft) {
	for _, keyword := range []string{"required", "type", "enum"} {
		if list, ok := keywords[keyword].([]any); ok {
			keywords[keyword] = withoutRepeats(list)
		}
	}
	if list, ok := keywords["required"].([]any); ok && len(list) == 0 {
		delete(keywords, "required")
	}
	for _, keyword := range counts {
		// The library would wrap a count that overflows. No record reaches this one.
		if count, ok := keywords[keyword].(json.Number); ok {
			if size, _ := count.Float64(); size > math.MaxInt32 {
				keywords[keyword] = json.Number(strconv.Itoa(math.MaxInt32))
			}
		}
	}
	for flag, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		// Draft 4's spelling, in a later draft or with no bound to modify.
		if exclusive, ok := keywords[flag].(bool); ok && (draft != library.Draft4 || keywords[bound] == nil) {
			if delete(keywords, flag); exclusive && keywords[bound] != nil {
				keywords[flag] = keywords[bound]
			}
		}
	}
}

func withoutRepeats(list []any) []any {
	var s Scratch
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(item any) bool {
		_, key := s.canonicalOf(item)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
