package policy

import (
	"weir/config"
	"weir/validate"
)

// withholdCleartext takes a produced record's violation. Where the record's schema encrypts what the
// record may hold in the clear, no copy may be kept, whichever check happened to fail first.
func (j *Judge) withholdCleartext(key, value *validate.Input, found fault) fault {
	setting := j.contract.entry.SchemaRules
	if found.action == config.Audit || setting == config.AuditSchemaRules || setting == config.IgnoreSchemaRules {
		return found
	}
	// The value is checked last, so by then every schema of the record has been met.
	if found.violation.Part == validate.Value && !j.scratch.MetRuleSet() {
		return found
	}
	j.machine.Size = len(key.Data) + len(value.Data)
	exposure := j.key.Exposure(key, &j.scratch, &j.machine)
	// What an envelope holds is stored as ciphertext, whatever it is.
	if inEnvelope := j.contract.DemandsEnvelope() && !j.contract.entry.sealsField(); exposure == nil && !inEnvelope {
		exposure = j.value.Exposure(value, &j.scratch, &j.machine)
	}
	j.mayBePlain = j.mayBePlain || exposure != nil && exposure != validate.Undecided
	if exposure == nil || found.action == config.Reject {
		return found
	}
	return fault{exposure, config.Reject}
}
