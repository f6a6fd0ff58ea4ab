package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/config"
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
	case c.entry.holdsDeadLetters:
		return []Term{{"topic", c.Topic}, {"contract", "none: it holds dead letters, and only weir writes to it"}}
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
	terms := []Term{{"topic", c.Topic}, {"contract", source}, {"on_violation", action}, {"key", c.key.explain()}, {"value", c.value.explain()}}
	return slices.Concat(terms, c.explainEnvelope(), c.explainDemands(), c.explainRules())
}

// explainDemands leaves out what the contract does not ask.
func (c *Contract) explainDemands() (terms []Term) {
	add := func(asked bool, name, meaning string) {
		if asked {
			terms = append(terms, Term{name, meaning})
		}
	}
	e, producers := c.entry, &c.entry.Producers
	add(e.Deny, "deny", "it may not be written to or created")
	add(c.OnFetch != config.Pass, "on_fetch", string(c.OnFetch))
	add(c.DeadLetter != "", "dead_letter", c.DeadLetter)
	add(c.Placeholders, "placeholders", "hold quarantined records' slots in idempotent batches")
	add(c.Ordered, "ordered", "no quarantine, drop or replay")
	add(e.Key.Required, "key.required", "a null key is a violation")
	add(e.Key.MaxBytes > 0, "key.max_bytes", e.Key.MaxBytes.String())
	add(!e.Value.AllowsTombstones(), "value.tombstones", "a null value is a violation")
	add(e.Value.MaxBytes > 0, "value.max_bytes", e.Value.MaxBytes.String())
	add(len(e.Headers.Required) > 0, "headers.required", strings.Join(e.Headers.Required, ", "))
	add(producers.Principals != nil, "producers.principals", cmp.Or(strings.Join(producers.Principals, ", "), "nobody"))
	add(producers.Acks != "", "producers.acks", string(producers.Acks))
	add(producers.Idempotent, "producers.idempotent", "demanded")
	add(producers.Transactional, "producers.transactional", "demanded")
	add(producers.Partitioner != "", "producers.partitioner", string(producers.Partitioner))
	add(e.Compatibility != nil, "compatibility", fmt.Sprint("one of ", e.Compatibility, " or stricter"))
	for _, name := range c.Governed() {
		add(true, "settings: "+name, describe(e.allowed[name]))
	}
	return terms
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
