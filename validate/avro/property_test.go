package avro_test

import (
	"fmt"
	"strings"
	"testing"

	oracle "github.com/twmb/avro"

	"weir/internal/specimen"
	"weir/validate/avro"
	"weir/validate/payload"
)

// What weir refuses on purpose, and twmb/avro reads all the same.
var stricterThanOracle = []string{
	"is neither 0 nor 1", "is not UTF-8", "has a block whose stated size is wrong", "is not a time of day",
	"uuid is not", "decimal has more digits", "decimal is empty", "big-decimal is not", "is nested more than",
}

// What twmb/avro refuses so as to bound the values that it builds.
var oracleLimits = []string{"zero-byte items exceeds", "big-decimal scale", "byte limit", "recursion limit"}

// agreeWithOracle reports whether weir found the data clean.
func agreeWithOracle(t *testing.T, schema string, program *avro.Program, reference *oracle.Schema, data []byte) bool {
	var value any
	rest, err := reference.Decode(data, &value)
	got := verdict(program, data)
	switch read := err == nil && len(rest) == 0; {
	case got == "" && !read && !mentionsAny(fmt.Sprint(err), oracleLimits):
		t.Fatalf("passed what twmb/avro does not read (%v, %d bytes left): %x under %s", err, len(rest), data, schema)
	case got != "" && read && !mentionsAny(got, stricterThanOracle):
		t.Fatalf("refused (%s) what twmb/avro reads: %x under %s", got, data, schema)
	}
	return got == ""
}

func mentionsAny(text string, phrases []string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

func TestPromise1NothingUncheckedGetsThrough_DamagedAvroIsJudgedAsAnotherDecoderDoes(t *testing.T) {
	clean := map[bool]int{}
	for seed := range uint64(500) {
		g := newGenerator(seed)
		s := g.sample()
		program, reference := compile(t, s.text), oracle.MustParse(s.text)
		for range 5 {
			value := g.value(s.shape)
			if !agreeWithOracle(t, s.text, program, reference, value) {
				t.Fatalf("refused %x (%s) under %s", value, verdict(program, value), s.text)
			}
			for range 10 {
				clean[agreeWithOracle(t, s.text, program, reference, g.damage(value))]++
			}
		}
	}
	if clean[true] < 2000 || clean[false] < 2000 {
		t.Errorf("damage left %d values clean and spoiled %d, so one side is hardly tested", clean[true], clean[false])
	}
}

func TestValueCutAnywhereIsBlamedOnTheFieldThatWasCut(t *testing.T) {
	for seed := range uint64(200) {
		w := writer{generator: newGenerator(seed)}
		w.quirky = true
		s := w.sample()
		program := compile(t, s.text, s.refs...)
		w.write(s.shape, "$")
		for size, path := range w.paths {
			got := verdict(program, w.data[:size])
			if !strings.HasPrefix(got, path+": ") || !strings.HasSuffix(got, " is cut short") {
				t.Fatalf("cut in %s, got %q for %x under %s", path, got, w.data[:size], s.text)
			}
		}
	}
}

func FuzzCheck(f *testing.F) {
	schemas := []string{specimen.AvroSchema}
	f.Add(uint8(0), specimen.NewOrder(1, 2).Avro())
	for seed := range uint64(63) {
		g := newGenerator(seed)
		s := g.sample()
		f.Add(uint8(len(schemas)), g.value(s.shape))
		schemas = append(schemas, s.text)
	}
	programs, references := make([]*avro.Program, len(schemas)), make([]*oracle.Schema, len(schemas))
	for i, schema := range schemas {
		programs[i], references[i] = compile(f, schema), oracle.MustParse(schema)
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		i := int(choice) % len(schemas)
		agreeWithOracle(t, schemas[i], programs[i], references[i], data)
	})
}

func FuzzCompile(f *testing.F) {
	f.Add(linkedList, `"null"`, []byte{2, 2, 2, 0})
	f.Add(`["null", /* why */ "R"]`, record("R", `"R"`, fixed("F", 300)), []byte{2})
	for seed := range uint64(10) {
		g := newGenerator(seed)
		s := g.sample()
		f.Add(s.text, `"int"`, g.value(s.shape))
	}
	f.Fuzz(func(t *testing.T, schema, ref string, data []byte) {
		program, err := avro.Compile(schema, []payload.Source{{Name: "ref", Text: ref}})
		if err != nil || verdict(program, data) != "" {
			return
		}
		if verdict(program, join(data, zeros(1))) == "" || len(data) > 0 && verdict(program, data[:len(data)-1]) == "" {
			t.Errorf("%x is a value of %s, and so is it with a byte more or less", data, schema)
		}
	})
}
