package config

import (
	"slices"
	"strings"
)

// Envelope demands that values, or one field of them, arrive encrypted.
type Envelope struct {
	Keys        []string `yaml:"keys"`
	RetiredKeys []string `yaml:"retired_keys"`
	Header      string   `yaml:"header"`
	Field       string   `yaml:"field"`

	At Place
}

func (e *Envelope) setDefaults() { e.Header = "key-fingerprint" }

// FieldPath is the names that lead to the field, or nil where the whole value is the envelope.
func (e *Envelope) FieldPath() []string {
	if e.Field == "" {
		return nil
	}
	return strings.Split(strings.TrimPrefix(e.Field, "$."), ".")
}

// checkEnvelope takes a contract whose defaults have been filled in.
func (c *Config) checkEnvelope(contract *Contract) error {
	if e := contract.Key.Envelope; e != nil {
		return e.At.Errorf("only values can be envelopes, since a random nonce would scatter equal keys; move it under value")
	}
	value := &contract.Value
	e := value.Envelope
	if e == nil {
		return nil
	}
	bareJSON := value.Format == JSON && value.Framing == NoFraming
	switch {
	case len(e.Keys) == 0:
		return e.At.Key("keys").Errorf("missing; list the names of the keys that producers may use")
	case e.Header == "":
		return e.At.Key("header").Errorf("is empty; name a header, or leave it out")
	case e.At.Has("field") && (e.Field == "" || slices.Contains(e.FieldPath(), "") || strings.ContainsAny(e.Field, "[*")):
		return e.At.Key("field").Errorf("give one field's name, or names with dots between, such as document.body")
	case e.Field != "" && value.Schema != Required && !bareJSON:
		return e.At.Key("field").Errorf("cannot be found without a schema; write schema: required, or format: json with framing: none")
	}
	if err := c.checkKeyNames(e); err != nil {
		return err
	}
	for _, name := range e.Keys {
		if !c.KeyNamed(name).Held() && e.Field == "" && (value.Schema != NoSchema || bareJSON) {
			return e.At.Key("keys").Errorf("weir has only the fingerprint of %s, so it cannot check the plaintext; give it the key, or write schema: none with no format", name)
		}
	}
	return nil
}

func (c *Config) checkKeyNames(e *Envelope) error {
	var listed []*Key
	for i, name := range slices.Concat(e.Keys, e.RetiredKeys) {
		at := e.At.Key("keys")
		if i >= len(e.Keys) {
			at = e.At.Key("retired_keys")
		}
		key := c.KeyNamed(name)
		if key == nil {
			return at.Errorf("there is no key named %q; add it to keys, at the top of the configuration", name)
		}
		for _, other := range listed {
			if other == key {
				return at.Errorf("%s is listed twice; a key is either current or retired", name)
			}
			if key.Fingerprint != "" && strings.EqualFold(key.Fingerprint, other.Fingerprint) {
				return at.Errorf("%s and %s have the same fingerprint, so a record cannot say which it uses; remove one", other.Name, name)
			}
		}
		listed = append(listed, key)
	}
	return nil
}
