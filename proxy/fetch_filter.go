package proxy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/config"
	"weir/policy"
	"weir/protocol/records"
)

var errUnknownTopicID = errors.New("weir does not know the topic's name yet")

// filtered is what one pass made of a partition.
type filtered struct {
	bytes int
	// changed is true if fetching.out[start:end] takes the place of the records.
	changed    bool
	start, end int
	// skipTo is the last offset of the batches left out since the last one kept, or -1.
	skipTo int64

	// withheld says why the records end early.
	withheld error
	// undecided is the batch that waits for the first of what is missing.
	undecided []byte
	missing   []policy.Lookup
	late      []records.Batch

	tallies           policy.Tallies
	judged, unchecked int
	unreadable        error
	unreadableAt      int64
	unreadRecords     int
	events            []audit.Event
}

// fate is what becomes of one stored batch.
type fate uint8

const (
	passed    fate = iota
	rewritten      // and added to the output
	leftOut
	withheld // with all that follow it
)

func (f *fetching) occasion(from int64) policy.Occasion {
	return policy.Occasion{Direction: policy.Fetch, Arrived: f.arrived, From: from}
}

// filter goes through a partition's batches. Nothing is copied until one of them has to change.
func (f *fetching) filter(part *fetched) error {
	data := *part.records
	part.filtered = filtered{bytes: len(data), start: len(f.out), skipTo: -1}
	if part.contract == nil && f.policy.FiltersFetch() && !f.policy.Observing() {
		f.session.fetchSession.whole.Store(false)
		part.withheld = errUnknownTopicID
		return nil
	}
	aborted := records.NewAborted(part.aborted)
	for at := 0; at < len(data); {
		batch, err := records.Stored(data[at:])
		if err != nil {
			return f.finishAtFragment(part, data, at, err)
		}
		fate, err := f.filterBatch(part, &batch, aborted.Covers(batch), data[:at])
		switch {
		case err != nil:
			return err
		case fate == withheld:
			if part.undecided != nil {
				f.askAhead(part, data[at+len(batch.Raw):])
			}
			return f.finish(part)
		case fate == passed && part.changed:
			part.skipTo, err = -1, f.emit(batch.Raw)
		}
		if at += len(batch.Raw); err != nil {
			return err
		}
	}
	return f.finish(part)
}

// finishAtFragment deals with the rest of the data, which is usually a batch that the broker has cut short.
func (f *fetching) finishAtFragment(part *fetched, data []byte, at int, cause error) error {
	switch {
	case part.contract == nil || !part.contract.OnFetch.Outranks(config.Audit) || part.changed:
	case errors.Is(cause, records.ErrCut):
		records.BlankFragment(data[at:])
	default:
		part.withheld = cause
		if err := f.diverge(part, data[:at]); err != nil {
			return err
		}
	}
	return f.finish(part)
}

func (f *fetching) finish(part *fetched) (err error) {
	switch {
	case part.skipTo < 0:
	case f.call.Key == kmsg.Fetch && f.call.Version < fetchMagic2From:
		err = f.emit(records.AppendSkipMessage(nil, part.skipTo))
	default:
		err = f.emit(records.AppendSkip(nil, part.skipTo))
	}
	part.end = len(f.out)
	return err
}

// diverge starts the partition's output with the batches that have passed so far.
func (f *fetching) diverge(part *fetched, before []byte) error {
	if part.changed {
		return nil
	}
	part.changed = true
	return f.emit(before)
}

func (f *fetching) emit(data []byte) (err error) {
	f.out, err = f.scratch.Append(f.out, data)
	return err
}

func (f *fetching) filterBatch(part *fetched, batch *records.Batch, aborted bool, before []byte) (fate, error) {
	switch {
	case batch.Control:
		return passed, nil
	case part.contract == nil || !part.contract.FiltersFetch():
		part.unchecked += policy.Count(*batch)
		return passed, nil
	case len(f.out) > f.maxOut && f.call.Key == kmsg.Fetch:
		return withheld, f.diverge(part, before)
	}
	defer f.scratch.Trim()
	contract := part.contract
	verdict, occasion := f.judgeStored(part, batch.Raw)
	if len(verdict.Missing) > 0 && contract.OnFetch == config.Audit {
		if !aborted {
			part.late = append(part.late, *batch)
		}
		// Placeholders are hidden all the same.
		contract, aborted = contract.AsPassed(), true
		verdict = f.judge.Batch(contract, batch.Raw, occasion, f.scratch)
	}
	if !verdict.Checked && len(verdict.Missing) == 0 && verdict.Unreadable == nil && !aborted {
		part.unchecked += policy.Count(*batch)
	}
	return f.carryOut(part, judged{batch, contract, occasion, !aborted}, verdict, before)
}

// judged is a stored batch, and what it was judged by.
type judged struct {
	*records.Batch
	contract *policy.Contract
	occasion policy.Occasion
	report   bool
}

// carryOut takes more than one round only for a batch with more findings than a verdict lists.
func (f *fetching) carryOut(part *fetched, batch judged, verdict policy.Verdict, before []byte) (fate, error) {
	data, start, kept := batch.Raw, -1, 0
	for {
		if verdict.Unreadable != nil || len(verdict.Missing) > 0 {
			if start >= 0 {
				f.out = f.out[:start]
			}
			return f.withoutVerdict(part, batch.Batch, &verdict, before)
		}
		edits, dropped := prepare(&verdict, batch.Batch)
		kept += verdict.Records - verdict.Skipped - dropped
		if batch.report && verdict.Checked {
			part.tallies.Add(&verdict, part.reported)
			part.judged += verdict.Records - verdict.Skipped - len(verdict.Placeholders)
		}
		if edits {
			edited, err := f.judge.Rewrite(&verdict, false)
			if err = errors.Join(err, f.diverge(part, before)); err != nil {
				return withheld, err
			}
			if start < 0 {
				start = len(f.out)
			}
			f.out = f.out[:start]
			if err := f.emit(edited); err != nil {
				return withheld, err
			}
			data = f.out[start:]
		}
		if !verdict.Unfinished {
			break
		}
		f.scratch.Trim()
		batch.occasion.From = verdict.Next
		verdict = f.judge.Batch(batch.contract, data, batch.occasion, f.scratch)
	}
	switch {
	case start < 0:
		return passed, nil
	case kept == 0:
		f.out, part.skipTo = f.out[:start], batch.NextOffset()-1
		return leftOut, nil
	}
	part.skipTo = -1
	return rewritten, nil
}

// prepare reports whether the verdict changes the batch, and how many records it takes out.
func prepare(verdict *policy.Verdict, batch *records.Batch) (edits bool, dropped int) {
	dropped = len(verdict.Placeholders)
	for i := range verdict.Findings {
		switch finding := &verdict.Findings[i]; {
		case finding.Action == config.Drop:
			dropped++
		case finding.Action == config.Tag && batch.Magic < 2:
			finding.Action = config.Audit // there is no room for a header
		case finding.Action == config.Tag:
			edits = true
		}
	}
	return edits || dropped > 0, dropped
}

func (f *fetching) withoutVerdict(part *fetched, batch *records.Batch, verdict *policy.Verdict, before []byte) (fate, error) {
	drops := part.contract.OnFetch == config.Drop
	switch err := verdict.Unreadable; {
	case err == nil:
		part.undecided, part.missing = batch.Raw, slices.Clone(verdict.Missing)
		return withheld, f.diverge(part, before)
	case drops && errors.Is(err, records.ErrTooLarge):
		// Its records may well be valid.
		part.withheld = fmt.Errorf("the batch at offset %d is over limits.batch_bytes once decompressed; raise that", batch.BaseOffset)
		f.session.complain("cannot check a stored batch", "topic", part.contract.Topic, "partition", part.partition, "error", part.withheld)
		return withheld, f.diverge(part, before)
	case part.unreadable == nil:
		part.unreadable, part.unreadableAt = err, batch.BaseOffset
	}
	if part.unreadRecords += policy.Count(*batch); !drops {
		part.unchecked += policy.Count(*batch)
		return passed, nil
	}
	// The extent that a damaged header gives could reach past valid records.
	if part.skipTo = batch.NextOffset() - 1; batch.Magic == 2 && errors.Is(verdict.Unreadable, records.ErrCorrupt) {
		part.skipTo = max(batch.BaseOffset, part.from)
	}
	return leftOut, f.diverge(part, before)
}
