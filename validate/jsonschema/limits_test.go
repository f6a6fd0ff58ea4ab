package jsonschema

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"weir/internal/specimen"
)

const tooMuchWork = "takes too much work to check: simplify the schema's patterns or alternatives"

func nest(opening, core, closing string, depth int) string {
	return strings.Repeat(opening, depth) + core + strings.Repeat(closing, depth)
}

func series(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.NewReplacer("@+1", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(items, ",")
}

func TestPromise8Bounded_Depth(t *testing.T) {
	for _, schema := range append(readers, `{"items":{"$ref":"#"},"additionalProperties":{"$ref":"#"}}`) {
		program := mustCompile(t, schema)
		if got := judge(program, nest(`{"a":[`, "1", "]}", testDepth/2)); got != "" {
			t.Errorf("%s: %s", schema, got)
		}
		for _, record := range []string{nest(`{"a":[`, "[]", "]}", testDepth/2), nest("[", "{}", "]", testDepth), strings.Repeat("[", 1<<20)} {
			if got := judge(program, record); !strings.HasSuffix(got, "is nested more than 200 deep") {
				t.Errorf("%s: %s", schema, got)
			}
		}
	}
	fault := mustCompile(t, "true").Check([]byte(strings.Repeat("[", 1<<20)), 1<<30, new(Scratch))
	if !strings.HasSuffix(describeFault(fault), "more than 10000 deep") {
		t.Error(describeFault(fault))
	}
}

func TestPromise8Bounded_Work(t *testing.T) {
	doubling := `{"$ref":"#/definitions/0","definitions":{"60":{"minimum":1,"maxItems":9},` +
		series(60, `"@":{"allOf":[{"$ref":"#/definitions/@+1"},{"$ref":"#/definitions/@+1"}]}`) + `}}`
	text := `"` + strings.Repeat("a", 60) + `!"`
	for _, c := range []struct{ schema, record string }{
		{`{"pattern":"^(?=a)(a+)+$"}`, text},
		{`{"not":{"pattern":"^(?=a)(a+)+$"}}`, text},
		{`{"patternProperties":{"^(?=a)(a+)+$":false}}`, `{` + text + `:1}`},
		{`{"patternProperties":{"a":{"$ref":"#"},".":{"$ref":"#"}}}`, nest(`{"a":`, "1", "}", 60)},
		{`{"items":{"$ref":"#"},"contains":{"$ref":"#"}}`, nest("[", "1", "]", 60)},
		{`{` + in2020 + `"unevaluatedItems":true,` + doubling[1:], `[1]`},
		{`{"anyOf":[` + series(2000, `{"maxLength":@}`) + `]}`, `"` + strings.Repeat("a", 4000) + `"`},
		{`{"anyOf":[` + series(2000, `{"type":"integer","minimum":@}`) + `]}`, "0." + strings.Repeat("1", 4000)},
	} {
		if got := judge(mustCompile(t, c.schema), c.record); !strings.HasSuffix(got, tooMuchWork) {
			t.Errorf("%.80s: %q", c.schema, got)
		}
	}
	expect(t, []verdictCase{{doubling, "2", ""}, {doubling, "0", "$ must be at least 1"}})
}

func TestHonestRecordsStayWithinTheWorkLimit(t *testing.T) {
	expression := `{"oneOf":[{"type":"number"},` + series(8, `{"type":"object","properties":{"args":{"items":{"$ref":"#"}},"op":{"const":@}}}`) + `]}`
	tagged := strings.NewReplacer(`"const":`, `"const":"`, `}}},`, `"}}},`, `}}}]`, `"}}}]`).Replace(expression)
	expect(t, []verdictCase{
		{expression, nest(`{"args":[1,`, "2", `],"op":7}`, 99), ""},
		{expression, `{"args":[` + series(300, nest(`{"args":[`, "@", `],"op":7}`, 10)) + `],"op":7}`, ""},
		{tagged, nest(`{"args":[1,`, `2`+strings.Repeat("0", 20_000), `],"op":"7"}`, 99), ""},
		{`{"items":{"oneOf":[` + series(2000, `{"const":"@","title":"@"}`) + `]}}`, "[" + series(2000, `"@"`) + "]", ""},
		{`{"items":{"oneOf":[` + series(1000, `{"properties":{"t":{"const":"@"}}}`) + `]}}`, "[" + series(1000, `{"t":"@"}`) + "]", ""},
		{`{"uniqueItems":true}`, "[" + series(50_000, `{"a":@}`) + "]", ""},
		{`{"uniqueItems":true,"items":{"$ref":"#"}}`, nest("[", series(2000, "@"), "]", 50), ""},
		{`{"pattern":"^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$"}`, `"` + strings.Repeat("abcd", 1<<18) + `"`, ""},
		{`{"pattern":"^(a+)+$"}`, `"` + strings.Repeat("a", 1000) + `!"`, "$ must match the pattern ^(a+)+$"},
	})
}

func TestReferenceCyclesEnd(t *testing.T) {
	const endless = "$ cannot be checked: its schema refers to itself without end"
	const mutual = `"definitions":{"a":{"anyOf":[{"$ref":"#/definitions/b"},{"type":"string"}]},"b":{"anyOf":[{"$ref":"#/definitions/a"},{"type":"null"}]}}`
	expect(t, []verdictCase{
		{`{"$ref":"#"}`, `1`, endless},
		{`{"allOf":[{"$ref":"#/definitions/a"}],"definitions":{"a":{"$ref":"#"}}}`, `{}`, endless},
		{`{"items":[{"$ref":"#/definitions/a"},{"$ref":"#/definitions/b"}],` + mutual + `}`, `[null,"a"]`, ""},
	})
}

func TestPromise8Bounded_Scratch(t *testing.T) {
	const count = 200_000
	for _, c := range []struct{ schema, record string }{
		{`true`, `{` + manyMembers(count) + `"":0}`},
		{`true`, `"` + strings.Repeat(`a\n`, 4*count) + `"`},
		{`{"uniqueItems":true}`, `[` + strings.Repeat("1,", count) + `1]`},
		{`{"const":{}}`, `{"a":1,"b":[` + strings.Repeat("1,", count) + `1]}`},
	} {
		var s Scratch
		s.begin([]byte(c.record), testDepth)
		s.value(mustCompile(t, c.schema).root, 0)
		if used := s.footprint(); used <= maxKeptBytes || used > 16*len(c.record) {
			t.Errorf("%s: %d bytes of scratch for a record of %d", c.schema, used, len(c.record))
		}
		if s.finish(); s.footprint() > maxKeptBytes || s.data != nil {
			t.Errorf("%s: %d bytes are kept", c.schema, s.footprint())
		}
	}
}

func TestProgramsAreSmall(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	mustCompile(t, specimen.JSONSchema) // builds the formats, which all programs share
	programs, before := make([]*Program, 100), heap()
	for i := range programs {
		programs[i] = mustCompile(t, specimen.JSONSchema)
	}
	size := (heap() - before) / len(programs)
	if t.Logf("%d bytes", size); size > 8<<10 {
		t.Errorf("the order's program takes %d bytes", size)
	}
	runtime.KeepAlive(programs)
}
