package avro_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"weir/validate/payload"
)

// A shape is the tests' own model of a type, from which they write values.
type shape struct {
	kind      string // an Avro type, or a logical type that constrains values
	name      string // the full name, or else the underlying type: a union may have each only once
	size      int    // of a fixed or an enum
	precision int
	members   []*shape
}

// A sample is a generated schema.
type sample struct {
	shape *shape
	text  string
	refs  []payload.Source
}

type generator struct {
	*rand.Rand
	named []*shape // finished, so free to use anywhere
	open  []*shape // records being defined, which may only be used where a value can leave them out
	count int
	// quirky adds what only Java's parser is sure to take: references, invalid logical types, comments, bad defaults.
	quirky bool
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 3))} }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) sample() sample {
	var s sample
	for g.quirky && g.IntN(4) == 0 {
		ref, text := g.record("", 2)
		s.refs = append(s.refs, payload.Source{Name: ref.name, Text: text})
	}
	if g.IntN(4) == 0 {
		s.shape, s.text = g.anyType("", 4, false)
	} else {
		s.shape, s.text = g.record("", 4)
	}
	return s
}

func (g *generator) anyType(space string, depth int, avoidable bool) (*shape, string) {
	switch choice := g.IntN(16); {
	case choice == 0 && len(g.named) > 0:
		return g.use(space, pick(g, g.named...))
	case choice == 1 && avoidable && len(g.open) > 0:
		return g.use(space, pick(g, g.open...))
	case depth == 0 || choice < 9:
		return g.scalar(space)
	case choice < 11:
		return g.record(space, depth)
	case choice < 13:
		items, text := g.anyType(space, depth-1, true)
		if choice == 11 {
			return &shape{kind: "map", name: "map", members: []*shape{items}}, mapOf(text)
		}
		return &shape{kind: "array", name: "array", members: []*shape{items}}, arrayOf(text)
	default:
		return g.union(space, depth)
	}
}

func (g *generator) use(space string, named *shape) (*shape, string) {
	if short, ok := strings.CutPrefix(named.name, space+"."); ok && !strings.Contains(short, ".") && g.IntN(2) == 0 {
		return named, `"` + short + `"`
	}
	return named, `"` + named.name + `"`
}

// define names a type in one of the three ways, and returns the attributes that say so and its namespace.
func (g *generator) define(s *shape, space string) (attributes, own string) {
	g.count++
	short, other := fmt.Sprint("T", g.count), pick(g, "a", "a.b", "c")
	switch choice := g.IntN(3); {
	case choice == 0 && space != "":
		attributes, own = fmt.Sprintf(`"name":%q`, short), space
	case choice == 1:
		attributes, own = fmt.Sprintf(`"name":"%s.%s","namespace":"ignored"`, other, short), other
	default:
		attributes, own = fmt.Sprintf(`"name":%q,"namespace":%q`, short, other), other
	}
	s.name = own + "." + short
	return attributes, own
}

func (g *generator) record(space string, depth int) (*shape, string) {
	s := &shape{kind: "record"}
	attributes, space := g.define(s, space)
	g.open = append(g.open, s)
	fields := make([]string, pick(g, 0, 1, 2, 3, 4, 6, 8))
	if g.IntN(8) == 0 {
		fields, depth = make([]string, 15+g.IntN(30)), min(depth, 2)
	}
	for i := range fields {
		member, text := g.anyType(space, depth-1, false)
		s.members = append(s.members, member)
		if g.quirky {
			text += pick(g, "", "", `,"default":[{}]`, `/* "type":"int" */`, "// }\n")
		}
		fields[i] = fmt.Sprintf(`{"name":"f%d","type":%s}`, i, text)
	}
	g.open, g.named = g.open[:len(g.open)-1], append(g.named, s)
	return s, fmt.Sprintf(`{"type":"record",%s,"fields":[%s]}`, attributes, strings.Join(fields, ","))
}

func (g *generator) union(space string, depth int) (*shape, string) {
	s := &shape{kind: "union", name: "union"}
	var texts []string
	branches := pick(g, 1, 2, 2, 2, 2, 3, 5)
	null := g.IntN(branches + 1) // past the end for a union without it
	for len(texts) < branches {
		branch, text, defined := &shape{kind: "null", name: "null"}, `"null"`, len(g.named)
		if len(texts) != null {
			branch, text = g.anyType(space, depth-1, null < branches)
			if branch.kind == "union" || branch.kind == "null" ||
				slices.ContainsFunc(s.members, func(other *shape) bool { return other.name == branch.name }) {
				g.named = g.named[:defined]
				continue
			}
		}
		s.members, texts = append(s.members, branch), append(texts, text)
	}
	return s, "[" + strings.Join(texts, ",") + "]"
}

func (g *generator) scalar(space string) (*shape, string) {
	switch g.IntN(10) {
	case 0:
		s := &shape{kind: "enum", size: pick(g, 1, 3, 64, 70)}
		attributes, _ := g.define(s, space)
		g.named = append(g.named, s)
		return s, with(enum(s.size), attributes)
	case 1:
		return g.fixed(space)
	case 2, 3:
		return g.logical()
	}
	name := pick(g, "null", "boolean", "int", "int", "long", "long", "float", "double", "bytes", "string", "string", "string")
	return &shape{kind: name, name: name}, fmt.Sprintf(pick(g, `%q`, `{"type":%q}`), name)
}

func (g *generator) fixed(space string) (*shape, string) {
	s := &shape{kind: "fixed", size: pick(g, 0, 1, 3, 8, 12, 16, 130, 300)}
	attributes, _ := g.define(s, space)
	g.named = append(g.named, s)
	switch plain := g.IntN(2) == 0; {
	case plain || s.size == 0:
	case s.size == 12:
		attributes += `,"logicalType":"duration"`
	case s.size == 16:
		attributes += `,"logicalType":"uuid"`
	case g.quirky && g.IntN(4) == 0:
		attributes += fmt.Sprintf(`,"logicalType":"decimal","precision":%d`, 3*s.size)
	default:
		s.kind, s.precision = "decimal", 1+g.IntN(2*s.size)
		attributes += fmt.Sprintf(`,"logicalType":"decimal","precision":%d`, s.precision)
	}
	return s, fmt.Sprintf(`{"type":"fixed",%s,"size":%d}`, attributes, s.size)
}

func (g *generator) logical() (*shape, string) {
	if g.IntN(3) == 0 {
		precision := 1 + g.IntN(40)
		if g.quirky && g.IntN(4) == 0 {
			return &shape{kind: "bytes", name: "bytes"}, with(decimal(precision), pick(g, `"scale":41`, `"scale":-1`, `"scale":"1"`))
		}
		return &shape{kind: "decimal", name: "bytes", precision: precision}, with(decimal(precision), `"scale":1`)
	}
	choices := [][3]string{ // the base, the logical type, and what values must be
		{"string", "uuid", "uuid"}, {"int", "time-millis", "time-millis"}, {"long", "time-micros", "time-micros"},
		{"bytes", "big-decimal", "big-decimal"}, {"int", "date", "int"}, {"long", "timestamp-millis", "long"},
		{"long", "local-timestamp-micros", "long"}, {"string", "unheard-of", "string"},
	}
	if g.quirky {
		choices = append(choices, [3]string{"long", "time-millis", "long"}, [3]string{"bytes", "uuid", "bytes"})
	}
	choice := pick(g, choices...)
	return &shape{kind: choice[2], name: choice[0]}, logical(choice[0], choice[1])
}
