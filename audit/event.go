// Package audit records what weir saw and did.
package audit

import (
	"strconv"
	"time"

	"weir/validate"
)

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
	// Authentication is a login, with its Result.
	Authentication Kind = "authentication"
	// Admin is a change to topics, settings or ACLs that a client asked the broker for, with its Result.
	Admin Kind = "admin"
	// DeadLetter is a write to a dead-letter topic, with its Result.
	DeadLetter Kind = "dead_letter"
	// Reload is a new policy, with its Digest and Result.
	Reload Kind = "reload"
	// Replay is dead letters sent back to their topic.
	Replay Kind = "replay"
	// Start and Stop are the ends of a process's life.
	Start Kind = "start"
	Stop  Kind = "stop"
)

// The kinds that only the log itself writes.
const (
	// Totals is a period's records for one principal and topic.
	Totals Kind = "totals"
	// Checkpoint shows that weir was alive. With a key, it signs the chain.
	Checkpoint Kind = "checkpoint"
	// Resumed comes first when a process goes on from lines that it did not write.
	Resumed Kind = "resumed"
	// Outage is a time in which the log could not be written.
	Outage Kind = "outage"
	// Pruned is an expired file, about to be deleted.
	Pruned Kind = "pruned"
)

// Result says whether something worked. Reason says why it did not.
type Result string

// The results.
const (
	Success Result = "success"
	Failure Result = "failure"
)

// Client is who an event is about.
type Client struct {
	Principal string `json:"principal,omitempty"`
	Address   string `json:"client_address,omitempty"`
	ID        string `json:"client_id,omitempty"`
}

// Number is a partition or an offset, for which 0 is a value and not an absence.
type Number struct {
	Value int64
	Set   bool
}

// Is returns a Number that is set.
func Is[N int32 | int64](value N) Number { return Number{int64(value), true} }

// IsZero is for omitzero.
func (n Number) IsZero() bool { return !n.Set }

// MarshalJSON implements json.Marshaler.
func (n Number) MarshalJSON() ([]byte, error) { return strconv.AppendInt(nil, n.Value, 10), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (n *Number) UnmarshalJSON(text []byte) (err error) {
	n.Value, err = strconv.ParseInt(string(text), 10, 64)
	n.Set = err == nil
	return err
}

// Event is one line of the log. It never holds a record's content.
type Event struct {
	Kind Kind `json:"event"`
	Client
	Topic     string `json:"topic,omitempty"`
	Partition Number `json:"partition,omitzero"`
	// Offset is that of the first record counted, where it is stored.
	Offset    Number            `json:"offset,omitzero"`
	Direction string            `json:"direction,omitempty"`
	Action    string            `json:"action,omitempty"`
	Contract  string            `json:"contract,omitempty"`
	Code      validate.Code     `json:"code,omitempty"`
	Rule      string            `json:"rule,omitempty"`
	Path      string            `json:"path,omitempty"`
	SchemaID  validate.SchemaID `json:"schema_id,omitempty"`
	// API is the name of a refused or administrative request, and Resource what it concerns, if not a topic.
	API      string `json:"api,omitempty"`
	Resource string `json:"resource,omitempty"`
	// Detail says what an administrative request changes.
	Detail    string `json:"detail,omitempty"`
	Mechanism string `json:"mechanism,omitempty"`
	Result    Result `json:"result,omitempty"`
	Digest    string `json:"digest,omitempty"`
	Version   string `json:"version,omitempty"`
	Reason    string `json:"reason,omitempty"`
	// Count is how many records, or how many times.
	Count int `json:"count,omitempty"`

	// TraceParent is the first record's traceparent header, unchecked. It is only for linking a span.
	TraceParent string `json:"-"`
}

// Outcome is what became of records.
type Outcome string

// The outcomes. All but NotChecked and Retried were judged.
const (
	Clean       Outcome = "clean"
	NotChecked  Outcome = "unchecked"
	Audited     Outcome = "audited"
	Tagged      Outcome = "tagged"
	Quarantined Outcome = "quarantined"
	Dropped     Outcome = "dropped"
	Rejected    Outcome = "rejected"
	Retried     Outcome = "retried"
)

// Traffic is the records of one batch that had one outcome.
type Traffic struct {
	Principal, Topic, Direction string
	Outcome                     Outcome
	Records, Bytes              int
	// Checking is the time spent judging, and Delay all that weir added, waits included.
	// Each is given once for a request or a response, and is otherwise 0.
	Checking, Delay time.Duration
}

// Sink takes every event. Goroutines share it.
type Sink interface {
	// Record returns once the event, or one like it, is written. On an error the event is
	// not kept, and the caller must not report success for what it describes.
	Record(Event) error
	// Note takes an event that nothing depends on. It never waits for the log.
	Note(Event)
	// Failing returns the error that Record is expected to give, or nil. It never waits.
	Failing() error
	// Add counts records. It is called for every batch, so it neither waits nor allocates.
	Add(Traffic)
}
