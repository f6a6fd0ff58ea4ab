package jsonschema

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	library "github.com/santhosh-tekuri/jsonschema/v6"

	"weir/validate/jsonschema/pattern"
	"weir/validate/payload"
)

// These bound the time to compile, references included. The library's is quadratic in the subschemas.
const (
	maxSchemas  = 30_000
	maxPatterns = 2000
)

var errTooManySchemas = fmt.Errorf("it has more than %d subschemas", maxSchemas)

// Compile prepares a schema, which is draft-07 unless its $schema says otherwise.
// refs holds all that it refers to, directly or not, by reference name. Nothing
// else is read but the built-in metaschemas.
func Compile(text string, refs []payload.Source) (*Program, error) {
	return CompileSealed(text, refs, nil)
}

// CompileSealed is Compile for a schema in which some properties hold ciphertext, which may be any string.
func CompileSealed(text string, refs []payload.Source, sealed payload.Sealed) (*Program, error) {
	if text == "true" {
		return &Program{root: anything, outline: func() *outline { return new(outline) }}, nil
	}
	compiled, err := compile(text, newSources(refs, sealed))
	if err != nil {
		return nil, fmt.Errorf("JSON Schema: %s", describe(err))
	}
	return &Program{name: compiled.title, root: compiled.root, outline: sync.OnceValue(func() *outline {
		sources := newSources(refs, sealed)
		again, _ := compile(text, sources) // it has compiled before
		return newOutline(again, sources)
	})}, nil
}

// compiled is a schema with all that went into its nodes.
type compiled struct {
	title  string
	root   *node
	schema *library.Schema
	nodes  map[placed]*node
}

func compile(text string, sources *sources) (*compiled, error) {
	document, err := sources.readRoot(text)
	if err != nil {
		return nil, err
	}
	patterns := patterns{}
	compiler := library.NewCompiler()
	compiler.DefaultDraft(sources.draft)
	compiler.UseLoader(sources)
	compiler.UseRegexpEngine(patterns.parse)
	if err := compiler.AddResource(rootURL, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(rootURL)
	if err != nil {
		return nil, err
	}
	root, nodes, err := lower(schema, compiler, patterns)
	if err != nil {
		return nil, err
	}
	// Not the library's title, which it drops beside a $ref.
	keywords, _ := document.(map[string]any)
	title, _ := keywords["title"].(string)
	return &compiled{title, root, schema, nodes}, nil
}

// describe puts the library's error on one line, without the URLs that we made up.
func describe(err error) string {
	var invalid *library.SchemaValidationError
	var cause *library.ValidationError
	text := err.Error()
	if errors.As(err, &invalid) && errors.As(invalid.Err, &cause) {
		for len(cause.Causes) > 0 {
			cause = cause.Causes[0]
		}
		text = fmt.Sprintf("%s breaks its draft's rules %v", invalid.URL, cause)
	}
	return printable(strings.NewReplacer(rootURL+"# ", "it ", rootURL, "", baseURL, "").Replace(text))
}

// patterns lends the library our engine, and compiles each pattern of a schema once.
type patterns map[string]*pattern.Pattern

// maxPatternSteps bounds a match that the library makes against a custom metaschema.
const maxPatternSteps = 1 << 23

type libraryPattern struct{ *pattern.Pattern }

func (p libraryPattern) MatchString(text string) bool {
	matched, _ := p.Match([]byte(text), maxPatternSteps)
	return matched
}

func (ps patterns) parse(source string) (library.Regexp, error) {
	if ps[source] == nil {
		if len(ps) >= maxPatterns {
			return nil, fmt.Errorf("the schema has more than %d different patterns", maxPatterns)
		}
		compiled, err := pattern.Compile(source)
		if err != nil {
			return nil, err
		}
		ps[source] = compiled
	}
	return libraryPattern{ps[source]}, nil
}

func (ps patterns) get(re library.Regexp) *pattern.Pattern { return ps[re.String()] }
