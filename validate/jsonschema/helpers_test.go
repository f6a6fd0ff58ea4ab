package jsonschema

import (
	"strings"
	"testing"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/validate/payload"
)

const (
	draft4    = "http://json-schema.org/draft-04/schema#"
	draft6    = "http://json-schema.org/draft-06/schema#"
	draft7    = "http://json-schema.org/draft-07/schema#"
	draft2019 = "https://json-schema.org/draft/2019-09/schema"
	draft2020 = "https://json-schema.org/draft/2020-12/schema"

	in2019 = `"$schema":"` + draft2019 + `",`
	in2020 = `"$schema":"` + draft2020 + `",`

	testDepth = 200
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustCompile(tb testing.TB, schema string, refs ...payload.Source) *Program {
	tb.Helper()
	program, err := Compile(schema, refs)
	if err != nil {
		tb.Fatalf("%.200s: %v", schema, err)
	}
	return program
}

// judge returns "" for a clean record, and else its path and reason.
func judge(program *Program, record string) string {
	return describeFault(program.Check([]byte(record), testDepth, new(Scratch)))
}

func describeFault(fault *payload.Fault) string {
	if fault == nil {
		return ""
	}
	return fault.Path() + " " + fault.Reason
}

func compileOracle(schema string) (*library.Schema, error) {
	document, err := library.UnmarshalJSON(strings.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := library.NewCompiler()
	compiler.DefaultDraft(library.Draft7)
	compiler.UseLoader(library.SchemeURLLoader{})
	if err := compiler.AddResource(rootURL, document); err != nil {
		return nil, err
	}
	return compiler.Compile(rootURL)
}
