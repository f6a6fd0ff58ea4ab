package policy

import (
	"cmp"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
	"weir/validate/envelope"
	"weir/validate/rules"
)

// Judge holds batches to their contracts. It does no I/O. One goroutine uses it, batch after batch.
type Judge struct {
	reader    records.Reader
	scratch   validate.Scratch
	envelopes envelope.Scratch
	machine   rules.Machine
	placer    Placer

	// What holds for the whole of the batch at hand.
	contract   *Contract
	occasion   Occasion
	action     config.Action
	key, value *validate.Checker
	rulings    *rulings
	ofProducer *validate.Violation
	// mayBePlain is true once a record has failed the envelope check, has left it undecided, or lacks its schema's encryption.
	mayBePlain bool

	findings     []Finding
	missing      []Lookup
	placeholders []int
	edits        []records.Edit
	single       []byte
}

// Batch judges every record of a batch, decompressing it into space. On Produce, data is
// all that a request holds for one partition; on Fetch, it is one batch.
func (j *Judge) Batch(contract *Contract, data []byte, occasion Occasion, space records.Space) Verdict {
	verdict := j.begin(contract, occasion)
	verdict.Exposed = occasion.Direction == Produce && contract.DemandsEnvelope()
	if len(verdict.Missing) > 0 || !verdict.Checked && (occasion.Direction == Produce || !contract.Placeholders) {
		return verdict
	}
	if verdict.Unreadable = j.open(data, space); verdict.Unreadable != nil {
		return verdict
	}
	j.envelopes.Begin(space, occasion.Direction == Fetch)
	defer j.envelopes.End()
	for j.reader.Next() && j.record(&verdict, &j.reader.Record) {
		verdict.Records++
	}
	verdict.Unreadable = cmp.Or(j.reader.Err(), j.envelopes.Err)
	return j.end(verdict)
}

// Count is how many records a batch has that was not judged, or 1 where that takes opening it.
func Count(batch records.Batch) int { return max(1, int(batch.Count)) }

// Close lets go of the last batch's memory.
func (j *Judge) Close() {
	j.reader.Close()
	j.scratch.Release()
	j.machine.Release()
	j.contract, j.occasion = nil, Occasion{}
}

func (j *Judge) begin(contract *Contract, occasion Occasion) Verdict {
	j.contract, j.occasion, j.action = contract, occasion, contract.actionOn(occasion.Direction)
	j.mayBePlain = false
	j.scratch.Begin(occasion.Arrived, occasion.Direction == Fetch)
	if j.action == config.Pass {
		return Verdict{Placeholders: j.placeholders[:0]}
	}
	j.beginRules()
	j.key, j.value = j.choose(&contract.key), j.choose(&contract.value)
	if len(j.scratch.Missing) > 0 {
		return Verdict{Missing: j.lookups(nil)}
	}
	checked := j.key != nil || j.value != nil || contract.asksBeyondSchemas(occasion.Direction)
	return Verdict{Checked: checked, Findings: j.findings[:0], Placeholders: j.placeholders[:0]}
}

func (j *Judge) choose(p *part) *validate.Checker {
	if p.ifRegistered && !p.checker.Registered(j.contract.refresh, &j.scratch) {
		return p.otherwise
	}
	return p.checker
}

func (j *Judge) open(data []byte, space records.Space) error {
	parse := records.Produced
	if j.occasion.Direction == Fetch {
		parse = records.Stored
	}
	batch, err := parse(data)
	if err != nil {
		return err
	}
	if j.ofProducer = nil; j.occasion.Direction == Produce {
		j.ofProducer = j.contract.checkProducer(&j.occasion, &batch)
	}
	return j.reader.Open(batch, space, j.contract.maxBytes)
}

// record adds one record to the verdict, or returns false if the verdict is full.
func (j *Judge) record(verdict *Verdict, record *records.Record) bool {
	if j.occasion.Direction == Fetch {
		switch {
		case record.Offset < j.occasion.From:
			verdict.Skipped++
			return true
		case len(verdict.Findings)+len(verdict.Placeholders) == MaxFindings:
			verdict.Unfinished, verdict.Next = true, record.Offset
			return false
		case isPlaceholder(record):
			verdict.Placeholders = append(verdict.Placeholders, verdict.Records)
			return true
		case !verdict.Checked:
			return true
		}
	}
	if violation, action := j.examine(record); violation != nil && violation != validate.Undecided {
		// A consumer that commits past a dropped record has lost it.
		if action == config.Drop && violation.MayBeValid() {
			action = config.Tag
		}
		verdict.note(Finding{Violation: violation, Action: action, Index: verdict.Records, Offset: record.Offset, TraceParent: traceParent(record)})
	}
	return true
}

// examine returns a violation and its action, or else Undecided or nil.
func (j *Judge) examine(record *records.Record) (*validate.Violation, config.Action) {
	// Composite literals would be built aside and copied, which stalls the processor.
	var key, value validate.Input
	key.Data, value.Data = record.Key, record.Value
	reserved := record.HeaderCount > 0 && readHeaders(record, &key, &value)
	found := fault{j.unseal(record, &value), j.action}
	unsealed := found.violation == nil
	if !unsealed {
		found.action = j.exposedAction(found.action)
	} else if found.violation = j.checkShape(record, reserved); found.violation == nil {
		found.violation = j.checkSchemas(&key, &value)
	}
	if len(j.rulings.list) > 0 || j.scratch.MetRuleSet() {
		if found = j.applyRules(record, &key, &value, found, unsealed); !unsealed {
			found.action = j.exposedAction(found.action)
		}
	}
	if found.violation != nil && found.violation != validate.Undecided && j.occasion.Direction == Produce {
		found = j.withholdCleartext(&key, &value, found)
	}
	return found.violation, found.action
}

func (j *Judge) checkShape(record *records.Record, reserved bool) (violation *validate.Violation) {
	switch {
	case j.ofProducer != nil:
		return j.ofProducer
	case reserved && j.occasion.Direction == Produce:
		return reservedHeader
	case j.contract.entry.shape != nil:
		violation = j.contract.entry.shape.check(record)
	}
	if violation == nil && len(j.occasion.PartitionCounts) > 0 {
		return j.checkPartition(record.Key)
	}
	return violation
}

// checkSchemas returns the first certain violation, or else Undecided or nil.
func (j *Judge) checkSchemas(key, value *validate.Input) (violation *validate.Violation) {
	if j.key != nil && key.Data != nil {
		if violation = j.key.Check(key, &j.scratch); violation != nil && violation != validate.Undecided {
			return violation
		}
	}
	// A value with a sealed field has been checked already, to find the field.
	if j.value != nil && value.Data != nil && !j.contract.entry.sealsField() {
		if found := j.value.Check(value, &j.scratch); found != nil {
			return found
		}
	}
	return violation
}

func (j *Judge) end(verdict Verdict) Verdict {
	j.findings, j.placeholders, verdict.Missing = verdict.Findings, verdict.Placeholders, j.lookups(j.envelopes.Missing)
	switch {
	case verdict.Unreadable != nil:
		verdict.Missing = nil
	case verdict.Action == config.Reject:
		// One certain violation settles the batch.
		verdict.Missing = nil
	case j.action == config.Reject && len(verdict.Missing) > 1:
		// The first answer may settle it.
		verdict.Missing = verdict.Missing[:1]
	}
	if verdict.Unreadable == nil && len(verdict.Missing) == 0 {
		verdict.Exposed = j.occasion.Direction == Produce && j.mayBePlain
	}
	return verdict
}

// readHeaders finds the schema IDs, and reports whether the record has a header that is weir's alone.
func readHeaders(record *records.Record, key, value *validate.Input) (reserved bool) {
	for name, content := range record.Headers() {
		switch string(name) {
		case "__key_schema_id":
			key.IDHeader, key.IDHeaders = content, key.IDHeaders+1
		case "__value_schema_id":
			value.IDHeader, value.IDHeaders = content, value.IDHeaders+1
		case PlaceholderHeader:
			reserved = true
		}
	}
	return reserved
}

func traceParent(record *records.Record) string {
	const longest = 128
	value := header(record, "traceparent")
	return string(value[:min(len(value), longest)])
}
