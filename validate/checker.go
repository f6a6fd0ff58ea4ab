package validate

import (
	"time"

	"weir/validate/payload"
	"weir/validate/protobuf"
	"weir/validate/registry"
)

// Undecided is what Check returns when the registry must be asked first. See Scratch.Missing.
var Undecided = new(Violation)

// Naming is how a schema's subject is found.
type Naming uint8

// The namings.
const (
	Listed        Naming = iota // one of Checker.Subjects
	ByRecord                    // the schema's own name
	ByTopicRecord               // the topic, a hyphen and the schema's name
)

// Checker checks the keys, or the values, of one topic. Goroutines may share it.
type Checker struct {
	Part   Part
	Topic  string
	Format registry.Format // empty for any

	Schemas  *Schemas
	Context  string
	Naming   Naming
	Subjects []string
	// Levels, unless nil, are the compatibility levels of which a subject must meet one.
	Levels []registry.Level

	// Unframed payloads carry no ID. They follow Local, or else the first subject's latest version.
	Unframed bool
	Local    *Schema
	File     string // Local's name, for messages
	Message  string // for Protobuf; empty for the schema's first

	MaxDepth           int
	AllowUnknownFields bool
}

// Registered reports whether one of the checker's subjects exists. That none does is
// believed for maxAge; after that, the question is added to Scratch.Missing.
func (c *Checker) Registered(maxAge time.Duration, s *Scratch) bool {
	before := len(s.Missing)
	for _, subject := range c.Subjects {
		query := registry.Query{Kind: registry.SubjectExists, Context: c.Context, Subject: subject}
		switch known := c.Schemas.Peek(query); {
		case known != nil && known.Found:
			s.Missing = s.Missing[:before]
			return true
		case known == nil || s.arrived.Sub(known.AskedAt) > maxAge:
			s.miss(query)
		}
	}
	return false
}

// Check returns nil, a violation, or Undecided. The input's data is not null.
func (c *Checker) Check(in *Input, s *Scratch) *Violation {
	if c.Unframed {
		return c.checkUnframed(in.Data, s)
	}
	bound := s.last(c.Part)
	var rest []byte
	if bound.checker == c && in.startsWith(&bound.origin.ID) {
		rest = in.Data[numberLength:]
	} else {
		id, afterID, problem := in.frame()
		if problem != "" {
			return c.violation(NoSchemaID, problem, Origin{})
		}
		if rest = afterID; bound.checker != c || bound.origin.ID != id {
			c.bindID(bound, id, s)
		}
	}
	if bound.verdict != nil {
		return bound.verdict
	}
	if bound.schema.protobuf != nil {
		return c.checkFramedProtobuf(bound, in, rest, s)
	}
	if in.IDHeaders > 0 {
		if len(rest) > 0 {
			return c.violation(NoSchemaID, malformedIDHeader, Origin{})
		}
		rest = in.Data
	}
	if bound.schema.avro != nil && bound.schema.avro.IsBytes() && !bound.schema.rules.SealsPayload() {
		s.decoded(c.Part).begin(bound.schema, rest)
		s.decoded(c.Part).bare, s.metRuleSet = true, s.metRuleSet || bound.schema.rules != nil
		return nil
	}
	return c.badPayload(c.walk(bound, rest, s), bound)
}

func (c *Checker) checkUnframed(data []byte, s *Scratch) *Violation {
	bound := s.last(c.Part)
	if bound.checker != c {
		c.bindUnframed(bound, s)
	}
	if bound.verdict != nil {
		return bound.verdict
	}
	return c.badPayload(c.walk(bound, data, s), bound)
}

// checkFramedProtobuf takes what follows the ID, which starts with the message indexes.
func (c *Checker) checkFramedProtobuf(bound *binding, in *Input, afterID []byte, s *Scratch) *Violation {
	program := bound.schema.protobuf
	message, data, fault := program.Select(afterID)
	if in.IDHeaders > 0 {
		if fault != nil || len(data) > 0 {
			return c.violation(NoSchemaID, malformedIDHeader+": the message indexes must follow the ID, and nothing else", bound.origin)
		}
		data = in.Data
	}
	if fault == nil {
		if violation := c.bindMessage(bound, message, s); violation != nil {
			return violation
		}
		fault = c.walk(bound, data, s)
	}
	if fault != nil && in.IDHeaders == 0 && program.IndexesLeftOut(afterID, c.protobufOptions(), &s.protobuf) {
		fault = &payload.Fault{Reason: "the message indexes are left out; they go between the schema ID and the message"}
	}
	return c.badPayload(fault, bound)
}

func (c *Checker) walk(bound *binding, data []byte, s *Scratch) (fault *payload.Fault) {
	schema, decoded := bound.schema, s.decoded(c.Part)
	decoded.begin(schema, data)
	var reader *payload.Reader
	if schema.rules != nil {
		if s.metRuleSet, reader = true, &decoded.reader; schema.rules.SealsPayload() {
			return nil
		}
	} else if s.Reading {
		reader = &decoded.reader
	}
	switch {
	case schema.json != nil:
		return schema.json.CheckToRead(data, c.MaxDepth, &s.json, reader)
	case schema.protobuf != nil && reader != nil:
		decoded.message, fault = bound.message.MatchToRead(data, c.protobufOptions(), &s.protobuf, &decoded.watch)
		return fault
	case schema.protobuf != nil:
		decoded.message, fault = bound.message.Match(data, c.protobufOptions(), &s.protobuf)
		return fault
	case reader != nil:
		return schema.avro.CheckToRead(data, c.MaxDepth, &s.avro, reader)
	}
	return schema.avro.Check(data, c.MaxDepth, &s.avro)
}

func (c *Checker) protobufOptions() protobuf.Options {
	return protobuf.Options{MaxDepth: c.MaxDepth, AllowUnknownFields: c.AllowUnknownFields}
}

func (c *Checker) badPayload(fault *payload.Fault, bound *binding) *Violation {
	if fault == nil {
		return nil
	}
	return &Violation{Code: BadPayload, Part: c.Part, Path: fault.Path(), Problem: fault.Reason, Schema: bound.origin}
}

func (c *Checker) violation(code Code, problem string, origin Origin) *Violation {
	return &Violation{Code: code, Part: c.Part, Problem: problem, Schema: origin}
}
