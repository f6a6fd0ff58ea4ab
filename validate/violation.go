// Package validate takes one record's bytes, and gives back a violation or none.
// It knows nothing of Kafka's protocol, and does no I/O.
package validate

import (
	"fmt"
	"strconv"
	"strings"

	"weir/validate/registry"
)

// Code is the kind of a violation.
type Code string

// The codes that concern a schema.
const (
	NoSchemaID     Code = "no_schema_id"
	UnknownSchema  Code = "unknown_schema"
	WrongSubject   Code = "wrong_subject"
	WrongFormat    Code = "wrong_format"
	UnusableSchema Code = "unusable_schema"
	BadPayload     Code = "bad_payload"
	RuleFailed     Code = "rule_failed"
)

// The codes that concern a record's shape and its delivery.
const (
	MissingKey         Code = "missing_key"
	MissingHeader      Code = "missing_header"
	ReservedHeader     Code = "reserved_header"
	Tombstone          Code = "tombstone"
	TooLarge           Code = "too_large"
	WrongPartition     Code = "wrong_partition"
	ProducerNotAllowed Code = "producer_not_allowed"
	WeakDelivery       Code = "weak_delivery"
)

// The codes that concern an envelope.
const (
	NotEncrypted Code = "not_encrypted"
	UnknownKey   Code = "unknown_key"
	BadEnvelope  Code = "bad_envelope"
)

// Part is what in a record a violation is about.
type Part string

// The parts.
const (
	Key    Part = "key"
	Value  Part = "value"
	Record Part = "record"
)

// Violation is one record's fault. It names the place and the expectation, never the value.
type Violation struct {
	Code    Code
	Part    Part
	Path    string
	Problem string
	// Rule is the name of the rule that failed, if that is the fault.
	Rule   string
	Schema Origin

	unusableRule bool
}

// MayBeValid reports whether the fault lies in a schema or a rule that weir cannot compile, and not in the record.
func (v *Violation) MayBeValid() bool { return v.Code == UnusableSchema || v.unusableRule }

// Origin is where a schema came from: the registry, or a file.
type Origin struct {
	ID      registry.ID
	Subject string
	Version int
	File    string
}

// String reads like "bad_payload: value $.lines[3].qty: int is cut short (schema 12, orders-value v3)".
func (v *Violation) String() string {
	text := fmt.Sprintf("%s: %s: %s", v.Code, strings.TrimSpace(string(v.Part)+" "+v.Path), v.Problem)
	switch s := v.Schema; {
	case s.File != "":
		return fmt.Sprintf("%s (%s)", text, s.File)
	case s.Subject != "":
		return fmt.Sprintf("%s (schema %s, %s v%d)", text, s.ID, s.Subject, s.Version)
	case s.ID != registry.ID{}:
		return fmt.Sprintf("%s (schema %s)", text, s.ID)
	}
	return text
}

// SchemaID is the schema's number or GUID, or empty.
func (v *Violation) SchemaID() SchemaID {
	if v.Schema.ID == (registry.ID{}) {
		return ""
	}
	return SchemaID(v.Schema.ID.String())
}

// SchemaID is a number in JSON, unless it is a GUID.
type SchemaID string

// MarshalJSON implements json.Marshaler.
func (id SchemaID) MarshalJSON() ([]byte, error) {
	if _, err := strconv.Atoi(string(id)); err == nil {
		return []byte(id), nil
	}
	return strconv.AppendQuote(nil, string(id)), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (id *SchemaID) UnmarshalJSON(text []byte) error {
	*id = SchemaID(strings.Trim(string(text), `"`))
	return nil
}

// Report is a violation as the weir-violation header and --json give it.
type Report struct {
	Code     Code     `json:"code"`
	Part     Part     `json:"part"`
	Path     string   `json:"path,omitempty"`
	Reason   string   `json:"reason"`
	SchemaID SchemaID `json:"schema_id,omitempty"`
}

// Report returns the violation in its published form.
func (v *Violation) Report() Report {
	return Report{Code: v.Code, Part: v.Part, Path: v.Path, Reason: v.String(), SchemaID: v.SchemaID()}
}
