package policy

import (
	"encoding/json"
	"fmt"

	"weir/protocol/records"
	"weir/validate"
)

// ViolationHeader holds a validate.Report, as JSON.
const ViolationHeader = "weir-violation"

// Tagged returns the batch just judged with a header on each bad record, in the judge's space.
func (j *Judge) Tagged(verdict *Verdict) ([]byte, error) {
	if verdict.Violations > len(verdict.Findings) {
		return nil, fmt.Errorf("%w: it has more than %d records to tag", records.ErrTooLarge, MaxFindings)
	}
	var previous validate.Violation
	var report []byte
	j.edits = j.edits[:0]
	for _, finding := range verdict.Findings {
		if *finding.Violation != previous {
			previous = *finding.Violation
			report, _ = json.Marshal(finding.Report()) // strings always encode
		}
		j.edits = append(j.edits, records.Edit{Index: finding.Index, Op: records.AddHeader, HeaderKey: ViolationHeader, HeaderValue: report})
	}
	return j.reader.Rewrite(j.edits, records.Renumber)
}
