// Package jsonschema checks JSON against a JSON Schema by walking its bytes.
package jsonschema

import (
	"math"

	"weir/validate/payload"
)

// A record may cost workPerByte steps for each of its bytes, and workPerRecord
// more. A step is about what it takes to read one byte.
const (
	workPerByte   = 1024
	workPerRecord = 256 << 10
)

// depthCeiling bounds the goroutine's stack, whatever depth the caller allows.
const depthCeiling = 10_000

// Program is a compiled schema. It is immutable, and may be shared.
type Program struct {
	name    string
	root    *node
	outline func() *outline // made when a rule first asks for tags
}

// Name is the schema's title, which the record subject strategies use.
func (p *Program) Name() string { return p.name }

// Check returns nil if data is one JSON value that the schema accepts, with
// no more than maxDepth arrays and objects inside one another.
func (p *Program) Check(data []byte, maxDepth int, s *Scratch) *payload.Fault {
	return p.CheckToRead(data, maxDepth, s, nil)
}

// CheckToRead is Check, and notes in the reader where an object's members lie, which speeds up the reading of its Value.
func (p *Program) CheckToRead(data []byte, maxDepth int, s *Scratch, r *payload.Reader) *payload.Fault {
	if len(data) > math.MaxInt32 {
		return &payload.Fault{Reason: "must be smaller than 2 GiB"}
	}
	s.begin(data, min(maxDepth, depthCeiling))
	start := skipSpace(data, 0)
	if s.noteAt, s.noted = 0, s.noted[:0]; r != nil {
		s.noteAt = start + 1
	}
	end := s.value(p.root, start)
	if end >= 0 && skipSpace(data, end) < len(data) {
		end = s.abort(failure{at: end, reason: "has text after the JSON value"})
	}
	var fault *payload.Fault
	if end < 0 {
		fault = s.fault()
	} else if r != nil && s.noteAt == 0 {
		r.Marks = append(r.Marks, s.noted...)
	}
	s.finish()
	return fault
}
