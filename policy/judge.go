package policy

import (
	"time"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
	"weir/validate/registry"
)

// MaxFindings is how many violations one verdict lists. Any more are only counted.
const MaxFindings = 100_000

// Direction says whether a record is on its way in, or already stored.
type Direction string

// The directions.
const (
	Produce Direction = "produce"
	Fetch   Direction = "fetch"
)

// Occasion is what the judge knows of a batch beside its bytes.
type Occasion struct {
	Direction Direction
	Arrived   time.Time
}

// Finding is a violation, and the record of the batch that has it.
type Finding struct {
	Index int
	*validate.Violation
}

// Verdict is the judge's answer. Its slices last until the judge's next batch.
type Verdict struct {
	// Checked is false where nothing is asked of the topic, so that the batch was not opened.
	Checked bool
	Records int
	// Violations counts the bad records, of which Findings lists the first MaxFindings.
	Violations int
	Findings   []Finding
	unlisted   map[validate.Code]int
	// Missing is what to look up before judging again. While there is any, the rest is not final.
	Missing []registry.Query
	// Unreadable says why the batch's records could not be told apart.
	Unreadable error
}

// Judge holds batches to their contracts. It does no I/O. One goroutine uses it, batch after batch.
type Judge struct {
	reader     records.Reader
	scratch    validate.Scratch
	key, value *validate.Checker
	findings   []Finding
	edits      []records.Edit
}

// Batch judges every record of a batch, decompressing it into space. On Produce, data is
// all that a request holds for one partition; on Fetch, it is one batch.
func (j *Judge) Batch(contract *Contract, data []byte, occasion Occasion, space records.Space) Verdict {
	verdict := j.begin(contract, occasion)
	if !verdict.Checked {
		return verdict
	}
	if verdict.Unreadable = j.open(data, occasion.Direction, space, contract.maxBytes); verdict.Unreadable != nil {
		return verdict
	}
	for j.reader.Next() {
		record := &j.reader.Record
		key, value := validate.Input{Data: record.Key}, validate.Input{Data: record.Value}
		if record.HeaderCount > 0 {
			findIDHeaders(record, &key, &value)
		}
		if violation := j.record(&key, &value); violation != nil {
			j.note(&verdict, violation)
		}
		verdict.Records++
	}
	verdict.Unreadable = j.reader.Err()
	return j.end(contract, verdict)
}

// Count is how many records a batch has that was not judged, or 1 where that takes opening it.
func Count(batch records.Batch) int { return max(1, int(batch.Count)) }

// Close lets go of the last batch's memory.
func (j *Judge) Close() { j.reader.Close() }

func (j *Judge) open(data []byte, direction Direction, space records.Space, maxBytes int) error {
	parse := records.Produced
	if direction == Fetch {
		parse = records.Stored
	}
	batch, err := parse(data)
	if err != nil {
		return err
	}
	return j.reader.Open(batch, space, maxBytes)
}

func (j *Judge) begin(contract *Contract, occasion Occasion) Verdict {
	j.scratch.Begin(occasion.Arrived, occasion.Direction == Fetch)
	j.findings = j.findings[:0]
	j.key, j.value = j.choose(contract, &contract.key), j.choose(contract, &contract.value)
	if len(j.scratch.Missing) > 0 {
		return Verdict{Missing: j.scratch.Missing}
	}
	return Verdict{Checked: j.key != nil || j.value != nil}
}

func (j *Judge) choose(contract *Contract, p *part) *validate.Checker {
	if p.ifRegistered && !p.checker.Registered(contract.refresh, &j.scratch) {
		return p.otherwise
	}
	return p.checker
}

// record returns the first certain violation, or else Undecided or nil.
func (j *Judge) record(key, value *validate.Input) (violation *validate.Violation) {
	if j.key != nil && key.Data != nil {
		if violation = j.key.Check(key, &j.scratch); violation != nil && violation != validate.Undecided {
			return violation
		}
	}
	if j.value != nil && value.Data != nil {
		if found := j.value.Check(value, &j.scratch); found != nil {
			return found
		}
	}
	return violation
}

func (j *Judge) note(verdict *Verdict, violation *validate.Violation) {
	if violation == validate.Undecided {
		return
	}
	verdict.Violations++
	if len(j.findings) < MaxFindings {
		j.findings = append(j.findings, Finding{verdict.Records, violation})
		return
	}
	if verdict.unlisted == nil {
		verdict.unlisted = map[validate.Code]int{}
	}
	verdict.unlisted[violation.Code]++
}

func (j *Judge) end(contract *Contract, verdict Verdict) Verdict {
	verdict.Findings, verdict.Missing = j.findings, j.scratch.Missing
	switch {
	case verdict.Unreadable != nil:
		verdict.Missing = nil
	case contract.Action != config.Reject:
	case verdict.Violations > 0:
		// One certain violation settles the batch.
		verdict.Missing = nil
	case len(verdict.Missing) > 1:
		// The first answer may settle it.
		verdict.Missing = verdict.Missing[:1]
	}
	return verdict
}

func findIDHeaders(record *records.Record, key, value *validate.Input) {
	for name, content := range record.Headers() {
		switch string(name) {
		case "__key_schema_id":
			key.IDHeader, key.IDHeaders = content, key.IDHeaders+1
		case "__value_schema_id":
			value.IDHeader, value.IDHeaders = content, value.IDHeaders+1
		}
	}
}
