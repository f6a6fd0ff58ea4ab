package jsonschema

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/internal/specimen"
	"weir/validate/payload"
)

var (
	// The library writes every number out in full.
	vastExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)
	escapes      = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F])|\\.`)
)

// strictJSON is encoding/json, less what readers disagree on.
func strictJSON(record []byte) bool {
	for _, escape := range escapes.FindAllSubmatch(record, -1) {
		if escape[1] != nil {
			return false
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(record))
	decoder.UseNumber()
	return json.Valid(record) && utf8.Valid(record) && distinctNames(decoder)
}

func distinctNames(decoder *json.Decoder) bool {
	opening, isContainer := must(decoder.Token()).(json.Delim)
	if !isContainer {
		return true
	}
	for names := map[json.Token]bool{}; decoder.More(); {
		if opening == '{' {
			name := must(decoder.Token())
			if names[name] {
				return false
			}
			names[name] = true
		}
		if !distinctNames(decoder) {
			return false
		}
	}
	must(decoder.Token())
	return true
}

// pair is one schema, compiled by us and by the library.
type pair struct {
	schema  string
	program *Program
	oracle  *library.Schema
}

func newPair(tb testing.TB, schema string) pair {
	return pair{schema, mustCompile(tb, schema), must(compileOracle(schema))}
}

func (p pair) agree(tb testing.TB, record []byte, s *Scratch) (clean bool) {
	fault := p.program.Check(record, depthCeiling, s)
	if vastExponent.Match(record) {
		return false
	}
	want := strictJSON(record) && p.oracle.Validate(must(library.UnmarshalJSON(bytes.NewReader(record)))) == nil
	if (fault == nil) != want {
		tb.Fatalf("schema %s\nrecord %q\nthe oracle says %t, and we say %q", p.schema, record, want, describeFault(fault))
	}
	return want
}

func (g generator) damage(record []byte) []byte {
	at := g.IntN(len(record))
	patch := g.pick("", ",", ":", `"`, `\`, "}", "]", "{", "[", "0", "-", ".", "e", " ", "\xff", "\x00", `"a":1,`, `"\u0062":1,`)
	return []byte(string(record[:at]) + patch + string(record[min(at+g.IntN(2), len(record)):]))
}

func TestAgreesWithTheLibraryOnGeneratedSchemas(t *testing.T) {
	var scratch Scratch
	clean, total := 0, 0
	for seed := range uint64(1000) {
		g := newGenerator(seed)
		p := newPair(t, g.document())
		for range 30 {
			record := []byte(g.value(3))
			if total++; p.agree(t, record, &scratch) {
				clean++
				p.agree(t, g.damage(record), &scratch)
			}
		}
	}
	if clean < total/4 || clean > total*3/4 {
		t.Errorf("%d of %d records are clean: the generator has lost its balance", clean, total)
	}
}

// Verdicts are remembered only for costly records, so this starts each record in debt.
func TestRememberingChangesNoVerdict(t *testing.T) {
	var s Scratch
	remembered := 0
	for seed := range uint64(300) {
		g := newGenerator(seed)
		program := mustCompile(t, g.document())
		for range 10 {
			record := []byte(strings.ReplaceAll(g.value(4), ",", ","+strings.Repeat(" ", worthRemembering)))
			want := program.Check(record, testDepth, &s) == nil
			s.begin(record, testDepth)
			s.spent = 2 * (rememberAfter*len(record) + worthRemembering)
			for range 2 {
				if got := s.again(program.root, 0) >= 0; got != want {
					t.Fatalf("seed %d: %t on %s", seed, got, record)
				}
			}
			remembered += len(s.verdicts)
			s.finish()
		}
	}
	if remembered < 100 {
		t.Errorf("only %d verdicts were remembered", remembered)
	}
}

func TestAgreesWithTheLibraryOnDamagedOrders(t *testing.T) {
	// The library's formats are laxer than the RFCs.
	p, g := newPair(t, strings.ReplaceAll(specimen.JSONSchema, `"format"`, `"x"`)), newGenerator(1)
	var scratch Scratch
	for seed := range uint64(1500) {
		p.agree(t, g.damage(order(seed)), &scratch)
	}
}

func FuzzCheck(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(uint8(seed), []byte(newGenerator(seed).value(3)))
	}
	f.Add(uint8(3), []byte(`{"a":[1e400,"\ud800",-0.5E+3],"\u0061":nul}`))
	justJSON, pairs := newPair(f, "true"), map[uint8]pair{} // compiling anew would take most of the time
	f.Fuzz(func(t *testing.T, seed uint8, record []byte) {
		if _, ok := pairs[seed]; !ok {
			pairs[seed] = newPair(t, newGenerator(uint64(seed)).document())
		}
		var scratch Scratch
		justJSON.agree(t, record, &scratch)
		pairs[seed].agree(t, record, &scratch)
	})
}

func FuzzCompile(f *testing.F) {
	for seed := range uint64(10) {
		f.Add(newGenerator(seed).document(), "true", `{"a":[1,"b"]}`)
	}
	f.Add(specimen.JSONSchema, "", string(order(1)))
	f.Add(`{`+in2020+`"$id":"a/b#c","$dynamicAnchor":"n","$ref":"ref","anyOf":[{"$ref":"#"}],"maxItems":1e30}`,
		`{"$dynamicAnchor":"n","items":{"$dynamicRef":"#n"},"pattern":"(?=a)","multipleOf":1e-9}`, `[["a",1]]`)
	f.Add(`{"$schema":"ref","$recursiveRef":"#","enum":[1,1.0,{}]}`, `{`+in2019+`"$recursiveAnchor":true}`, "1")
	f.Fuzz(func(t *testing.T, schema, ref, record string) {
		program, err := Compile(schema, []payload.Source{{Name: "ref", Text: ref}})
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %v", err)
			}
		} else if judge(program, record) == "" && !strictJSON([]byte(record)) {
			t.Errorf("%q passed, and is not JSON", record)
		}
	})
}
