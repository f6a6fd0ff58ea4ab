package jsonschema

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// generator draws schemas and values from one small vocabulary, so that they often meet.
type generator struct {
	*rand.Rand
	draft int // an index into draftURLs
}

var (
	draftURLs = []string{draft4, draft6, draft7, draft2019, draft2020}
	someNames = []string{`"a"`, `"b"`, `"kind"`, `"a_rather_long_name"`, `"é"`}
	someTexts = []string{`""`, `"a"`, `"\u0061"`, `"b"`, `"ab"`, `"杭州"`, `"\ud83d\ude00"`, `"a\n\"b"`, `"a_rather_long_name"`}
	someNums  = []string{
		"0", "-0.0", "1", "1.0", "10e-1", "2", "-1", "1.5", "0.1", "0.3", "3", "1e2", "100",
		"9007199254740992", "9007199254740993", "0.99999999999999999", "1.00000000000000000001", "-123456789012345678901",
	}
)

func newGenerator(seed uint64) generator {
	return generator{rand.New(rand.NewPCG(seed, 7)), int(seed % uint64(len(draftURLs)))}
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) list(least int, item func() string) string {
	items := make([]string, least+g.IntN(3))
	for i := range items {
		items[i] = item()
	}
	return "[" + strings.Join(items, g.pick(",", ",", " ,\n")) + "]"
}

func (g generator) subset(from []string) []string {
	shuffled := slices.Clone(from)
	g.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	return shuffled[:1+g.IntN(3)]
}

func (g generator) members(names []string, value func() string) string {
	members := g.subset(names)
	for i := range members {
		members[i] += g.pick(":", ":", " : ") + value()
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) value(depth int) string {
	inner := func() string { return g.value(depth - 1) }
	switch kind := g.IntN(10); {
	case kind < 4 && depth > 0:
		return g.members(someNames, inner)
	case kind < 6 && depth > 0:
		return g.list(g.IntN(2), inner)
	case kind%3 == 0:
		return g.pick(someNums...)
	case kind%3 == 1:
		return g.pick(someTexts...)
	}
	return g.pick("null", "true", "false", "{}", "[ ]")
}

// document has definitions that recur only inside a value, since a cycle in place has no defined meaning.
func (g generator) document() string {
	return fmt.Sprintf(`{"$schema":%q,"definitions":{"leaf":%s,"tree":%s},"allOf":[%s]}`,
		draftURLs[g.draft], g.schema(0, nil), g.schema(2, []string{"leaf"}), g.schema(3, []string{"leaf", "tree"}))
}

func (g generator) schema(depth int, refs []string) string {
	if g.draft > 0 && g.IntN(10) == 0 {
		return g.pick("true", "false")
	}
	keywords := map[string]string{}
	if len(refs) > 0 && g.IntN(6) == 0 {
		keywords["$ref"] = `"#/definitions/` + g.pick(refs...) + `"`
	}
	for n := g.IntN(3); n >= 0 && (keywords["$ref"] == "" || g.draft >= 3); n-- {
		if depth > 0 && g.IntN(4) > 0 {
			g.applicator(keywords, depth-1, refs)
		} else {
			g.assertion(keywords)
		}
	}
	var members []string
	for keyword, value := range keywords {
		members = append(members, fmt.Sprintf("%q:%s", keyword, value))
	}
	slices.Sort(members)
	return "{" + strings.Join(members, ",") + "}"
}

func (g generator) names(from ...string) string { return "[" + strings.Join(g.subset(from), ",") + "]" }

func (g generator) assertion(keywords map[string]string) {
	switch g.IntN(10) {
	case 0, 1:
		keywords["type"] = g.names(`"object"`, `"array"`, `"string"`, `"number"`, `"integer"`, `"boolean"`, `"null"`)
	case 2:
		keywords["enum"] = g.names(`"a"`, `"b"`, "1", "1.5", "null", "true", `{"a":1}`, "[1]", "{}")
	case 3:
		keywords["const"] = g.value(g.IntN(2))
	case 4:
		keywords[g.pick("minimum", "maximum")] = g.pick(someNums...)
		if g.draft > 0 {
			keywords[g.pick("exclusiveMinimum", "exclusiveMaximum", "x")] = g.pick(someNums...)
		}
	case 5:
		keywords[g.pick(counts...)] = g.pick("0", "1", "2")
	case 6:
		keywords["required"] = g.names(someNames...)
	case 7:
		keywords["pattern"], keywords["multipleOf"] = g.pick(`"^a"`, `"b$"`, `"^[^a]{2}$"`), g.pick("0.1", "0.5", "2", "3")
	case 8:
		keywords["uniqueItems"] = "true"
	case 9:
		keywords[g.pick("dependencies", "dependentRequired")] = g.members(someNames, func() string { return g.names(someNames...) })
	}
}

func (g generator) applicator(keywords map[string]string, depth int, refs []string) {
	inPlace := func() string { return g.schema(g.IntN(depth+1), refs) }
	inside := func() string { return g.schema(g.IntN(depth+1), []string{"leaf", "tree"}) }
	switch g.IntN(12) {
	case 0, 1:
		keywords["properties"] = g.members(someNames, inside)
	case 2:
		keywords["patternProperties"] = g.members([]string{`"^a"`, `"n"`, `"."`}, inside)
	case 3:
		keywords[g.pick("additionalProperties", "items", "contains", "propertyNames")] = inside()
	case 4:
		keywords[g.pick("unevaluatedProperties", "unevaluatedItems")] = g.pick("false", inside())
	case 5:
		if g.draft == 4 {
			keywords["prefixItems"] = g.list(1, inside)
		} else {
			keywords["items"], keywords[g.pick("additionalItems", "x")] = g.list(1, inside), inside()
		}
	case 6, 7:
		keywords[g.pick("allOf", "anyOf", "oneOf")] = g.list(1, inPlace)
	case 8:
		keywords[g.pick("anyOf", "oneOf")] = g.list(2, func() string {
			tag := g.names(`"a"`, `"b"`, `"ab"`, "1")
			return g.pick(inPlace(), `{"enum":`+tag+`}`, `{"properties":{"kind":{"enum":`+tag+`},"a":`+inside()+`}}`, `{"properties":{"kind":{"enum":`+tag+`}}}`)
		})
	case 9:
		keywords["not"] = inPlace()
	case 10:
		keywords["if"], keywords[g.pick("then", "x")], keywords[g.pick("else", "y")] = inPlace(), inPlace(), inPlace()
	case 11:
		keywords[g.pick("dependencies", "dependentSchemas")] = g.members(someNames, inPlace)
	}
}
