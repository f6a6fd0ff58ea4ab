package policy

import (
	"encoding/json"
	"fmt"
	"slices"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
)

const (
	// ViolationHeader holds a validate.Report, as JSON.
	ViolationHeader = "weir-violation"
	// PlaceholderHeader marks the slot of a quarantined record, and names its dead-letter topic.
	PlaceholderHeader = "weir-quarantined"
)

// ErrTooManyFindings is a batch with more bad records than a verdict lists.
var ErrTooManyFindings = fmt.Errorf("%w: it has more than %d bad records", records.ErrTooLarge, MaxFindings)

func isPlaceholder(record *records.Record) bool {
	return record.Value == nil && record.Key == nil && record.HeaderCount == 1 && header(record, PlaceholderHeader) != nil
}

// Reporter makes the values of ViolationHeader. Like violations in a row share one.
type Reporter struct {
	previous validate.Violation
	report   []byte
}

// Report returns the header's value.
func (r *Reporter) Report(violation *validate.Violation) []byte {
	if *violation != r.previous {
		r.previous = *violation
		r.report, _ = json.Marshal(violation.Report()) // strings always encode
	}
	return r.report
}

// Rewrite returns the batch just judged, in the judge's space, with each finding's action
// carried out. A quarantined record leaves a placeholder where its slot must be kept.
// On Produce, a batch that loses every record is nil.
func (j *Judge) Rewrite(verdict *Verdict, keepSlots bool) ([]byte, error) {
	if verdict.Violations > len(verdict.Findings) {
		return nil, ErrTooManyFindings
	}
	var reporter Reporter
	deadLetter := []byte(j.contract.DeadLetter)
	j.edits = j.edits[:0]
	for _, finding := range verdict.Findings {
		edit := records.Edit{Index: finding.Index, Op: records.Drop}
		switch {
		case finding.Action == config.Audit:
			continue
		case finding.Action == config.Tag:
			edit.Op, edit.HeaderKey, edit.HeaderValue = records.AddHeader, ViolationHeader, reporter.Report(finding.Violation)
		case keepSlots:
			edit.Op, edit.HeaderKey, edit.HeaderValue = records.Blank, PlaceholderHeader, deadLetter
		}
		j.edits = append(j.edits, edit)
	}
	if j.occasion.Direction == Produce {
		return j.reader.Rewrite(j.edits, records.Renumber)
	}
	for _, index := range verdict.Placeholders {
		j.edits = append(j.edits, records.Edit{Index: index, Op: records.Drop})
	}
	slices.SortFunc(j.edits, func(a, b records.Edit) int { return a.Index - b.Index })
	return j.reader.Rewrite(j.edits, records.KeepOffsets)
}
