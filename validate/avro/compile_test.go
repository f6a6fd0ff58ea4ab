package avro_test

import (
	"strings"
	"testing"

	"weir/validate/avro"
	"weir/validate/payload"
)

func sources(texts ...string) []payload.Source {
	refs := make([]payload.Source, len(texts))
	for i, text := range texts {
		refs[i] = payload.Source{Name: "ref", Text: text}
	}
	return refs
}

func TestSchemasThatRegistriesHoldCompile(t *testing.T) {
	one := func(attributes string) string {
		return `{"type":"record","name":"R","fields":[{"name":"f",` + attributes + `}]}`
	}
	money := record("shop.Money", `"int"`)
	for name, c := range map[string]struct {
		schema string
		size   int // of its one value that is all zeros
		refs   []string
	}{
		"default of the wrong branch": {one(`"type":["null","string"],"default":""`), 1, nil},
		"default too large":           {one(`"type":"double","default":1e999`), 8, nil},
		"default that is not finite":  {one(`"type":"float","default":-Infinity,"doc":"NaN"`), 4, nil},
		"odd attributes":              {one(`"type":"int","order":7,"aliases":"a b","doc":{},"Type":"double"`), 1, nil},
		"logical type on the field":   {one(`"type":"string","logicalType":"uuid"`), 1, nil},
		"repeated attribute":          {one(`"type":"int","type":"double"`), 8, nil},
		"type in a type":              {one(`"type":{"type":{"type":"float"}}`), 4, nil},
		"name in an object":           {one(`"type":{"type":"shop.Money"}`), 1, []string{money}},
		"comments":                    {"/* a */" + one(`"doc":"http://x \" /*", // "type":"int"`+"\n"+`"type":"float"`) + "// z", 4, nil},
		"byte order mark":             {"\ufeff" + `"float"`, 4, nil},
		"error":                       {`{"type":"error","name":"E","fields":[{"name":"a-b c","type":"float"}]}`, 4, nil},
		"odd names":                   {record("my-shop.1st$é", fixed("a-b", 2), `"my-shop.a-b"`), 4, nil},
		"null namespace":              {with(record("R", fixed("F", 2), `"F"`), `"namespace":null`), 4, nil},
		"short name from outside":     {record("a.R", `"F"`), 2, []string{fixed("F", 2)}},
		"own namespace first":         {record("a.R", `"F"`), 3, []string{fixed("a.F", 3), fixed("F", 2)}},
		"empty namespace":             {record("a.R", fixed("F", 1), with(fixed("F", 2), `"namespace":""`), `"F"`, `".F"`), 6, nil},
		"used before it is defined":   {record("a.R", `"F"`, fixed("F", 3)), 6, nil},
		"defined twice":               {record("R", money, money, `"shop.Money"`), 3, nil},
		"defined again, differently":  {record("R", `"F"`, fixed("F", 10), `"F"`), 21, []string{fixed("F", 1)}},
		"type named as a keyword":     {record("R", fixed("record", 2), `"record"`), 4, nil},
		"union with repeats":          {`["float","float",["null"]]`, 5, nil},
		"union of references":         {`["A","shop.Money"]`, 5, []string{money, record("A", `"float"`)}},
		"just a reference":            {`"shop.Money"`, 1, []string{money}},
		"references that share one": {record("R", `"A"`, `"B"`), 2,
			[]string{money, record("A", `"shop.Money"`), record("B", `"shop.Money"`)}},
		"references that each define one": {record("R", `"A"`, `"B"`), 2, []string{record("A", money), record("B", money)}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verdict(compile(t, c.schema, sources(c.refs...)...), zeros(c.size)); got != "" {
				t.Error(got)
			}
		})
	}
}

func TestBrokenSchemasAreExplained(t *testing.T) {
	for schema, want := range map[string]string{
		``:                             "schema is not JSON",
		`{"type":`:                     "schema is not JSON",
		`"int" "int"`:                  "text follows its end",
		`7`:                            "a type is missing",
		`{"type":"array"}`:             "a type is missing",
		record("a.R", `"Gone"`):        `type "a.Gone" is not defined`,
		`{"type":"record"}`:            `record has no "name"`,
		`{"type":"record","name":"R"}`: `record "R" has no list of "fields"`,
		`{"type":"enum","name":"E"}`:   `enum "E" has no list of "symbols"`,
		fixed("F", -1):                 `fixed "F" needs a "size"`,
		record("R", `null`):            `field "f0" of record "R" has no "type"`,
		strings.Repeat("[", 1<<20):     "exceeded max depth",
		`{"type":"record","name":"R","fields":[7]}`: `field 1 of record "R" has no "name"`,
	} {
		if _, err := avro.Compile(schema, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s got %v, want %q", schema, err, want)
		}
	}
	if _, err := avro.Compile(`"int"`, sources(`{`)); err == nil || !strings.HasPrefix(err.Error(), `reference "ref": `) {
		t.Errorf("a broken reference got %v", err)
	}
}

func TestNameAndIsBytes(t *testing.T) {
	for schema, want := range map[string]string{
		with(record("R"), `"namespace":"a.b"`):   "a.b.R",
		with(record("c.R"), `"namespace":"a.b"`): "c.R",
		fixed("bytes", 2):                        "bytes",
		threeSymbols:                             "E",
		logical("string", "uuid"):                "string",
		`["bytes"]`:                              "",
	} {
		if program := compile(t, schema); program.Name() != want || program.IsBytes() {
			t.Errorf("%s is named %q, want %q; IsBytes is %v", schema, program.Name(), want, program.IsBytes())
		}
	}
	for _, schema := range []string{`"bytes"`, `{"type":"bytes"}`, decimal(4)} {
		if !compile(t, schema).IsBytes() {
			t.Errorf("%s is not bytes", schema)
		}
	}
}
