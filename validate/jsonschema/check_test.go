package jsonschema

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"weir/internal/specimen"
)

type verdictCase struct{ schema, record, want string }

func expect(t *testing.T, cases []verdictCase) {
	t.Helper()
	for _, c := range cases {
		if got := judge(mustCompile(t, c.schema), c.record); got != c.want {
			t.Errorf("%.200s on %.100s\n got %q\nwant %q", c.schema, c.record, got, c.want)
		}
	}
}

func TestFaultsNameThePlaceAndTheExpectation(t *testing.T) {
	expect(t, []verdictCase{
		{`{"properties":{"lines":{"items":{"properties":{"qty":{"type":"integer"}}}}}}`, `{"lines":[{},{"qty":1.5}]}`, "$.lines[1].qty must be an integer"},
		{`{"type":["null","number","boolean"]}`, `"a"`, "$ must be a number or a boolean or null"},
		{`false`, `1`, "$ is not allowed"},
		{`{"maximum":100}`, `101`, "$ must be at most 100"},
		{`{"exclusiveMinimum":0.5}`, `0.50`, "$ must be more than 0.5"},
		{`{"$schema":"` + draft4 + `","maximum":1,"exclusiveMaximum":true}`, `1`, "$ must be less than 1"},
		{`{"multipleOf":0.01}`, `0.001`, "$ must be a multiple of 0.01"},
		{`{"maxLength":1}`, `"杭州"`, "$ must have a length of at most 1"},
		{`{"minLength":2}`, `"\ud83d\ude00"`, "$ must have a length of at least 2"},
		{`{"pattern":"^a\n"}`, `"b"`, `$ must match the pattern "^a\n"`},
		{`{"format":"date"}`, `"b"`, "$ must have the format date"},
		{`{"enum":["A","B"]}`, `"C"`, `$ must be one of "A", "B"`},
		{`{"enum":[1,2,3,4,5,6,7,8,9]}`, `0`, `$ must be one of 1, 2, 3, 4, 5, 6, 7, 8, ...`},
		{`{"const":"{count}"}`, `""`, `$ must be "{count}"`},
		{`{"const":true}`, `false`, "$ must be true"},
		{`{"const":{"a":[1]}}`, `{"a":[2]}`, `$ must be {"a":[1]}`},
		{`{"required":["a b"]}`, `{}`, `$["a b"] is required`},
		{`{"dependencies":{"a":["b"]}}`, `{"a":1}`, `$.b is required where "a" is present`},
		{`{"additionalProperties":false}`, `{"a":1}`, "$.* is not allowed"},
		{`{"propertyNames":{"maxLength":1}}`, `{"ab":1}`, "$.* must have a name that propertyNames allows"},
		{`{"minProperties":1}`, `{}`, "$ must have a property count of at least 1"},
		{`{"maxItems":1}`, `[1,2]`, "$ must have an item count of at most 1"},
		{`{"uniqueItems":true}`, `[{"a":1,"b":"c"},{"b":"\u0063","a":1.0}]`, "$ must not hold the same item twice"},
		{`{"contains":{"type":"null"}}`, `[1]`, "$ must have at least 1 of the items that contains describes"},
		{`{"not":{"type":"null"}}`, `null`, "$ must not match the schema under not"},
		{`{"oneOf":[{"minimum":1},{"maximum":3}]}`, `2`, "$ must match only one of the schemas under oneOf"},
		{`{"if":{"required":["a"]},"then":{"required":["b"]}}`, `{"a":1}`, "$.b is required"},
		{`{` + in2020 + `"prefixItems":[true],"unevaluatedItems":false}`, `[1,2]`, "$[1] is not allowed"},
	})
}

func TestAlternativesPointAtTheBranchThatWasMeant(t *testing.T) {
	const nullable = `{"oneOf":[{"type":"null","title":"Not included"},{"type":"object","properties":{"n":{"maximum":1}}}]}`
	const tagged = `{"oneOf":[
		{"properties":{"type":{"const":"paid"},"n":{"type":"integer"}}},
		{"properties":{"type":{"const":"sent"},"n":{"type":"string"}},"required":["to"]}]}`
	expect(t, []verdictCase{
		{nullable, `{"n":2}`, "$.n must be at most 1"},
		{nullable, `3`, "$ must be an object or null"},
		{`{"anyOf":[{"type":"null"},` + tagged + `]}`, `{"type":"sent"}`, "$.to is required"},
		{tagged, `{"n":"a","type":"paid"}`, "$.n must be an integer"},
		{tagged, `{"n":1,"type":"lost"}`, `$.type must be one of "paid", "sent"`},
		{`{"oneOf":[{"const":"A","title":"a"},{"const":"B"}]}`, `"C"`, `$ must be one of "A", "B"`},
		{`{"anyOf":[{"items":{"type":"null"}},{"items":{"items":{"maximum":1}}},{"items":false}]}`, `[[1],[0,2]]`, "$[1][1] must be at most 1"},
	})
}

func TestNumbersCompareExactly(t *testing.T) {
	long := strings.Repeat("9", 5000)
	expect(t, []verdictCase{
		{`{"maximum":9007199254740992}`, `9007199254740993`, "$ must be at most 9007199254740992"},
		{`{"maximum":9223372036854775807}`, `9223372036854775808`, "$ must be at most 9223372036854775807"},
		{`{"minimum":1e30}`, `999999999999999999`, "$ must be at least 1" + strings.Repeat("0", 30)},
		{`{"minimum":0.1}`, `0.0999999999999999999999`, "$ must be at least 0.1"},
		{`{"minimum":-1.5}`, `-2`, "$ must be at least -1.5"},
		{`{"exclusiveMaximum":0}`, `-0.0`, "$ must be less than 0"},
		{`{"exclusiveMinimum":0}`, `1e-999999999`, ""},
		{`{"multipleOf":0.01}`, `19.99`, ""},
		{`{"type":"integer","multipleOf":5,"minimum":1}`, `1e999999999`, ""},
		{`{"type":"integer","multipleOf":3}`, long + ".000", ""},
		{`{"type":"integer"}`, long + ".0001", "$ must be an integer"},
		{`{"const":100}`, `1.00e2`, ""},
		{`{"const":1}`, `1xe`, "$ has text after the JSON value"},
		{`{"uniqueItems":true}`, `[1e999999999,10e999999998]`, "$ must not hold the same item twice"},
		{`{"uniqueItems":true}`, `[` + long + `8,` + long + `9]`, ""},
		{`true`, `1e00000000000000000000001`, ""},
		{`true`, `1e1000000000000000000`, "$ must have an exponent of at most 18 digits"},
	})
}

func manyMembers(count int) string {
	var members strings.Builder
	for i := range count {
		fmt.Fprintf(&members, `"k%d":0,`, i)
	}
	return members.String()
}

// Each of these reads the record in a different way, and none may let malformed text by.
var readers = []string{
	`true`,
	`{"properties":{"a":true,"b":{"properties":{"a":{}}}}}`,
	`{"not":{"properties":{"a":false},"items":false,"required":["z"],"type":["object","array"],"minItems":9}}`,
	`{"anyOf":[{"maxProperties":0,"maxItems":0,"maxLength":0},true]}`,
	`{"if":{"additionalProperties":false,"items":false},"then":true}`,
	`{"anyOf":[{"properties":{"z":{"const":"x"}}},{"properties":{"z":{"const":"y"}}}]}`,
	`{` + in2020 + `"uniqueItems":true,"contains":true,"minContains":0,"patternProperties":{"a":true},"unevaluatedProperties":true}`,
}

func TestPromise1NothingUncheckedGetsThrough_MalformedJSON(t *testing.T) {
	malformed := []string{
		``, ` `, `plain text`, "\uFEFF{}", `{} {}`, `1 2`, `{}x`, "{}\x00", `nullx`, `tru`, `NaN`, `-Infinity`, `'a'`, `/**/1`, "\v1",
		`01`, `-`, `+1`, `1.`, `.5`, `1e`, `1e+`, `-01.5`, `[1,]`, `[,1]`, `[1 2]`, `[1}`, `{"a":1,}`, `{"a"}`, `{"a":}`, `{a:1}`, `{"a":1]`,
		`"a`, `"a\`, `"\x41"`, `"\u12"`, `"\u12g4"`, `"\ud800"`, `"\udc00\ud800"`, `"\ud800\u0041"`, "\"a\nb\"", "\"é\t\"",
		"\"\xff\"", "\"\xc0\xaf\"", "\"\xed\xa0\x80\"", "\"\xe6\x9d\"", "\"\xf4\x90\x80\x80\"", "{\"\xff\":1}", "{\"z\":\"\xff\"}",
		`{"a":1,"a":1}`, `{"a":1,"\u0061":2}`, `{"c":1,"d":2,"\u0063":3}`, `{"b":{"a":1,"a":2}}`, `[{"":1,"":2}]`, `{"z":"x","z":"y"}`,
		`{"😀 a long name":1,"\ud83d\ude00 a long name":1}`, `{` + manyMembers(5000) + `"\u006b77":1}`,
	}
	for _, schema := range readers {
		program := mustCompile(t, schema)
		for _, record := range []string{` {"a":1,"A":[-0.5e+1,"\/\u00e9\uFFFD"],"b":{"a":null}} ` + "\r\n\t", `{` + manyMembers(5000) + `"k":1}`} {
			if got := judge(program, record); got != "" {
				t.Errorf("%s on %.40s: %s", schema, record, got)
			}
		}
		for _, record := range malformed {
			if judge(program, record) == "" {
				t.Errorf("%s passes %.40q", schema, record)
			}
		}
	}
}

func TestMalformedJSONIsPlaced(t *testing.T) {
	const schema = `{"properties":{"a":{"items":true}}}`
	expect(t, []verdictCase{
		{schema, `{"a":1,"a":2}`, "$.a appears twice in its object"},
		{schema, `{"b":1,"b":2}`, "$.* appears twice in its object"},
		{schema, `{} x`, "$ has text after the JSON value"},
		{schema, `{"a":[1,"b`, "$.a[1] is not JSON: the text ends too soon"},
		{schema, `{"a":[1;]}`, "$.a is not JSON: a comma or ] must come at byte 7"},
		{schema, "{\"a\":\"\xff\"}", "$.a must be valid UTF-8"},
		{`{"type":"object"}`, `hello`, "$ is not JSON: a value must start at byte 0"},
	})
}

// A Scratch guesses each name from the last record, whatever its schema was.
func TestEarlierRecordsChangeNoVerdict(t *testing.T) {
	const pad = `,"padding":"        "}`
	var scratch Scratch
	for _, c := range []struct{ name, other string }{
		{`a\\n`, `a\n`}, {`a\"`, `a"`}, {`a\t`, "a\t"}, {`ab`, `a`}, {`ab`, `abc`}, {``, `a`},
		{`eight_by`, `eight_bx`}, {`more_than_eight`, `more_than_eighx`}, {`é`, `è`},
	} {
		program := mustCompile(t, `{"required":["`+c.name+`"]}`)
		for _, name := range []string{c.name, c.name, c.other, c.name} {
			if fault := program.Check([]byte(`{"`+name+`":1`+pad), testDepth, &scratch); (fault == nil) != (name == c.name) {
				t.Errorf("%s for %s: %q", name, c.name, describeFault(fault))
			}
		}
	}
}

func TestEveryPrefixOfAnOrderIsRefused(t *testing.T) {
	program, record := mustCompile(t, specimen.JSONSchema), chineseOrder(1)
	for end := range record {
		if program.Check(record[:end], testDepth, new(Scratch)) == nil {
			t.Fatalf("the first %d bytes pass", end)
		}
	}
}

func TestFormatsAreAssertedByDraft(t *testing.T) {
	expect(t, []verdictCase{
		{`{"format":"uuid"}`, `"x"`, "$ must have the format uuid"},
		{`{"format":"regex"}`, `"("`, "$ must have the format regex"},
		{`{"format":"uuid"}`, `1`, ""},
		{`{"format":"int32"}`, `"x"`, ""},
		{`{"format":"duration"}`, `"00:01:00"`, ""},
		{`{"$schema":"` + draft4 + `","format":"time"}`, `"12:00:00"`, ""},
		{`{"$schema":"` + draft4 + `","format":"email"}`, `"x"`, "$ must have the format email"},
		{`{` + in2019 + `"format":"email"}`, `"x"`, ""},
		{`{` + in2020 + `"format":"email"}`, `"x"`, ""},
	})
}

func TestPromise7PayloadsStayPrivate_Faults(t *testing.T) {
	const record = `{"SECRET":{"SECRET":["SECRET",31337,"SECRET"]}}`
	faults := 0
	for seed := range uint64(300) {
		g := newGenerator(seed)
		program := mustCompile(t, g.document())
		for _, record := range []string{record, string(g.damage([]byte(record))), `{"SECRET":1,"SECRET":2}`, `"SECRET"`, `31337`} {
			got := judge(program, record)
			if strings.Contains(got, "SECR") || strings.Contains(got, "313") {
				t.Fatalf("seed %d: %s", seed, got)
			}
			faults += min(len(got), 1)
		}
	}
	if faults < 500 {
		t.Errorf("only %d faults were looked at", faults)
	}
}

func TestCleanRecordsAllocateNothing(t *testing.T) {
	rare := workload{"rare keywords", `{"uniqueItems":true,"contains":{"const":{"b":1,"a":2}},"items":{"multipleOf":0.01,
		"anyOf":[{"format":"uri"},{"format":"ipv4"},{"pattern":"^(?=é)"}],"not":{"type":"object","required":["z"]},"propertyNames":{"maxLength":3}}}`,
		func(uint64) []byte {
			return []byte(`["a:b","1.2.3.4","\u00e9",1e2,0.25,{"a":2,"b":1},{` + manyMembers(40) + `"y":1}]`)
		}}
	for _, w := range append(workloads(), rare) {
		program, scratch := mustCompile(t, w.schema), new(Scratch)
		records, _ := w.records(10)
		allocations := testing.AllocsPerRun(2, func() {
			for _, record := range records {
				if fault := program.Check(record, testDepth, scratch); fault != nil {
					t.Fatalf("%s: %s", w.name, describeFault(fault))
				}
			}
		})
		if allocations > 0 {
			t.Errorf("%s: %v allocations", w.name, allocations)
		}
	}
}

func TestOneProgramServesManyGoroutines(t *testing.T) {
	program := mustCompile(t, specimen.JSONSchema)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for seed := range uint64(50) {
				if got := judge(program, string(order(seed))); got != "" {
					t.Error(got)
				}
			}
		})
	}
	group.Wait()
}

func TestSpecimenOrdersAreAboutOneKB(t *testing.T) {
	if _, size := (workload{record: order}).records(100); size < 95_000 || size > 110_000 {
		t.Errorf("100 orders take %d bytes", size)
	}
}
