package validate

import (
	"cmp"
	"fmt"
	"strings"

	"weir/validate/protobuf"
	"weir/validate/registry"
)

// binding is what one schema means for one checker, within one batch.
type binding struct {
	checker *Checker
	origin  Origin
	answer  *answer
	schema  *Schema
	message *protobuf.Message
	// verdict holds for every record with this schema, whatever its payload.
	verdict *Violation
}

func (c *Checker) byID(id registry.ID) registry.Query {
	return registry.Query{Kind: registry.ByID, Context: c.Context, ID: id}
}

func (c *Checker) bindID(bound *binding, id registry.ID, s *Scratch) {
	*bound = binding{checker: c, origin: Origin{ID: id}}
	if id.Number >= 0 {
		bound.answer = c.Schemas.Peek(c.byID(id))
		if s.mustAsk(bound.answer) {
			bound.verdict = s.miss(c.byID(id))
			return
		}
	}
	if bound.answer == nil || !bound.answer.Found {
		var named Origin
		if safeToName(id) {
			named.ID = id
		}
		bound.verdict = c.violation(UnknownSchema, "the registry has no schema with this ID", named)
		return
	}

	bound.verdict = c.checkFormat(bound)
	if bound.verdict == nil && c.Naming == Listed {
		bound.verdict = c.checkSubjects(bound, s, c.Subjects...)
	}
	if bound.verdict == nil {
		bound.verdict = c.takeProgram(bound)
	}
	// A Protobuf record's name depends on its message indexes.
	if bound.verdict == nil && c.Naming != Listed && bound.schema.protobuf == nil {
		bound.verdict = c.checkName(bound, nil, s)
	}
}

func (c *Checker) bindMessage(bound *binding, message *protobuf.Message, s *Scratch) *Violation {
	if message != bound.message && c.Naming != Listed {
		violation := c.checkName(bound, message, s)
		if violation != nil && message.Other() != nil && c.checkName(bound, message.Other(), s) == nil {
			violation = nil
		}
		if violation != nil {
			bound.message = nil
			return violation
		}
	}
	bound.message = message
	return nil
}

func (c *Checker) bindUnframed(bound *binding, s *Scratch) {
	*bound = binding{checker: c, origin: Origin{File: c.File}, schema: c.Local}
	if c.Local == nil {
		if bound.verdict = c.bindLatest(bound, s); bound.verdict != nil {
			return
		}
	}
	if program := bound.schema.protobuf; program != nil {
		var found bool
		if bound.message, found = program.Message(c.Message); !found {
			bound.verdict = c.violation(UnusableSchema, fmt.Sprintf("the schema has no message %q", c.Message), bound.origin)
		}
	}
}

func (c *Checker) bindLatest(bound *binding, s *Scratch) *Violation {
	query := registry.Query{Kind: registry.Latest, Context: c.Context, Subject: c.Subjects[0]}
	bound.answer = c.Schemas.Peek(query)
	if s.mustAsk(bound.answer) {
		return s.miss(query)
	}
	if !bound.answer.Found {
		return c.violation(UnknownSchema, "the registry has no subject "+query.Subject, Origin{})
	}
	version, _ := bound.answer.VersionIn(query.Subject)
	bound.origin = Origin{ID: bound.answer.ID, Subject: query.Subject, Version: version.Number}
	if violation := cmp.Or(c.checkFormat(bound), c.checkLevel(bound, s)); violation != nil {
		return violation
	}
	return c.takeProgram(bound)
}

// mustAsk reports whether there is no answer, or a "no" from before the batch arrived.
func (s *Scratch) mustAsk(known *answer) bool {
	return known == nil || !known.Found && known.AskedAt.Before(s.arrived)
}

func (c *Checker) checkFormat(bound *binding) *Violation {
	if c.Format == "" || c.Format == bound.answer.Format {
		return nil
	}
	return c.violation(WrongFormat, fmt.Sprintf("the topic takes %s, and the schema is %s", c.Format, bound.answer.Format), bound.origin)
}

func (c *Checker) takeProgram(bound *binding) *Violation {
	if err := bound.answer.Unusable; err != nil {
		return c.violation(UnusableSchema, fmt.Sprintf("the schema cannot be compiled: %.300s", strings.Join(strings.Fields(err.Error()), " ")), bound.origin)
	}
	bound.schema = bound.answer.Program
	return nil
}

func (c *Checker) checkName(bound *binding, message *protobuf.Message, s *Scratch) *Violation {
	subject := bound.schema.name(message)
	if subject == "" {
		return c.violation(WrongSubject, "the schema has no name or title to find its subject by", bound.origin)
	}
	if c.Naming == ByTopicRecord {
		subject = s.topicRecordSubject(c.Topic, subject)
	}
	return c.checkSubjects(bound, s, subject)
}

func (c *Checker) checkSubjects(bound *binding, s *Scratch, subjects ...string) *Violation {
	problem := "the schema is not registered under "
	for _, subject := range subjects {
		version, member := bound.answer.VersionIn(subject)
		if member && (!version.Deleted || s.stored) {
			bound.origin.Subject, bound.origin.Version = subject, version.Number
			return c.checkLevel(bound, s)
		}
		if member {
			problem = "the schema has been deleted from "
		}
	}
	if bound.answer.AskedAt.Before(s.arrived) {
		return s.miss(c.byID(bound.origin.ID))
	}
	return c.violation(WrongSubject, problem+strings.Join(subjects, " or "), Origin{ID: bound.origin.ID})
}
