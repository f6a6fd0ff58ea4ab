package jsonschema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"weir/validate/payload"
)

func TestSchemasThatRegistriesAccept(t *testing.T) {
	for _, c := range []struct{ schema, good, bad string }{
		{`{"items":[{"type":"null"}],"if":{"minItems":2},"then":false}`, `[null]`, `[null,1]`}, // draft-07 by default
		{"\uFEFF" + `{"type":"null"}`, `null`, `1`},
		{`{"$schema":"https://json-schema.org/draft-07/schema","const":1}`, `1`, `2`},
		{`{"$schema":"http://json-schema.org/draft/2020-12/schema#","prefixItems":[false]}`, `[]`, `[1]`},
		{`{"$schema":"json-schema.org/draft-04/hyper-schema","const":1,"type":"number"}`, `2`, `""`},
		{`{"$schema":"http://json-schema.org/schema#","items":[false]}`, `[]`, `[1]`},
		{`{"$schema":"https://schemas.example/our-own","type":"null"}`, `null`, `1`},
		{`{"type":"integer","connect.type":"int32","connect.index":0,"connect.parameters":{"$ref":"x"},"confluent:tags":["PII"],"javaType":"a.B"}`, `1`, `1.5`},
		{`{"type":"string","default":3,"description":null,"title":7,"examples":"a","readOnly":"yes"}`, `""`, `3`},
		{`{"pattern":"^(?!\\s)[\\u0020-\\u007e]{1,2000}$"}`, `"a b"`, `" a"`},
		{`{"$id":"Order event","properties":{"a":{"$ref":"#/definitions/a"}},"definitions":{"a":false}}`, `{}`, `{"a":1}`},
		{`{"$id":"urn:shop:order","items":{"$ref":"#/definitions/a"},"definitions":{"a":false}}`, `[]`, `[1]`},
		{`{"$id":"http://%zz/","type":"null"}`, `null`, `1`},
		{`{"$id":7,"id":"x","properties":{"id":{"type":"null"},"$id":false}}`, `{"id":null}`, `{"$id":1}`},
		{`{"$id":"http://a.example/a","properties":{"a":{"$id":"http://a.example/a"},"b":{"$id":"b"},"c":{"$id":"b","type":"null"}}}`, `{}`, `{"c":1}`},
		{`{"properties":{"a":{"$id":"#item"},"b":{"$id":"#item","type":"null"}}}`, `{}`, `{"b":1}`},
		{`{` + in2020 + `"$id":"http://a.example/a#top","properties":{"a":{"$id":"#/properties/a","type":"null"}}}`, `{}`, `{"a":1}`},
		{`{"items":{"$ref":"#/$defs/Map«a, b»"},"$defs":{"Map«a, b»":{"type":"null"}}}`, `[null]`, `[1]`},
		{`{"$ref":"#/definitions/a","const":1,"definitions":{"a":{"type":"null"}}}`, `null`, `1`},
		{`{"required":["a","a"],"type":["object","object"]}`, `{"a":1}`, `{}`},
		{`{"$schema":"` + draft4 + `","required":[],"enum":[1,1.0],"exclusiveMinimum":false}`, `1`, `2`},
		{`{"minimum":0,"exclusiveMinimum":true}`, `1`, `0`},
		{`{"maxLength":18446744073709551615,"minLength":1}`, `"a"`, `""`},
		{`{"maximum":1.7976931348623157E308}`, `1e308`, `1e309`},
		{`{"$ref":"` + draft7 + `"}`, `{"pattern":"(?=a)"}`, `{"type":1}`},
		{`{"$ref":"` + draft2020 + `"}`, `{"items":{"type":"null"}}`, `{"items":{"type":1}}`},
	} {
		program := mustCompile(t, c.schema)
		if good, bad := judge(program, c.good), judge(program, c.bad); good != "" || bad == "" {
			t.Errorf("%s: %q on %s, and %q on %s", c.schema, good, c.good, bad, c.bad)
		}
	}
}

func references(namesAndTexts ...string) (refs []payload.Source) {
	for i := 0; i < len(namesAndTexts); i += 2 {
		refs = append(refs, payload.Source{Name: namesAndTexts[i], Text: namesAndTexts[i+1]})
	}
	return refs
}

func TestReferences(t *testing.T) {
	const null = `{"type":"null"}`
	for name, c := range map[string]struct {
		keywords string
		refs     []payload.Source
	}{
		"a relative name":      {`"items":{"$ref":"a.json"}`, references("a.json", null)},
		"a URL":                {`"items":{"$ref":"https://a.example/a#"}`, references("https://a.example/a", null)},
		"a subject":            {`"items":{"$ref":":.shop:a b-value"}`, references(":.shop:a b-value", null)},
		"a part":               {`"items":{"$ref":"./a.json#/$defs/n"}`, references("a.json", `{"$defs":{"n":`+null+`}}`)},
		"a name under an $id":  {`"$id":"https://a.example/x/","items":{"$ref":"a.json"}`, references("a.json", null)},
		"a name under a URN":   {`"$id":"urn:a:b","items":{"$ref":"a.json"}`, references("a.json", null)},
		"relative to the $id":  {`"$id":"https://a.example/x/y","items":{"$ref":"../a"}`, references("https://a.example/a", null)},
		"a name, spelt out":    {`"$id":"https://a.example/x","items":{"$ref":"https://a.example/a"}`, references("a", null)},
		"the reference's $id":  {`"items":{"$ref":"https://a.example/a"}`, references("a", `{"$id":"https://a.example/a","type":"null"}`)},
		"one folder, repeated": {`"items":{"$ref":"x/a"}`, references("x/a", `{"$ref":"x/b"}`, "x/b", `{"$ref":"c"}`, "x/c", null)},
		"a cycle":              {`"items":{"$ref":"x/a"}`, references("x/a", `{"type":"null","items":{"$ref":"x/a"}}`)},
		"the first of a name":  {`"items":{"$ref":"a"}`, references("a", null, "a", "true", "unused", "not JSON")},
		"the root's draft":     {in2020 + `"$ref":"a"`, references("a", "\uFEFF"+`{"prefixItems":[`+null+`]}`)},
		"its own draft":        {in2020 + `"$ref":"a"`, references("a", `{"$schema":"`+draft4+`","items":[`+null+`]}`)},
		"two share a third":    {`"items":{"allOf":[{"$ref":"a"},{"$ref":"b"}]}`, references("a", `{"$ref":"c"}`, "c", null, "b", `{"$ref":"c"}`, "c", null)},
		"$dynamicRef": {in2020 + `"$ref":"list","$defs":{"item":{"$dynamicAnchor":"item","type":"null"}}`,
			references("list", `{"items":{"$dynamicRef":"#item"},"$defs":{"item":{"$dynamicAnchor":"item"}}}`)},
		"$recursiveRef": {in2019 + `"$recursiveAnchor":true,"$ref":"tree","type":["array","null"]`,
			references("tree", `{"$recursiveAnchor":true,"items":{"$recursiveRef":"#"}}`)},
	} {
		t.Run(name, func(t *testing.T) {
			program := mustCompile(t, "{"+c.keywords+"}", c.refs...)
			if good, bad := judge(program, "[null]"), judge(program, "[1]"); good != "" || !strings.HasPrefix(bad, "$[0] must be") {
				t.Errorf("%q and %q", good, bad)
			}
		})
	}
}

func TestReferencesNeverComeFromDisk(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.json")
	if err := os.WriteFile(file, []byte("true"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(file))
	for _, ref := range []string{"a.json", file, "file://" + file} {
		if _, err := Compile(`{"$ref":"`+filepath.ToSlash(ref)+`"}`, nil); err == nil || !strings.Contains(err.Error(), "no reference of that name") {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func TestBrokenSchemasSayWhy(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":`:                              "it is not JSON",
		`3`:                                     "got number, want boolean or object",
		`{"properties":{"a":{"type":"strng"}}}`: "it breaks its draft's rules at '/properties/a/type'",
		`{"pattern":"("}`:                       "a ( has no )",
		`{"anyOf":[` + series(maxPatterns+1, `{"pattern":"@"}`) + `]}`: "more than 2000 different patterns",
		`{"multipleOf":0}`:                             "/multipleOf",
		`{"$ref":"#/definitions/a"}`:                   `"#/definitions/a" not found`,
		`{"$ref":"missing.json"}`:                      `"missing.json": the schema has no reference of that name`,
		`{"$ref":"broken"}`:                            "broken# breaks its draft's rules at '/minimum'",
		`{"multipleOf":1e999999999}`:                   "a number whose length or exponent is over 2000",
		nest(`{"not":`, "true", "}", 2000):             "nested more than 500 deep",
		`{"anyOf":[` + series(maxSchemas, "{}") + `]}`: "more than 30000 subschemas",
	} {
		if _, err := Compile(schema, references("broken", `{"minimum":"1"}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: %v, want %s", schema, err, want)
		}
	}
}

func TestNameIsTheTitle(t *testing.T) {
	for schema, want := range map[string]string{
		`{"title":"shop.Order"}`: "shop.Order", `true`: "", `{}`: "",
		`{"title":"Order","$ref":"#/definitions/a","definitions":{"a":{"title":"Inner"}}}`: "Order",
	} {
		if got := mustCompile(t, schema).Name(); got != want {
			t.Errorf("%s is named %q", schema, got)
		}
	}
}
