// Package audit records what weir saw and did.
package audit

import "weir/validate"

// Kind is what an event is about.
type Kind string

// The kinds of event.
const (
	// Violation is records that broke their contract.
	Violation Kind = "violation"
	// Unchecked is records that a watching contract let through, and could not judge.
	Unchecked Kind = "unchecked"
	// Refused is a batch or a request that weir turned away for another reason than a violation.
	Refused Kind = "refused"
)

// Client is who an event is about.
type Client struct {
	Principal string `json:"principal,omitempty"`
	Address   string `json:"client_address,omitempty"`
	ID        string `json:"client_id,omitempty"`
}

// Event is one line of the log. It never holds a record's content.
type Event struct {
	Kind Kind `json:"event"`
	Client
	Topic     string            `json:"topic,omitempty"`
	Partition int32             `json:"partition"`
	Direction string            `json:"direction,omitempty"`
	Action    string            `json:"action,omitempty"`
	Contract  string            `json:"contract,omitempty"`
	Code      validate.Code     `json:"code,omitempty"`
	Path      string            `json:"path,omitempty"`
	SchemaID  validate.SchemaID `json:"schema_id,omitempty"`
	Reason    string            `json:"reason,omitempty"`
	Count     int               `json:"count"`
}

// Sink takes every event. Goroutines share it.
type Sink interface {
	// Record returns once the event, or one like it, is written. On an error, the
	// caller must not do what the event describes.
	Record(Event) error
	// Note takes an event that nothing depends on. It never waits for the log.
	Note(Event)
}
