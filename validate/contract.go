package validate

import (
	"cmp"

	"weir/validate/payload"
	"weir/validate/rules"
)

// MetRuleSet reports whether a schema with rules of its own has been used since Begin.
func (s *Scratch) MetRuleSet() bool { return s.metRuleSet }

// Decoded returns the part's last payload, which passed its Check, as rules see it.
func (s *Scratch) Decoded(part Part) rules.Input {
	decoded := s.decoded(part)
	return rules.Input{Value: decoded.root(), Reader: &decoded.reader}
}

// CheckEncryption holds the part's last payload, which passed its Check, to its schema's ENCRYPT and
// ENCRYPT_PAYLOAD rules. It comes before any other rule, from which it hides the encrypted fields.
func (s *Scratch) CheckEncryption(part Part, m *rules.Machine) *Violation {
	decoded := s.decoded(part)
	set := decoded.schema.rules
	switch {
	case set.SealsPayload():
		return s.ruleViolation(part, set.CheckSealedPayload(decoded.data))
	case set.SealsFields():
		decoded.json = &s.json
		return s.ruleViolation(part, m.HideCiphertext(set, s.Decoded(part), decoded))
	}
	return nil
}

// Exposure says why a payload may hold in the clear what its schema encrypts. It returns Undecided
// while the schema is unknown, and nil for a null payload or a nil checker.
func (c *Checker) Exposure(in *Input, s *Scratch, m *rules.Machine) *Violation {
	if c == nil || in.Data == nil {
		return nil
	}
	violation := c.Check(in, s)
	switch schema := s.last(c.Part).schema; {
	case violation == Undecided:
		return Undecided
	case violation != nil && violation.Code == NoSchemaID: // the last schema is another record's
		return nil
	case schema == nil || !schema.rules.DemandsCiphertext():
		return nil
	case violation != nil:
		return violation
	}
	return s.CheckEncryption(c.Part, m)
}

// CheckConditions holds the part's last payload, which passed its Check, to its schema's CEL and CEL_FIELD conditions.
func (s *Scratch) CheckConditions(part Part, m *rules.Machine) *Violation {
	decoded := s.decoded(part)
	set := decoded.schema.rules
	if set == nil || set.SealsPayload() {
		return nil
	}
	decoded.json = &s.json
	return s.ruleViolation(part, m.RunConditions(set, s.Decoded(part), decoded, s.stored))
}

func (s *Scratch) ruleViolation(part Part, failure *rules.Failure) *Violation {
	if failure == nil {
		return nil
	}
	return &Violation{
		Code: RuleFailed, Part: part, Problem: failure.Problem, Rule: cmp.Or(failure.Rule, "unnamed"), Schema: s.last(part).origin, unusableRule: failure.Unusable,
	}
}

// Leaves implements rules.Payload.
func (d *decoded) Leaves(root payload.Value, visitor payload.Visitor) {
	if program := d.schema.json; program != nil {
		program.Leaves(root, &d.reader, d.json, visitor)
	} else {
		d.reader.Leaves(root, visitor)
	}
}
