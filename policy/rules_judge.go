package policy

import (
	"cmp"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
	"weir/validate/rules"
)

// fault is a violation and its action. The zero value is none.
type fault struct {
	violation *validate.Violation
	action    config.Action
}

// side is a key or a value, and how its check ended.
type side struct {
	part    validate.Part
	checker *validate.Checker
	input   validate.Input
	checked bool
	failure *validate.Violation
}

func (s *side) isDecoded() bool {
	return s.checked && s.failure == nil && s.checker != nil && s.input.Data != nil
}

// applyRules returns the strongest of what the record's other checks found, and of what its rules do.
// Unsealed is false if it was the envelope that failed.
func (j *Judge) applyRules(record *records.Record, keyInput, valueInput *validate.Input, found fault, unsealed bool) fault {
	key := side{part: validate.Key, checker: j.key, input: *keyInput, checked: found.violation == nil}
	value := side{part: validate.Value, checker: j.value, input: *valueInput, checked: key.checked || j.contract.entry.sealsField()}
	switch {
	case found.violation == nil:
		found.action = ""
	case found.violation == validate.Undecided || len(j.rulings.list) == 0 || !j.actionOf(&j.rulings.list[0]).Outranks(found.action):
		return found
	default:
		// The checks stopped at the first fault, and a stronger rule must not be escaped that way.
		if !unsealed {
			value.checked, value.failure = true, found.violation
		}
		if !j.finishCheck(&key, rules.Key) || !j.finishCheck(&value, rules.Message) {
			return fault{violation: validate.Undecided}
		}
	}
	m := &j.machine
	m.Size = len(record.Key) + len(record.Value)
	if j.scratch.MetRuleSet() {
		found = j.applySchemaRules(&value, j.applySchemaRules(&key, found))
	}
	j.showRecord(record, &key, &value)
	for i := range j.rulings.list {
		r := &j.rulings.list[i]
		if found.violation != nil && !j.actionOf(r).Outranks(found.action) {
			break
		}
		switch outcome := m.Run(r.Expression); {
		case outcome == rules.Undecodable && (key.failure != nil || value.failure != nil):
			cause := *cmp.Or(value.failure, key.failure)
			cause.Rule = r.Name
			return fault{&cause, j.actionOf(r)}
		case outcome.IsViolation():
			return fault{r.violations[outcome], j.actionOf(r)}
		}
	}
	return found
}

func (j *Judge) actionOf(r *ruling) config.Action { return r.under(j.action, j.occasion.Direction) }

// finishCheck checks a side that rules read, and returns false if that must wait for the registry.
func (j *Judge) finishCheck(s *side, as rules.Variable) bool {
	if !s.checked && j.rulings.reads.Has(as) {
		if s.checked = true; s.checker != nil && s.input.Data != nil {
			s.failure = s.checker.Check(&s.input, &j.scratch)
		}
	}
	return s.failure != validate.Undecided
}

func (j *Judge) applySchemaRules(s *side, found fault) fault {
	if !s.isDecoded() {
		return found
	}
	violation := j.scratch.CheckEncryption(s.part, &j.machine)
	setting := j.contract.entry.SchemaRules
	if found.violation != nil || setting == config.IgnoreSchemaRules {
		return found
	}
	if violation == nil {
		violation = j.scratch.CheckConditions(s.part, &j.machine)
	}
	if setting == config.AuditSchemaRules {
		return fault{violation, config.Audit}
	}
	return fault{violation, j.action}
}

// showRecord gives the machine what the rules read, and no more.
func (j *Judge) showRecord(record *records.Record, key, value *side) {
	m, reads := &j.machine, j.rulings.reads
	if reads.Has(rules.Key) {
		m.Key = j.inputOf(key)
	}
	if reads.Has(rules.Message) {
		// This is a tombstone, or an envelope that weir has no key to.
		if m.Message = rules.Opaque; value.input.Data != nil || value.failure != nil {
			m.Message = j.inputOf(value)
		}
	}
	if reads.Has(rules.Headers) {
		m.Headers = m.Headers[:0]
		for name, content := range record.Headers() {
			if !m.Headers.Add(name, content) {
				break
			}
			m.Size += len(name) + len(content)
		}
	}
}

func (j *Judge) inputOf(s *side) rules.Input {
	if s.isDecoded() {
		return j.scratch.Decoded(s.part)
	}
	return rules.Input{Value: rules.Raw(s.input.Data), Undecodable: s.failure != nil}
}

func (j *Judge) beginRules() {
	j.rulings = j.contract.rulings(j.occasion.Direction)
	j.scratch.Reading = j.rulings.reads.Has(rules.Message) || j.rulings.reads.Has(rules.Key)
	m := &j.machine
	m.Topic, m.Principal, m.PrincipalUnknown, m.Now = j.contract.Topic, j.occasion.Principal, j.occasion.AnyPrincipal, j.occasion.Arrived
}
