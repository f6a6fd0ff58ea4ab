//go:build interop

// Package drivers puts every Kafka client behind one interface, so that a scenario is written once.
//
// The clients of other languages each run in one long-lived program (see java, node and python).
// It reads a request per line of JSON, serves requests concurrently, and writes a reply per line.
package drivers

import "context"

// Driver works one client library. Its errors are the client's own words.
type Driver interface {
	// Version names the release that is installed.
	Version(ctx context.Context) (string, error)
	Open(ctx context.Context, settings Settings) (Producer, error)
	// Consume joins a group, reads so many committed records from the start, commits and leaves.
	Consume(ctx context.Context, settings Settings, topic string, count int) ([]Record, error)
}

// Producer is one instance of a client's producer.
type Producer interface {
	// Send hands over all the records, and then waits to hear of each. With an ending,
	// it does so in a transaction, which it aborts if any record failed.
	Send(ctx context.Context, topic string, records []Record, ending Ending) (Outcome, error)
	Close(ctx context.Context) error
}

// Settings configure a producer or a consumer. Their zero value is a plain producer with
// acks=all, which sends each partition's records of a Send as one batch where it can.
type Settings struct {
	Bootstrap string `json:"bootstrap"`
	ClientID  string `json:"client_id"`
	SASL      *SASL  `json:"sasl,omitempty"`
	TLS       *TLS   `json:"tls,omitempty"`
	// Release makes the client speak as it would to an old broker, such as "0.10.0".
	Release string `json:"release,omitempty"`
	// Properties go as they are to the clients that take Java's or librdkafka's.
	Properties map[string]string `json:"properties,omitempty"`
	// Avro makes Confluent's client use its own serializer, on each Record's Datum.
	Avro *Avro `json:"avro,omitempty"`

	Codec           string `json:"codec,omitempty"`
	NoAcks          bool   `json:"no_acks"`
	Idempotent      bool   `json:"idempotent"`
	TransactionalID string `json:"transactional_id,omitempty"`
	// Pipelined asks for batches of a few records, and as many requests in flight as the client allows.
	Pipelined bool `json:"pipelined"`

	Group     string    `json:"group,omitempty"`
	GroupType GroupType `json:"group_type,omitempty"`
}

// SASL is an account.
type SASL struct {
	Mechanism string `json:"mechanism"`
	User      string `json:"user"`
	Password  string `json:"password"`
}

// TLS names PEM files: the authority to trust and, if the client shows a certificate, that with its key.
type TLS struct {
	Authority string `json:"authority"`
	Identity  string `json:"identity,omitempty"`
}

// protocol is Kafka's name for the settings' security.
func (s Settings) protocol() string {
	protocol := "PLAINTEXT"
	if s.TLS != nil {
		protocol = "SSL"
	}
	if s.SASL != nil {
		return "SASL_" + protocol
	}
	return protocol
}

// Avro says where a serializer registers which schema.
type Avro struct {
	Registry string `json:"registry"`
	Schema   string `json:"schema"`
}

// GroupType is one of Kafka's group protocols.
type GroupType string

// The group protocols, by Kafka's names for them. Consumer is that of KIP-848.
const (
	Classic  GroupType = "classic"
	Consumer GroupType = "consumer"
	Share    GroupType = "share"
)

// Ending is how a transaction is to end.
type Ending string

// The endings.
const (
	NoTransaction Ending = ""
	Commit        Ending = "commit"
	Abort         Ending = "abort"
)

// Record is one that is sent or consumed.
type Record struct {
	Partition int32  `json:"partition"`
	Key       string `json:"key"`
	Value     []byte `json:"value"`
	Datum     string `json:"datum,omitempty"` // JSON
}

// Outcome is what a client told its user about a Send.
type Outcome struct {
	Results   []Result `json:"results"` // one for each record
	Committed bool     `json:"committed"`
	// EndError is why the transaction could not be ended.
	EndError string `json:"end_error"`
}

// Result is what a client told its user about a record.
type Result struct {
	Offset int64  `json:"offset"` // negative if the client gives none
	Error  string `json:"error"`
}

// A pipelined batch has at most so many records, or so many bytes where the client counts those.
// The drivers in other languages repeat these.
const (
	smallBatchRecords = 3
	smallBatchBytes   = 1024
)

// end commits or aborts, as Producer.Send describes.
func (o *Outcome) end(ending Ending, commit, abort func() error) {
	if ending == NoTransaction {
		return
	}
	for _, result := range o.Results {
		if result.Error != "" {
			ending = Abort
		}
	}
	finish := abort
	if ending == Commit {
		finish = commit
	}
	if err := finish(); err != nil {
		o.EndError = err.Error()
		return
	}
	o.Committed = ending == Commit
}

func resultOf(offset int64, err error) Result {
	if err != nil {
		return Result{Offset: -1, Error: err.Error()}
	}
	return Result{Offset: offset}
}
