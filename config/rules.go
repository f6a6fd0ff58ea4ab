package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Rule is a CEL expression that must be true of every record.
type Rule struct {
	Name string `yaml:"name"`
	CEL  string `yaml:"cel"`
	// OnViolation is empty where the contract's own applies.
	OnViolation Action `yaml:"on_violation"`

	At Place
}

// SchemaRules says what becomes of the rules that a schema brings from the registry. Unset, they are enforced.
type SchemaRules string

// The ways with a schema's rules.
const (
	EnforceSchemaRules SchemaRules = "enforce"
	AuditSchemaRules   SchemaRules = "audit"
	IgnoreSchemaRules  SchemaRules = "ignore"
)

func (SchemaRules) choices() []SchemaRules {
	return []SchemaRules{EnforceSchemaRules, AuditSchemaRules, IgnoreSchemaRules}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *SchemaRules) UnmarshalText(text []byte) error { return choose(s, text) }

// Actions are all that the contract may do to a produced record.
func (c *Contract) Actions() []Action {
	actions := []Action{c.OnViolation}
	for _, rule := range c.Rules {
		if rule.OnViolation != "" {
			actions = append(actions, rule.OnViolation)
		}
	}
	return actions
}

// A name goes into headers, logs and reports.
var ruleName = regexp.MustCompile(`^[\pL\pN][\pL\pN _.:/-]*$`)

func (c *Contract) checkRules() error {
	for i, rule := range c.Rules {
		switch {
		case rule.Name == "":
			return rule.At.Key("name").Errorf("missing; give the rule a name, such as positive-amount, by which violations will refer to it")
		case !ruleName.MatchString(rule.Name) || utf8.RuneCountInString(rule.Name) > maxName:
			return rule.At.Key("name").Errorf("use up to 100 letters, digits, spaces and _ . : / -, starting with a letter or digit")
		case slices.ContainsFunc(c.Rules[:i], func(earlier Rule) bool { return earlier.Name == rule.Name }):
			return rule.At.Key("name").Errorf("this contract has a rule named %s already; rename one", rule.Name)
		case strings.TrimSpace(rule.CEL) == "":
			return rule.At.Key("cel").Errorf(`missing; write what must be true, such as "message.amount > 0"`)
		}
	}
	return nil
}

// Decodes reports whether the part has a schema or a format, and so fields that a rule can read.
func (p *Part) Decodes() bool {
	return p.Schema != NoSchema || p.Format == JSON && p.Framing == NoFraming
}
