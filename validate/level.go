package validate

import (
	"fmt"

	"weir/validate/registry"
)

// LevelQuery asks for the compatibility level of one of the checker's subjects.
func (c *Checker) LevelQuery(subject string) registry.Query {
	return registry.Query{Kind: registry.Compatibility, Context: c.Context, Subject: subject}
}

// LevelProblem says what is wrong with a subject's level, or is empty.
func (c *Checker) LevelProblem(subject string, level registry.Level) string {
	if level.Meets(c.Levels) {
		return ""
	}
	return fmt.Sprintf("the compatibility level of %s is %.32s, and must be one of %v or stricter", subject, level, c.Levels)
}

// checkLevel concerns only new records, since the level says nothing of what is stored.
func (c *Checker) checkLevel(bound *binding, s *Scratch) *Violation {
	if c.Levels == nil || s.stored {
		return nil
	}
	query := c.LevelQuery(bound.origin.Subject)
	level := c.Schemas.PeekLevel(query)
	if level == "" {
		return s.miss(query)
	}
	if problem := c.LevelProblem(query.Subject, level); problem != "" {
		return c.violation(WrongSubject, problem, bound.origin)
	}
	return nil
}
