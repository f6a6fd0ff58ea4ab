// Package deadletter writes, lists and replays the records that quarantine takes out.
package deadletter

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/policy"
	"weir/protocol/records"
	"weir/validate"
)

// A letter is the original record with these headers after its own. The stamp is the last.
const (
	topicHeader           = "weir-topic"
	partitionHeader       = "weir-partition"
	principalHeader       = "weir-principal"
	clientIDHeader        = "weir-client-id"
	transactionalIDHeader = "weir-transactional-id"
	stampHeader           = "weir-letter"

	formatVersion = 1
)

// Origin is where records were going, and who sent them.
type Origin struct {
	Topic           string `json:"topic"`
	Partition       int32  `json:"partition"`
	Principal       string `json:"principal,omitempty"`
	ClientID        string `json:"client_id,omitempty"`
	TransactionalID string `json:"transactional_id,omitempty"`
}

type stamp struct {
	Version int `json:"v"`
	// ID is the same in every copy of a letter that a retry leaves, where weir can tell.
	ID string `json:"id"`
	// Delivery is shared by the letters of one batch, as it arrived once.
	Delivery string `json:"delivery"`
	// Headers is how many of the headers are the original's.
	Headers int `json:"headers"`
	// Refused is true if the producer was to be told that the batch failed.
	Refused bool `json:"refused,omitempty"`
}

// seal copies a record into a letter. The report is nil for a valid record that was refused with its batch.
func (d *Delivery) seal(record *records.Record, report []byte) *kgo.Record {
	letter := &kgo.Record{Topic: d.topic, Partition: d.origin.Partition, Key: bytes.Clone(record.Key), Value: bytes.Clone(record.Value)}
	if record.Timestamp >= 0 {
		letter.Timestamp = time.UnixMilli(record.Timestamp)
	}
	for name, value := range record.Headers() {
		letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: string(name), Value: bytes.Clone(value)})
	}
	own := letter.Headers
	add := func(name string, value []byte) {
		// Readers take the last header of a name, which must not be one that the client made up.
		if len(value) > 0 || slices.ContainsFunc(own, func(h kgo.RecordHeader) bool { return h.Key == name }) {
			letter.Headers = append(letter.Headers, kgo.RecordHeader{Key: name, Value: value})
		}
	}
	add(policy.ViolationHeader, report)
	add(topicHeader, []byte(d.origin.Topic))
	add(partitionHeader, strconv.AppendInt(nil, int64(d.origin.Partition), 10))
	add(principalHeader, []byte(d.origin.Principal))
	add(clientIDHeader, []byte(d.origin.ClientID))
	add(transactionalIDHeader, []byte(d.origin.TransactionalID))
	text, _ := json.Marshal(stamp{formatVersion, d.letterID(record), d.id, len(own), d.refused}) // strings always encode
	add(stampHeader, text)
	return letter
}

func (d *Delivery) letterID(record *records.Record) string {
	if d.batch.ProducerID < 0 {
		return d.id + "-" + strconv.Itoa(int(record.OffsetDelta))
	}
	// After a refusal, some clients use a sequence again for another record.
	id := sha256.New()
	fmt.Fprintln(id, d.origin.Topic, d.origin.Partition, d.batch.ProducerID, d.batch.ProducerEpoch,
		d.batch.BaseSequence+record.OffsetDelta, len(record.Key))
	id.Write(record.Key)
	id.Write(record.Value)
	return hex.EncodeToString(id.Sum(nil)[:16])
}

// Letter is a dead letter that has been read.
type Letter struct {
	// Stored is the record in the dead-letter topic.
	Stored *kgo.Record
	Origin Origin
	// Violation is nil for a record that was refused only along with its batch.
	Violation *validate.Report
	stamp
}

var errNoLetter = errors.New("not written by weir")

func open(stored *kgo.Record) (*Letter, error) {
	letter, last := &Letter{Stored: stored}, len(stored.Headers)-1
	if last < 0 || stored.Headers[last].Key != stampHeader || json.Unmarshal(stored.Headers[last].Value, &letter.stamp) != nil {
		return nil, errNoLetter
	}
	if letter.Version > formatVersion {
		return nil, newerFormat(stored, letter.Version)
	}
	if letter.ID == "" || letter.Headers < 0 || letter.Headers > last {
		return nil, errNoLetter
	}
	for _, header := range stored.Headers[letter.Headers:last] {
		if err := letter.read(header); err != nil {
			return nil, errNoLetter
		}
	}
	return letter, nil
}

func newerFormat(stored *kgo.Record, version int) error {
	return fmt.Errorf("offset %d of %s is in format %d; read it with a newer weir", stored.Offset, stored.Topic, version)
}

func (l *Letter) read(header kgo.RecordHeader) error {
	switch text := string(header.Value); header.Key {
	case policy.ViolationHeader:
		if text != "" {
			return json.Unmarshal(header.Value, &l.Violation)
		}
	case topicHeader:
		l.Origin.Topic = text
	case partitionHeader:
		partition, err := strconv.ParseUint(text, 10, 31)
		l.Origin.Partition = int32(partition)
		return err
	case principalHeader:
		l.Origin.Principal = text
	case clientIDHeader:
		l.Origin.ClientID = text
	case transactionalIDHeader:
		l.Origin.TransactionalID = text
	}
	return nil
}

// original is the record as its producer sent it.
func (l *Letter) original() *kgo.Record {
	return &kgo.Record{
		Topic: l.Origin.Topic, Partition: l.Origin.Partition, Timestamp: l.Stored.Timestamp,
		Key: l.Stored.Key, Value: l.Stored.Value, Headers: l.Stored.Headers[:l.Headers],
	}
}
