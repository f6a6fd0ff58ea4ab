package policy

import (
	"fmt"
	"strings"

	"weir/validate"
)

// Term is one thing that a contract says, in words.
type Term struct {
	Name    string `json:"name"`
	Meaning string `json:"meaning"`
}

// Explain says what applies to the topic, and where that was written.
func (c *Contract) Explain() []Term {
	source := fmt.Sprintf("%q at %s", c.Name, c.entry.At.Position())
	switch {
	case len(c.entry.Match) > 0:
	case leftOutOfDefault(c.Topic):
		source = "none: no entry matches, and internal topics are left out of the default"
	default:
		source = "the default, since no entry matches"
	}
	action := string(c.Action)
	if c.Action != c.entry.OnViolation {
		action += fmt.Sprintf(" (mode is observe; otherwise %s)", c.entry.OnViolation)
	}
	return []Term{{"topic", c.Topic}, {"contract", source}, {"on_violation", action}, {"key", c.key.explain()}, {"value", c.value.explain()}}
}

func (p *part) explain() string {
	if p.ifRegistered {
		return fmt.Sprintf("%s, if that subject exists; otherwise %s", explainChecker(p.checker), explainChecker(p.otherwise))
	}
	return explainChecker(p.checker)
}

func explainChecker(c *validate.Checker) string {
	if c == nil {
		return "not checked"
	}
	subject := strings.Join(c.Subjects, " or ")
	switch c.Naming {
	case validate.ByRecord:
		subject = "the record's name"
	case validate.ByTopicRecord:
		subject = c.Topic + "-<the record's name>"
	}
	if c.Context != "" {
		subject += " in context " + c.Context
	}
	format := "any format"
	if c.Format != "" {
		format = string(c.Format)
	}
	switch {
	case c.File != "":
		return fmt.Sprintf("%s with no schema ID, following %s", format, c.File)
	case c.Local != nil:
		return "any JSON"
	case c.Unframed:
		return fmt.Sprintf("%s with no schema ID, following the latest version of %s", format, subject)
	}
	return fmt.Sprintf("%s, with the ID of a schema registered under %s", format, subject)
}
