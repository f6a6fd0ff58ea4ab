package policy

import (
	"cmp"
	"slices"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
	"weir/validate/envelope"
	"weir/validate/keys"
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
	case problem != "":
		violation = checker.Violation(validate.NotEncrypted, problem+", and the topic demands an envelope there")
	case isText:
		plaintext, violation = checker.OpenText(content, label, &j.envelopes)
	default:
		plaintext, violation = checker.Open(content, label, &j.envelopes)
	}
	if plaintext != nil {
		j.scratch.Reveal(validate.Value, checker.Field, plaintext)
	}
	return violation
}

func (e *entry) sealsField() bool { return e.envelope != nil && e.envelope.Field != nil }

// unsealedAction is for a record that may be plaintext: tag and quarantine would store it.
func (j *Judge) unsealedAction() config.Action {
	if j.occasion.Direction == Produce && j.action != config.Audit {
		return config.Reject
	}
	return j.action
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
