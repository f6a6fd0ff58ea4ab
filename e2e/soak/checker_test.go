//go:build interop

package soak

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
)

// breach is a kind of finding.
type breach string

const (
	lost          breach = "was acknowledged, and is neither stored nor a dead letter"
	misplaced     breach = "is not at the offset that its producer was told"
	repeated      breach = "is stored twice, from an idempotent producer"
	reordered     breach = "is stored before a record that was sent earlier"
	refusedStored breach = "was refused, and is stored"
	abortedStored breach = "was aborted, and is committed"
	tornApart     breach = "is in a transaction that is only partly committed"
	badStored     breach = "is bad, and is in a protected topic"
	untagged      breach = "is bad, and has no tag"
	condemned     breach = "is good, and was refused, tagged or made a dead letter"
	invented      breach = "is not as any producer sent it"
	strayHolder   breach = "is a placeholder, which the contract does not allow"
	unconsumed    breach = "is committed, and did not reach a consumer"
	wronglyServed breach = "reached a consumer, and should not have"
	servedAgain   breach = "reached a consumer twice or out of order"
)

type finding struct {
	contract contract
	breach   breach
	subject  string
}

func (f finding) String() string { return fmt.Sprintf("%s: %s %s", f.contract, f.subject, f.breach) }

func (e evidence) findings() (all []finding) {
	for _, topic := range e {
		c := checker{topicEvidence: topic, sent: map[string]drivers.Record{}}
		c.check()
		all = append(all, c.found...)
	}
	return all
}

// abridge keeps the first few findings of each kind.
func abridge(findings []finding) (lines []string) {
	const few = 5
	counts := map[finding]int{}
	for _, f := range findings {
		kind := finding{contract: f.contract, breach: f.breach}
		if counts[kind]++; counts[kind] <= few {
			lines = append(lines, f.String())
		}
	}
	if len(lines) < len(findings) {
		lines = append(lines, fmt.Sprintf("and %d more", len(findings)-len(lines)))
	}
	return lines
}

type place struct {
	partition int32
	offset    int64
}

func placeOf(record *kgo.Record) place { return place{record.Partition, record.Offset} }

func describe(record *kgo.Record) string {
	return fmt.Sprintf("%q at %d/%d", record.Key, record.Partition, record.Offset)
}

// checker judges one topic.
type checker struct {
	*topicEvidence
	sent map[string]drivers.Record
	// These give each key's offsets.
	written, committed, letters map[string][]int64
	found                       []finding
}

func (c *checker) report(when bool, what breach, subject string) {
	if when {
		c.found = append(c.found, finding{c.Contract, what, subject})
	}
}

func offsetsByKey(log records) map[string][]int64 {
	offsets := map[string][]int64{}
	for _, record := range log {
		offsets[string(record.Key)] = append(offsets[string(record.Key)], record.Offset)
	}
	return offsets
}

func (c *checker) check() {
	c.written, c.committed, c.letters = offsetsByKey(c.Written), offsetsByKey(c.Committed), offsetsByKey(c.Letters)
	for i := range c.Sends {
		c.checkSend(&c.Sends[i])
	}
	c.checkOrder()
	c.checkLogs()
	for name, fetched := range c.Fetched {
		c.checkConsumer(name, fetched)
	}
}

func (c *checker) checkSend(s *send) {
	var good, goodCommitted int
	for i, record := range s.Records {
		c.sent[record.Key] = record
		told, at, subject := s.Results[i], c.committed[record.Key], record.Key+" of "+s.Life
		switch s.fate(i) {
		case acknowledged:
			c.report(at == nil && c.letters[record.Key] == nil, lost, subject)
			// Taking a record out of a batch moves the rest, and a client counts on from the batch's first offset.
			moved := s.Mode == plain && c.Contract.quarantines() && s.damaged()
			c.report(at != nil && told.Offset >= 0 && !moved && !slices.Contains(at, told.Offset), misplaced, subject)
		case refused:
			c.report(c.written[record.Key] != nil, refusedStored, subject)
		case aborted:
			c.report(at != nil, abortedStored, subject)
		case inDoubt:
		}
		c.report(s.Mode != plain && len(at) > 1, repeated, subject)
		c.report(refusal.MatchString(told.Error) && (!s.damaged() || !c.refuses(s.Mode)), condemned, subject)
		if !isBad(record.Key) {
			good++
			goodCommitted += min(len(at), 1)
		}
	}
	c.report(s.Mode == transactional && goodCommitted > 0 && goodCommitted < good, tornApart, s.Records[0].Key+" of "+s.Life)
}

// refuses tells whether a batch with a bad record is to fail.
func (c *checker) refuses(m mode) bool {
	return c.Contract == reject || c.Contract == quarantine && m != plain
}

// checkOrder covers what was acknowledged to a producer with sequences, across its lives.
func (c *checker) checkOrder() {
	latest := map[mode]*[partitions]int64{idempotent: {}, transactional: {}}
	for _, s := range c.Sends {
		for i, record := range s.Records {
			if at := c.committed[record.Key]; s.Mode != plain && s.fate(i) == acknowledged && at != nil {
				c.report(at[0] < latest[s.Mode][record.Partition], reordered, record.Key+" of "+s.Life)
				latest[s.Mode][record.Partition] = at[0]
			}
		}
	}
}

func (c *checker) checkLogs() {
	for _, record := range c.Written {
		if isPlaceholder(record) {
			c.report(c.Contract != placeholders, strayHolder, describe(record))
			continue
		}
		bad, sent := isBad(string(record.Key)), c.sent[string(record.Key)]
		c.report(!bytes.Equal(record.Value, sent.Value) || record.Partition != sent.Partition, invented, describe(record))
		c.report(bad && c.Contract.protects(), badStored, describe(record))
		c.report(bad && c.Contract == tag && !hasHeader(record, "weir-violation"), untagged, describe(record))
		c.report(!bad && len(record.Headers) > 0, condemned, describe(record))
	}
	for _, letter := range c.Letters {
		c.report(!bytes.Equal(letter.Value, c.sent[string(letter.Key)].Value), invented, "dead letter "+describe(letter))
		c.report(!isBad(string(letter.Key)), condemned, "dead letter "+describe(letter))
	}
}

func (c *checker) checkConsumer(name string, fetched records) {
	visible := map[place]*kgo.Record{}
	for _, record := range c.Committed {
		if dropped := c.Contract == audit && isBad(string(record.Key)); !dropped && !isPlaceholder(record) {
			visible[placeOf(record)] = record
		}
	}
	var next [partitions]int64
	served := map[place]bool{}
	for _, record := range fetched {
		held, subject := visible[placeOf(record)], describe(record)+" ("+name+")"
		c.report(held == nil || !bytes.Equal(held.Key, record.Key) || !bytes.Equal(held.Value, record.Value), wronglyServed, subject)
		c.report(name == alone && record.Offset < next[record.Partition], servedAgain, subject)
		served[placeOf(record)], next[record.Partition] = true, record.Offset+1
	}
	for at, record := range visible {
		c.report(!served[at], unconsumed, describe(record)+" ("+name+")")
	}
}
