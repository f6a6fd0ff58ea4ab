//go:build interop

package soak

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/e2e/drivers"
)

const badPrefix = "bad-"

func isBad(key string) bool { return strings.HasPrefix(key, badPrefix) }

type records = []*kgo.Record

// evidence is what the clients were told and what the brokers hold. None of it comes from weir.
type evidence []*topicEvidence

type topicEvidence struct {
	Contract  contract
	Sends     []send  // each producer's in order
	Written   records // all that the topic holds, aborted or not
	Committed records
	Letters   records
	Fetched   map[string]records // by consumer
}

// send is records that were handed to a client together, and in one transaction if it has those.
type send struct {
	Contract     contract
	Mode         mode
	Life         string // the client's ID
	Began, Ended time.Time
	Records      []drivers.Record
	Ending       drivers.Ending
	drivers.Outcome
}

// fate is what a producer may believe of a record.
type fate int

const (
	acknowledged fate = iota
	refused
	aborted
	// inDoubt is a time-out, say: Kafka promises nothing of it.
	inDoubt
)

// refusal matches INVALID_RECORD in each client's words.
var refusal = regexp.MustCompile(`INVALID_RECORD|INVALID_DIFFERENT_RECORD|InvalidRecordException|part of a batch which had one`)

func (s *send) fate(i int) fate {
	switch told := s.Results[i].Error; {
	case s.Mode == transactional && s.Committed, s.Mode != transactional && told == "":
		return acknowledged
	case s.Mode == transactional && s.EndError == "":
		return aborted
	case s.Mode != transactional && refusal.MatchString(told):
		return refused
	}
	return inDoubt
}

func (s *send) succeeded() bool {
	for i := range s.Records {
		if s.fate(i) != acknowledged {
			return false
		}
	}
	return true
}

func (s *send) damaged() bool {
	return slices.ContainsFunc(s.Records, func(r drivers.Record) bool { return isBad(r.Key) })
}

func hasHeader(record *kgo.Record, name string) bool {
	return slices.ContainsFunc(record.Headers, func(h kgo.RecordHeader) bool { return h.Key == name })
}

func isPlaceholder(record *kgo.Record) bool {
	return record.Key == nil && record.Value == nil && hasHeader(record, "weir-quarantined")
}

// gaps lists what a run failed to try, so that an idle one cannot pass.
func (e evidence) gaps() (gaps []string) {
	for _, topic := range e {
		for _, m := range modes {
			if !slices.ContainsFunc(topic.Sends, func(s send) bool { return s.Mode == m && s.succeeded() }) {
				gaps = append(gaps, fmt.Sprintf("%s: no %s send succeeded", topic.Contract, m))
			}
			if !slices.ContainsFunc(topic.Sends, func(s send) bool { return s.Mode == m && s.damaged() }) {
				gaps = append(gaps, fmt.Sprintf("%s: no %s send had a bad record", topic.Contract, m))
			}
		}
		if topic.Contract.quarantines() && len(topic.Letters) == 0 {
			gaps = append(gaps, fmt.Sprintf("%s: no dead letter", topic.Contract))
		}
	}
	return gaps
}

func (e evidence) summary() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "contract\tsent\tbad\tacknowledged\trefused\taborted\tin doubt\tcommitted\tdead letters\tconsumed\t")
	for _, topic := range e {
		var sent, bad int
		fates := map[fate]int{}
		for _, s := range topic.Sends {
			for i, record := range s.Records {
				sent++
				fates[s.fate(i)]++
				if isBad(record.Key) {
					bad++
				}
			}
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t%d\t\n", topic.Contract, sent, bad,
			fates[acknowledged], fates[refused], fates[aborted], fates[inDoubt], len(topic.Committed), len(topic.Letters), len(topic.Fetched[alone]))
	}
	table.Flush()
	return text.String()
}
