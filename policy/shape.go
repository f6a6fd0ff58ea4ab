package policy

import (
	"fmt"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
)

// shape is what a contract asks of a record beside its schemas. Each field is the
// violation to report, and nil where nothing is asked.
type shape struct {
	missingKey, tombstone *validate.Violation
	largeKey, largeValue  *validate.Violation
	maxKey, maxValue      int
	headers               []requiredHeader
}

type requiredHeader struct {
	name    string
	missing *validate.Violation
}

var reservedHeader = violation(validate.ReservedHeader, validate.Record, "only weir may write the header "+PlaceholderHeader)

func violation(code validate.Code, part validate.Part, problem string) *validate.Violation {
	return &validate.Violation{Code: code, Part: part, Problem: problem}
}

// shapeOf returns nil where nothing is asked.
func shapeOf(c *config.Contract) *shape {
	s := &shape{maxKey: int(c.Key.MaxBytes), maxValue: int(c.Value.MaxBytes)}
	if c.Key.Required {
		s.missingKey = violation(validate.MissingKey, validate.Key, "is null, and the topic demands one")
	}
	if !c.Value.AllowsTombstones() {
		s.tombstone = violation(validate.Tombstone, validate.Value, "is null, and the topic takes no tombstones")
	}
	if s.maxKey > 0 {
		s.largeKey = violation(validate.TooLarge, validate.Key, fmt.Sprintf("is over the topic's limit of %d bytes", s.maxKey))
	}
	if s.maxValue > 0 {
		s.largeValue = violation(validate.TooLarge, validate.Value, fmt.Sprintf("is over the topic's limit of %d bytes", s.maxValue))
	}
	for _, name := range c.Headers.Required {
		s.headers = append(s.headers, requiredHeader{name, violation(validate.MissingHeader, validate.Record, fmt.Sprintf("the header %q is missing or null", name))})
	}
	if s.missingKey == nil && s.tombstone == nil && s.maxKey == 0 && s.maxValue == 0 && s.headers == nil {
		return nil
	}
	return s
}

func (s *shape) check(record *records.Record) *validate.Violation {
	switch {
	case record.Key == nil && s.missingKey != nil:
		return s.missingKey
	case record.Value == nil && s.tombstone != nil:
		return s.tombstone
	case len(record.Key) > s.maxKey && s.largeKey != nil:
		return s.largeKey
	case len(record.Value) > s.maxValue && s.largeValue != nil:
		return s.largeValue
	}
	for _, required := range s.headers {
		if header(record, required.name) == nil {
			return required.missing
		}
	}
	return nil
}

// header returns the first value under that name which is not null.
func header(record *records.Record, wanted string) []byte {
	for name, value := range record.Headers() {
		if string(name) == wanted && value != nil {
			return value
		}
	}
	return nil
}
