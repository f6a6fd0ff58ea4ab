package main

import (
	"cmp"
	"fmt"
	"strings"

	"weir/internal/batchtest"
	"weir/validate"
)

const (
	kib        = 1 << 10
	usualBatch = 64 * kib
	// oneRecord is a batch size that any record fills.
	oneRecord = 1
)

// work is some traffic, and the contract that it meets. Its zero values are the usual case:
// uncompressed 64 KiB batches, produced to one partition of one topic that rejects bad records.
type work struct {
	shape      shape
	codec      batchtest.Codec
	magic      batchtest.Format
	batchBytes int
	partitions int // in each request
	schemas    int // in each batch
	topics     int // ten share a contract

	fetch     bool
	unchecked bool
	tls       bool
	sealed    bool
	// rule holds for the shape's payloads, and not for breaksRule.
	rule       string
	breaksRule []byte
	// With an action, one record in badEvery is bad.
	action   string
	badEvery int
}

func (w work) withDefaults() work {
	w.batchBytes = cmp.Or(w.batchBytes, usualBatch)
	w.partitions, w.schemas, w.topics = max(w.partitions, 1), max(w.schemas, 1), max(w.topics, 1)
	return w
}

// topicName has one length for all, so that a request can be readdressed in place.
func topicName(n int) string { return fmt.Sprintf("team-%04d.orders-%d", n/10, n%10) }

// contracts is the configuration's list of topics.
func (w work) contracts() string {
	terms := []string{"on_violation: " + cmp.Or(w.action, "reject")}
	switch {
	case w.unchecked:
		terms = append(terms, "value: {schema: none}")
	case w.sealed:
		terms = append(terms, "value: {envelope: {keys: [bench]}}")
	case w.fetch:
		terms = append(terms, "on_fetch: drop")
	case w.rule != "":
		terms = append(terms, fmt.Sprintf("rules: [{name: bench, cel: %q}]", w.rule))
	}
	var list strings.Builder
	for n := 0; n < w.topics; n += 10 {
		fmt.Fprintf(&list, "  - {match: %q, %s}\n", strings.TrimSuffix(topicName(n), "0")+"?", strings.Join(terms, ", "))
	}
	return list.String()
}

// spoil returns a bad payload, and its violation. Damage is at the very end, where only a whole walk finds it.
func (w work) spoil(payload []byte) ([]byte, validate.Code) {
	if w.rule != "" {
		return w.breaksRule, validate.RuleFailed
	}
	return payload[:len(payload)-1], validate.BadPayload
}
