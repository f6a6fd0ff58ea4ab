package rules

import (
	"fmt"

	"weir/validate/payload"
)

// Failure is how a record fails one of its schema's rules.
type Failure struct {
	Rule, Problem string
	// Unusable is true if the rule cannot be compiled, whatever the record holds.
	Unusable bool
}

func (r *schemaRule) failure(format string, args ...any) *Failure {
	return &Failure{Rule: fmt.Sprintf("%.100s", r.Name), Problem: fmt.Sprintf("the schema's rule %.100q ", r.Name) + fmt.Sprintf(format, args...)}
}

// Payload is a key or a value that has passed its check.
type Payload interface {
	// Leaves walks it from its root.
	Leaves(root payload.Value, visitor payload.Visitor)
}

// CheckSealedPayload says what can be said of a payload that its schema's rules encrypt whole.
func (s *RuleSet) CheckSealedPayload(data []byte) *Failure {
	if !s.payloadSeal.binding || couldBeCiphertext(data) {
		return nil
	}
	return s.payloadSeal.failure("encrypts the payload, and this one is not ciphertext")
}

// HideCiphertext keeps the encrypted fields from every rule that runs after it. Like RunConditions, it empties Message and Key.
func (m *Machine) HideCiphertext(set *RuleSet, in Input, source Payload) (failure *Failure) {
	for _, seal := range set.seals {
		m.Message, m.Key = in, Input{}
		m.fund()
		if found := m.walk(set, seal, hideCiphertext, source); failure == nil && seal.binding {
			failure = found
		}
	}
	for _, value := range m.fields.hidden {
		in.Reader.Substitute(value, Opaque.Value)
	}
	m.Message = Input{}
	m.fields.forgetHidden()
	return failure
}

// RunConditions returns the first of a schema's conditions that the input fails. A stored record is not held to the clock.
func (m *Machine) RunConditions(set *RuleSet, in Input, source Payload, stored bool) (failure *Failure) {
	for i := 0; i < len(set.conditions) && failure == nil; i++ {
		if rule := set.conditions[i]; !stored || !rule.reads.ConcernsProducer() {
			m.Message, m.Key = in, Input{}
			failure = m.runCondition(set, rule, source)
		}
	}
	m.Message = Input{}
	return failure
}

func (m *Machine) runCondition(set *RuleSet, rule *schemaRule, source Payload) (failure *Failure) {
	if rule.unusable != nil {
		failure = rule.failure("cannot be compiled: %.200s", rule.unusable)
		failure.Unusable = true
		return failure
	}
	m.fund()
	for _, transform := range rule.later {
		m.walk(set, transform, hideTransformed, source)
	}
	if rule.Type == "CEL_FIELD" {
		failure = m.walk(set, rule, testField, source)
	} else if outcome := m.runGuarded(rule); outcome.IsViolation() {
		failure = rule.failure("%s", outcome)
	}
	for _, value := range m.fields.hidden {
		m.Message.Reader.Restore(value)
	}
	m.fields.forgetHidden()
	return failure
}

// runGuarded follows Confluent's Java serializers, in which a guard that fails to run skips its rule.
func (m *Machine) runGuarded(rule *schemaRule) Outcome {
	if rule.guard != nil {
		if outcome := m.run(rule.guard); outcome == TooCostly {
			return outcome
		} else if outcome != Holds {
			return Unknowable
		}
	}
	return m.run(rule.body)
}
