// Package avro checks that bytes are exactly one value of an Avro schema.
//
// A schema compiles to a flat program that walks the bytes and builds nothing.
package avro

import (
	"fmt"
	"sync"

	"weir/validate/payload"
)

// deepest is the most that any depth limit allows, since the walk recurses.
const deepest = 10_000

// Program is a compiled schema. It never changes, and goroutines may share it.
type Program struct {
	ops           []op
	routines      []routine // the first is the whole schema's
	fixedDecimals []fixedDecimal
	places        places
	name          string
	isBytes       bool
	reading       func() *shape // made when a value is first read
}

// Scratch is one goroutine's working memory for Check. The zero value is ready to use.
type Scratch struct {
	maxDepth int
}

// Compile compiles a schema. The refs are all the schemas that it refers to, directly or not, dependencies first.
func Compile(text string, refs []payload.Source) (*Program, error) {
	return CompileSealed(text, refs, nil)
}

// CompileSealed is Compile for a schema in which some fields hold ciphertext, to which no logical type applies.
func CompileSealed(text string, refs []payload.Source, sealed payload.Sealed) (*Program, error) {
	root, err := parseSchema(text, refs, sealed)
	if err != nil {
		return nil, err
	}
	program := assemble(root)
	program.reading = sync.OnceValue(func() *shape {
		root, _ := parseSchema(text, refs, sealed) // it has parsed before
		return newShapes(root)
	})
	program.isBytes = root.kind == kindBytes
	if root.space != nil {
		program.name = root.space.fullName(root.name)
	} else if root.kind != kindUnion {
		program.name = kindNames[root.kind]
	}
	return program, nil
}

func parseSchema(text string, refs []payload.Source, sealed payload.Sealed) (root *node, err error) {
	parser := parser{spaces: map[string]*namespace{}, sealed: sealed}
	for _, ref := range refs {
		if err := parser.parseText(ref.Text, new(*node)); err != nil {
			return nil, fmt.Errorf("reference %q: %w", ref.Name, err)
		}
	}
	if err := parser.parseText(text, &root); err != nil {
		return nil, err
	}
	err = parser.resolveForward()
	return root, err
}

// Name is what the record subject strategies call the schema: the full name of a record, enum or fixed,
// nothing for a union, and otherwise the type, such as "string".
func (p *Program) Name() string { return p.name }

// IsBytes reports whether the schema's type is bytes. Registry serializers then
// write the bytes with no length in front, which leaves nothing to check.
func (p *Program) IsBytes() bool { return p.isBytes }

// Check returns nil if data is exactly one value of the schema,
// with records, arrays and maps nested no more than maxDepth deep.
func (p *Program) Check(data []byte, maxDepth int, s *Scratch) *payload.Fault {
	s.maxDepth = min(maxDepth, deepest)
	w := walker{p, s}
	end, _, fault := w.run(data, 0, &p.routines[0], 1, 0)
	return ended(data, end, fault)
}

// CheckToRead is Check, and notes in the reader where a record's fields lie, which speeds up the reading of its Value.
func (p *Program) CheckToRead(data []byte, maxDepth int, s *Scratch, r *payload.Reader) (fault *payload.Fault) {
	root := p.reading()
	if len(root.stretches) == 0 {
		return p.Check(data, maxDepth, s)
	}
	s.maxDepth = min(maxDepth, deepest)
	w, pos := walker{root.program, s}, 0
	for i := 0; i < len(root.stretches) && fault == nil; i++ {
		r.Marks = append(r.Marks, pos)
		pos, _, fault = w.run(data, pos, &w.routines[root.stretches[i]], 1, 0)
	}
	return ended(data, pos, fault)
}

func ended(data []byte, end int, fault *payload.Fault) *payload.Fault {
	if fault == nil && end != len(data) {
		return &payload.Fault{Reason: "bytes are left over after the value"}
	}
	return fault
}
