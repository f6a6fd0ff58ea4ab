package scan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/policy"
	"weir/protocol/records"
	"weir/validate/registry"
)

// examiner judges the records of one piece, and counts what it finds.
type examiner struct {
	ctx          context.Context
	plan         *Plan
	contract     *policy.Contract
	occasion     policy.Occasion
	partition    int32
	since, until int64

	judge  policy.Judge
	asker  *registry.Asker
	record kgo.Record

	seen  int64
	found Topic
}

func (p *Plan) newExaminer(ctx context.Context, t *topic) *examiner {
	e := &examiner{
		ctx: ctx, plan: p, contract: t.contract, asker: registry.NewAsker(""), since: math.MinInt64, until: math.MaxInt64,
		occasion: policy.Occasion{Direction: policy.Fetch, Arrived: p.started},
	}
	if !p.options.Since.IsZero() {
		e.since = p.options.Since.UnixMilli()
	}
	if !p.options.Until.IsZero() {
		e.until = p.options.Until.UnixMilli()
	}
	return e
}

// asksAnything is false only if it is certain that no record of the topic can be refused.
func (e *examiner) asksAnything() bool {
	verdict, doubt := e.verdict()
	return doubt != nil || verdict.Checked
}

func (e *examiner) examine(record *records.Record) {
	e.seen++
	// Timestamps are the producers', and need not rise with the offsets.
	if record.Timestamp < e.since || record.Timestamp >= e.until {
		return
	}
	e.take(record)
	switch verdict, doubt := e.verdict(); {
	case doubt != nil:
		e.undecided(doubt)
	case len(verdict.Placeholders) > 0:
		e.found.Placeholders++
	default:
		e.found.Judged++
		if len(verdict.Findings) > 0 {
			e.found.note(&verdict.Findings[0], Place{e.partition, record.Offset})
		}
	}
}

// take borrows the record's bytes. Most records have the headers' names of the one before.
func (e *examiner) take(record *records.Record) {
	e.record.Key, e.record.Value, e.record.Offset = record.Key, record.Value, record.Offset
	headers := slices.Grow(e.record.Headers[:0], record.HeaderCount)[:record.HeaderCount]
	i := 0
	for name, value := range record.Headers() {
		if headers[i].Key != string(name) {
			headers[i].Key = string(name)
		}
		headers[i].Value = value
		i++
	}
	e.record.Headers = headers
}

func (e *examiner) verdict() (policy.Verdict, error) {
	judge := func() policy.Verdict { return e.judge.Record(e.contract, &e.record, e.occasion) }
	verdict := judge()
	if len(verdict.Missing) == 0 {
		return verdict, verdict.Unreadable
	}
	question := verdict.Missing[0]
	if why := e.plan.doubts.recall(question); why != nil {
		return verdict, why
	}
	patience := policy.Patience{Arrived: e.plan.started, Deadline: time.Now().Add(e.plan.options.Patience), Asker: e.asker}
	verdict, err := e.plan.options.Policy.SettleBatch(e.ctx, patience, judge)
	if err != nil {
		e.plan.doubts.note(question, err)
	}
	return verdict, cmp.Or(err, verdict.Unreadable)
}

func (e *examiner) undecided(why error) {
	if e.found.Undecided == 0 {
		e.found.problem(why.Error())
	}
	e.found.Undecided++
}

func (e *examiner) unreadable(count int, why error) {
	e.found.Undecided += int64(count)
	e.found.problem(fmt.Sprintf("partition %d: %v", e.partition, why))
}
