package policy

import (
	"cmp"
	"slices"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
	"weir/validate/envelope"
	"weir/validate/keys"
	"weir/validate/rules"
)

// envelopeOf returns nil where none is demanded.
func envelopeOf(settings *config.Config, demand *config.Envelope, slots map[string]*keys.Slot) *envelope.Checker {
	if demand == nil {
		return nil
	}
	checker := &envelope.Checker{Header: demand.Header, Field: demand.FieldPath()}
	for i, name := range slices.Concat(demand.Keys, demand.RetiredKeys) {
		key := envelope.Key{Name: name, Slot: slots[name], Retired: i >= len(demand.Keys)}
		if text := settings.KeyNamed(name).Fingerprint; text != "" {
			key.Fingerprint = new(keys.NewFingerprint(text))
		}
		checker.Keys = append(checker.Keys, key)
	}
	return checker
}

// checkRulesCanRead refuses a rule that could never fail, since the value that it reads stays sealed.
func (e *entry) checkRulesCanRead(settings *config.Config) error {
	demand := e.Value.Envelope
	if demand == nil || demand.Field != "" {
		return nil
	}
	for _, name := range demand.Keys {
		for _, r := range e.rules {
			if r.Reads.Has(rules.Message) && !settings.KeyNamed(name).Held() {
				return r.At.Key("cel").Errorf("the rule %s reads message, and weir has only the fingerprint of %s; give it the key, or remove the rule", r.Name, name)
			}
		}
	}
	return nil
}

// unseal comes before every other check, since those may lead to a copy being kept. It puts
// the plaintext in the value's place, or null where weir does not hold the key.
func (j *Judge) unseal(record *records.Record, value *validate.Input) (violation *validate.Violation) {
	checker := j.contract.entry.envelope
	if checker == nil || value.Data == nil {
		return nil
	}
	var label envelope.Label
	for name, content := range record.Headers() {
		if string(name) == checker.Header {
			label.Add(content)
		}
	}
	if checker.Field == nil {
		value.Data, violation = checker.Open(value.Data, &label, &j.envelopes)
	} else {
		violation = j.unsealField(checker, &label, value)
	}
	j.mayBePlain = j.mayBePlain || violation != nil
	return violation
}

// unsealField takes a value that cannot be read as one that fails, since its field may be plaintext.
func (j *Judge) unsealField(checker *envelope.Checker, label *envelope.Label, value *validate.Input) *validate.Violation {
	violation := j.value.Check(value, &j.scratch)
	if violation != nil {
		return violation
	}
	var plaintext []byte
	switch content, isText, problem := j.scratch.Field(validate.Value, checker.Field); {
	case problem == validate.FieldIsNull:
		return nil
	case problem != "":
		violation = checker.Violation(validate.NotEncrypted, problem+", and the topic demands an envelope there")
	case isText:
		plaintext, violation = checker.OpenText(content, label, &j.envelopes)
	default:
		plaintext, violation = checker.Open(content, label, &j.envelopes)
	}
	if violation == nil {
		j.scratch.Reveal(validate.Value, checker.Field, plaintext)
	}
	return violation
}

func (e *entry) sealsField() bool { return e.envelope != nil && e.envelope.Field != nil }

// exposedAction is for a record that may be plaintext: tag and quarantine would store it.
func (j *Judge) exposedAction(action config.Action) config.Action {
	if j.occasion.Direction == Produce && action != config.Audit {
		return config.Reject
	}
	return action
}

func (c *Contract) explainEnvelope() []Term {
	checker := c.entry.envelope
	if checker == nil {
		return nil
	}
	subject := cmp.Or(checker.Path(), "the value")
	fate := "is rejected, and no copy is kept"
	if c.Action == config.Audit {
		fate = "is logged, and stored as it is"
	}
	terms := []Term{{"envelope", subject + " is sealed with AES-256-GCM under the key that the header " + checker.Header + " names; any other record " + fate}}
	for _, key := range checker.Keys {
		term := Term{"envelope.keys", key.Name + ": weir holds it, and opens the envelope"}
		if key.Slot == nil {
			term.Meaning = key.Name + ": weir has only its fingerprint, and checks the envelope's shape"
		}
		if key.Retired {
			term.Name, term.Meaning = "envelope.retired_keys", term.Meaning+"; for stored records only"
		}
		terms = append(terms, term)
	}
	return terms
}
