package validate

import (
	"slices"
	"time"

	"weir/validate/avro"
	"weir/validate/jsonschema"
	"weir/validate/protobuf"
	"weir/validate/registry"
)

// One pass asks for this many look-ups at most. The next pass finds the rest.
const maxMissing = 256

// Scratch is one goroutine's working memory. The zero value is ready for Begin.
type Scratch struct {
	// Missing is what must be looked up before the undecided records can be judged.
	Missing []registry.Query

	// Reading says that fields will be read after each check, so that the check notes where they lie.
	Reading bool

	arrived    time.Time
	stored     bool
	metRuleSet bool

	// Most batches use one schema, so the last one is remembered.
	key, value binding
	subjects   map[[2]string]string // topic and record name, joined

	decodedKey, decodedValue decoded

	avro     avro.Scratch
	protobuf protobuf.Scratch
	json     jsonschema.Scratch
}

// Begin starts on a batch. A "no" from the registry counts only if it was asked for after
// the batch arrived, since a serializer registers a schema and uses it in the same instant.
// A stored record is judged by what it is, so a soft-deleted version still counts for it.
func (s *Scratch) Begin(arrived time.Time, stored bool) {
	s.Missing, s.arrived, s.stored = s.Missing[:0], arrived, stored
	s.key, s.value, s.metRuleSet = binding{}, binding{}, false
}

// Release lets go of the last record's bytes.
func (s *Scratch) Release() {
	s.decodedKey.begin(nil, nil)
	s.decodedValue.begin(nil, nil)
}

func (s *Scratch) miss(query registry.Query) *Violation {
	if len(s.Missing) < maxMissing && !slices.Contains(s.Missing, query) {
		s.Missing = append(s.Missing, query)
	}
	return Undecided
}

func (s *Scratch) last(part Part) *binding {
	if part == Key {
		return &s.key
	}
	return &s.value
}

// topicRecordSubject joins the two without allocating for each record of a mixed batch.
func (s *Scratch) topicRecordSubject(topic, name string) string {
	const maxRemembered = 1024
	subject, known := s.subjects[[2]string{topic, name}]
	if !known {
		if s.subjects == nil || len(s.subjects) == maxRemembered {
			s.subjects = map[[2]string]string{}
		}
		subject = topic + "-" + name
		s.subjects[[2]string{topic, name}] = subject
	}
	return subject
}
